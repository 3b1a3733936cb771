"""Turns the runs of one execution into a tree of steps."""

from bisect import bisect_right
from collections import defaultdict
from operator import itemgetter

from hardwall.n8n import Json
from hardwall.n8n.executions.agent_runs import TurnReader
from hardwall.n8n.executions.callers import Callers
from hardwall.n8n.executions.execution import Execution, source_of, sub_execution_ids
from hardwall.n8n.executions.run_steps import StepReader, guard_entry, placed, unfinished_step
from hardwall.n8n.executions.steps import Step
from hardwall.n8n.executions.turns import Placed
from hardwall.n8n.workflows import kinds

_DIRECT = kinds.VENDORS | {"openAiAssistant"}
_ITEM_KINDS = _DIRECT | {kinds.AGENT}


class RunTree:
    """`steps` are the nodes on `main` that called a model or a sub-workflow.

    `links` pairs each call of a sub-workflow with the sub-executions that n8n noted for it.
    """

    def __init__(self, execution: Execution) -> None:
        self._execution, self._runs, self._graph = execution, execution.runs, execution.graph
        unfinished = unfinished_step(execution)
        self._callers = callers = Callers(execution, unfinished)
        self._reader = StepReader(execution, unfinished, callers.model_calls)
        self._turn_reader = TurnReader(execution, self._reader)
        self._built: dict[str, dict[int, list[Placed]]] = {}
        self.links: list[tuple[Step, list[str]]] = []
        self.unlogged: list[Step] = []
        names = [*callers.model_calls, *callers.callees]
        others = [
            *(node.name for node in self._graph.of_kind(_ITEM_KINDS)),
            *execution.linking_nodes,
        ]
        names += [name for name in others if name in self._runs]
        on_main = [
            entry
            for name in dict.fromkeys(names)
            if name not in callers.sub_nodes
            for entries in self._steps_of(name).values()
            for entry in entries
        ]
        self.steps = [step for _, step in sorted(on_main, key=itemgetter(0))]

    def _steps_of(self, name: str) -> dict[int, list[Placed]]:
        """The steps of each run of a node, with all that they called."""
        if name in self._built:
            return self._built[name]
        self._built[name] = {}
        node = self._graph.node(name)
        runs: dict[int, Json] = {i: run for i, run in enumerate(self._runs.get(name, ())) if run}
        called = [
            (runs_of_callee[index] or {}, entry)
            for callee, indexes in self._callers.callees.get(name, {}).items()
            for steps, runs_of_callee in [(self._steps_of(callee), self._runs[callee])]
            for index in indexes
            for entry in steps.get(index, ())
        ]
        if name in self._callers.model_calls or (node and node.kind in kinds.AGENTS):
            self._build_turns(name, runs, [entry for _, entry in called])
        else:
            self._build_calls(name, runs, called)
        return self._built[name]

    def _build_turns(self, name: str, runs: dict[int, Json], tools: list[Placed]) -> None:
        calls = self._callers.model_calls.get(name, {})
        for index, turn in self._turn_reader.turns(name, runs, calls, tools):
            if not turn.calls and turn.step.state in ("finished", "cut-off"):
                self._mark_unlogged(turn.step)
            self._built[name].setdefault(index, []).append(placed(turn.step, runs.get(index, {})))

    def _build_calls(
        self, name: str, runs: dict[int, Json], called: list[tuple[Json, Placed]]
    ) -> None:
        node = self._graph.node(name)
        node_kind = node.kind if node else ""
        is_guard = node_kind == kinds.GUARD or (not node and any(map(guard_entry, runs.values())))
        is_wrapper = is_guard or node_kind == kinds.APPROVAL
        under = _by_calling_run(runs, called, is_wrapper) if called else {}
        for index, run in (runs or {0: {}}).items():
            inner = sorted(under[index], key=itemgetter(0)) if index in under else []
            if is_guard:
                # Retry On Fail leaves a run for each try. The guard judged the last.
                step = self._reader.guarded(name, run, inner.pop()[1] if inner else None)
            else:
                step = self._reader.step(self._reader.kind(name, run), name, run)
                if not is_wrapper:
                    step.children, inner = [child for _, child in inner], []
                if node and node_kind in _DIRECT and node.text("resource") != "file":
                    self._mark_unlogged(step)
                # A failed call to a sub-workflow leaves no link, and only the node's type tells.
                if not node and step.kind == "tool" and step.state != "finished":
                    step.has_gap = True
                if step.kind == "workflow" and self._execution.may_have_run(run):
                    self.links.append((step, sub_execution_ids(run)))
                elif step.arguments is None and not (step.children or step.has_gap or inner):
                    continue  # A memory, parser or vector store that called no model.
            self._built[name][index] = [*inner, placed(step, run)]

    def _mark_unlogged(self, step: Step) -> None:
        step.has_gap = True
        self.unlogged.append(step)


def _by_calling_run(
    runs: dict[int, Json], called: list[tuple[Json, Placed]], is_wrapper: bool
) -> dict[int, list[Placed]]:
    """Only a wrapper's run is named rightly. Otherwise it is the last that had started."""
    starts = sorted((run["startTime"], i) for i, run in runs.items() if run.get("startTime"))
    under: dict[int, list[Placed]] = defaultdict(list)
    for run, entry in called:
        index = source_of(run).get("previousNodeRun") or 0
        if not (is_wrapper and index in runs):
            started = bisect_right(starts, entry[0][0], key=itemgetter(0))
            index = starts[started - 1][1] if started else next(iter(runs), 0)
        under[index].append(entry)
    return under
