"""Walks over a directed graph in linear time, with no recursion, so at any depth."""

from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

V = TypeVar("V", bound=Hashable)


def reachable(starts: Iterable[V], following: Callable[[V], Iterable[V]]) -> dict[V, V | None]:
    """Every vertex reached, nearest first, with the vertex that it was first reached from."""
    found: dict[V, V | None] = dict.fromkeys(starts)
    pending = list(found)
    for vertex in pending:
        for target in following(vertex):
            if target not in found:
                found[target] = vertex
                pending.append(target)
    return found


def depth_first(
    starts: Iterable[V], following: Callable[[V], Iterable[V]]
) -> tuple[list[V], set[tuple[V, V]]]:
    """The vertices, each after all that it leads to, and the edges that lead back into a loop."""
    is_open: dict[V, bool] = {}
    order: list[V] = []
    back_edges = set()
    for start in starts:
        if start in is_open:
            continue
        is_open[start] = True
        path = [(start, iter(following(start)))]
        while path:
            vertex, targets = path[-1]
            for target in targets:
                if target not in is_open:
                    is_open[target] = True
                    path.append((target, iter(following(target))))
                    break
                if is_open[target]:
                    back_edges.add((vertex, target))
            else:
                path.pop()
                is_open[vertex] = False
                order.append(vertex)
    return order, back_edges


def cycles(order: list[V], following: Callable[[V], Iterable[V]]) -> list[list[V]]:
    """The groups of vertices that can all reach each other, given the order of `depth_first`."""
    preceding: dict[V, list[V]] = {vertex: [] for vertex in order}
    for vertex in order:
        for target in following(vertex):
            preceding[target].append(vertex)
    placed: set[V] = set()
    groups = []
    for vertex in reversed(order):
        if vertex not in placed:
            group = list(
                reachable([vertex], lambda v: (p for p in preceding[v] if p not in placed))
            )
            placed.update(group)
            if len(group) > 1 or vertex in preceding[vertex]:
                groups.append(group)
    return groups


def nearest(starts: Iterable[V], following: Callable[[V], Iterable[V]]) -> dict[V, V]:
    """Every vertex reached, with the start that it is nearest to."""
    found: dict[V, V] = {}
    for vertex, previous in reachable(starts, following).items():
        found[vertex] = vertex if previous is None else found[previous]
    return found
