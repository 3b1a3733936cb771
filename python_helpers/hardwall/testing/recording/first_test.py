"""Writes a first test of a workflow that has not run yet: one pass through its whole team."""

from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from typing import Any

from hardwall.n8n import Json
from hardwall.n8n.workflows import agents, kinds
from hardwall.n8n.workflows.from_ai import arguments_under
from hardwall.n8n.workflows.graph import TOOL, Graph, GraphNode, embedded, texts_in
from hardwall.n8n.workflows.library import Library
from hardwall.n8n.workflows.traversal import cycles, depth_first, reachable
from hardwall.n8n.workflows.walls import code_of
from hardwall.testing.recording.python_text import Code, names_in, paths_literal, slug, statement
from hardwall.testing.scripts.samples import Filler
from hardwall.testing.team import triggers
from hardwall.testing.team.automatic import needs_a_stub, sample_stubs
from hardwall.testing.team.isolation import Choices, Place, isolate, survey
from hardwall.testing.team.items import SampleItems, sample_value, usual_item
from hardwall.testing.team.sources import Start, named, possible_starts, shortest_name
from hardwall.testing.team.stubs import PassOn, StandIn, offered_name, placeholder_schema

_FORKS = frozenset({"if", kinds.SWITCH, "filter", kinds.CLASSIFIER, "sentimentAnalysis"})
_FORKS |= {"guardrails"}
_HEAD = '''"""A first test, on made-up data. Written by `hardwall record`, and yours to edit."""

from pathlib import Path

{imports}HERE = Path(__file__).parent
WORKFLOWS = {workflows}
{message}
# Each agent calls each of its tools, and then answers.
{models}
# These would reach the outside, wait, or run your code or conditions on made-up data.
# Once the data is like your own, delete the line of a Code node or a PassOn to run that node.
{stubs}


def test_{name}(hardwall_team):
{team}
    run = team.run(MESSAGE)
    run.assert_succeeded()
{reached}
'''


def first_tests(library: Library, paths: list[str]) -> Iterator[tuple[str, str]]:
    """For each workflow that no other calls and that has an agent: a name, and its test."""
    best: dict[Graph, tuple[tuple[bool, bool, bool, int], Start, list[GraphNode]]] = {}
    for start in possible_starts(library):
        graph, trigger = start
        before = reachable([trigger], partial(_onward, graph))
        # A run from another trigger fails at the first expression that names this one.
        is_named = any(_names(node, trigger) for node in before)
        for agent in (node for node in before if node.enabled and node.kind == kinds.AGENT):
            way = [agent]
            while earlier := before[way[0]]:
                way.insert(0, earlier)
            has_team = any(_specialists(library, graph, agent))
            rank = has_team, is_named, trigger.kind in kinds.MESSAGE_TRIGGERS, -len(way)
            if graph not in best or rank > best[graph][0]:
                best[graph] = rank, start, way
    for graph, (_, start, way) in best.items():
        name = slug(graph.label)
        yield name, _test(library, start, way, name, paths)


def _names(node: GraphNode, other: GraphNode) -> bool:
    quoted = [f"{quote}{other.name}{quote}" for quote in "'\""]
    return any(name in text for _, _, text in texts_in(node.get()) for name in quoted)


def _onward(graph: Graph, node: GraphNode) -> list[GraphNode]:
    """The steps that follow `node` when it does not fail."""
    outputs = graph.outputs(node)
    is_plain = node.kind not in _FORKS and node.raw.get("onError") == "continueErrorOutput"
    return [target for output in (outputs[:1] if is_plain else outputs) for target in output]


def _specialists(library: Library, graph: Graph, agent: GraphNode) -> Iterator[GraphNode]:
    for tool, _, _ in agents.tools_of(graph, agent):
        callee = library.callee(graph, tool) if tool.kind == kinds.WORKFLOW_TOOL else None
        is_other = isinstance(callee, Graph) and callee is not graph and kinds.AGENT in callee.kinds
        if tool.kind == kinds.AGENT_TOOL or is_other:
            yield tool


def _test(library: Library, start: Start, way: list[GraphNode], name: str, paths: list[str]) -> str:
    graph, trigger = start
    forced = {
        shortest_name(library, graph, fork): PassOn(output)
        for fork, output in (dict(_loop_exits(graph)) | dict(_turnings(graph, way))).items()
    }
    stubs = sample_stubs(library, start, Choices(forced, ()), _gets_a_stub)
    running = {place.node for place in survey(library, start, Choices(stubs | forced, ()))}
    stubs |= {key: stub for key, stub in forced.items() if named(library, key)[0][1] in running}
    models = dict(_models(library, start, Choices(stubs, ())))
    written = {key: _as_code(stub) for key, stub in stubs.items()}
    below = reachable([way[-1]], partial(_specialists, library, graph))
    reached = [node.name for node in below][1:] or [way[-1].name]
    imports = ", ".join(sorted(names_in([models, written]), key=lambda n: (not n.isupper(), n)))
    settings = Code("models=MODELS"), Code("stubs=STUBS")
    chosen = Code(statement("trigger=", shortest_name(library, graph, trigger), ""))
    return _HEAD.format(
        imports=f"from hardwall.testing import {imports}\n\n" if imports else "",
        workflows=paths_literal(paths),
        message=statement("MESSAGE = ", _message(graph, trigger), ""),
        models=statement("MODELS = ", models, ""),
        stubs=statement("STUBS = ", written, ""),
        name=name,
        team=statement("team = ", Code("hardwall_team", (Code("WORKFLOWS"), *settings, chosen))),
        reached=statement("", Code("run.assert_reached", tuple(reached))),
    )


