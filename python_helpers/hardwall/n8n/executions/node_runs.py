"""Reads one run of a node: what it was given, how it ended, and a Delegation Guard's entry."""

import json
from operator import itemgetter
from typing import Any, NamedTuple

import orjson

from hardwall.core.tables import STATUSES
from hardwall.n8n import Json
from hardwall.n8n.executions.execution import Execution, outputs_of, source_of, span_of
from hardwall.n8n.executions.steps import GuardDecision, Kind, State
from hardwall.n8n.task import find_task
from hardwall.n8n.workflows import kinds
from hardwall.n8n.workflows.agents import SILENT_CUT_OFF, tool_name
from hardwall.n8n.workflows.graph import TOOL, GraphNode, embedded

INVALID_ARGUMENTS = "Received tool input did not match expected schema"
TOO_DEEP = "[nested too deeply]"
_JSON = itemgetter("json")
_LOG_FORMATS = (1, 2)
_WRAPPERS = ("output", "response")
_FAILURES = ("There was an error:", "Error during node execution:", "HTTP 4", "HTTP 5")
_ERROR_KEYS = frozenset({"error", "errorType", "message", "details", "description"})
_CANCELLED = ("Execution was cancelled", "This operation was aborted", "Request was aborted")
_UNFINISHED: dict[str, State] = {"canceled": "cancelled", "waiting": "waiting"}


class Ending(NamedTuple):
    """How a run ended, and when it ran: these fields of a `Step`, in their order."""

    state: State
    reply: Any = None
    error: str | None = None
    start: float | None = None
    end: float | None = None
    has_output_key: bool = False


def ending_of(run: Json, kind: Kind, execution: Execution) -> Ending:
    start, end = span_of(run) if run.get("startTime") else (None, None)
    status = run.get("executionStatus", "success" if start else None)
    if run.get("error"):
        return failure(run["error"], start, end)
    if status == "success" or (status == "waiting" and kind == "agent"):
        output = outputs_of(run, TOOL) or outputs_of(run)
        items = list(map(_JSON, output[0] or ())) if output else []
        return returned(items, kind, start, end)
    end = execution.end if execution.status == "canceled" else None
    return Ending(_UNFINISHED.get(execution.status, "unknown"), None, None, start, end)


def returned(
    value: Any, kind: Kind, start: float | None = None, end: float | None = None
) -> Ending:
    """Many failures reach the agent as an ordinary result, in a run that n8n shows in green."""
    reply = sole(value)
    if (
        has_output_key := type(reply) is dict and "output" in reply
    ) and "intermediateSteps" in reply:
        reply = reply["output"]
    while type(reply) in (dict, list) and (inner := unwrap(reply, _WRAPPERS)) is not reply:
        reply = inner
    if type(reply) is str and kind != "agent" and reply.startswith(_FAILURES):
        return failure(reply, start, end)
    if type(reply) is dict and reply.get("error") and _ERROR_KEYS.issuperset(reply):
        return failure(reply["error"], start, end)
    state: State = "cut-off" if reply == SILENT_CUT_OFF else "finished"
    return Ending(state, reply, None, start, end, has_output_key)


def failure(error: Any, start: float | None, end: float | None) -> Ending:
    """Of an error object only the message and description are kept: the rest holds secrets."""
    if isinstance(error, dict):
        message, detail = str(error.get("message") or "Unknown error"), error.get("description")
        has_detail = isinstance(detail, str) and detail not in message
        error = f"{message}: {detail}" if has_detail else message
    text = compact(error)
    if "Max iterations (" in text[:60]:
        return Ending("cut-off", None, text, start, end)
    is_cancelled = any(words in text for words in _CANCELLED)
    return Ending("cancelled" if is_cancelled else "failed", None, text, start, end)


def guard_entry(run: Json) -> Json:
    """What the Delegation Guard logged in this run. It is empty for any other node."""
    outputs = outputs_of(run, TOOL)
    entry: Json = outputs[1][0]["json"] if len(outputs) > 1 and outputs[1] else {}
    return entry if entry.get("format") in _LOG_FORMATS else {}


