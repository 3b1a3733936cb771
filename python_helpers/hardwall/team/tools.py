"""Turns a specialist's tools into nodes."""

from dataclasses import replace

from hardwall.n8n.builders import ai_nodes
from hardwall.n8n.builders.copied import read_copied
from hardwall.n8n.builders.http_tool import http_tool
from hardwall.n8n.builders.parameters import from_ai
from hardwall.n8n.builders.workflow import Node
from hardwall.team.canvas import Tree
from hardwall.team.model import REQUEST_SECONDS, Tool, default_timeout


def tool_tree(tool: Tool, seconds: int) -> Tree:
    """`seconds` is the time that its specialist has."""
    if tool.node is not None:
        return _copied(tool)
    name, description = tool.name or "", tool.description or ""
    arguments = {key: (about.description, about.type) for key, about in tool.arguments.items()}
    if http := tool.http:
        node = http_tool(
            name,
            description=description,
            arguments=arguments,
            credential=(http.credential.type, http.credential.name) if http.credential else None,
            timeout=http.timeout or default_timeout(REQUEST_SECONDS, within=seconds),
            **http.model_dump(exclude={"credential", "timeout"}),
        )
    else:
        node = ai_nodes.workflow_tool(
            name,
            description=description,
            workflow_id=tool.workflow or "",
            workflow_name=name,
            fields={key: about.type for key, about in tool.arguments.items()},
            values={key: from_ai(key, *about) for key, about in arguments.items()},
        )
    return Tree(node)


def _copied(tool: Tool) -> Tree:
    root, parts = read_copied(tool.node)

    def below(node: Node, above: frozenset[str]) -> list[Tree]:
        plugged = (part for part, into in parts if node.name in into and part.name not in above)
        return [Tree(part, below(part, above | {part.name})) for part in plugged]

    return Tree(replace(root, name=tool.name or root.name), below(root, frozenset()))
