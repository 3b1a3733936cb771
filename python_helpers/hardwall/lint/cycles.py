"""Describes the cycles of a call graph that run an agent each time round."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from hardwall.n8n.workflows import kinds
from hardwall.n8n.workflows.calls import CallGraph, Place
from hardwall.n8n.workflows.graph import Graph, GraphNode
from hardwall.n8n.workflows.traversal import cycles, depth_first, reachable

_NEVER_EMPTY = frozenset({kinds.SUB_WORKFLOW_TRIGGER, kinds.AGENT, "set", "noOp"})
"""Nodes that hand on an item for each that they get."""


class Cycle(NamedTuple):
    route: list[str]
    """One shortest way round, from a node back to it."""
    others: list[str]
    """The agents that are in the cycle by another way."""
    is_certain: bool
    """Whether nothing on the route can end it."""


def cycles_by_workflow(calls: CallGraph) -> dict[Graph, list[tuple[GraphNode, Cycle]]]:
    """For each workflow, the cycles through it, each with one of its own nodes."""
    found: dict[Graph, list[tuple[GraphNode, Cycle]]] = {}
    for group in calls.cycles:
        if any(_thinks(callee) for place in group for callee in calls.callees[place]):
            cycle, route = _describe(calls, group)
            places = [*filter(_thinks, route), *filter(_thinks, group), *route, *group]
            own = {graph: node for graph, node in reversed(places) if node}
            for graph, node in own.items():
                found.setdefault(graph, []).append((node, cycle))
    return found


def _thinks(place: Place) -> bool:
    return place.node is not None and place.node.kind in kinds.AGENTS | kinds.VENDORS


def _describe(calls: CallGraph, group: list[Place]) -> tuple[Cycle, list[Place]]:
    members = set(group)
    every = {place: [p for p in calls.callees[place] if p in members] for place in group}
    # With no agent among the callers, the workflows hand over to each other on `main`.
    is_handover = not any(map(_thinks, group))
    callers = [place for place in group if _thinks(place) or (is_handover and place.node)]
    sure = {place: _always_called(place, callees, is_handover) for place, callees in every.items()}
    order, _ = depth_first(group, sure.__getitem__)
    certain = {place for cycle in cycles(order, sure.__getitem__) for place in cycle}
    start = next((place for place in callers if place in certain), None)
    route = _route(start or callers[0], (sure if start else every).__getitem__)
    on_route = set(route)
    others = [p.node.name for p in group if p.node and _thinks(p) and p not in on_route]
    return Cycle([p.node.name for p in route if p.node], others, start is not None), route


def _always_called(place: Place, callees: list[Place], is_handover: bool) -> list[Place]:
    graph, node = place
    if node is not None or graph.entry is None:
        return callees

    def following(step: GraphNode) -> Sequence[GraphNode]:
        # A workflow that calls itself for the next page ends when some step finds nothing more.
        may_end = step.kind not in _NEVER_EMPTY if is_handover else step.kind in kinds.BRANCHES
        return () if step.enabled and may_end else graph.targets(step)

    always = reachable([graph.entry], following)
    return [callee for callee in callees if callee.node in always]


def _route(start: Place, following: Callable[[Place], list[Place]]) -> list[Place]:
    came_from = reachable(following(start), following)
    route = [start]
    while (previous := came_from[route[-1]]) is not None:
        route.append(previous)
    return [start, *reversed(route)]
