"""Puts Loop Over Items round an agent, so that it gets one item at a time."""

import json
import re

from hardwall.lint.fixes.placing import Placer
from hardwall.n8n.builders.nodes import if_true
from hardwall.n8n.builders.parameters import Expression
from hardwall.n8n.builders.workflow import Node
from hardwall.n8n.workflows import kinds
from hardwall.n8n.workflows.connections import Edge, connect, entries_from
from hardwall.n8n.workflows.graph import MAIN, Graph, GraphNode, texts_in
from hardwall.n8n.workflows.traversal import reachable
from hardwall.n8n.workflows.walls import pasted_snippet

_DONE, _LOOP = 0, 1
# These find an item by its place among the others, which in a loop is always the first.
_BY_INDEX = re.compile(r"\$(?:itemIndex|node\b|items?\()")
_BY_PLACE = re.compile(rf"{_BY_INDEX.pattern}|\$(?:runIndex|prevNode|input\.(?!item))")


def loop_obstacle(graph: Graph, agent: GraphNode) -> str | None:
    """Why a loop round the agent would change what the workflow does, if it would."""
    if agent.raw.get("executeOnce") is True:
        return f'"{agent.name}" is set to Execute Once'
    is_legacy = graph.settings.get("executionOrder") != "v1" and not graph.is_fragment
    if is_legacy and graph.has_parallel_branches:
        return "a loop would reorder this workflow's branches. Set Execution Order to v1 first"
    for node in reachable([agent], graph.sub_nodes):
        reading = _BY_PLACE if node is agent else _BY_INDEX
        if any(reading.search(text) for *_, text in texts_in(node.get()) if text.startswith("=")):
            return f'an expression of "{node.name}" reads an item by its place among the others'
    name = re.escape(agent.name)
    whole_run = re.compile(
        rf"""(?:\$node\[|\$items\(|_\()\s*["'`]{name}["'`]|\$node\.{name}\b"""
        rf"|{_reference(agent)}(?!\.(?:item\b|itemMatching|isExecuted|(?:all|first|last)\(\)))"
    )
    for node in reachable(graph.after(agent), graph.sub_nodes):
        pasted = pasted_snippet(node)
        if node.kind == kinds.OUTCOME or (pasted and pasted.name.startswith("Outcome")):
            return f'"{node.name}" must go inside the loop'
        if any(whole_run.search(text) for *_, text in texts_in(node.get())):
            return f'"{node.name}" reads "{agent.name}" in a way that would find only its last item'
    return None


def feed_one_at_a_time(graph: Graph, agent: GraphNode, placer: Placer) -> str:
    """Edits `graph.raw`, and returns the loop's name. What follows still gets all items at once."""
    name = placer.free_name("Loop Over Items")
    # A finished loop would pass a later batch straight to Done, unless it starts again.
    reset = Expression(f"{{{{ $('{name}').context.done === true }}}}")
    loop = Node(name, "n8n-nodes-base.splitInBatches", 3, {"options": {"reset": reset}})
    # n8n runs the branches of a fork from the top down, so there the loop keeps the agent's row.
    is_forked = any(len(graph.targets(source)) > 1 for source in graph.sources(agent))
    placer.add_near(loop, agent, in_its_row=is_forked)
    connections = graph.raw["connections"]
    for _, port, _, entry in entries_from(connections, list(connections)):
        if (port, entry["node"]) == (MAIN, agent.name):
            entry["node"] = name
    if not isinstance(connections.get(agent.name), dict):
        connections[agent.name] = {}
    onward, last = connections[agent.name].pop(MAIN, None), name
    edges = [Edge(name, MAIN, _LOOP, agent.name), Edge(agent.name, MAIN, 0, name)]
    if agent.raw.get("onError") == "continueErrorOutput":
        # A failed item must come back too, or the loop would end at it.
        sorter = if_true("Answered?", Expression("{{ $json.error === undefined }}"))
        last = placer.add_near(sorter, agent, in_its_row=False)
        edges += [Edge(agent.name, MAIN, 1, name), Edge(name, MAIN, _DONE, last)]
    outputs = [out if isinstance(out, list) else [] for out in onward or () if type(onward) is list]
    connections[last] = {MAIN: outputs[: 1 if last == name else 2]}
    for edge in edges:
        connect(connections, edge)
    _read_instead(graph, agent, last)
    return name


def _reference(node: GraphNode) -> str:
    spellings = {node.name, json.dumps(node.name)[1:-1], node.name.replace("'", "\\'")}
    return rf"""\$\(\s*["'`](?:{"|".join(map(re.escape, spellings))})["'`]\s*\)"""


def _read_instead(graph: Graph, agent: GraphNode, last: str) -> None:
    """The agent's latest run now holds one item, and the first output of `last` holds them all."""
    reading = re.compile(rf"{_reference(agent)}\.(all|first|last)\(\)")
    for node in reachable(graph.after(agent), graph.sub_nodes):
        for holder, key, text in texts_in(node.get()):
            holder[key] = reading.sub(rf"$('{last}').\1(0)", text)
