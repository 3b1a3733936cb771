"""The short ways to write a script: one answer, a contract, or a list of turns."""

import difflib
import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from hardwall.n8n import Json
from hardwall.n8n.workflows.agents import tool_name_of
from hardwall.testing.scripts.script import Answer, HttpError, Prompt, Reply, Script, ToolCall

ScriptTurn = Answer | Mapping[str, Any] | Callable[[Prompt], Answer | Mapping[str, Any]]
ModelScript = ScriptTurn | Iterable[ScriptTurn]
"""What an agent's model does: the same at every call, or one turn of a list after another."""


def contract(
    status: str, summary: str, data: Json | None = None, missing: Sequence[str] = ()
) -> Json:
    """A specialist's reply. It is not checked, so that a test can script a wrong one."""
    return {"status": status, "summary": summary, "data": data or {}, "missing": list(missing)}


def each_task(*turns: ScriptTurn) -> Script:
    """Takes these turns for every task that the agent gets, so it suits loops and batches."""

    def script(prompt: Prompt) -> Answer:
        results = len(prompt.results)
        for turn in turns[:-1]:
            if results <= 0:
                return _answer(turn, prompt)
            results -= len(turn) if isinstance(turn, list) else 1
        return _answer(turns[-1], prompt)

    return script


def to_script(model: ModelScript) -> Script:
    """A script that starts at the first turn."""
    if callable(model) or isinstance(model, str | Mapping | ToolCall | Reply | HttpError):
        return lambda prompt: _answer(model, prompt)
    turns = iter(model)

    def script(prompt: Prompt) -> Answer:
        turn = next(turns, None)
        if turn is None:
            raise LookupError(
                f"{prompt.agent!r} called its model again after the last turn of its script. "
                f"Its task was {prompt.task!r}. Add a turn, or write the script as a function."
            )
        return _answer(turn, prompt)

    return script


def unscripted(names: Sequence[str], given: Iterable[str]) -> Script:
    """For an agent that goes by `names`, none of which the test gave a model."""

    def script(prompt: Prompt) -> Answer:
        raise LookupError(
            f"No script for {prompt.agent!r}, which was called. Add one of {list(names)} to "
            f"models, which has {sorted(given)}."
        )

    return script


def _answer(turn: ScriptTurn, prompt: Prompt) -> Answer:
    answer = turn(prompt) if callable(turn) else turn
    if isinstance(answer, Mapping):
        return json.dumps(dict(answer), ensure_ascii=False)
    if isinstance(answer, list):
        return [_as_offered(call, prompt) for call in answer]
    return _as_offered(answer, prompt) if isinstance(answer, ToolCall) else answer


def _as_offered(call: ToolCall, prompt: Prompt) -> ToolCall:
    """Lets a script name a tool as the canvas does."""
    if not isinstance(call, ToolCall):
        raise TypeError(f"A turn that is a list holds parallel ToolCalls only, not {call!r}.")
    name = tool_name_of(call.name)
    if name in prompt.tools:
        return replace(call, name=name)
    # n8n would hide a typo inside the run. A name far from all may play a tool that is made up.
    offered = {tool.casefold(): tool for tool in prompt.tools}
    if near := difflib.get_close_matches(name.casefold(), offered, 1, 0.8):
        raise LookupError(
            f"{prompt.agent!r} has no tool {call.name!r}. Did you mean {offered[near[0]]!r}?"
        )
    return call
