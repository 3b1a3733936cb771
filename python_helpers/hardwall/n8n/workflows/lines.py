"""Finds the line of a file on which each node of a workflow starts."""

from collections.abc import Iterable, Iterator
from typing import Any

from hardwall.files import limits
from hardwall.files.json_stream import pieces_in
from hardwall.files.json_text import members
from hardwall.n8n.workflows.exports import WRAPPER_KEYS, is_workflow


def node_lines(chunks: Iterable[bytes]) -> list[dict[str, int]]:
    """For each workflow, in the order of `stream_workflows`, the line of each node."""
    pieces = (piece for piece in pieces_in(chunks, limits.WORKFLOW) if piece.fault is None)
    return [lines for p in pieces for lines in _lines_in(p.data.decode(), p.value, p.line)]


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
