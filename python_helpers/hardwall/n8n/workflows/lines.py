"""Finds the line of a file on which each node of a workflow starts."""

from collections import deque
from collections.abc import Iterable, Iterator
from typing import Any

from hardwall.files.json_stream import StreamValue, values_in
from hardwall.files.json_text import members
from hardwall.n8n import Json
from hardwall.n8n.search import Unreadable, search_values
from hardwall.n8n.workflows.exports import WORKFLOWS, WRAPPER_KEYS, is_workflow


def stream_with_lines(
    chunks: Iterable[bytes],
) -> Iterator[tuple[Json, dict[str, int]] | Unreadable]:
    """As `stream_workflows`, with the line of each node beside each workflow."""
    lines: deque[dict[str, int]] = deque()

    def values() -> Iterator[StreamValue]:
        for entry in values_in(chunks, WORKFLOWS.limit):
            if entry.fault is None:
                lines.extend(_lines_in(entry.data.decode(), entry.value, entry.line))
            yield entry

    for found in search_values(values(), WORKFLOWS):
        yield found if isinstance(found, Unreadable) else (found, lines.popleft())


def _lines_in(text: str, value: Any, line: int) -> Iterator[dict[str, int]]:
    counted = 0
    for start in _workflow_starts(text, value):
        lines = {}
        for part in members(text, start):
            is_list = part.key == "nodes" and isinstance(part.value, list)
            for node in members(text, part.start) if is_list else ():
                line, counted = line + text.count("\n", counted, node.start), node.start
                if isinstance(node.value, dict) and isinstance(node.value.get("name"), str):
                    lines[node.value["name"]] = line
        yield lines


def _workflow_starts(text: str, value: Any) -> Iterator[int]:
    pending = [(len(text) - len(text.lstrip()), value)]
    while pending:
        start, value = pending.pop()
        if isinstance(value, dict) and is_workflow(value):
            yield start
        elif isinstance(value, dict | list):
            inner = [m for m in members(text, start) if type(m.key) is int or m.key in WRAPPER_KEYS]
            pending += [(member.start, member.value) for member in reversed(inner)]
