"""Puts Loop Over Items round an agent, so that it gets one item at a time."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from hardwall.lint.fixes.placing import Placer, items_of
from hardwall.n8n.builders.nodes import if_true, no_op
from hardwall.n8n.builders.parameters import Expression
from hardwall.n8n.builders.workflow import Node
from hardwall.n8n.workflows import agents
from hardwall.n8n.workflows.connections import Edge, connect
from hardwall.n8n.workflows.editing import redirect_input
from hardwall.n8n.workflows.first_item import has_guard_node
from hardwall.n8n.workflows.graph import MAIN, TOOL, Graph, GraphNode, texts_in
from hardwall.n8n.workflows.traversal import nearest, reachable
from hardwall.n8n.workflows.walls import is_outcome

_DONE, _LOOP = 0, 1
# These find an item by its place among the others, which in a loop is always the first.
_BY_INDEX = re.compile(r"\$(?:itemIndex|node\b|items?\()")
_BY_PLACE = re.compile(rf"{_BY_INDEX.pattern}|\$(?:runIndex|prevNode|input\.(?!item))")
_READING = re.compile(
    r"""(?P<call>\$\(|\$node\[|\$items\(|\b_\()\s*(?P<quote>["'`])"""
    r"(?P<name>(?:\\.|(?!(?P=quote))[^\\\n])*+)(?P=quote)"
    r"(?:\s*\)\s*\??\.(?:(?P<whole>all|first|last)\(\)|(?P<own>item\b)|(?P<paired>itemMatching|isExecuted)))?"
    r"|\$node\.(?P<word>\w+)"
)
_Text = tuple[GraphNode, Any, Any]
"""A node, and the holder and key of one of its texts."""


def loop_obstacle(graph: Graph, agent: GraphNode) -> str | None:
    """Why a loop round the agent would change what the workflow does, if it would."""
    if agent.raw.get("executeOnce") is True:
        return f'"{agent.name}" is set to Execute Once'
    is_legacy = graph.settings.get("executionOrder") != "v1" and not graph.is_fragment
    if is_legacy and graph.has_parallel_branches:
        return "a loop would reorder this workflow's branches. Set Execution Order to v1 first"
    for node in reachable([agent], graph.sub_nodes):
        pattern = _BY_PLACE if node is agent else _BY_INDEX
        if any(pattern.search(text) for *_, text in texts_in(node.get()) if text.startswith("=")):
            return f'an expression of "{node.name}" reads an item by its place among the others'
    for tool, holder, key in _tool_texts(graph, agent):
        for name in _earlier_items(graph, holder[key]):
            if name != _only_source(graph, agent) or len(graph.targets(tool, TOOL)) > 1:
                return f'in a loop, n8n would always give "{tool.name}" the first item of "{name}"'
    readers, outcome_after = _survey(graph)
    if outcome := outcome_after.get(agent):
        return f'"{outcome.name}" must go inside the loop'
    for node, holder, key in readers.get(agent.name, ()):
        for reading in _READING.finditer(holder[key]):
            if _name_in(reading) == agent.name and not _is_safe(reading):
                return f'"{node.name}" reads "{agent.name}" in a way that would find only one item'
    return None


@lru_cache(maxsize=1)
def _survey(graph: Graph) -> tuple[dict[str, list[_Text]], dict[GraphNode, GraphNode]]:
    """The texts that read each node by its name, and the Outcome that follows each node."""
    readers: dict[str, list[_Text]] = {}
    for node in graph.all_nodes:
        for holder, key, text in texts_in(node.get()):
            for name in set(map(_name_in, _READING.finditer(text))):
                readers.setdefault(name, []).append((node, holder, key))
    return readers, nearest(filter(is_outcome, graph.nodes), graph.sources)


def _tool_texts(graph: Graph, agent: GraphNode) -> Iterator[_Text]:
    """Unguarded, AI Agent 3 gives its tools the trail of a loop's first item, on every pass."""
    loses_trail = agents.uses_engine(agent) and not has_guard_node(graph, agent)
    tools = graph.sources(agent, TOOL) if loses_trail else ()
    for node in reachable(tools, graph.sub_nodes):
        yield from ((node, holder, key) for holder, key, _ in texts_in(node.get()))


def _earlier_items(graph: Graph, text: str) -> Iterator[str]:
    """The nodes whose matching item the text reads, unless they have only one."""
    for name in (_name_in(reading) for reading in _READING.finditer(text) if reading["own"]):
        node = graph.node(name)
        if node and not any(map(items_of(graph).gets_one, graph.targets(node))):
            yield name


def _only_source(graph: Graph, agent: GraphNode) -> str | None:
    sources = graph.sources(agent)
    return sources[0].name if len(sources) == 1 else None


def _name_in(reading: re.Match[str]) -> str:
    return reading["word"] or re.sub(r"\\(.)", r"\1", reading["name"])


def _is_safe(reading: re.Match[str]) -> bool:
    """Whether it follows one item's trail, or can be pointed at the loop."""
    return reading["call"] == "$(" and bool(reading["own"] or reading["paired"] or reading["whole"])


def feed_one_at_a_time(graph: Graph, agent: GraphNode, placer: Placer) -> str:
    """Edits `graph.raw`, and returns the loop's name. What follows still gets all items at once."""
    name = placer.free_name("Loop Over Items")
    # A finished loop would pass a later batch straight to Done, unless it starts again.
    reset = Expression(f"{{{{ $('{name}').context.done === true }}}}")
    loop = Node(name, "n8n-nodes-base.splitInBatches", 3, {"options": {"reset": reset}})
    # n8n runs the branches of a fork from the top down, so there the loop keeps the agent's row.
    is_forked = any(len(graph.targets(source)) > 1 for source in graph.sources(agent))
    placer.open_columns(agent, 2)
    placer.add_near(loop, agent, 2, in_its_row=is_forked)
    connections = graph.raw["connections"]
    redirect_input(graph, agent.name, name)
    if not isinstance(connections.get(agent.name), dict):
        connections[agent.name] = {}
    onward, last = connections[agent.name].pop(MAIN, None), name
    # After a tool call, AI Agent 3 takes its items to have come from a first output. Straight
    # after the loop's second, `$('Earlier').item` would then find nothing.
    step = placer.add_near(no_op("One Item"), agent, 1, in_its_row=True)
    edges = [Edge(name, MAIN, _LOOP, step), Edge(step, MAIN, 0, agent.name)]
    edges.append(Edge(agent.name, MAIN, 0, name))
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
    source = _only_source(graph, agent)

    def current(reading: re.Match[str]) -> str:
        is_own = reading["own"] and _name_in(reading) == source
        return f"$('{step}').first(0)" if is_own else reading[0]

    for _, holder, key in _tool_texts(graph, agent):
        if source and source in _earlier_items(graph, holder[key]):
            holder[key] = _READING.sub(current, holder[key])
    return name


def _read_instead(graph: Graph, agent: GraphNode, last: str) -> None:
    """The agent's latest run now holds one item, and the first output of `last` holds them all."""

    def redirected(reading: re.Match[str]) -> str:
        is_whole = reading["whole"] and _name_in(reading) == agent.name
        return f"$('{last}').{reading['whole']}(0)" if is_whole else reading[0]

    for _, holder, key in _survey(graph)[0].get(agent.name, ()):
        holder[key] = _READING.sub(redirected, holder[key])
