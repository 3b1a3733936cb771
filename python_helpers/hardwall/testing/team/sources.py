"""Loads the workflows under test, and finds where a run starts."""

import copy
import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from hardwall.files.finding import find_files
from hardwall.n8n import Json
from hardwall.n8n.builders.ai_nodes import AGENT
from hardwall.n8n.workflows import kinds
from hardwall.n8n.workflows.connections import Edge, to_connections
from hardwall.n8n.workflows.exports import workflows_in
from hardwall.n8n.workflows.from_ai import arguments_under
from hardwall.n8n.workflows.graph import MAIN, Graph, GraphNode, embedded, texts_in
from hardwall.n8n.workflows.library import Library
from hardwall.n8n.workflows.sources import WorkflowSource
from hardwall.testing.errors import HarnessError

Source = str | os.PathLike[str] | Json | Sequence["Source"]
"""A file, a folder, a workflow, or a list of these."""

_TASK_TRIGGER = "Task under test"
_FROM_ITEM = "((key, description, type, otherwise) => $json[key] ?? otherwise)"
"""Takes the place of $fromAI where no model calls the node."""


class Start(NamedTuple):
    """A workflow, and the trigger at which it is entered."""

    graph: Graph
    trigger: GraphNode


def load(source: Source) -> Library:
    graphs = list(_graphs(source))
    if not graphs:
        raise HarnessError(f"There is no n8n workflow in {_described(source)}.")
    return Library(graphs)


def _described(source: Source) -> str:
    return os.fspath(source) if isinstance(source, str | os.PathLike) else "what was given"


def _graphs(source: Source) -> Iterator[Graph]:
    if isinstance(source, dict):
        yield from (Graph(copy.deepcopy(raw), "Workflow") for raw in workflows_in(source))
    elif isinstance(source, str | os.PathLike):
        files = WorkflowSource()
        for graph in files.read(find_files([source])):
            graph.origin = Path(graph.origin).stem  # It names a workflow that has no name.
            yield graph
        for path, reason, _ in files.failures:
            raise HarnessError(f"Cannot read {Path(path).absolute()}: {reason}")
    else:
        for member in source:
            yield from _graphs(member)


def full_name(graph: Graph, node: GraphNode) -> str:
    """What tells a node from one of the same name in another workflow."""
    return f"{graph.label}/{node.name}"


def names_of(library: Library, graph: Graph, node: GraphNode) -> list[str]:
    """The most exact first. The guard workflow has a Log and a Wait, which are not the user's."""
    return [full_name(graph, node), *([] if library.is_guard(graph) else [node.name])]


def named(library: Library, name: str) -> list[tuple[Graph, GraphNode]]:
    return _by_name(library, len(library.graphs)).get(name, [])


@lru_cache(maxsize=1)
def _by_name(library: Library, count: int) -> dict[str, list[tuple[Graph, GraphNode]]]:
    """`count` renews the index when the library has gained an inline workflow."""
    found = defaultdict(list)
    for graph in library.graphs[:count]:
        for node in graph.all_nodes:
            for name in names_of(library, graph, node):
                found[name].append((graph, node))
    return found


def shortest_name(library: Library, graph: Graph, node: GraphNode) -> str:
    return node.name if named(library, node.name) == [(graph, node)] else full_name(graph, node)


def find_start(library: Library, trigger: str | None) -> Start:
    """The trigger of that name, or else the one by which a person would start the whole team."""
    if trigger is not None:
        found = [Start(*place) for place in named(library, trigger) if _is_trigger(place[1])]
        return _only(found, f"trigger named {trigger!r}")
    starts = possible_starts(library)
    for wanted in kinds.MESSAGE_TRIGGERS, {kinds.SUB_WORKFLOW_TRIGGER, "manualTrigger"}:
        if found := [start for start in starts if start.trigger.kind in wanted]:
            return _only(found, "trigger")
    return _only(starts, "trigger")


def possible_starts(library: Library) -> list[Start]:
    """The triggers of the workflows that no other calls."""
    called = {
        target
        for graph in library.graphs
        for link in graph.of_kind(kinds.LINKS)
        if (target := library.callee(graph, link)) is not graph
    }
    roots = [
        g for g in library.graphs if g not in called and not library.is_guard(g)
    ] or library.graphs
    return [Start(graph, node) for graph in roots for node in graph.nodes if _is_trigger(node)]


def _is_trigger(node: GraphNode) -> bool:
    return node.enabled and kinds.is_trigger(node.kind)


def _only(starts: list[Start], what: str) -> Start:
    if not starts:
        raise HarnessError(f"These workflows have no {what}.")
    if len(starts) > 1:
        names = ", ".join(repr(full_name(*start)) for start in starts)
        raise HarnessError(f"There is more than one {what}: {names}. Choose one with trigger=.")
    return starts[0]


def find_specialist(library: Library, name: str) -> Start:
    """Where the specialist starts that has this name as a tool, or as a workflow."""
    tool_kinds = kinds.AGENT_TOOL, kinds.WORKFLOW_TOOL
    tools = [(graph, node) for graph, node in named(library, name) if node.kind in tool_kinds]
    found = [
        _on_its_own(graph, node) if node.kind == kinds.AGENT_TOOL else library.callee(graph, node)
        for graph, node in tools
    ] or [graph for graph in library.graphs if graph.label == name]
    if len(set(found)) != 1:
        known = [full_name(g, node) for g in library.graphs for node in g.of_kind(tool_kinds)]
        known += [
            graph.label for graph in library.graphs if graph.entry and not library.is_guard(graph)
        ]
        count = "More than one" if found else "No"
        raise HarnessError(f"{count} specialist is named {name!r}. Choose from {known}.")
    graph = found[0]
    if isinstance(graph, str) or graph.entry is None:
        reason = graph if isinstance(graph, str) else "it has no sub-workflow trigger"
        raise HarnessError(f"The workflow of the specialist {name!r} cannot be run: {reason}.")
    return Start(graph, graph.entry)


def _on_its_own(graph: Graph, tool: GraphNode) -> Graph:
    """The workflow, with an AI Agent Tool made an AI Agent that has a trigger of its own."""
    parameters = copy.deepcopy(embedded(tool.raw.get("parameters"), dict))
    types = {argument.key: argument.type for argument in arguments_under(parameters)}
    for holder, key, text in list(texts_in(parameters)):
        holder[key] = text.replace("$fromAI", _FROM_ITEM) if text.startswith("=") else text
    agent = {
        **tool.raw,
        "type": AGENT,
        "typeVersion": 3.1 if tool.version >= 3 else tool.version,
        "parameters": {**parameters, "promptType": "define"},
    }
    fields = [
        {"name": key, "type": "string" if t == "string" else "any"} for key, t in types.items()
    ]
    inputs: dict[str, Any] = (
        {"workflowInputs": {"values": fields}} if fields else {"inputSource": "passthrough"}
    )
    trigger = {
        "name": _TASK_TRIGGER,
        "type": f"n8n-nodes-base.{kinds.SUB_WORKFLOW_TRIGGER}",
        "typeVersion": 1.1,
        "parameters": inputs,
    }
    edges = [edge for edge in graph.edges() if edge.source != tool.name]
    connections = to_connections([*edges, Edge(_TASK_TRIGGER, MAIN, 0, tool.name)])
    nodes = [trigger, *(agent if node is tool else node.raw for node in graph.all_nodes)]
    raw = {**graph.raw, "nodes": nodes, "connections": connections}
    return Graph(raw, graph.origin, graph.folder)
