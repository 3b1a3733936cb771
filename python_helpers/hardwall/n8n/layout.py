"""Finds room on a canvas for a new node, without moving any other."""

from collections.abc import Iterator, Sequence
from itertools import count, product

from hardwall.n8n import kinds
from hardwall.n8n.graph import Graph, GraphNode, as_number
from hardwall.n8n.workflow import Position

_GRID = 16
# In grid cells, with the labels under a node. Nodes that have ports below them are drawn wide.
_WIDE, _NARROW = (15, 9), (8, 9)
_WIDE_KINDS = kinds.SPENDERS - kinds.LINKS
_STRIDE = 2


class Floor:
    def __init__(self, graph: Graph) -> None:
        self._used: set[Position] = set()
        for node in graph.all_nodes:
            self._used.update(_cells(_cell(node), _WIDE if node.kind in _WIDE_KINDS else _NARROW))

    def claim(self, above: GraphNode, below: Sequence[GraphNode]) -> Position:
        """The free position for a wide node that is nearest to halfway from `above` to `below`."""
        (left, top), cells = _cell(above), [_cell(node) for node in below]
        middle = (min(x for x, _ in cells) + max(x for x, _ in cells)) // 2
        x = (left + middle) // 2
        y = max(top + _WIDE[1] + 1, (top + min(y for _, y in cells)) // 2)
        # Its output is on top, so it reads best anywhere lower than the node that it plugs into.
        spots = ((x + dx, y + dy) for dx, dy in _outwards() if y + dy >= top + _WIDE[1])
        spot = next(s for s in spots if self._used.isdisjoint(_cells(s, _WIDE)))
        self._used.update(_cells(spot, _WIDE))
        return spot[0] * _GRID, spot[1] * _GRID


def _cell(node: GraphNode) -> Position:
    position = node.raw.get("position")
    x, y = position if isinstance(position, list) and len(position) == 2 else (0, 0)
    return round((as_number(x) or 0) / _GRID), round((as_number(y) or 0) / _GRID)


def _cells(corner: Position, size: Position) -> Iterator[Position]:
    (x, y), (width, height) = corner, size
    return product(range(x, x + width), range(y, y + height))


def _outwards() -> Iterator[Position]:
    """Offsets in growing diamonds. A step down counts double, to stay between the two rows."""
    for distance in count():
        for down in range(distance // 2 + 1):
            across = distance - 2 * down
            yield from product(
                (across * _STRIDE, -across * _STRIDE), (-down * _STRIDE, down * _STRIDE)
            )
