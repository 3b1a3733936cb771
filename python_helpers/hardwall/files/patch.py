"""Changes to a text, applied or written as a unified diff.

difflib has to search for the changes, which takes quadratic time in a large export.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

_CONTEXT = 3


class Edit(NamedTuple):
    """`new` in place of `text[start:end]`. Edits come in order, and do not overlap."""

    start: int
    end: int
    new: str


class _Change(NamedTuple):
    line: int
    """From 0."""
    old: list[str]
    new: list[str]


def applied(text: str, edits: Sequence[Edit], start: int = 0, end: int | None = None) -> str:
    parts = []
    for edit in edits:
        parts += [text[start : edit.start], edit.new]
        start = edit.end
    return "".join(parts) + text[start:end]


def unified_diff(text: str, edits: Sequence[Edit], label: str) -> str:
    """Empty if there is no edit."""
    hunks: list[list[_Change]] = []
    reach = -1
    for change in _changes(text, edits):
        if change.line > reach:
            hunks.append([])
        hunks[-1].append(change)
        reach = change.line + len(change.old) + 2 * _CONTEXT
    lines, shift = _lines(text), 0
    written = [f"--- {label}\n", f"+++ {label}\n"] if hunks else []
    for hunk in hunks:
        first = done = max(0, hunk[0].line - _CONTEXT)
        body = []
        for line, old, new in hunk:
            body += [" " + each for each in lines[done:line]]
            body += ["-" + each for each in old] + ["+" + each for each in new]
            done = line + len(old)
        body += [" " + each for each in lines[done : done + _CONTEXT]]
        before, after = (sum(each[0] != sign for each in body) for sign in "+-")
        written += [f"@@ -{first + 1},{before} +{first + 1 + shift},{after} @@\n", *body]
        shift += after - before
    return "".join(
        each if each.endswith("\n") else f"{each}\n\\ No newline at end of file\n"
        for each in written
    )


def new_file_diff(text: str, label: str) -> str:
    """`text` ends in a line break."""
    lines = ["+" + line for line in _lines(text)]
    return "".join([f"--- /dev/null\n+++ {label}\n@@ -0,0 +1,{len(lines)} @@\n", *lines])


def _changes(text: str, edits: Sequence[Edit]) -> Iterator[_Change]:
    """The edits as whole lines. Those that share a line make one change."""
    groups: list[list[Edit]] = []
    for edit in edits:
        if not groups or text.find("\n", groups[-1][-1].end, edit.start) >= 0:
            groups.append([])
        groups[-1].append(edit)
    line = counted = 0
    for group in groups:
        start = text.rfind("\n", 0, group[0].start) + 1
        end = text.find("\n", group[-1].end) + 1 or len(text)
        line, counted = line + text.count("\n", counted, start), start
        yield _Change(line, _lines(text[start:end]), _lines(applied(text, group, start, end)))


def _lines(text: str) -> list[str]:
    # str.splitlines would also split at characters that JSON allows inside a string.
    *whole, rest = text.split("\n")
    return [line + "\n" for line in whole] + ([rest] if rest else [])
