"""Says how a run after a change differs from the run before it."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from benchmarks.harm.models import CONTRACT
from benchmarks.harm.running import Outcome
from hardwall.n8n import Json

# Times, dates and n8n's own ids differ from one run to the next.
_UNSTEADY = re.compile(r"[\w.:+-]*\d[\w.:+-]*\d[\w:+-]*(?: [AP]M)?")
_WORKFLOW_ID = re.compile(r"\b[A-Za-z0-9]{16}\b")
_CALL_ID = re.compile(r"call_[0-9a-f]{32}")
# In what an agent receives, every other number must be the same.
_STAMP = re.compile(r"\d\d:\d\d:\d\d[\d.]*|\d{13}")


def differences(before: Outcome, after: Outcome, *, any_layout: bool = False) -> Iterator[str]:
    """The parts of the outcome that are not the same.

    With `any_layout`, results are compared as values, since each kind of tool wraps its own way.
    """
    if (before.status, _steady(before.error)) != (after.status, _steady(after.error)):
        yield "ending"
    if _steady(before.answer) != _steady(after.answer):
        yield "answer"
    if sorted(map(_steady, before.effects)) != sorted(map(_steady, after.effects)):
        yield "side effects"
    if _received(before, any_layout) != _received(after, any_layout):
        yield "results"
    if not _keeps_tasks(before, after):
        yield "tasks"


def same_requests(before: Outcome, after: Outcome) -> bool:
    """Whether the models were sent the same, but for times and the ids of tool calls."""
    return _requests(before) == _requests(after)


def briefings(outcome: Outcome) -> set[str]:
    """Each agent's system message and tools. The guard workflow adds an argument, `topic`."""

    def tool(function: Json) -> str:
        arguments = function["parameters"].get("properties", {})
        own = {name: schema for name, schema in arguments.items() if name != "topic"}
        return _steady([function["name"], function.get("description"), own])

    def briefing(request: Json) -> str:
        system = [each["content"] for each in request["messages"] if each["role"] == "system"]
        tools = sorted(tool(each["function"]) for each in request.get("tools", ()))
        return _steady([system, tools])

    return set(map(briefing, outcome.requests))


def _requests(outcome: Outcome) -> list[str]:
    texts = (_CALL_ID.sub("#", json.dumps(each, sort_keys=True)) for each in outcome.requests)
    return sorted(map(_steady, texts))


def is_failure(text: str) -> bool:
    """Whether a tool failed: as AI Agent 2 shows it, as AI Agent 3 does, or as a guard does."""
    openings = '[{"error":', "There was an error:"
    return text == "" or text.startswith(openings) or '"reason":"agent_error"' in text


def _steady(value: Any) -> str:
    text = json.dumps(value, sort_keys=True, ensure_ascii=False)
    return _UNSTEADY.sub("#", _WORKFLOW_ID.sub("#", text))


def _received(outcome: Outcome, any_layout: bool) -> list[str]:
    results = ([agent, tool, _content(text, any_layout)] for agent, tool, text in outcome.results)
    return sorted(_STAMP.sub("#", json.dumps(result, ensure_ascii=False)) for result in results)


def _content(text: str, any_layout: bool) -> Any:
    """The text, letter for letter, unless it is the contract or tells of a failure."""
    if is_failure(text):
        return None
    value: Any = text
    with suppress(ValueError):
        while isinstance(value, str):
            value = json.loads(value)
            if isinstance(value, list) and len(value) == 1:
                value = value[0]
            if isinstance(value, dict) and len(value) == 1:
                (value,) = value.values()
    is_contract = isinstance(value, dict) and all(value.get(k) == v for k, v in CONTRACT.items())
    return CONTRACT if is_contract else value if any_layout else text


def _keeps_tasks(before: Outcome, after: Outcome) -> bool:
    """Whether the same agents ran, each with every line of its task. Lines may have been added."""
    unmatched = [(agent, _lines(task)) for agent, task in after.tasks]
    for agent, task in before.tasks:
        lines = _lines(task)
        holding = (
            (name, others)
            for name, others in unmatched
            if name == agent and all(any(line in other for other in others) for line in lines)
        )
        if (match := next(holding, None)) is None:
            return False
        unmatched.remove(match)
    return not unmatched


def _lines(task: str) -> list[str]:
    return [_steady(line)[1:-1] for line in task.splitlines()]
