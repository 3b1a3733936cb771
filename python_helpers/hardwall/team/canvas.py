"""Lays an agent and everything plugged into it out as a tree, in rows."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import count

from hardwall.n8n.builders.workflow import Node, Position, Workflow
from hardwall.n8n.workflows.agents import tool_name_of

# Sizes are pixels on the editor's grid. A column fits a label, twice as wide as its node.
COLUMN, ROW = 192, 256
_GRID = 16
_ROUND, _WIDE = 80, 256


@dataclass(frozen=True)
class Tree:
    """A node, and the sub-nodes that plug into it. A `named` node is never renamed."""

    node: Node
    below: list["Tree"] = field(default_factory=list)
    named: bool = False

    @property
    def width(self) -> int:
        return max(2 * COLUMN, sum(tree.width for tree in self.below)) if self.below else COLUMN

    @property
    def height(self) -> int:
        return ROW + max((tree.height for tree in self.below), default=0)


class Canvas(Workflow):
    """Numbers a node whose name is taken, as the editor does."""

    def __init__(self, reserved: Iterable[str] = ()) -> None:
        super().__init__()
        self._taken = {tool_name_of(name) for name in reserved}

    def add(self, node: Node, at: Position) -> Node:
        names = (f"{node.name}{number or ''}" for number in count())
        name = next(name for name in names if _key(name) not in self._taken)
        self._taken.add(_key(name))
        return super().add(replace(node, name=name), at)

    def plant(self, tree: Tree, at: Position) -> Node:
        """Put the root at `at`, and its sub-nodes centred below it."""
        root = super().add(tree.node, at) if tree.named else self.add(tree.node, at)
        left = at[0] + (_WIDE - sum(branch.width for branch in tree.below)) // 2
        for branch in tree.below:
            x = left + (branch.width - (_WIDE if branch.below else _ROUND)) // 2
            self.connect(self.plant(branch, (x // _GRID * _GRID, at[1] + ROW)), root)
            left += branch.width
        return root


def _key(name: str) -> str:
    # n8n cuts a tool's name at 64 characters, where a number would not show.
    return tool_name_of(name) if len(name) < 64 else name
