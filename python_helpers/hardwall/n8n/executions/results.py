"""Reads what a node returned, and the ways in which n8n says that it failed."""

import json
from typing import Any

import orjson

from hardwall.n8n import Json
from hardwall.n8n.executions.steps import State, Step

SILENT_CUT_OFF = "Agent stopped due to max iterations."
"""AI Agent 1 and 2 return this as if it were their answer."""
TOO_DEEP = "[nested too deeply]"
_FAILURES = ("There was an error:", "Error during node execution:", "HTTP 4", "HTTP 5")
_ERROR_KEYS = frozenset({"error", "errorType", "message", "details", "description"})
_CANCELLED = ("Execution was cancelled", "This operation was aborted", "Request was aborted")


def compact(value: Any) -> str:
    """Text as it is, and anything else as JSON."""
    if isinstance(value, str):
        return value
    try:
        return orjson.dumps(value).decode()
    except orjson.JSONEncodeError:
        # orjson refuses deep nesting, and a string that JavaScript has cut inside an emoji.
        return json.dumps(shallow(value), separators=(",", ":"))


def shallow(value: Any, levels: int = 100) -> Any:
    """A copy with `TOO_DEEP` in place of what is nested further, so that it can be walked."""
    if not isinstance(value, dict | list | tuple):
        return value
    if not levels:
        return TOO_DEEP
    if isinstance(value, dict):
        return {key: shallow(member, levels - 1) for key, member in value.items()}
    return [shallow(member, levels - 1) for member in value]


def sole(value: Any) -> Any:
    """The item of a list of one, or else the value."""
    return value[0] if type(value) is list and len(value) == 1 else value


def unwrap(value: Any) -> Any:
    """A result without the lists of one, `response` and `output` that n8n puts around it."""
    while True:
        if type(value) is list and len(value) == 1:
            value = value[0]
        elif type(value) is not dict:
            return value
        elif "output" in value and (len(value) == 1 or "intermediateSteps" in value):
            value = value["output"]
        elif "response" in value and len(value) == 1:
            value = value["response"]
        else:
            return value


def error_text(error: Any) -> str:
    """Only the message and its description. The rest holds stacks, requests and parameters."""
    if not isinstance(error, dict):
        return compact(error)
    message, detail = str(error.get("message") or "Unknown error"), error.get("description")
    return f"{message}: {detail}" if isinstance(detail, str) and detail not in message else message


def set_error(step: Step, error: Any) -> None:
    step.error = text = error_text(error)
    state: State = "failed"
    if "Max iterations (" in text[:60]:
        state = "cut-off"
    elif any(words in text for words in _CANCELLED):
        state = "cancelled"
    step.state, step.reply = state, None


def set_result(step: Step, value: Any) -> None:
    """Many failures reach the agent as an ordinary result, in a run that n8n shows in green."""
    step.has_output_key = type(item := sole(value)) is dict and "output" in item
    step.reply = value = unwrap(value)
    if type(value) is str:
        if value == SILENT_CUT_OFF:
            step.state = "cut-off"
        elif step.kind != "agent" and value.startswith(_FAILURES):
            set_error(step, value)
    elif type(value) is dict and value.get("error") and _ERROR_KEYS.issuperset(value):
        set_error(step, value["error"])


def arguments_of(written: Any) -> Json:
    """A tool that is invoked directly logs its arguments under `query`."""
    if type(written) is dict and len(written) == 1 and type(written.get("query")) is dict:
        written = written["query"]
    return written if type(written) is dict else {"input": written}


def task_in(arguments: Json, name: str | None = None) -> str | None:
    """The argument that says what to do: the one named, `task`, or else the longest text."""
    if type(task := arguments.get(name or "task")) is str:
        return task
    texts = (value for key, value in arguments.items() if type(value) is str and key != "topic")
    return max(texts, key=len, default=None)
