"""Reads and writes the `connections` of a workflow. No other module knows their layout.

n8n stores them by source node, then by port, then in one list for each output.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from hardwall.n8n import Json


class Edge(NamedTuple):
    """One connection. A model, memory or tool is the source, and its agent is the target."""

    source: str
    port: str
    output: int
    target: str
    input: int = 0


def entries_from(connections: Json, sources: Iterable[str]) -> Iterator[tuple[str, str, int, Json]]:
    """The source, port, output and stored entry of each connection that is not broken."""
    for source in filter(connections.__contains__, sources):
        ports = connections[source]
        for port, outputs in ports.items() if type(ports) is dict else ():
            for output, entries in enumerate(outputs) if type(outputs) is list else ():
                for entry in entries if type(entries) is list else ():
                    if type(entry) is dict and type(entry.get("node")) is str:
                        yield source, port, output, entry


def connect(connections: Json, edge: Edge) -> None:
    outputs = connections.setdefault(edge.source, {}).setdefault(edge.port, [])
    outputs += ([] for _ in range(edge.output + 1 - len(outputs)))
    outputs[edge.output].append({"node": edge.target, "type": edge.port, "index": edge.input})


def to_connections(edges: Iterable[Edge]) -> Json:
    connections: Json = {}
    for edge in edges:
        connect(connections, edge)
    return connections
