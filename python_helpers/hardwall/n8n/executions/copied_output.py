"""Reads the output of an agent that has Return Intermediate Steps on."""

import contextlib
import json
from typing import Any

from hardwall.n8n import Json
from hardwall.n8n.executions.execution import DAMAGE
from hardwall.n8n.executions.results import arguments_of, set_result, sole, task_in
from hardwall.n8n.executions.steps import Step


def is_copied_output(value: Any) -> bool:
    return isinstance(value, dict) and isinstance(value.get("intermediateSteps"), list)


def read_copied_output(output: Json) -> Step:
    agent = Step("agent", "Agent", has_gap=True)
    set_result(agent, output.get("output"))
    try:
        agent.children = _calls(output)
    except DAMAGE as error:
        raise ValueError("its intermediateSteps are not laid out as n8n writes them") from error
    return agent


def _calls(output: Json) -> list[Step]:
    calls: list[Step] = []
    iteration, previous = 0, None
    for written in output["intermediateSteps"]:
        action, result = written["action"], written.get("observation")
        # AI Agent 2 gives the model's message with the first of its parallel calls only, or all.
        messages = action.get("messageLog")
        iteration += not (calls and (messages == [] or (messages and messages == previous)))
        previous = messages
        with contextlib.suppress(ValueError, TypeError, RecursionError):
            result = json.loads(result)
        item = sole(result)
        step = Step("tool", str(action["tool"]), iteration=iteration)
        step.arguments = arguments_of(action.get("toolInput", {}))
        if isinstance(item, dict) and ("output" in item or is_copied_output(item)):
            step.kind, step.has_gap = "agent", True
            step.children = _calls(item) if is_copied_output(item) else ()
        step.task = task_in(step.arguments)
        set_result(step, result)
        calls.append(step)
    return calls
