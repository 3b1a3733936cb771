"""A workflow's connections as a flat list, which is easy to filter and to redirect."""

from collections.abc import Iterable
from typing import NamedTuple

from hardwall.n8n import Json
from hardwall.n8n.workflows.graph import Graph, embedded


class Edge(NamedTuple):
    source: str
    port: str
    output: int
    target: str
    input: int


def edges_of(graph: Graph) -> list[Edge]:
    """The connections between nodes that exist."""
    return [
        Edge(source, port, output, edge["node"], edge.get("index", 0))
        for source, ports in embedded(graph.raw.get("connections"), dict).items()
        if graph.node(source)
        for port, slots in embedded(ports, dict).items()
        for output, slot in enumerate(embedded(slots, list))
        for edge in embedded(slot, list)
        if isinstance(edge, dict) and isinstance(edge.get("node"), str) and graph.node(edge["node"])
    ]


def to_connections(edges: Iterable[Edge]) -> Json:
    connections: Json = {}
    for edge in edges:
        slots = connections.setdefault(edge.source, {}).setdefault(edge.port, [])
        slots += ([] for _ in range(edge.output + 1 - len(slots)))
        slots[edge.output].append({"node": edge.target, "type": edge.port, "index": edge.input})
    return connections