def guard_decision(name: str, entry: Json) -> GuardDecision:
    result, is_for_specialists = entry.get("result"), entry.get("mode") == "specialists"
    may_be_contract = is_for_specialists and entry["decision"] != "passed" and type(result) is dict
    # A specialist's own answer may have a `status`. A replay adds `hardwall` to it, with no `ok`.
    report = embedded(entry["result"].get("hardwall"), dict) if may_be_contract else {}
    status = entry["result"].get("status") if "ok" in report else None
    return GuardDecision(
        name,
        str(entry["decision"]),
        str(entry["rule"]) if entry["rule"] else None,
        str(entry["topic"]) if entry["topic"] else None,
        entry["attempt"] if type(entry["attempt"]) is int else None,
        status if status in STATUSES else None,
        str(report["reason"]) if "reason" in report else None,
        entry["case"] if type(entry.get("case")) is int else None,
        is_for_specialists,
        entry.get("contract") == "optional",
        str(entry["proof"]) if entry.get("proof") else None,
    )


def arguments_in(run: Json) -> Json | None:
    """None for a run that is no tool call."""
    given = run.get("inputOverride", {}).get(TOOL)
    return as_arguments(given[0][0]["json"]) if given and given[0] else None


def is_shared(run: Json) -> bool:
    """Whether several calls wrote to this run, as those of overlapping AI Agent 2 turns do."""
    writes = (run.get("metadata") or {}).get("subRun") or []
    return len(writes) > 1 and writes.count(writes[0]) > 1


def restore_paused_calls(execution: Execution) -> None:
    """n8n empties the input of a tool whose sub-workflow waited, but its caller still has it."""
    for tool in execution.graph.of_kind((kinds.WORKFLOW_TOOL,)):
        runs = execution.runs.get(tool.name, ())
        for index, run in enumerate(runs):
            if run and run.get("inputOverride") == {}:
                callers = execution.runs.get(source_of(run).get("previousNode", ""), ())
                asked = [call for each in callers if each for call in _asked_of(tool, each)]
                arguments = asked[index] if len(asked) == len(runs) else {}
                run["inputOverride"] = {TOOL: [[{"json": arguments}]]}


def _asked_of(tool: GraphNode, caller: Json) -> list[Json]:
    """The arguments of each call that one run of AI Agent 3, or of a guard, made to `tool`."""
    state = (caller.get("metadata") or {}).get("subNodeExecutionData") or {}
    before = (state.get("metadata") or {}).get("previousRequests") or ()
    earlier = (step["action"] for step in before)
    last = (step["action"] for step in state.get("actions") or () if step["nodeName"] == tool.name)
    return [
        *(call["toolInput"] for call in earlier if call["tool"] == tool_name(tool)),
        *(call["input"] for call in last),
    ]


def as_arguments(written: Any) -> Json:
    """A tool that is invoked directly logs its arguments under `query`."""
    if type(written) is dict and len(written) == 1 and type(written.get("query")) is dict:
        written = written["query"]
    return written if type(written) is dict else {"input": written}


def task_in(arguments: Json, name: str | None = None) -> str | None:
    """The text of the task. `name` is the argument that a guard's log gives, if any."""
    if type(task := arguments.get(name or "task")) is str:
        return task
    texts = {key: text for key, text in arguments.items() if type(text) is str and key != "topic"}
    # The guard has doubts about a workflow only because it adds to the task. Reading does no harm.
    found = find_task("agent", texts)
    # A specialist that is given only a value, such as an order number, is shown with that.
    return texts[found.name] if found else max(texts.values(), key=len, default=None)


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


def unwrap(value: Any, keys: tuple[str, ...] = ("output",)) -> Any:
    """Without the list that n8n puts around one item, and the key around that item's value."""
    item = sole(value)
    for key in keys if type(item) is dict and len(item) < 3 else ():
        if key in item and (len(item) == 1 or "intermediateSteps" in item):
            return item[key]
    return item
