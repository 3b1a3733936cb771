"""What adding either kind of guard needs: a name, a place, and an agent that it will not stop."""

import uuid
from dataclasses import replace
from itertools import count

from hardwall.n8n.builders.workflow import Node
from hardwall.n8n.workflows import agents, kinds
from hardwall.n8n.workflows.editing import add_node
from hardwall.n8n.workflows.graph import TOOL, Graph, GraphNode
from hardwall.n8n.workflows.layout import FreeSpace
from hardwall.n8n.workflows.traversal import reachable

_ITEM_FOR_ITEM = {"set", "noOp", "if", "filter", "outcome", kinds.SWITCH, kinds.AGENT}


class Placer:
    """Adds nodes to the `raw` of one workflow."""

    def __init__(self, graph: Graph) -> None:
        self._graph, self._space = graph, FreeSpace(graph)
        self._taken = {str(n.get("name")) for n in graph.raw["nodes"] if isinstance(n, dict)}
        # A connection to a deleted node would otherwise come alive.
        self._taken |= set(graph.raw["connections"])
        self._numbers: dict[str, count[int]] = {}

    def add(self, node: Node, above: GraphNode, below: list[GraphNode]) -> str:
        """Puts `node` in a row between the others, and returns its name, numbered if need be."""
        names = (f"{node.name}{n or ''}" for n in self._numbers.setdefault(node.name, count()))
        name, graph = next(name for name in names if name not in self._taken), self._graph
        added = replace(node, name=name).to_json(self._space.claim(above, below))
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
    if is_mixed and agent.kind == kinds.AGENT and not _gets_one_item(graph, agent):
        return f'"{agent.name}" mixes up {advice}'
    return None


def _gets_one_item(graph: Graph, agent: GraphNode) -> bool:
    """Whether no run of the agent can have several items. In doubt, no."""

    def passes_items(node: GraphNode) -> bool:
        return node.kind in _ITEM_FOR_ITEM or not node.enabled

    def gives_one(node: GraphNode) -> bool:
        if node.kind != kinds.LOOP:
            return node.kind in kinds.MESSAGE_TRIGGERS
        # A loop's first output gives all the items when it is done.
        is_done = any(target in steps for output in graph.outputs(node)[:1] for target in output)
        return node.version >= 3 and node.get("batchSize") in (None, 1) and not is_done

    steps = reachable([agent], lambda node: graph.sources(node) if passes_items(node) else ())
    origins = [node for node in steps if not passes_items(node)]
    return bool(origins) and all(map(gives_one, origins))
