"""Changes parts of a JSON text and leaves every other character as it was."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

_DECODER = json.JSONDecoder()
_GAP = re.compile(r"[\s,:]*")
_INDENT = re.compile(r"(\r?\n)([ \t]+)")


class Member(NamedTuple):
    """An entry of an object or list. It begins at `opening`, and its value at `start`."""

    key: str | int
    value: Any
    opening: int
    start: int
    end: int


def members(text: str, start: int) -> Iterator[Member]:
    """The entries of the valid object or list that opens at `start`."""
    position, count = _skip(text, start + 1), 0
    while text[position] not in "]}":
        key, opening = count, position
        if text[start] == "{":
            key, position = _DECODER.raw_decode(text, position)
            position = _skip(text, position)
        value, end = _DECODER.raw_decode(text, position)
        yield Member(key, value, opening, position, end)
        position, count = _skip(text, end), count + 1


def value_at(text: str, position: int) -> Member:
    """The valid value that begins at `position`, or after the space there."""
    start = _skip(text, position)
    value, end = _DECODER.raw_decode(text, start)
    return Member(0, value, start, start, end)


def _skip(text: str, position: int) -> int:
    gap = _GAP.match(text, position)
    return gap.end() if gap else position


def rewrite(text: str, changes: Iterable[tuple[int, Any]]) -> str:
    """`text` with a new value at each of some rising offsets. New parts follow its layout."""
    parts, done = [], 0
    for position, new in changes:
        old = value_at(text, position)
        before = text[done : old.start]
        margin = before.rpartition("\n")[2]
        margin = margin if margin.isspace() else ""
        indented = _INDENT.search(text, old.start, old.end)
        newline, indent = indented.groups() if indented else ("", "")
        writer = _Writer(text, newline, indent.removeprefix(margin))
        parts += [before, writer.change(old, new, margin)]
        done = old.end
    return "".join(parts) + text[done:]


class _Writer(NamedTuple):
    text: str
    newline: str
    step: str

    def change(self, old: Member, new: Any, margin: str) -> str:
        text = self.text
        if old.value == new:
            return text[old.start : old.end]
        if not (
            isinstance(new, dict | list) and type(old.value) is type(new) and old.value and new
        ):
            return self.dump(new, margin)
        wanted = new if isinstance(new, dict) else dict(enumerate(new))
        entries = list(members(text, old.start))
        lead = text[old.start + 1 : entries[0].opening]
        inner = lead.rpartition("\n")[2] if "\n" in lead else margin
        # Of two equal keys only the last counts, so only that one is changed.
        last = {entry.key: entry for entry in entries}
        pieces: list[str] = []
        previous_end = old.start
        for entry in entries:
            if entry.key in wanted:
                gap = text[previous_end : entry.opening] if pieces else lead
                value = wanted[entry.key] if last[entry.key] is entry else entry.value
                pieces += [gap, text[entry.opening : entry.start], self.change(entry, value, inner)]
            previous_end = entry.end
        for key, value in wanted.items():
            if key not in last:
                label = self.dump(key, "") + (": " if self.step else ":")
                pieces += ["," + lead if pieces else lead, label if isinstance(key, str) else ""]
                pieces.append(self.dump(value, inner))
        return text[old.start] + "".join(pieces) + text[previous_end : old.end]

    def dump(self, value: Any, margin: str) -> str:
        layout: Any = {"indent": self.step} if self.step else {"separators": (",", ":")}
        written = json.dumps(value, ensure_ascii=False, **layout)
        # A lone surrogate can only be stored as an escape.
        written = written.encode(errors="backslashreplace").decode()
        return written.replace("\n", self.newline + margin)
