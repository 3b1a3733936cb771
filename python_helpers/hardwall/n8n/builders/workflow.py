"""Builds the JSON of a workflow from nodes and connections."""

from dataclasses import dataclass, field
from itertools import pairwise

from hardwall.n8n import Json
from hardwall.n8n.builders.parameters import encode
from hardwall.n8n.workflows.connections import Edge, connect

Position = tuple[int, int]
Port = str
"""The kind of a connection: `main`, `ai_languageModel`, `ai_memory`, `ai_tool` and so on."""


@dataclass(frozen=True)
class Node:
    """One node. `port` is the kind of its output; `settings` are keys such as `onError`."""

    name: str
    type: str
    version: float
    parameters: Json = field(default_factory=dict)
    port: Port = "main"
    settings: Json = field(default_factory=dict)

    def to_json(self, at: Position) -> Json:
        return {
            "name": self.name,
            "type": self.type,
            "typeVersion": self.version,
            "position": list(at),
            "parameters": encode(self.parameters, in_tool=self.port == "ai_tool"),
            **self.settings,
        }


class Workflow:
    """A canvas to put nodes on. The same calls always give the same JSON."""

    def __init__(self) -> None:
        self._nodes: dict[str, Json] = {}
        self._connections: Json = {}

    def add(self, node: Node, at: Position) -> Node:
        if node.name in self._nodes:
            raise ValueError(f"The workflow already has a node named {node.name!r}.")
        self._nodes[node.name] = node.to_json(at)
        return node

    def connect(self, source: Node, target: Node, *, output: int = 0, input: int = 0) -> None:
        """Wire `source` into `target`. A model, memory or tool is the source; its agent is not."""
        for node in (source, target):
            if node.name not in self._nodes:
                raise ValueError(f"Add the node {node.name!r} before you connect it.")
        connect(self._connections, Edge(source.name, source.port, output, target.name, input))

    def chain(self, *nodes: Node) -> None:
        for source, target in pairwise(nodes):
            self.connect(source, target)

    def to_clipboard(self) -> Json:
        """What the editor takes when it is pasted onto a canvas."""
        return {"nodes": list(self._nodes.values()), "connections": self._connections}

    def to_json(self, name: str, *, id: str | None = None, timeout: int | None = None) -> Json:
        """A file to import. `timeout` is in seconds."""
        # Under the older execution order, AI Agent 3 can get empty tool results.
        settings: Json = {"executionOrder": "v1"}
        if timeout is not None:
            settings["executionTimeout"] = timeout
        identity = {"name": name} if id is None else {"id": id, "name": name}
        return {**identity, **self.to_clipboard(), "settings": settings}
