"""Reads nodes that were copied from the canvas: a sub-node with its own, or a run of steps."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from hardwall.n8n import Json
from hardwall.n8n.builders.parameters import Verbatim
from hardwall.n8n.builders.workflow import Node, Position
from hardwall.n8n.workflows import kinds
from hardwall.n8n.workflows.connections import Edge, to_connections
from hardwall.n8n.workflows.graph import MAIN, MODEL, TOOL, Graph, texts_in

_SHAPES: dict[str, Any] = {"name": str, "type": str, "typeVersion": int | float, "parameters": dict}
# A sub-node loses its On Error: at the default, its error reaches its agent.
_OF_STEPS = "onError", "continueOnFail", "executeOnce"
_KEPT = (
    *(*_SHAPES, *_OF_STEPS, "position", "notes"),
    *("retryOnFail", "maxTries", "waitBetweenTries", "alwaysOutputData"),
)
_ADVICE = "Select it on the canvas, copy it, and paste all of it."
_REFERENCE = re.compile(r"""(\$(?:\(|node\[|items\()\s*)(["'])([^\n\\]{1,200}?)\2""")


class Copied(NamedTuple):
    """`parts` are its sub-nodes, each with the names of the nodes that it plugs into."""

    root: Node
    parts: list[tuple[Node, list[str]]]


class Steps(NamedTuple):
    """Nodes of the main path, and their sub-nodes. Nothing leads to `first`, or on from `ends`."""

    nodes: list[tuple[Node, Position]]
    edges: list[Edge]
    first: Node
    ends: list[Node]

    @property
    def kind(self) -> str:
        return kinds.kind_of(self.first.type)


def portable(clipboard: Any) -> Json:
    """The nodes and connections, with no pinned data or ids, and only the name of a credential."""
    if not isinstance(clipboard, dict):
        raise ValueError(f"This is not a node. {_ADVICE}")
    try:
        nodes = [_portable(node) for node in clipboard.get("nodes", [clipboard])]
        nodes = [node for node in nodes if kinds.kind_of(node["type"]) != kinds.STICKY_NOTE]
    except (AttributeError, KeyError, TypeError):
        raise ValueError(f"A node needs its name, type and typeVersion. {_ADVICE}") from None
    graph = Graph({"nodes": nodes, "connections": clipboard.get("connections")})
    if not nodes:
        raise ValueError(f"This holds no node. {_ADVICE}")
    if len(graph.nodes) < len(nodes):
        raise ValueError(f"Two nodes have the same name. {_ADVICE}")
    return {"nodes": nodes, "connections": to_connections(graph.edges())}


def _portable(node: Json) -> Json:
    kept: Json = {"parameters": {}} | {key: node[key] for key in _KEPT if key in node}
    if not all(isinstance(kept[key], shape) for key, shape in _SHAPES.items()):
        raise TypeError
    if node.get("disabled"):
        raise ValueError("The node is deactivated. Activate it, and copy it again.")
    if "webhookId" in node:
        kept["webhookId"] = ""  # With the same id, its URL would clash with the original's.
    if credentials := node.get("credentials"):
        kept["credentials"] = {
            kind: {"id": None, "name": credential["name"]}
            for kind, credential in credentials.items()
        }
    return kept


def _node(raw: Json, port: str, *dropped: str) -> Node:
    parameters = {key: Verbatim(value) for key, value in raw["parameters"].items()}
    settings = {key: raw[key] for key in raw if key not in (*_SHAPES, "position", *dropped)}
    return Node(raw["name"], raw["type"], raw["typeVersion"], parameters, port, settings)


def _read_sub_node(clipboard: Json, port: str) -> Copied:
    roots, parts, edges = [], [], Graph(clipboard).edges()
    for node in (_node(raw, port, *_OF_STEPS) for raw in clipboard["nodes"]):
        if kinds.kind_of(node.type) in kinds.AGENTS:
            raise ValueError(
                f'"{node.name}" is an agent, and a tool or a model may call no agent. '
                "Leave it out of the copy, or make it a specialist."
            )
        wired = [edge for edge in edges if edge.source == node.name]
        if wired and (own := wired[0].port) != MAIN:
            parts.append((replace(node, port=own), [e.target for e in wired if e.port == own]))
        else:
            roots.append(node)
    if len(roots) != 1:
        raise ValueError(f"This holds {len(roots)} separate nodes. Copy one, with its sub-nodes.")
    return Copied(roots[0], parts)


def read_tool(clipboard: Json) -> Copied:
    """Each reader takes what `portable` gave, and raises `ValueError` if it is something else."""
    tool, _ = copied = _read_sub_node(clipboard, TOOL)
    if any(kinds.kind_of(raw["type"]) == kinds.APPROVAL for raw in clipboard["nodes"]):
        raise ValueError('Copy the tool alone, and give its Human Review node as "approval".')
    name = tool.type.rpartition(".")[2]
    is_store = tool.parameters.get("mode") == Verbatim("retrieve-as-tool")
    if not (is_store or name.startswith("tool") or name.endswith("Tool") or name == kinds.GUARD):
        raise ValueError(
            f'"{tool.name}" is not a tool. Add it at the Tool port of an agent and copy that, '
            "or put it in a sub-workflow."
        )
    return copied


def read_model(clipboard: Json) -> Node:
    model, parts = _read_sub_node(clipboard, MODEL)
    kind = kinds.kind_of(model.type)
    # Only n8n's own chat models can be told by their type.
    if parts or not (kind.startswith("lmChat") or kind == model.type):
        raise ValueError(
            f'"{model.name}" is not a chat model. Copy the model alone, from under an agent.'
        )
    return model


def read_approval(clipboard: Json) -> Node:
    approval, parts = _read_sub_node(clipboard, TOOL)
    if parts or kinds.kind_of(approval.type) != kinds.APPROVAL:
        raise ValueError(
            "Copy a Human Review node alone. Add one with the + on the wire of any tool."
        )
    return approval


def read_steps(clipboard: Json) -> Steps:
    edges = Graph(clipboard).edges()
    ports = {edge.source: edge.port for edge in edges}
    nodes = [
        (_node(raw, ports.get(raw["name"], MAIN)), _position(raw, number))
        for number, raw in enumerate(clipboard["nodes"])
    ]
    steps = [node for node, _ in nodes if node.port == MAIN]
    led_to = {edge.target for edge in edges if edge.port == MAIN}
    firsts = [node for node in steps if node.name not in led_to]
    if len(firsts) != 1:
        raise ValueError(f"This starts at {len(firsts)} nodes. Connect them so that one is first.")
    for node in steps:
        if re.search("^(lm|tool)[A-Z]|Tool$", node.type.rpartition(".")[2]):
            raise ValueError(f'"{node.name}" plugs into an agent. Copy a node of the main path.')
    return Steps(nodes, edges, firsts[0], [node for node in steps if node.name not in ports])


def _position(raw: Json, number: int) -> Position:
    match raw.get("position"):
        case [int() | float() as x, int() | float() as y]:
            return int(x), int(y)
    return 224 * number, 0


def read_trigger(clipboard: Json) -> Steps:
    """A trigger, and any steps that prepare its item."""
    steps = read_steps(clipboard)
    if not kinds.is_trigger(steps.kind):
        raise ValueError(f'"{steps.first.name}" is not a trigger. Copy the first node of a canvas.')
    if len(steps.ends) != 1:
        raise ValueError(f"This ends at {len(steps.ends)} nodes. Copy steps that end at one.")
    return steps


def read_actions(clipboard: Json) -> Steps:
    """Steps that take an item."""
    steps = read_steps(clipboard)
    if kinds.is_trigger(steps.kind):
        raise ValueError(f'"{steps.first.name}" is a trigger. Leave it out of this copy.')
    return steps


def nodes_named_in(text: str) -> set[str]:
    return {name for *_, name in _REFERENCE.findall(text)}


def _evaluated(node: Json) -> list[tuple[Any, Any, str]]:
    """A node's expressions, and the code of a Code node, each after its holder and its key."""
    code = "jsCode" if kinds.kind_of(node["type"]) == "code" else None
    texts = texts_in(node["parameters"])
    return [(holder, key, text) for holder, key, text in texts if text[:1] == "=" or key == code]


def nodes_read_by(clipboard: Json) -> set[str]:
    """The nodes, outside the copy, whose items it reads."""
    texts = (text for node in clipboard["nodes"] for *_, text in _evaluated(node))
    names = {name for text in texts for name in nodes_named_in(text)}
    return names - {node["name"] for node in clipboard["nodes"]}


def follow_renames(node: Json, renamed: Mapping[str, str]) -> None:
    """Rewrites, in place, what reads a node that has been given a number."""

    def followed(found: re.Match[str]) -> str:
        opening, quote, name = found.groups()
        return f"{opening}{quote}{renamed.get(name, name)}{quote}"

    for holder, key, text in _evaluated(node):
        holder[key] = _REFERENCE.sub(followed, text)
