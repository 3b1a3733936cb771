"""Turns an agent's tools into nodes."""

from dataclasses import replace
from typing import NamedTuple

from hardwall.n8n.builders import ai_nodes
from hardwall.n8n.builders.copied import read_approval, read_tool
from hardwall.n8n.builders.http_tool import http_tool
from hardwall.n8n.builders.parameters import Verbatim, from_ai
from hardwall.n8n.builders.team_nodes import returning_errors
from hardwall.n8n.builders.workflow import Node
from hardwall.n8n.workflows import kinds
from hardwall.team.canvas import Canvas, Tree
from hardwall.team.model import (
    REQUEST_SECONDS,
    Orchestrator,
    Specialist,
    TeamFile,
    Tool,
    default_timeout,
)

_WRITING = [Verbatim(method) for method in ("POST", "PUT", "PATCH", "DELETE")]


class Tools(NamedTuple):
    trees: list[Tree]
    must_call: list[str]
    """The names on the canvas of those that must be called."""


def name_of(tool: Tool) -> str:
    return tool.name or " ".join(read_tool(tool.node).root.name.split())


def tools_of(canvas: Canvas, team: TeamFile, agent: Orchestrator | Specialist) -> Tools:
    """Only a tool that runs once gets a guard, so no other meets the limits of Plain Tools."""
    trees, guarded, names = [], [], {}
    for tool in agent.tools:
        tree = _tree(tool, team.timeout_of(agent))
        node = returning_errors(tree.node) if team.agent_version == 2 else tree.node
        tree = Tree(canvas.claim(node), tree.below, named=True)
        names[name_of(tool)] = tree.node.name
        runs_once = team.enforcement == "guard" and _runs_once(tool)
        if tool.approval:
            # An approval cannot stand behind a guard, but a guard can stand behind it.
            gated = _run_once(team, [tree]) if runs_once else tree
            trees.append(Tree(read_approval(tool.approval), [gated]))
        elif runs_once:
            guarded.append(tree)
        else:
            trees.append(tree)
    trees += [_run_once(team, guarded)] if guarded else []
    demanded = agent.must_call if isinstance(agent, Specialist) else []
    return Tools(trees, [names[name] for name in demanded])


def repeat_warning(team: TeamFile) -> str | None:
    """For the tools that would run once by default, where no guard node can see to that."""
    agents: list[Orchestrator | Specialist] = [team.orchestrator, *team.specialists]
    tools = (tool for agent in agents for tool in agent.tools if not tool.approval)
    names = ", ".join(dict.fromkeys(f'"{name_of(tool)}"' for tool in tools if _runs_once(tool)))
    if team.enforcement == "guard" or not names:
        return None
    return (
        f"Under {team.enforcement}, nothing keeps a model from sending the same request twice "
        f"with {names}. Set enforcement to guard, or have your API refuse a repeat and give the "
        "tool once: false."
    )


def _runs_once(tool: Tool) -> bool:
    if tool.once is not None or tool.workflow:
        return bool(tool.once)
    if tool.http:
        return tool.http.method != "GET"
    node = read_tool(tool.node).root
    is_request = kinds.kind_of(node.type) in ("httpRequestTool", "toolHttpRequest")
    return is_request and node.parameters.get("method") in _WRITING


def _run_once(team: TeamFile, tools: list[Tree]) -> Tree:
    names = [tool.node.name for tool in tools]
    return Tree(ai_nodes.run_once_guard("Run Once", names, language=team.language), tools)


def _tree(tool: Tool, seconds: int) -> Tree:
    """`seconds` is the time that its agent has."""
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
    root, parts = read_tool(tool.node)

    def below(node: Node, above: frozenset[str]) -> list[Tree]:
        plugged = (part for part, into in parts if node.name in into and part.name not in above)
        return [Tree(part, below(part, above | {part.name})) for part in plugged]

    return Tree(replace(root, name=tool.name or root.name), below(root, frozenset()))
