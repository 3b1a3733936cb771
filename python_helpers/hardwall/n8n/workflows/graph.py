"""A workflow as a graph. It takes any JSON that n8n would import, and much that it would not."""

import json
import math
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cached_property
from typing import Any, TypeVar

from hardwall.n8n import Json
from hardwall.n8n.workflows import kinds
from hardwall.n8n.workflows.connections import Edge, entries_from
from hardwall.n8n.workflows.traversal import reachable

MAIN, TOOL, MODEL, MEMORY = "main", "ai_tool", "ai_languageModel", "ai_memory"
PARSER, RETRIEVER = "ai_outputParser", "ai_retriever"

NodeLines = Callable[[], dict[str, int]]
"""Finds the line of the file on which each node starts, where that is known."""
Shape = TypeVar("Shape")
_ByPort = dict[str, dict["GraphNode", list[Shape]]]
_NUMBER = re.compile(r"=?\s*(?:\{\{\s*)?(-?\d{1,15}(?:\.\d+)?)\s*(?:\}\}\s*)?")


class GraphNode:
    """One node. `raw` is its object in the file, so a change to it is a change to the workflow."""

    __slots__ = ("enabled", "kind", "name", "raw")

    def __init__(self, name: str, kind: str, raw: Json) -> None:
        self.name, self.kind, self.raw = name, kind, raw
        self.enabled = raw.get("disabled") is not True

    def __repr__(self) -> str:
        return f"<{self.kind} {self.name!r}>"

    @property
    def version(self) -> float:
        """Without a version, n8n takes the newest."""
        version = as_number(self.raw.get("typeVersion"))
        return math.inf if version is None else version

    def get(self, *path: str) -> Any:
        """The parameter at `path`, or None."""
        value = self.raw.get("parameters")
        for key in path:
            if not isinstance(value, dict):
                return None
            value = value.get(key)
        return value

    def text(self, *path: str) -> str:
        value = self.get(*path)
        return value if isinstance(value, str) else ""

    def choice(self, name: str) -> Any:
        """A parameter that newer node versions wrap in a resource locator."""
        value = self.get(name)
        return value.get("value") if isinstance(value, dict) else value

    @property
    def tries(self) -> int:
        """How often n8n runs the node if it keeps failing."""
        if self.raw.get("retryOnFail") is not True:
            return 1
        return min(5, max(2, math.ceil(as_number(self.raw.get("maxTries")) or 3)))

    @property
    def always_outputs(self) -> bool:
        """Whether an empty item leaves by the first output when the real one takes another."""
        return self.raw.get("alwaysOutputData") is True

    @property
    def continues_on_error(self) -> bool:
        if "onError" not in self.raw:
            return self.raw.get("continueOnFail") is True
        return self.raw["onError"] in ("continueRegularOutput", "continueErrorOutput")


