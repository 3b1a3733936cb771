"""Reads the output of an agent that has Return Intermediate Steps on."""

import contextlib
import json
from typing import Any

from hardwall.n8n import Json
from hardwall.n8n.executions.delegations import steps_of_caller
from hardwall.n8n.executions.node_runs import as_arguments, returned, sole, task_in
from hardwall.n8n.executions.steps import Kind, Step


def is_copied_output(value: Any) -> bool:
    return isinstance(value, dict) and isinstance(value.get("intermediateSteps"), list)


def read_copied_output(output: Json) -> Step:
    ending = returned(output.get("output"), "agent")
    return Step("agent", "Agent", (0, 0), *ending, children=_steps(output), has_gap=True)


def _steps(output: Json) -> list[Step]:
    made: list[tuple[int, Step]] = []
    iteration, previous = 0, None
    for written in output["intermediateSteps"]:
        action, result = written["action"], written.get("observation")
        # AI Agent 2 gives the model's message with the first of its parallel calls only, or all.
        messages = action.get("messageLog")
        iteration += not (made and (messages == [] or (messages and messages == previous)))
        previous = messages
        with contextlib.suppress(ValueError, TypeError, RecursionError):
            result = json.loads(result)
        item, arguments = sole(result), as_arguments(action.get("toolInput", {}))
        is_agent = isinstance(item, dict) and ("output" in item or is_copied_output(item))
        kind: Kind = "agent" if is_agent else "tool"
        children = _steps(item) if is_copied_output(item) else ()
        call = Step(
            kind,
            str(action["tool"]),
            (0, 0),
            *returned(result, kind),
            arguments=arguments,
            task=task_in(arguments),
            children=children,
            has_gap=is_agent,
        )
        made.append((iteration, call))
    return steps_of_caller(made, has_gap=True)
