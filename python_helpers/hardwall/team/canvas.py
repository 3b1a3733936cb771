"""Lays out a team's nodes: an agent's sub-nodes as a tree, and copied steps as they stood."""

import copy
import uuid
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import count
from typing import NamedTuple

from hardwall.n8n.builders.copied import Steps, follow_renames
from hardwall.n8n.builders.workflow import Node, Position, Workflow
from hardwall.n8n.workflows.agents import tool_name_of

# Sizes are pixels on the editor's grid. A column fits a label, twice as wide as its node.
COLUMN, ROW, STEP = 192, 256, 224
_GRID = 16
_ROUND, _WIDE = 80, 256


@dataclass(frozen=True)
class Tree:
    """A node, and the sub-nodes that plug into it. A `named` node has its final name."""

    node: Node
    below: list["Tree"] = field(default_factory=list)
    named: bool = False

    @property
    def width(self) -> int:
        return max(2 * COLUMN, sum(tree.width for tree in self.below)) if self.below else COLUMN

    @property
    def height(self) -> int:
        return ROW + max((tree.height for tree in self.below), default=0)


class Pasted(NamedTuple):
    first: Node
    last: Node
    corner: Position
    """Of the node that stands furthest right, and of the one that stands highest."""


class Canvas(Workflow):
    """Numbers a node whose name is taken, as the editor does."""

    def __init__(self, id: str, reserved: Iterable[str] = ()) -> None:
        super().__init__()
        self.id = id
        self._taken = {tool_name_of(name) for name in reserved}

    def webhook_id(self, node: str = "") -> str:
        """The same in every build, since it is part of a URL."""
        return str(uuid.uuid5(uuid.NAMESPACE_OID, self.id + node))

    def claim(self, node: Node) -> Node:
        """The node under a name that no other will get."""
        names = (f"{node.name}{number or ''}" for number in count())
        name = next(name for name in names if _key(name) not in self._taken)
        self._taken.add(_key(name))
        if node.settings.get("webhookId") == "":
            node = replace(node, settings=node.settings | {"webhookId": self.webhook_id(name)})
        return replace(node, name=name)

    def add(self, node: Node, at: Position) -> Node:
        return super().add(self.claim(node), at)

    def paste(self, steps: Steps, at: Position) -> Pasted:
        """Put the steps above and to the right of `at`, which is their lower left corner."""
        xs, ys = zip(*(position for _, position in steps.nodes), strict=True)
        dx, dy = at[0] - min(xs), at[1] - max(ys)
        placed = {node.name: self.claim(copy.deepcopy(node)) for node, _ in steps.nodes}
        renamed = {old: node.name for old, node in placed.items() if node.name != old}
        for node, (x, y) in steps.nodes:
            super().add(placed[node.name], (x + dx, y + dy))
            follow_renames(self._nodes[placed[node.name].name], renamed)
        for source, _, output, target, input in steps.edges:
            self.connect(placed[source], placed[target], output=output, input=input)
        last = steps.ends[0] if steps.ends else steps.first
        return Pasted(placed[steps.first.name], placed[last.name], (max(xs) + dx, min(ys) + dy))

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
