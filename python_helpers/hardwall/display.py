"""Shows users' text on a terminal."""

import io
import sys
from collections.abc import Sequence

_DEEPEST_INDENT = 12


def plain(text: str) -> str:
    """Users' text with control characters spelled out, so that it cannot drive the terminal."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def tree_lines(branches: Sequence[tuple[int | None, str]]) -> list[str]:
    """Draws trees. Each branch is the index of its parent, which comes earlier, and its label."""
    if not branches:
        return []
    # Most output has no tree, and need not wait for Rich to load.
    from rich.console import Console
    from rich.segment import Segment, Segments
    from rich.tree import Tree

    forest = Tree("", hide_root=True)
    forest.TREE_GUIDES = [("   ", "│  ", "├─ ", "└─ ")]
    holders: list[tuple[Tree, int]] = []
    for parent, label in branches:
        holder, level = (forest, 1) if parent is None else holders[parent]
        is_deep = level > _DEEPEST_INDENT
        tree = holder.add(
            Segments([Segment(plain(f"level {level}: {label}" if is_deep else label))])
        )
        holders.append((holder if is_deep else tree, level + 1))
    console = Console(file=io.StringIO(), width=sys.maxsize, legacy_windows=False)
    return ["".join(part.text for part in line) for line in console.render_lines(forest, pad=False)]
