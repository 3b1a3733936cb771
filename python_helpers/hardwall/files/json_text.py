"""Finds the parts of a JSON text, and the edits that change some and leave all else as it was."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from hardwall.files.patch import Edit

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


def edits_for(text: str, values: Iterable[tuple[int, Any]]) -> Iterator[Edit]:
    """To have these values at these rising offsets. New parts follow the text's layout."""
    done = 0
    for position, new in values:
        old = value_at(text, position)
        margin = text[done : old.start].rpartition("\n")[2]
        margin = margin if margin.isspace() else ""
        indented = _INDENT.search(text, old.start, old.end)
        newline, indent = indented.groups() if indented else ("", "")
        yield from _Writer(text, newline, indent.removeprefix(margin)).change(old, new, margin)
        done = old.end


class _Writer(NamedTuple):
    text: str
    newline: str
    step: str

    def change(self, old: Member, new: Any, margin: str) -> Iterator[Edit]:
        # `is` catches NaN, which is unequal to itself but always parsed to the same object.
        if old.value is new or old.value == new:
            return
        if not (
            isinstance(new, dict | list) and type(old.value) is type(new) and old.value and new
        ):
            yield Edit(old.start, old.end, self.dump(new, margin))
            return
        wanted = new if isinstance(new, dict) else dict(enumerate(new))
        entries = list(members(self.text, old.start))
        lead = self.text[old.start + 1 : entries[0].opening]
        inner = lead.rpartition("\n")[2] if "\n" in lead else margin
        # Of two equal keys only the last counts, so only that one is changed.
        last = {entry.key: entry for entry in entries}
        end, has_any = entries[0].opening, False
        for entry in entries:
            if entry.key not in wanted:
                yield Edit(end, entry.end, "")
            else:
                if not has_any and end < entry.opening:
                    yield Edit(end, entry.opening, "")
                if last[entry.key] is entry:
                    yield from self.change(entry, wanted[entry.key], inner)
                has_any = True
            end = entry.end
        for key, value in wanted.items():
            if key not in last:
                label = self.dump(key, "") + (": " if self.step else ":")
                written = (label if isinstance(key, str) else "") + self.dump(value, inner)
                yield Edit(end, end, f",{lead}{written}" if has_any else written)
                has_any = True

    def dump(self, value: Any, margin: str) -> str:
        layout: Any = {"indent": self.step} if self.step else {"separators": (",", ":")}
        written = json.dumps(value, ensure_ascii=False, **layout)
        # A lone surrogate can only be stored as an escape.
        written = written.encode(errors="backslashreplace").decode()
        return written.replace("\n", self.newline + margin)
