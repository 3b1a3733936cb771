"""Makes room on a canvas for a new node beside an agent, or between it and some sub-nodes."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import count, product

from hardwall.n8n import Json
from hardwall.n8n.builders.workflow import Position
from hardwall.n8n.workflows import kinds
from hardwall.n8n.workflows.editing import set_parameter
from hardwall.n8n.workflows.graph import Graph, GraphNode, as_number
from hardwall.n8n.workflows.traversal import reachable

_GRID = 16
# A node's size in grid cells, with its label. One that has ports below it is drawn wide.
_WIDE, _NARROW = (15, 9), (8, 9)
_WIDE_WITH_GAPS = 17, 9
_WIDE_KINDS = kinds.AGENTS | kinds.VENDORS | kinds.CHAINS | kinds.WRAPPERS | kinds.RELAYS
_ROW = _COLUMN = 14
# From this high, a wire to the next step passes over an agent.
_RISE = 18
_NOTE_WIDTH = 240
# No one reads a part of a canvas that is larger than this, and moving it would take long.
_MOST_NODES_MOVED = 200
# Further away than this many steps, a free place is of less use than a crowded one.
_MOST_STEPS = 60


class FreeSpace:
    """Finds free places on a canvas, and remembers those that it gave away."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._used = Counter(_covered(graph.all_nodes))

    def claim(self, above: GraphNode, below: Sequence[GraphNode]) -> Position:
        """A free position in a row between `above` and `below`.

        If there is no such row, `below` and their own sub-nodes move down.
        """
        corners = [_corner(node) for node in below]
        x = (min(x for x, _ in corners) + max(x for x, _ in corners)) // 2
        y = _corner(above)[1] + _ROW
        if (missing := y + _ROW - min(y for _, y in corners)) > 0:
            self._lower(below, above, missing)
        spots = ((x + side * step, y) for step in _steps_from(0) for side in (1, -1))
        free = (at for at in spots if self._is_free(_cells((at[0] - 1, y), _WIDE_WITH_GAPS)))
        spot = next(free, (x, y))
        self._used.update(_cells(spot, _WIDE))
        return spot[0] * _GRID, spot[1] * _GRID

    def open_columns(self, node: GraphNode, columns: int) -> None:
        """Moves all that stands left of `node` further left, and widens the notes between."""
        graph, edge = self._graph, position_of(node.raw)[0]
        if len(graph.raw["nodes"]) > _MOST_NODES_MOVED:
            return
        plugged = {sub for each in graph.all_nodes for sub in graph.sub_nodes(each)}
        # A sub-node goes with the step that it belongs to.
        anchors = {
            id(each.raw): step.raw
            for step in graph.all_nodes
            if step not in plugged
            for each in reachable([step], graph.sub_nodes)
        }
        placed = [raw for raw in graph.raw["nodes"] if isinstance(raw, dict)]
        shift = columns * _COLUMN * _GRID
        for raw in [raw for raw in placed if position_of(anchors.get(id(raw), raw))[0] < edge]:
            x, y = position_of(raw)
            raw["position"] = [x - shift, y]
            if kinds.kind_of(str(raw.get("type"))) == kinds.STICKY_NOTE:
                note = GraphNode("", kinds.STICKY_NOTE, raw)
                if x + (width := as_number(note.get("width")) or _NOTE_WIDTH) > edge:
                    set_parameter(note, "width", value=width + shift)
        self._used = Counter(_covered(Graph(graph.raw).all_nodes))

    def claim_near(self, node: GraphNode, columns: int, *, in_its_row: bool) -> Position:
        """A free position for a narrow node, `columns` left of `node`: above or in its row."""
        x, y = _corner(node)
        x -= columns * _COLUMN
        spots = [(x - s, y) if in_its_row else (x, y - _RISE - s) for s in _steps_from(0)]
        spot = next((at for at in spots if self._is_free(_cells(at, _NARROW))), spots[0])
        self._used.update(_cells(spot, _NARROW))
        return spot[0] * _GRID, int(position_of(node.raw)[1]) if in_its_row else spot[1] * _GRID

    def _lower(self, tools: Sequence[GraphNode], agent: GraphNode, least: int) -> None:
        staying = {agent, *self._graph.sub_nodes(agent)}

        visits = count()

        def own(node: GraphNode) -> list[GraphNode]:
            below = self._graph.sub_nodes(node) if next(visits) <= _MOST_NODES_MOVED else []
            return [other for other in below if other not in staying]

        moving = list(reachable(tools, own))
        if len(moving) > _MOST_NODES_MOVED:
            return
        cells = list(_covered(moving))
        self._used.subtract(cells)
        drops = (d for d in _steps_from(least) if self._is_free((x, y + d) for x, y in cells))
        drop = next(drops, least)
        for node in moving:
            x, y = position_of(node.raw)
            node.raw["position"] = [x, y + drop * _GRID]
        self._used.update(_covered(moving))

    def _is_free(self, cells: Iterable[Position]) -> bool:
        return not any(map(self._used.get, cells))


def lowest(nodes: Iterable[GraphNode]) -> GraphNode:
    return max(nodes, key=lambda node: position_of(node.raw)[1])


def _steps_from(first: int) -> range:
    return range(first, first + 2 * _MOST_STEPS, 2)


def position_of(node: Json) -> tuple[float, float]:
    position = node.get("position")
    x, y = position if isinstance(position, list) and len(position) == 2 else (0, 0)
    return as_number(x) or 0, as_number(y) or 0


def _corner(node: GraphNode) -> Position:
    x, y = position_of(node.raw)
    return int(x // _GRID), int(y // _GRID)


def _covered(nodes: Iterable[GraphNode]) -> Iterator[Position]:
    for node in nodes:
        yield from _cells(_corner(node), _WIDE if node.kind in _WIDE_KINDS else _NARROW)


def _cells(corner: Position, size: Position) -> Iterator[Position]:
    (x, y), (width, height) = corner, size
    return product(range(x, x + width), range(y, y + height))
