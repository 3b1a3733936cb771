"""Puts a Delegation Guard between each orchestrator and its specialists."""

import re
import uuid
from collections.abc import Iterator
from itertools import count

from hardwall.lint import prose, tasks
from hardwall.lint.system import System
from hardwall.n8n import agents, kinds
from hardwall.n8n.editing import add_node, connect_tool, move_tool
from hardwall.n8n.graph import TOOL, Graph, GraphNode
from hardwall.n8n.layout import Floor
from hardwall.n8n.traversal import reachable
from hardwall.n8n.workflow import Json

_NAME = "Delegation Guard"
_AGENT_LIKE = re.compile(r"agent|specialist|especialista|\btask\b", re.IGNORECASE)


def add_guards(system: System, graph: Graph) -> Iterator[str]:
    """Edits `graph.raw`, and yields a sentence on each thing that it did or could not do."""
    floor = Floor(graph)
    taken = {str(node.get("name")) for node in graph.raw["nodes"] if isinstance(node, dict)}
    # A connection to a deleted node would otherwise come alive.
    taken |= set(graph.raw["connections"])
    names = (n for i in count() if (n := f"{_NAME}{i or ''}") not in taken)
    # A guard calls its tools directly, and only n8n's engine can pause for an approval.
    pausing = reachable(graph.of_kind((kinds.APPROVAL,)), lambda node: graph.targets(node, TOOL))
    for orchestrator in system.tools(graph):
        if orchestrator.kind not in kinds.AGENTS:
            continue
        plugged = list(dict.fromkeys(graph.sources(orchestrator, TOOL)))
        known = {member.node for member in system.teams(graph).get(orchestrator, ())}
        members = []
        for tool in plugged:
            if tool in known and tool in pausing:
                yield f'Left "{tool.name}" unguarded: an approval cannot work behind a guard.'
            elif tool in known:
                members.append(tool)
            elif tool.kind == kinds.WORKFLOW_TOOL and not system.workflow_of(graph, tool):
                if _looks_like_a_specialist(tool):
                    members.append(tool)
                else:
                    yield f'Left "{tool.name}" unguarded: its sub-workflow is not at hand.'
        if not members:
            continue
        guards = [t for t in plugged if t.kind == kinds.GUARD and agents.guards_specialists(t)]
        name = guards[0].name if guards else next(names)
        for member in members:
            move_tool(graph, member.name, orchestrator.name, name)
        if not guards:
            add_node(graph, _guard(graph, name, orchestrator, floor.claim(orchestrator, members)))
            connect_tool(graph, name, orchestrator.name)
        yield f'Put "{name}" between "{orchestrator.name}" and {len(members)} of its tools.'


def _looks_like_a_specialist(tool: GraphNode) -> bool:
    keys = (argument.key for argument in tasks.arguments_of(tool))
    return _AGENT_LIKE.search(" ".join([tool.name, *keys])) is not None


def _guard(graph: Graph, name: str, orchestrator: GraphNode, position: tuple[int, int]) -> Json:
    is_spanish = prose.language(agents.system_prompt(orchestrator)) == "es"
    return {
        "parameters": {"language": "es"} if is_spanish else {},
        "type": kinds.GUARD_TYPE,
        "typeVersion": 1,
        "position": list(position),
        "id": str(uuid.uuid5(uuid.NAMESPACE_OID, ascii([graph.id, graph.name, name]))),
        "name": name,
    }
