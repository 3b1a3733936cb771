"""What adding a node needs: a name, a place, and for a guard an agent that it will not stop."""

import uuid
from dataclasses import replace
from functools import lru_cache

from hardwall.n8n.builders.workflow import Node, Position
from hardwall.n8n.workflows import agents, kinds
from hardwall.n8n.workflows.editing import add_node
from hardwall.n8n.workflows.first_item import mixing_reading
from hardwall.n8n.workflows.graph import TOOL, Graph, GraphNode
from hardwall.n8n.workflows.items import ItemFlow
from hardwall.n8n.workflows.layout import FreeSpace

# A specialist reads the right item once it is behind the guard that is being added.
_TO_BE_GUARDED = {kinds.GUARD, kinds.WORKFLOW_TOOL, *kinds.AGENTS, *kinds.SPECIALIST_TOOLS}
items_of = lru_cache(maxsize=1)(ItemFlow)


class Placer:
    """Adds nodes to the `raw` of one workflow."""

    def __init__(self, graph: Graph) -> None:
        self._graph, self._space = graph, FreeSpace(graph)
        self._taken = {str(n.get("name")) for n in graph.raw["nodes"] if isinstance(n, dict)}
        # A connection to a deleted node would otherwise come alive.
        self._taken |= set(graph.raw["connections"])
        self._numbers: dict[str, int] = {}

    def free_name(self, wanted: str) -> str:
        """`wanted`, numbered if need be."""
        while (name := f"{wanted}{self._numbers.get(wanted, '')}") in self._taken:
            self._numbers[wanted] = self._numbers.get(wanted, 0) + 1
        return name

    def add(self, node: Node, above: GraphNode, below: list[GraphNode]) -> str:
        """Puts `node` in a row between the others, and returns the name that it got."""
        return self._put(node, self._space.claim(above, below))

    def open_columns(self, before: GraphNode, columns: int) -> None:
        self._space.open_columns(before, columns)

    def add_near(self, node: Node, other: GraphNode, columns: int = 0, *, in_its_row: bool) -> str:
        return self._put(node, self._space.claim_near(other, columns, in_its_row=in_its_row))

    def _put(self, node: Node, at: Position) -> str:
        name, graph = self.free_name(node.name), self._graph
        self._taken.add(name)
        added = replace(node, name=name).to_json(at)
        added["id"] = str(uuid.uuid5(uuid.NAMESPACE_OID, ascii([graph.id, graph.name, name])))
        add_node(graph, added)
        return name


def batch_obstacle(graph: Graph, agent: GraphNode) -> str | None:
    """Why a guard would stop this agent when it gets several items, if it would and it may."""
    tools = graph.sources(agent, TOOL)
    if agents.uses_engine(agent):
        is_mixed = any(tool.kind == kinds.APPROVAL for tool in tools)
        advice = "the approvals of a batch. Put Loop Over Items before it"
    else:
        is_mixed = bool(tools) and agents.batch_size(agent) != 1
        advice = "the items of a batch. Set its Batch Size to 1 first"
    if is_mixed and agent.kind == kinds.AGENT and not items_of(graph).gets_one(agent):
        return f'"{agent.name}" mixes up {advice}'
    if reading := mixing_reading(graph, items_of(graph), agent, guarded=_TO_BE_GUARDED):
        return (
            f'"{agent.name}" can get several items, and {reading.effect}. '
            "Put Loop Over Items before it"
        )
    return None
