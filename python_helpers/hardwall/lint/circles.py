"""Describes the cycles of a call graph in which an agent takes part."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from hardwall.n8n import kinds
from hardwall.n8n.calls import CallGraph, Place
from hardwall.n8n.graph import Graph, GraphNode
from hardwall.n8n.traversal import cycles, depth_first, reachable


class Circle(NamedTuple):
    route: list[str]
    """One shortest way round, from a node back to it."""
    others: list[str]
    """The agents that are in the cycle by another way."""
    is_certain: bool
    """Whether no branch lies on the route."""


def circles_by_workflow(calls: CallGraph) -> dict[Graph, list[tuple[GraphNode, Circle]]]:
    """For each workflow, the cycles through it, each with one of its own nodes."""
    found: dict[Graph, list[tuple[GraphNode, Circle]]] = {}
    for group in calls.cycles:
        if any(map(_thinks, group)):
            circle, route = _describe(calls, group)
            places = [*filter(_thinks, route), *filter(_thinks, group), *group]
            own = {graph: node for graph, node in reversed(places) if node}
            for graph, node in own.items():
                found.setdefault(graph, []).append((node, circle))
    return found


def _thinks(place: Place) -> bool:
    return place.node is not None and place.node.kind in kinds.AGENTS | kinds.VENDORS


def _describe(calls: CallGraph, group: list[Place]) -> tuple[Circle, list[Place]]:
    members = set(group)
    every = {place: [p for p in calls.callees[place] if p in members] for place in group}
    sure = {place: _always_called(place, callees) for place, callees in every.items()}
    order, _ = depth_first(group, sure.__getitem__)
    certain = [place for cycle in cycles(order, sure.__getitem__) for place in cycle]
    start = next(filter(_thinks, certain), None)
    route = _route(start or next(filter(_thinks, group)), (sure if start else every).__getitem__)
    on_route = set(route)
    others = [p.node.name for p in group if p.node and _thinks(p) and p not in on_route]
    return Circle([p.node.name for p in route if p.node], others, start is not None), route


def _always_called(place: Place, callees: list[Place]) -> list[Place]:
    graph, node = place
    if node is not None or graph.entry is None:
        return callees

    def following(step: GraphNode) -> Sequence[GraphNode]:
        return () if step.enabled and step.kind in kinds.BRANCHES else graph.targets(step)

    always = reachable([graph.entry], following)
    return [callee for callee in callees if callee.node in always]


def _route(start: Place, following: Callable[[Place], list[Place]]) -> list[Place]:
    came_from = reachable(following(start), following)
    route = [start]
    while (previous := came_from[route[-1]]) is not None:
        route.append(previous)
    return [start, *reversed(route)]
