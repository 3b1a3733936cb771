"""Reads a tool that was copied from the canvas, with whatever is plugged into it."""

import re
from dataclasses import replace
from typing import Any, NamedTuple

from hardwall.n8n import Json
from hardwall.n8n.builders.parameters import Verbatim
from hardwall.n8n.builders.workflow import Node
from hardwall.n8n.workflows import kinds
from hardwall.n8n.workflows.connections import to_connections
from hardwall.n8n.workflows.graph import MAIN, Graph, texts_in

_SHAPES: dict[str, Any] = {"name": str, "type": str, "typeVersion": int | float, "parameters": dict}
_KEPT = (*_SHAPES, "notes", "retryOnFail", "maxTries", "waitBetweenTries", "alwaysOutputData")
_ADVICE = "Select the tool on the canvas, copy it, and paste all of it."
_REFERENCE = re.compile(r"""\$(?:\(|node\[|items\()\s*(["'])([^\n\\]{1,200}?)\1""")


class Copied(NamedTuple):
    """`parts` are its sub-nodes, each with the names of the nodes that it plugs into."""

    tool: Node
    parts: list[tuple[Node, list[str]]]


def portable(clipboard: Any) -> Json:
    """The nodes and connections, without pinned data, ids, or more of a credential than its name.

    On Error goes too: at its default, the error of a tool reaches its agent.
    """
    if not isinstance(clipboard, dict):
        raise ValueError(f"This is not a node. {_ADVICE}")
    try:
        nodes = [_portable(node) for node in clipboard.get("nodes", [clipboard])]
        nodes = [node for node in nodes if kinds.kind_of(node["type"]) != kinds.STICKY_NOTE]
    except (AttributeError, KeyError, TypeError):
        raise ValueError(f"A node needs its name, type and typeVersion. {_ADVICE}") from None
    graph = Graph({"nodes": nodes, "connections": clipboard.get("connections")})
    if len(graph.nodes) < len(nodes):
        raise ValueError(f"Two nodes have the same name. {_ADVICE}")
    return {"nodes": nodes, "connections": to_connections(graph.edges())}


def _portable(node: Json) -> Json:
    kept: Json = {"parameters": {}} | {key: node[key] for key in _KEPT if key in node}
    if not all(isinstance(kept[key], shape) for key, shape in _SHAPES.items()):
        raise TypeError
    if node.get("disabled"):
        raise ValueError("The node is deactivated. Activate it, and copy it again.")
    if credentials := node.get("credentials"):
        kept["credentials"] = {
            kind: {"id": None, "name": credential["name"]}
            for kind, credential in credentials.items()
        }
    return kept


def read_copied(clipboard: Json) -> Copied:
    """`clipboard` is from `portable`. Raises `ValueError` unless it is one tool with no agent."""
    roots, parts, edges = [], [], Graph(clipboard).edges()
    for raw in clipboard["nodes"]:
        parameters = {key: Verbatim(value) for key, value in raw["parameters"].items()}
        settings = {key: value for key, value in raw.items() if key not in _SHAPES}
        node = Node(raw["name"], raw["type"], raw["typeVersion"], parameters, "ai_tool", settings)
        kind = kinds.kind_of(node.type)
        if kind in kinds.AGENTS:
            raise ValueError(f'"{node.name}" is an agent, and a specialist may call no agent.')
        if kind == kinds.APPROVAL:
            raise ValueError("A specialist cannot wait for an approval. Have it reply needs_human.")
        wired = [edge for edge in edges if edge.source == node.name]
        if wired and (port := wired[0].port) != MAIN:
            parts.append((replace(node, port=port), [e.target for e in wired if e.port == port]))
        else:
            roots.append(node)
    if len(roots) != 1:
        raise ValueError(f"This holds {len(roots)} separate nodes. Give each tool its own entry.")
    if not _is_tool(roots[0]):
        raise ValueError(
            f'"{roots[0].name}" is not a tool. Add it at the Tool port of an agent and copy that, '
            "or put it in a sub-workflow."
        )
    return Copied(roots[0], parts)


def nodes_read_by(clipboard: Json) -> set[str]:
    """The nodes, outside the copy, whose items its expressions read."""
    texts = (text for node in clipboard["nodes"] for _, _, text in texts_in(node["parameters"]))
    names = {name for text in texts if text[:1] == "=" for _, name in _REFERENCE.findall(text)}
    return names - {node["name"] for node in clipboard["nodes"]}


def _is_tool(node: Node) -> bool:
    name = node.type.rpartition(".")[2]
    is_store = node.parameters.get("mode") == Verbatim("retrieve-as-tool")
    return is_store or name.startswith("tool") or name.endswith("Tool") or name == kinds.GUARD