class Graph:
    """One workflow. `origin` says where it came from, and `folder` which others lie beside it."""

    def __init__(
        self, raw: Json, origin: str = "", folder: str = "", lines: NodeLines = dict
    ) -> None:
        self.raw, self.origin, self.folder, self.lines = raw, origin, folder, lines
        self.name = raw["name"] if isinstance(raw.get("name"), str) else None
        self.id = as_id(raw.get("id"))
        self._by_name: dict[str, GraphNode] = {}
        # As in n8n, the last node of a name wins.
        for number, node in enumerate(embedded(raw.get("nodes"), list), 1):
            if isinstance(node, dict):
                name, node_type = node.get("name"), node.get("type")
                kind = kinds.kind_of(node_type) if isinstance(node_type, str) else ""
                if kind != kinds.STICKY_NOTE:
                    name = name if isinstance(name, str) else f"(node {number})"
                    self._by_name[name] = GraphNode(name, kind, node)
        self.all_nodes = self._by_name.values()
        self.nodes = [node for node in self.all_nodes if node.enabled]
        """The enabled nodes, without sticky notes."""
        self.kinds = {node.kind for node in self.nodes}

    def __repr__(self) -> str:
        return f"<workflow {self.label!r}>"

    @property
    def label(self) -> str:
        return self.name or self.origin

    @property
    def settings(self) -> Json:
        return embedded(self.raw.get("settings"), dict)

    @property
    def is_fragment(self) -> bool:
        """Nodes copied from a canvas, which take the settings of wherever they are pasted."""
        return "settings" not in self.raw and "name" not in self.raw

    @property
    def has_legacy_order(self) -> bool:
        return not self.is_fragment and self.settings.get("executionOrder") != "v1"

    def node(self, name: str) -> GraphNode | None:
        """The node of that name, even if it is disabled."""
        return self._by_name.get(name)

    def of_kind(self, wanted: Collection[str]) -> list[GraphNode]:
        """The enabled nodes of the `wanted` kinds."""
        if self.kinds.isdisjoint(wanted):
            return []
        return [node for node in self.nodes if node.kind in wanted]

    def sources(self, node: GraphNode, port: str = MAIN) -> Sequence[GraphNode]:
        """What is wired into `node`: the nodes before it, or its tools, model or memory.

        A disabled sub-node is left out. On `main` a disabled node stays, since items pass it.
        """
        return self._wiring[0][port].get(node, ())

    def sub_nodes(self, node: GraphNode) -> list[GraphNode]:
        """What is plugged into any port under `node`."""
        ports = sorted(self._wiring[0].keys() - {MAIN})
        return [sub for port in ports for sub in self.sources(node, port)]

    def outputs(self, node: GraphNode, port: str = MAIN) -> Sequence[list[GraphNode]]:
        """For each output of `node`, the nodes that it leads to."""
        return self._wiring[1][port].get(node, ())

    def targets(self, node: GraphNode, port: str = MAIN) -> list[GraphNode]:
        return [target for output in self.outputs(node, port) for target in output]

    def inputs(self, source: GraphNode, target: GraphNode) -> dict[float, int]:
        """For each input of `target`, the most wires from one output of `source`.

        A file can hold the same wire twice, and n8n then sends the items twice.
        """
        entries = entries_from(embedded(self.raw.get("connections"), dict), [source.name])
        wires = [
            (as_number(entry.get("index")) or 0, output)
            for _, _, output, entry in entries
            if entry["node"] == target.name
        ]
        return dict(sorted((wire[0], wires.count(wire)) for wire in set(wires)))

    @cached_property
    def entry(self) -> GraphNode | None:
        """Where the workflow starts when another one calls it."""
        found = self.of_kind((kinds.SUB_WORKFLOW_TRIGGER,)) or self.of_kind(kinds.FALLBACK_ENTRIES)
        return found[0] if found else None

    @cached_property
    def has_parallel_branches(self) -> bool:
        """Whether the Execution Order setting decides when, or whether, a step runs."""
        forks = (len(output) > 1 for node in self.all_nodes for output in self.outputs(node))
        return any(forks) or not self.kinds.isdisjoint(kinds.JOINS)

    def after(self, *starts: GraphNode) -> list[GraphNode]:
        """The enabled nodes that an item can reach from `starts`, which are among them."""
        return [node for node in reachable(starts, self.targets) if node.enabled]

    def edges(self) -> list[Edge]:
        """Every connection between two nodes that exist, disabled or not."""
        connections = embedded(self.raw.get("connections"), dict)
        return [
            Edge(source, port, output, entry["node"], entry.get("index", 0))
            for source, port, output, entry in entries_from(connections, connections)
            if self.node(source) and self.node(entry["node"])
        ]

    @cached_property
    def _wiring(self) -> tuple[_ByPort[GraphNode], _ByPort[list[GraphNode]]]:
        """The sources and the outputs of each node."""
        sources: _ByPort[GraphNode] = defaultdict(dict)
        targets: _ByPort[list[GraphNode]] = defaultdict(dict)
        connections, by_name = embedded(self.raw.get("connections"), dict), self._by_name
        # Sources follow the order of the nodes, so that sorting a file's keys changes nothing.
        for name, port, output, entry in entries_from(connections, by_name):
            source, target = by_name[name], by_name.get(entry["node"])
            if target is None or not (port == MAIN or (source.enabled and target.enabled)):
                continue
            # A disabled node hands its input to its first output.
            if source.enabled or output == 0:
                outputs = targets[port].setdefault(source, [])
                while len(outputs) <= output:
                    outputs.append([])
                outputs[output].append(target)
                sources[port].setdefault(target, []).append(source)
        return sources, targets


def embedded(value: Any, shape: type[Shape]) -> Shape:
    """`value` if it has the `shape`, or else an empty one. Database dumps store it as text."""
    if isinstance(value, str):
        try:
            value = json.loads(value)
        except (ValueError, RecursionError):
            return shape()
    return value if isinstance(value, shape) else shape()


def as_number(value: Any) -> float | None:
    """A number, also as text or as an expression that is only a number. Anything else is None."""
    if isinstance(value, str):
        match = _NUMBER.fullmatch(value)
        return float(match[1]) if match else None
    return value if type(value) in (int, float) and abs(value) < 1e300 else None


def as_id(value: Any) -> str | None:
    """Old versions of n8n number their workflows."""
    return str(value) if type(value) in (str, int) and value != "" else None


def texts_in(value: Any) -> Iterator[tuple[Any, Any, str]]:
    """Each string under `value`, after the list or object that holds it and its key there."""
    pending = [value] if isinstance(value, dict | list) else []
    for holder in pending:
        for key, member in holder.items() if isinstance(holder, dict) else enumerate(holder):
            if isinstance(member, str):
                yield holder, key, member
            elif isinstance(member, (dict, list)):
                pending.append(member)
