"""Puts a Delegation Guard between each orchestrator and its specialists."""

import re
import uuid
from collections.abc import Iterator
from functools import cache, partial
from itertools import count

from hardwall.core.tables import GUARD_DEFAULTS
from hardwall.lint import prose, tasks
from hardwall.lint.system import System
from hardwall.n8n import Json
from hardwall.n8n.workflows import agents, kinds
from hardwall.n8n.workflows.calls import Place
from hardwall.n8n.workflows.editing import add_node, connect_tool, move_tool
from hardwall.n8n.workflows.graph import PARSER, TOOL, Graph, GraphNode, texts_in
from hardwall.n8n.workflows.layout import FreeSpace
from hardwall.n8n.workflows.traversal import reachable

_NAME = "Delegation Guard"
_AGENT_LIKE = re.compile(r"agent|specialist|especialista|\btask\b", re.IGNORECASE)


def add_guards(system: System, graph: Graph) -> Iterator[str]:
    """Edits `graph.raw`, and yields a sentence on each thing that it did or could not do."""
    space = FreeSpace(graph)
    taken = {str(node.get("name")) for node in graph.raw["nodes"] if isinstance(node, dict)}
    # A connection to a deleted node would otherwise come alive.
    taken |= set(graph.raw["connections"])
    names = (n for i in count() if (n := f"{_NAME}{i or ''}") not in taken)
    # A guard calls its tools directly, and only n8n's engine can pause for an approval.
    pausing = reachable(graph.of_kind((kinds.APPROVAL,)), lambda node: graph.targets(node, TOOL))
    # Many tools may call one workflow.
    has_its_own_format = cache(partial(_has_its_own_format, system, graph))
    # From the top down, so that no guard is placed and then left behind by its team.
    for orchestrator in sorted(system.tools(graph), key=system.rank.__getitem__):
        plugged = dict.fromkeys(graph.sources(orchestrator, TOOL))
        known = {member.node for member in system.teams(graph).get(orchestrator, ())}
        members = []
        for tool in plugged if orchestrator.kind in kinds.AGENTS else ():
            is_absent = tool.kind == kinds.WORKFLOW_TOOL and not system.workflow_of(graph, tool)
            if tool in known and tool in pausing:
                yield f'Left "{tool.name}" unguarded: an approval cannot work behind a guard.'
            elif tool in known or (is_absent and _looks_like_a_specialist(tool)):
                members.append(tool)
            elif is_absent:
                yield f'Left "{tool.name}" unguarded: its sub-workflow is not at hand.'
        if not members:
            continue
        specialists = (system.workflow_of(graph, member) or member for member in members)
        is_plain = any(map(has_its_own_format, specialists))
        guards = [t for t in plugged if t.kind == kinds.GUARD]
        guards = [guard for guard in guards if agents.guards_specialists(guard) != is_plain]
        name = guards[0].name if guards else next(names)
        for member in members:
            move_tool(graph, member.name, orchestrator.name, name)
        if not guards:
            position = space.claim(orchestrator, members)
            add_node(graph, _guard(graph, name, _parameters(orchestrator, is_plain), position))
            connect_tool(graph, name, orchestrator.name)
        yield f'Put "{name}" between "{orchestrator.name}" and {len(members)} of its tools.'
        if is_plain:
            yield f'"{name}" only counts calls: an output parser asks for another reply format.'


def _has_its_own_format(system: System, graph: Graph, specialist: Graph | GraphNode) -> bool:
    """Whether an output parser gives the reply a shape that the contract would refuse."""
    if isinstance(specialist, Graph):
        places = system.agents_in([specialist])
    else:
        places = [Place(graph, specialist)]
    for home, agent in places:
        if agent and agent.get("hasOutputParser") is not False and home.sources(agent, PARSER):
            parsers = reachable(home.sources(agent, PARSER), partial(home.sources, port=PARSER))
            schemas = " ".join(text for one in parsers for _, _, text in texts_in(one.get()))
            if not ("status" in schemas and "summary" in schemas and "resolved" in schemas):
                return True
    return False


def _looks_like_a_specialist(tool: GraphNode) -> bool:
    keys = (argument.key for argument in tasks.arguments_of(tool))
    return _AGENT_LIKE.search(" ".join([tool.name, *keys])) is not None


def _parameters(orchestrator: GraphNode, is_plain: bool) -> Json:
    # The default for plain tools is too generous for tools that are whole agents.
    plain = {"mode": "plainTools", "maxCalls": GUARD_DEFAULTS["maxDelegations"]}
    parameters = plain if is_plain else {}
    is_spanish = prose.language(agents.system_prompt(orchestrator)) == "es"
    return parameters | ({"language": "es"} if is_spanish else {})


def _guard(graph: Graph, name: str, parameters: Json, position: tuple[int, int]) -> Json:
    return {
        "parameters": parameters,
        "type": kinds.GUARD_TYPE,
        "typeVersion": 1,
        "position": list(position),
        "id": str(uuid.uuid5(uuid.NAMESPACE_OID, ascii([graph.id, graph.name, name]))),
        "name": name,
    }
