"""Shows users' text on a terminal."""

import io
from collections.abc import Callable, Iterator, Sequence

Paint = Callable[[str, str], str]
"""Styles a text in a tone: bold, dim, good, note, warn or bad."""

_DEEPEST_INDENT = 12


def unpainted(text: str, _: str) -> str:
    return text


def plain(text: str) -> str:
    """Users' text with control characters spelled out, so that it cannot drive the terminal."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def tree_lines(branches: Sequence[tuple[int | None, str]]) -> list[str]:
    """Draws trees. Each branch is the index of its parent and its label, in the order shown."""
    parents: list[int | None] = []
    labels = []
    levels: dict[int | None, int] = {None: 0}
    for index, (parent, label) in enumerate(branches):
        level = levels[index] = levels[parent] + 1
        # Past the deepest indent, a branch stands beside its parent and names its level.
        parents.append(parents[parent] if parent and level > _DEEPEST_INDENT + 1 else parent)
        labels.append(plain(f"level {level}: {label}" if level > _DEEPEST_INDENT else label))
    return [guide + label for guide, label in zip(_guides(parents), labels, strict=True)]


def _guides(parents: list[int | None]) -> Iterator[str]:
    if not parents:
        return
    # Most output has no tree, and need not wait for Rich to load.
    from rich.console import Console
    from rich.tree import Tree

    trees: dict[int | None, Tree] = {None: Tree("", hide_root=True)}
    trees[None].TREE_GUIDES = [("   ", "│  ", "├─ ", "└─ ")]
    for index, parent in enumerate(parents):
        # A leaf between two siblings has the guide above it. Drawing thousands would be slow.
        if index == 0 or parents[index - 1 : index + 2] != [parent] * 3:
            trees[index] = trees[parent].add("")
    console = Console(
        file=io.StringIO(),
        width=100,
        legacy_windows=False,
        emoji=False,
        markup=False,
        highlight=False,
    )
    lines, guide = iter(console.render_lines(trees[None], pad=False)), ""
    for index in range(len(parents)):
        guide = "".join(part.text for part in next(lines)) if index in trees else guide
        yield guide
