"""Reads from an execution what a replay needs: the input, the models' turns and the results.

n8n logs a model's text but not its tool calls, so those are taken from the runs of the tools.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise
from typing import Any

from hardwall.n8n import Json
from hardwall.n8n.executions import node_runs
from hardwall.n8n.executions.execution import Execution, item_index, items_of, outputs_of
from hardwall.n8n.executions.family import Family
from hardwall.n8n.executions.prompts import message_in
from hardwall.n8n.executions.steps import Step
from hardwall.n8n.executions.tree import tree_of
from hardwall.n8n.workflows import kinds
from hardwall.n8n.workflows.graph import MAIN, MODEL, PARSER, TOOL, Graph, GraphNode
from hardwall.n8n.workflows.guard_tools import is_guard_workflow
from hardwall.n8n.workflows.library import Library
from hardwall.testing.recording.replay import FORMAT, start_of
from hardwall.testing.team.automatic import needs_a_stub, places_to_stub, stand_in
from hardwall.testing.team.isolation import Choices, Place
from hardwall.testing.team.run import input_of
from hardwall.testing.team.sources import full_name, named, names_of, shortest_name
from hardwall.testing.team.stubs import offered_name


def capture(family: Family, library: Library) -> Json:
    """The recording of a run, for a replay on the workflows in `library`. It holds secrets."""
    root, members = family.execution, list(family.members())
    trigger = _trigger(root)
    recording: Json = {"format": FORMAT, "workflow": root.graph.label, "trigger": trigger.name}
    recording["items"] = [item["json"] for item in items_of(root.runs[trigger.name][0] or {})]
    executions = [member.execution for member in members]
    recording["waits_at"] = [each.last_node for each in executions if each.status == "waiting"]
    unseen = {
        name
        for member in members
        for (name, _), subs in member.started.items()
        if any(sub is None for _, sub in subs)
    }

    def is_replayed(place: Place) -> bool:
        """A Code Tool is harmless, but need not give the same result twice."""
        is_unseen = place.node.name in unseen and not is_guard_workflow(place.graph)
        return needs_a_stub(place) or place.node.kind == "toolCode" or is_unseen

    places = places_to_stub(library, start_of(recording, library), Choices({}, ()), is_replayed)
    stubbed = {name for name, place in places.items() if not stand_in(place)}
    reader = _Reader(executions, library, stubbed)
    return recording | {"agents": reader.agents(tree_of(family)), "results": reader.results()}


def _trigger(execution: Execution) -> GraphNode:
    for name, runs in execution.runs.items():
        if runs and (node := execution.graph.node(name)) and kinds.is_trigger(node.kind):
            return node
    raise ValueError("no trigger ran in it, so it cannot be started again")


class _Reader:
    def __init__(self, executions: list[Execution], library: Library, stubbed: Collection[str]):
        self._executions, self._library, self._stubbed = executions, library, stubbed
        self._graphs = {each.workflow_id: each.graph for each in executions}
        self._model_runs: dict[object, list[Json]] = defaultdict(list)
        """By the name and the order of their steps. Parallel sub-executions can share both."""
        for name, runs in (entry for each in executions for entry in each.runs.items()):
            for run in (run for run in runs if run and outputs_of(run, MODEL)):
                order = run.get("startTime"), run.get("executionIndex", 0)
                self._model_runs[name, order].append(run)

    def _name(self, graph: Graph, node: GraphNode) -> str:
        """What the node is called in the library, which may hold a later version of `graph`."""
        names = reversed(names_of(self._library, graph, node))
        only = (found[0] for name in names if len(found := named(self._library, name)) == 1)
        place = next(only, None)
        return shortest_name(self._library, *place) if place else full_name(graph, node)

    def agents(self, tree: Sequence[Step]) -> dict[str, list[Json]]:
        """For each agent or chain, each task that it had, with the turns that its model took."""
        found: dict[str, list[Json]] = defaultdict(list)

        def read(steps: Sequence[Step]) -> None:
            for step in steps:
                graph = self._graphs.get(step.workflow_id)
                node = graph.node(step.name) if graph else None
                if graph and node and (name := self._name(graph, node)) not in self._stubbed:
                    if turns := self._turns(step, graph, node):
                        task = message_in(step.prompt) or step.task or ""
                        found[name].append({"task": task, "turns": turns})
                    read(step.calls)

        read(tree)
        return dict(found)

    def _turns(self, step: Step, graph: Graph, node: GraphNode) -> list[Json]:
        asked = [child for child in step.children if child.kind == "model"]
        # n8n itself repeats some requests that fail, and the agent never learns of those.
        asked = [
            call
            for call, following in pairwise([*asked, None])
            if call and not (call.error and following and following.name == call.name)
        ]
        turns = [self._turn(call, step.prompt) for call in asked]
        held: list[Json] = []
        for call in (call for call in step.calls if turns and call.kind != "chain"):
            tool, turn = graph.node(call.name), turns[_asker(step, asked, call)]
            if tool and tool.kind == kinds.APPROVAL:
                held.append(turn)
                continue
            name = offered_name(tool) if tool else call.name
            made: Json = {"tool": name, "arguments": call.arguments or {}}
            made |= {"failed": True} if call.state in ("failed", "not-run") else {}
            turn.setdefault("calls", []).append(made)
        # A replay asks nobody. It makes a call that was approved, and skips one that was declined.
        turns = [turn for turn in turns if "calls" in turn or all(turn is not t for t in held)]
        is_parsed = graph.sources(node, PARSER) and step.kind == "agent" and step.reply is not None
        if is_parsed and turns and turns[-1].keys() <= {"tokens"}:
            turns[-1]["parsed"] = step.reply
        return turns

    def _turn(self, call: Step, opening: str) -> Json:
        """`opening` is the first prompt of the task, with which each later one starts."""
        if call.state != "finished":
            return {"error": call.error or "The call did not end."}
        runs = self._model_runs[call.name, call.order]
        runs.sort(key=lambda run: _prompt_of(run).startswith(opening))
        usage, text = call.usage, _text_of(runs.pop()) if runs else None
        turn: Json = {"text": text} if text else {}
        if usage and usage.input_tokens is not None:
            turn["tokens"] = [usage.input_tokens, usage.output_tokens or 0]
        return turn | ({"cut_off": True} if call.hit_token_limit else {})

    def results(self) -> dict[str, list[Json]]:
        """For each node that gets a stub, what each call of it gave."""
        found: dict[str, list[Json]] = defaultdict(list)
        for execution in sorted(self._executions, key=lambda each: each.start or 0):
            for node in execution.graph.nodes:
                runs = [run for run in execution.runs.get(node.name, ()) if run]
                if runs and (name := self._name(execution.graph, node)) in self._stubbed:
                    for run in (run for run in runs if run.get("startTime")):
                        found[name] += _results_of(execution, node, run)
        return dict(found)


def _asker(agent: Step, asked: list[Step], call: Step) -> int:
    """The index of the model call that asked for `call`. An approval repeats an iteration."""
    before = agent.children[: agent.children.index(call)]
    own = [n for n, each in enumerate(asked) if each.iteration == call.iteration]
    return ([n for n in own if asked[n] in before] or own or [-1])[-1]


def _prompt_of(run: Json) -> str:
    return str((run["inputOverride"][MODEL][0][0]["json"].get("messages") or [""])[0])


def _text_of(run: Json) -> Any:
    answer = (outputs_of(run, MODEL)[0] or [{"json": {}}])[0]["json"]
    generations = (answer.get("response") or {}).get("generations")
    return generations[0][0].get("text") if generations and generations[0] else None


def _results_of(execution: Execution, node: GraphNode, run: Json) -> Iterator[Json]:
    ending = node_runs.ending_of(run, "tool", execution)
    if (arguments := node_runs.arguments_in(run)) is not None:
        result = ending.reply
        if node.kind in kinds.LINKS or kinds.is_node_tool(node.kind):
            outputs = outputs_of(run, TOOL) or outputs_of(run, MAIN) or [None]
            result = [item["json"] for item in outputs[0] or ()]
        outcome = {"error": ending.error} if ending.error else {"result": result}
        yield {"arguments": arguments, **outcome}
    elif run.get("error"):
        yield {"item": 0, "error": ending.error}
    else:
        first, *others = outputs_of(run) or [None]
        given: dict[int, list[Json]] = defaultdict(list)
        for item in first or ():
            given[item_index(item)].append(item["json"])
        # With On Error set to use the error output, a failed item leaves by the last one.
        failed = {item_index(i): i["json"].get("error") for out in others for i in out or ()}
        count = 1 if node.raw.get("executeOnce") else len(input_of(execution, run))
        for index in sorted({*range(count), *given, *failed}):
            # A sub-workflow that runs once for each item sees each as its first.
            seen_as = 0 if node.kind in kinds.LINKS and node.text("mode") == "each" else index
            if index in failed:
                yield {"item": seen_as, "error": node_runs.failure(failed[index], None, None).error}
            else:
                yield {"item": seen_as, "result": given[index]}