def _gets_a_stub(place: Place) -> bool:
    """The user's own code expects real data. Hardwall's takes any."""
    is_code = place.node.kind in kinds.CODE and not code_of(place.node).startswith("# Hardwall ")
    return is_code or needs_a_stub(place)


def _as_code(stub: Any) -> Any:
    if isinstance(stub, PassOn):
        return Code("PassOn", (stub.output,) if stub.output else ())
    return Code(stub.name) if isinstance(stub, StandIn) else stub


def _turnings(graph: Graph, way: list[GraphNode]) -> Iterator[tuple[GraphNode, int]]:
    """Each fork on the way to the agent, with the output that leads there."""
    for node, following in pairwise(way):
        if node.enabled and node.kind in _FORKS:
            yield node, next(n for n, each in enumerate(graph.outputs(node)) if following in each)


def _loop_exits(graph: Graph) -> Iterator[tuple[GraphNode, int]]:
    """A loop that polls a stub, or asks for a better draft, would otherwise never end."""

    def onward(node: GraphNode) -> list[GraphNode]:
        # Loop Over Items ends by itself.
        return [] if node.kind == kinds.LOOP else _onward(graph, node)

    for loop in map(set, cycles(depth_first(graph.all_nodes, onward)[0], onward)):
        for fork in (node for node in graph.of_kind(_FORKS) if node in loop):
            outputs = [*graph.outputs(fork), []]
            exits = [n for n, targets in enumerate(outputs) if loop.isdisjoint(targets)]
            if exits[0] < max(2, len(outputs) - 1):
                yield fork, exits[0]


def _message(graph: Graph, trigger: GraphNode) -> Any:
    declared = triggers.declared_fields(trigger)
    given = {field: sample_value(field, kind) for field, kind in declared.items()}
    item = SampleItems(graph).item(trigger, given | usual_item(trigger, None))
    if triggers.is_webhook(trigger):
        part = "query" if triggers.method_of(trigger) in ("GET", "HEAD") else "body"
        return embedded(item.get(part), dict) or {"message": sample_value("message")}
    if triggers.is_chat(trigger):
        item = {key: value for key, value in item.items() if key not in ("sessionId", "action")}
        return item if len(item) > 1 else item["chatInput"]
    return {field: item[field] for field in declared} if declared else item


def _models(library: Library, start: Start, choices: Choices) -> Iterator[tuple[str, Any]]:
    copies, _ = depth_first([isolate(library, start, choices)], lambda copy: copy.callees)
    for _, names in (model for copy in reversed(copies) for model in copy.models):
        graph, node = named(library, names[0])[0]
        # A tool that leads back to an agent above would never let the run end.
        above = reachable([node], partial(graph.targets, port=TOOL))
        calls = [
            Code("ToolCall", (_called(tool), _arguments(tool)))
            for tool, _, _ in agents.tools_of(graph, node)
            if tool not in above
        ]
        answer = Code("sample_answer")
        script = Code("each_task", (calls[0] if len(calls) == 1 else calls, answer))
        yield shortest_name(library, graph, node), script if calls else answer


def _called(tool: GraphNode) -> str:
    """A script may name a tool as the canvas does, unless it has a name of its own."""
    name = offered_name(tool)
    return tool.name if name == agents.tool_name_of(tool.name) else name


def _arguments(tool: GraphNode) -> Json:
    if tool.get("specifyInputSchema") is True:
        if tool.text("schemaType") != "manual":
            return embedded(tool.get("jsonSchemaExample"), dict) or {"some_input": "sample"}
        return embedded(Filler(embedded(tool.get("inputSchema"), dict), "sample").value(), dict)
    if tool.kind == "toolHttpRequest":
        return {key: sample_value(key) for key in placeholder_schema(tool)["properties"]}
    is_node = kinds.is_node_tool(tool.kind)
    asked = arguments_under(tool.get()) if is_node or tool.kind == kinds.WORKFLOW_TOOL else []
    kinds_of = {each.key: "object" if each.type == "json" else each.type for each in asked}
    arguments = {key: sample_value(key, kind) for key, kind in kinds_of.items()}
    return arguments if arguments or is_node else {"input": sample_value("input")}
