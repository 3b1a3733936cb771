"""Reads one run of a node as a step."""

import math
from collections.abc import Container

from hardwall.n8n import Json
from hardwall.n8n.executions.execution import Execution, outputs_of, span_of, sub_execution_ids
from hardwall.n8n.executions.results import arguments_of, set_error, set_result, task_in
from hardwall.n8n.executions.steps import GuardDecision, Kind, State, Step
from hardwall.n8n.executions.turns import Placed
from hardwall.n8n.workflows import kinds
from hardwall.n8n.workflows.graph import TOOL

_UNFINISHED: dict[str, State] = {"canceled": "cancelled", "waiting": "waiting"}


def unfinished_step(execution: Execution) -> Step:
    """The state and end of whatever n8n did not see to its end."""
    step = Step("tool", "", _UNFINISHED.get(execution.status, "unknown"))
    step.end = execution.end if execution.status == "canceled" else None
    return step


class StepReader:
    """`model_callers` tells the agents where the execution holds no workflow."""

    def __init__(
        self, execution: Execution, unfinished: Step, model_callers: Container[str]
    ) -> None:
        self._graph, self._workflow_id = execution.graph, execution.workflow_id
        self._unfinished, self._model_callers = unfinished, model_callers

    def kind(self, name: str, run: Json) -> Kind:
        node = self._graph.node(name)
        if node is None:
            if name in self._model_callers:
                return "agent"
            return "workflow" if sub_execution_ids(run) else "tool"
        if node.kind in kinds.AGENTS:
            return "agent"
        if node.kind in kinds.LINKS:
            return "workflow"
        return "tool" if TOOL in run.get("inputOverride", ()) else "chain"

    def step(self, kind: Kind, name: str, run: Json) -> Step:
        step = Step(kind, name, workflow_id=self._workflow_id)
        given = run.get("inputOverride", {}).get(TOOL)
        if given and given[0]:
            step.arguments = arguments_of(given[0][0]["json"])
            if kind != "tool":
                step.task = task_in(step.arguments)
        if start := run.get("startTime"):
            step.start, step.end = span_of(run)
        status = run.get("executionStatus", "success" if start else None)
        if run.get("error"):
            set_error(step, run["error"])
        elif status == "success" or (status == "waiting" and kind == "agent"):
            output = outputs_of(run, TOOL) or outputs_of(run)
            set_result(step, [item["json"] for item in output[0] or ()] if output else [])
        else:
            step.state, step.end = self._unfinished.state, self._unfinished.end
        return step

    def guarded(self, name: str, run: Json, step: Step | None) -> Step:
        """The guard is no step of its own: its decision is noted on the call that it judged."""
        own = self.step("tool", name, run)
        arguments = {key: value for key, value in (own.arguments or {}).items() if key != "tool"}
        entry = guard_entry(run)
        if step is None:
            tool = str(entry.get("node") or (own.arguments or {}).get("tool") or name)
            step = Step(self.kind(tool, run), tool, own.state, own.start, own.end)
            step.workflow_id, step.error = own.workflow_id, own.error
            if entry:
                step.state = "not-run" if entry.get("run") is None else "unknown"
        step.arguments = arguments
        is_specialist = entry.get("mode") == "specialists"
        if step.kind != "tool" or is_specialist:
            step.task = task_in(arguments, entry.get("taskArgument")) or step.task
        if entry:
            told = dict(entry["result"]) if is_specialist else None
            attempt = entry["attempt"] if type(entry["attempt"]) is int else None
            rule, topic = (str(entry[key]) if entry[key] else None for key in ("rule", "topic"))
            step.guard = GuardDecision(name, str(entry["decision"]), rule, topic, attempt, told)
        return step


def guard_entry(run: Json) -> Json:
    outputs = outputs_of(run, TOOL)
    entry: Json = outputs[1][0]["json"] if len(outputs) > 1 and outputs[1] else {}
    return entry if entry.get("format") == 1 else {}


def placed(step: Step, run: Json) -> Placed:
    """Stretch a step over its children. AI Agent 3 stamps only the last part of its run."""
    if step.children:
        first, last = step.children[0], step.children[-1]
        if first.start and not (step.start and step.start < first.start):
            step.start = first.start
        if last.end and step.end and step.end < last.end:
            step.end = last.end
    elif not step.start and step.state != "finished":
        step.state, step.end = "not-run", None
    return (step.start or math.inf, run.get("executionIndex", 0)), step
