"""Shows users' text on a terminal."""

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
    """Rich draws the same guides, but loading it takes a fifth of the time of linting a file."""
    last_child = {parent: index for index, parent in enumerate(parents)}
    below: dict[int, str] = {}
    for index, parent in enumerate(parents):
        if parent is None:
            guide = below[index] = ""
        else:
            fork, stem = ("└─ ", "   ") if last_child[parent] == index else ("├─ ", "│  ")
            guide, below[index] = below[parent] + fork, below[parent] + stem
        yield guide
