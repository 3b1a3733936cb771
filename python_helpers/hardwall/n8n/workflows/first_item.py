"""Finds what the memories and tools under an agent read from the first item of a batch.

n8n sets them up as if for that item, whichever one the agent is on.
"""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from hardwall.n8n.workflows import agents, kinds
from hardwall.n8n.workflows.graph import MEMORY, TOOL, Graph, GraphNode, texts_in
from hardwall.n8n.workflows.items import ItemFlow
from hardwall.n8n.workflows.traversal import reachable

_EXPRESSION = re.compile(r"\{\{\s*(.*?)(?:\}\}|\Z)", re.DOTALL)
_NAME = r"""\s*["'`]((?:\\.|[^\\\n])+?)["'`]\s*"""
_FIELD = re.compile(rf"\??\.(\w+)|\[{_NAME}\]|\[(\d+)\]")
_READING = re.compile(
    r"(?:(?P<own>\$(?:json|binary|input\.item(?:\.json)?)\b)"
    rf"|(?P<trail>\$\({_NAME}\)\s*\??\.item\b(?:\??\.json)?)"
    rf"|(?P<place>\$node\[{_NAME}\](?:\.json)?|\$itemIndex\b))"
    rf"(?P<path>(?:{_FIELD.pattern})*)"
)
_SESSION = "={{ $json.sessionId }}"
# Up to these versions, a memory that stores no key has a constant one.
_CONSTANT_BY_DEFAULT = {"memoryBufferWindow": 1, "memoryRedisChat": 1}


class Reading(NamedTuple):
    node: GraphNode
    """A memory or a tool."""
    user: GraphNode
    """The agent that has the memory, or else the tool itself."""
    source: str | None
    """The earlier node whose item it reads. None stands for the agent's own item."""
    path: list[str] | None
    """The field that it reads, where an expression is that field and no more."""

    @property
    def is_memory(self) -> bool:
        return self.node is not self.user

    @property
    def effect(self) -> str:
        """What it does to several items, as the end of a sentence about them."""
        if self.is_memory:
            return f'they all share the first one\'s session in "{self.node.name}"'
        return f'"{self.node.name}" reads the first one\'s data for them all'


def has_guard_node(graph: Graph, agent: GraphNode) -> bool:
    """Either guard keeps the agent's items apart, or stops it."""
    plugged = (tool.kind for tool in graph.sources(agent, TOOL))
    return kinds.GUARD in plugged or agents.is_model_guarded(graph, agent)


def first_item_readings(
    graph: Graph, agent: GraphNode, guarded: Collection[str] = (kinds.GUARD,)
) -> Iterator[Reading]:
    """`guarded` are the kinds of tool to take as being, or being behind, a Delegation Guard."""
    yield from _of_memory(graph, agent, ("own", "trail", "place"))
    unguarded = ("trail", "place") if agent.version >= 3 else ("own", "trail", "place")
    for top in graph.sources(agent, TOOL):
        wrong = ("place",) if top.kind in guarded and agent.version >= 2 else unguarded
        for tool in reachable([top], lambda node: graph.sources(node, TOOL)):
            yield from _of_memory(graph, tool, wrong)
            for _, _, text in texts_in(tool.get()) if tool.kind != kinds.GUARD else ():
                yield from _readings(tool, tool, text, wrong)


def _of_memory(graph: Graph, agent: GraphNode, wrong: Collection[str]) -> Iterator[Reading]:
    for memory in graph.sources(agent, MEMORY):
        key = memory.text("sessionKey") or memory.text("sessionId")
        if memory.get("sessionIdType") != "customKey" and _has_selector(memory):
            key = _SESSION
        elif not key and memory.version > _CONSTANT_BY_DEFAULT.get(memory.kind, 0):
            key = "" if memory.get("sessionIdType") else _SESSION
        yield from _readings(memory, agent, key, wrong)


def _has_selector(memory: GraphNode) -> bool:
    """Whether it has the choice Session ID, whose default is the item's `sessionId`."""
    return memory.version >= 1.2 or memory.kind in ("memoryPostgresChat", "memoryMongoDbChat")


def _readings(
    node: GraphNode, user: GraphNode, text: str, wrong: Collection[str]
) -> Iterator[Reading]:
    for expression in _EXPRESSION.findall(text) if text.startswith("=") else ():
        for found in _READING.finditer(expression):
            if any(found[way] for way in wrong):
                name = found[3] or found[5]
                is_plain = found[0] == expression.rstrip() and found["path"]
                path = list(map("".join, _FIELD.findall(found["path"]))) if is_plain else None
                yield Reading(node, user, name and re.sub(r"\\(.)", r"\1", name), path)


def mixing_reading(
    graph: Graph,
    flow: ItemFlow,
    agent: GraphNode,
    *,
    is_seen: bool = True,
    guarded: Collection[str] = (kinds.GUARD,),
) -> Reading | None:
    """The first reading whose value can differ between the items of one run of the agent.

    With `is_seen`, the workflow must show that there are several. Otherwise a doubt is enough.
    """

    def has_several(node: GraphNode) -> bool:
        return bool(flow.batch_origin(node)) if is_seen else not flow.gets_one(node)

    if agent.kind != kinds.AGENT or agent.raw.get("executeOnce") is True or not has_several(agent):
        return None
    batch: set[str] = set()
    for reading in first_item_readings(graph, agent, guarded):
        if reading.source is None:
            # All that follows one chat message belongs to its session.
            chats = graph.of_kind(kinds.CHAT_TRIGGERS) if reading.path == ["sessionId"] else ()
            if not (chats and (flow.batch_origin(agent) or agent) in graph.after(*chats)):
                return reading
        else:
            # The items of a batch all lead back to one item of any node before it began.
            batch = batch or {
                node.name
                for node in reachable([agent], lambda n: graph.sources(n) if has_several(n) else ())
            }
            node = graph.node(reading.source)
            if node and node.name in batch and any(map(has_several, graph.targets(node))):
                return reading
    return None


def first_pass_reading(graph: Graph, flow: ItemFlow, agent: GraphNode) -> Reading | None:
    """In a loop, an unguarded AI Agent 3 gives its tools the trail of the first pass's item."""
    if agent.version < 3 or kinds.LOOP not in graph.kinds or has_guard_node(graph, agent):
        return None
    readings = [r for r in first_item_readings(graph, agent) if r.source and r.user is not agent]
    later = set(graph.after(agent)) if readings else set()
    if not any(node.kind == kinds.LOOP and agent in graph.after(node) for node in later):
        return None
    for reading in readings:
        source = graph.node(reading.source or "")
        if source and (source in later or any(map(flow.batch_origin, graph.targets(source)))):
            return reading
    return None
