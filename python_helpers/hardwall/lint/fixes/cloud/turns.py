"""Keeps AI Agent 2 nodes apart, which the guard knows only by the output that feeds them."""

import re
from collections import defaultdict
from collections.abc import Collection

from hardwall.lint.fixes.placing import Placer
from hardwall.n8n.builders.nodes import no_op
from hardwall.n8n.workflows import agents
from hardwall.n8n.workflows.connections import Edge, connect
from hardwall.n8n.workflows.editing import redirect_input
from hardwall.n8n.workflows.graph import MAIN, Graph, GraphNode
from hardwall.n8n.workflows.traversal import reachable

_NODE_BEFORE = re.compile(r"\$(?:prevNode|input\.(?:params|context))")


def sharing_a_turn(graph: Graph, callers: Collection[GraphNode]) -> list[GraphNode]:
    """Those of the agents that take the same output as another."""
    inline = {agent.name: agent for agent in callers if not agents.uses_engine(agent)}
    fed: dict[tuple[str, int], set[str]] = defaultdict(set)
    for edge in graph.edges():
        if edge.port == MAIN and edge.target in inline:
            fed[edge.source, edge.output].add(edge.target)
    crowded = {name for names in fed.values() if len(names) > 1 for name in names}
    return [inline[name] for name in sorted(crowded)]


def give_own_turn(graph: Graph, agent: GraphNode, placer: Placer) -> str:
    """Puts a step before the agent, unless that would change the run. Gives the sentence."""
    reads_source = any(
        _NODE_BEFORE.search(str(n.get())) for n in reachable([agent], graph.sub_nodes)
    )
    if reads_source or (graph.settings.get("executionOrder") != "v1" and not graph.is_fragment):
        return (
            f'"{agent.name}" and another agent take one output, so they share the guard\'s limits.'
        )
    # n8n runs the branches of a fork from the top down, so the step keeps the agent's row.
    step = placer.add_near(no_op("Own Turn"), agent, in_its_row=True)
    redirect_input(graph, agent.name, step)
    connect(graph.raw["connections"], Edge(step, MAIN, 0, agent.name))
    return f'Added "{step}" before "{agent.name}", so that the guard counts its calls apart.'
