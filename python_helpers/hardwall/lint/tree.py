"""The delegation tree of a workflow, as a flat list so that its depth does not matter."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from hardwall.lint.system import System
from hardwall.n8n.ceiling.nodes import cloud_limit
from hardwall.n8n.workflows import agents, kinds
from hardwall.n8n.workflows.calls import Place
from hardwall.n8n.workflows.graph import TOOL, Graph, GraphNode

_ALWAYS_SHOWN = kinds.AGENTS | kinds.MESSAGED_AGENTS | kinds.WRAPPERS


class Branch(NamedTuple):
    """One line of a tree. `parent` and `repeats` are indexes of earlier lines."""

    node: str
    role: Literal["agent", "guard", "approval", "sub-workflow"]
    parent: int | None
    limit: int | None
    """An agent's Max Iterations or a guard's budget. None where it is unknown or does not apply."""
    detail: str
    repeats: int | None = None
    """Where this node already stands, with what is under it."""


class TreeDrawer:
    """Draws each part of a system once, under the first workflow that leads to it."""

    def __init__(self, system: System) -> None:
        self._system = system
        self._drawn: set[Place] = set()
        self._shown: dict[Place, list[Place]] = {}

    def trees(self, graphs: list[Graph]) -> Iterator[tuple[Graph, list[Branch]]]:
        system = self._system
        for graph in sorted(graphs, key=system.called_workflows.__contains__):
            teams = list(system.teams(graph))
            # An agent that works for no other is drawn first, so that it becomes the root.
            teams.sort(key=lambda a: bool(graph.targets(a, TOOL)) or a in system.called_agents)
            tree: list[Branch] = []
            lines: dict[Place, int] = {}
            for agent in teams:
                if Place(graph, agent) not in self._drawn:
                    self._grow(tree, lines, Place(graph, agent))
            yield graph, tree

    def _grow(self, tree: list[Branch], lines: dict[Place, int], root: Place) -> None:
        # Each entry is a place, the line of its parent, and whether its subtree has just ended.
        pending: list[tuple[Place, int | None, bool]] = [(root, None, False)]
        above: set[Place] = set()
        while pending:
            place, parent, is_leaving = pending.pop()
            if is_leaving:
                above.remove(place)
                continue
            assert place.node is not None
            branch = self._branch(place.graph, place.node, parent)
            if place in lines:
                detail = "cycle" if place in above else "as above"
                tree.append(branch._replace(detail=detail, repeats=lines[place]))
                continue
            lines[place] = len(tree)
            tree.append(branch)
            above.add(place)
            self._drawn.add(place)
            pending.append((place, None, True))
            pending += [(child, lines[place], False) for child in reversed(self._children(place))]

    def _children(self, place: Place) -> list[Place]:
        callees = self._system.calls.callees
        if callees[place] and callees[place][0].node is None:
            place = callees[place][0]
        # The children are kept, because many tools may call one workflow.
        if place not in self._shown:
            below = callees[place]
            self._shown[place] = [c for c in below if c.node and self._is_shown(c.graph, c.node)]
        return self._shown[place]

    def _is_shown(self, graph: Graph, node: GraphNode) -> bool:
        if node.kind in kinds.LINKS:
            cost = self._system.ceilings.of_node(node)
            return bool(cost.calls or cost.gap)
        return node.kind in _ALWAYS_SHOWN or node in self._system.teams(graph)

    def _branch(self, graph: Graph, node: GraphNode, parent: int | None) -> Branch:
        tries = f", {node.tries} tries" if node.tries > 1 else ""
        if node.kind in kinds.LINKS:
            library, limit = self._system.library, None
            target = library.callee(graph, node)
            detail = f"unknown: {target}" if isinstance(target, str) else target.name or "unnamed"
            if library.calls_guard(graph, node):
                limit, tries = cloud_limit(library.target(graph, node), node), ", guarded"
            return Branch(node.name, "sub-workflow", parent, limit, f"sub-workflow {detail}{tries}")
        if node.kind == kinds.APPROVAL:
            return Branch(node.name, "approval", parent, None, "human approval")
        if node.kind == kinds.GUARD:
            limit = agents.guard_limits(node)[0]
            detail = "limit unknown" if limit is None else f"at most {limit} calls a turn"
            return Branch(node.name, "guard", parent, limit, detail)
        limit = agents.max_iterations(node)
        detail = "limit unknown" if limit is None else f"limit {limit}"
        if node.kind in kinds.AGENTS and agents.has_default_limit(node):
            detail += " (default)"
        if agents.is_model_guarded(graph, node):
            detail += ", Model Guard"
        return Branch(node.name, "agent", parent, limit, detail + tries)
