"""Splits a file into the replies it holds."""

from collections.abc import Iterator
from enum import StrEnum
from pathlib import Path
from typing import Any, NamedTuple

from hardwall.cli.files import strict_json
from hardwall.core.envelopes import is_text_block
from hardwall.files.reading import STDIN, read_text


class Layout(StrEnum):
    AUTO = "auto"
    TEXT = "text"
    JSON = "json"
    JSONL = "jsonl"


class Reply(NamedTuple):
    """`number` is the line of JSON Lines or the place in a list, from 1."""

    path: Path
    number: int | None
    value: Any


LAYOUT_BY_SUFFIX = {
    ".txt": Layout.TEXT,
    ".md": Layout.TEXT,
    ".jsonl": Layout.JSONL,
    ".ndjson": Layout.JSONL,
}


def replies_in(path: Path, layout: Layout, *, split_lists: bool) -> Iterator[Reply]:
    """`split_lists` takes a JSON list as many replies, the way n8n copies a node's output."""
    text = read_text(path)
    # splitlines() would also split at separators that JSON allows inside a text.
    rows = text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    lines = [(number, line) for number, line in enumerate(rows, start=1) if line.strip()]
    if layout is Layout.AUTO:
        layout = LAYOUT_BY_SUFFIX.get(path.suffix.lower(), Layout.AUTO)
        if layout is Layout.JSONL and len(lines) > 1 and _decoded(text) is not text:
            layout = Layout.JSON
    if layout is Layout.AUTO:
        opens_as_lines = len(lines) > 1 and all(_decoded(line) is not line for _, line in lines[:2])
        layout = Layout.JSONL if opens_as_lines else Layout.JSON

    if layout is Layout.JSONL:
        yield from (Reply(path, number, _decoded(line)) for number, line in lines)
    elif lines or path != STDIN:
        value = _decoded(text) if layout is Layout.JSON else text
        if split_lists and isinstance(value, list) and value and not any(map(_is_block, value)):
            yield from (Reply(path, number, item) for number, item in enumerate(value, start=1))
        else:
            yield Reply(path, None, value)


def _decoded(text: str) -> Any:
    """What is not JSON is a reply as it stands, and the reader says what is wrong with it."""
    try:
        return strict_json(text)
    except ValueError:
        return text


def _is_block(member: Any) -> bool:
    """Whether this is a part of one provider's message, not one of n8n's items."""
    return (
        isinstance(member, dict)
        and ("type" in member or "thought" in member)
        and (is_text_block(member) or member.get("type", "message") == "message")
    )
