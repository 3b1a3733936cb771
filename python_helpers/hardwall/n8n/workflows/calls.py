"""Who can call whom, within and across workflows."""

from typing import NamedTuple

from hardwall.n8n.workflows import kinds
from hardwall.n8n.workflows.graph import PARSER, RETRIEVER, TOOL, Graph, GraphNode
from hardwall.n8n.workflows.library import Library
from hardwall.n8n.workflows.traversal import cycles, depth_first


class Place(NamedTuple):
    """A node of a workflow, or with no node, the workflow as another one calls it."""

    graph: Graph
    node: GraphNode | None


class CallGraph:
    """The calls between all nodes of a library that can cause a model call."""

    def __init__(self, library: Library) -> None:
        self.library = library
        self.callees: dict[Place, list[Place]] = {}
        # `places` is lazy, because the library gains sub-workflows during the walk.
        places = (
            Place(graph, node) for graph in library.graphs for node in graph.of_kind(kinds.SPENDERS)
        )
        self.order, back_edges = depth_first(places, self._explore)
        """Callees come before their callers, except within a cycle."""
        self.cycles = cycles(self.order, self.callees.__getitem__) if back_edges else []

    def _explore(self, place: Place) -> list[Place]:
        graph, node = place
        if node is None:
            nodes = graph.after(graph.entry) if graph.entry else []
        elif node.kind in kinds.CALLERS:
            target = self.library.callee(graph, node)
            self.callees[place] = [Place(target, None)] if isinstance(target, Graph) else []
            return self.callees[place]
        else:
            nodes = [sub for port in (TOOL, PARSER, RETRIEVER) for sub in graph.sources(node, port)]
        self.callees[place] = [Place(graph, n) for n in nodes if n.kind in kinds.SPENDERS]
        return self.callees[place]
