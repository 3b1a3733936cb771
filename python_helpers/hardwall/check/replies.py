"""Splits a file into the replies it holds."""

from collections.abc import Iterator
from enum import StrEnum
from pathlib import Path
from typing import Any, NamedTuple

from hardwall.check.tables import column_cells, looks_like_table
from hardwall.core.envelopes import is_text_block
from hardwall.files.reading import STDIN, read_text
from hardwall.files.strict_json import strict_json


class Layout(StrEnum):
    AUTO = "auto"
    TEXT = "text"
    JSON = "json"
    JSONL = "jsonl"
    CSV = "csv"
    TSV = "tsv"


class SavedReply(NamedTuple):
    """`number` is the line of JSON Lines, the row of a table or the place in a list, from 1."""

    path: Path
    number: int | None
    value: Any


LAYOUT_BY_SUFFIX = {
    ".txt": Layout.TEXT,
    ".md": Layout.TEXT,
    ".jsonl": Layout.JSONL,
    ".ndjson": Layout.JSONL,
    ".csv": Layout.CSV,
    ".tsv": Layout.TSV,
}
USUAL_DELIMITERS = {Layout.CSV: ",", Layout.TSV: "\t"}


def replies_in(
    path: Path, layout: Layout, *, column: str, split_lists: bool
) -> Iterator[SavedReply]:
    """`split_lists` takes a JSON list as many replies, the way n8n copies a node's output."""
    text = read_text(path)
    # splitlines() would also split at separators that JSON allows inside a text.
    rows = text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    lines = [(number, line) for number, line in enumerate(rows, start=1) if line.strip()]
    if layout is Layout.AUTO:
        layout = _layout_of(path, text, [line for _, line in lines[:2]])

    if layout in USUAL_DELIMITERS:
        try:
            cells = column_cells(text, column, USUAL_DELIMITERS[layout]) if lines else []
        except ValueError as refusal:
            raise ValueError(f"{path}: {refusal}.") from None
        yield from (SavedReply(path, number, cell) for number, cell in cells)
    elif layout is Layout.JSONL:
        yield from (SavedReply(path, number, _decoded(line)) for number, line in lines)
    elif lines or path != STDIN:
        value = _decoded(text) if layout is Layout.JSON else text
        if split_lists and isinstance(value, list) and value and not any(map(_is_block, value)):
            yield from (
                SavedReply(path, number, item) for number, item in enumerate(value, start=1)
            )
        else:
            yield SavedReply(path, None, value)


def _layout_of(path: Path, text: str, first_lines: list[str]) -> Layout:
    named = LAYOUT_BY_SUFFIX.get(path.suffix.lower())
    if named in USUAL_DELIMITERS or len(first_lines) < 2:
        return named or Layout.JSON
    if named is not Layout.TEXT:
        if _decoded(text) is not text:
            return Layout.JSON
        if named or all(_decoded(line) is not line for line in first_lines):
            return Layout.JSONL
    # Read as one reply, a table would be accepted for its one good row.
    is_table = not first_lines[0].lstrip().startswith(("{", "[")) and looks_like_table(text)
    return Layout.CSV if is_table else named or Layout.JSON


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
