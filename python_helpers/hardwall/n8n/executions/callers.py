"""Files each run of a sub-node under the node that called it."""

from bisect import bisect_left

from hardwall.n8n.executions.execution import Execution, source_of, span_of
from hardwall.n8n.executions.model_runs import ModelCall, read_model_call
from hardwall.n8n.executions.steps import Step
from hardwall.n8n.workflows import agents
from hardwall.n8n.workflows.graph import MAIN, MODEL


class Callers:
    """`unfinished` has the state and end of a call that n8n never saw to its end."""

    def __init__(self, execution: Execution, unfinished: Step) -> None:
        self._graph, self._runs = execution.graph, execution.runs
        self._ends: dict[str, list[float]] = {}
        self.model_calls: dict[str, dict[int, list[ModelCall]]] = {}
        """By the caller's name and run."""
        self.callees: dict[str, dict[str, list[int]]] = {}
        """The runs of the other sub-nodes, by the caller's name and their own."""
        self.sub_nodes: set[str] = set()
        selectors = {node.name for node in self._graph.of_kind(("modelSelector",))}
        for name, runs in self._runs.items():
            for index, run in enumerate(runs):
                if not run or not (given := run.get("inputOverride")) or MAIN in given:
                    continue
                self.sub_nodes.add(name)
                source = source_of(run)
                caller = source.get("previousNode")
                if MODEL in given:
                    call = read_model_call(name, run, unfinished)
                    turn = source.get("previousNodeRun") or 0
                    # A Model Selector is named in place of its agent, and old versions name none.
                    if type(caller) is not str or caller in selectors:
                        caller = self._holder(caller or name, MODEL, call.prompt)
                        turn = self._runs_ended(caller, call.order[0])
                    self.model_calls.setdefault(caller, {}).setdefault(turn, []).append(call)
                else:
                    if type(caller) is not str:
                        caller = self._holder(name, next(iter(given)), "")
                    self.callees.setdefault(caller, {}).setdefault(name, []).append(index)

    def _holder(self, name: str, port: str, prompt: str) -> str:
        """What a sub-node is plugged into. Of several agents, the one whose prompt was sent."""
        node = self._graph.node(name)
        holders = self._graph.targets(node, port) if node else []
        for holder in holders:
            if (instructions := agents.system_prompt(holder)) and instructions in prompt:
                return holder.name
        return holders[0].name if holders else "(unknown node)"

    def _runs_ended(self, name: str, time: float) -> int:
        if name not in self._ends:
            runs = self._runs.get(name, ())
            self._ends[name] = sorted(span_of(r)[1] for r in runs if r and r.get("startTime"))
        return bisect_left(self._ends[name], time)
