"""Finds the workflows in a file, however n8n, its API or a person wrapped them."""

from collections import deque
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

from hardwall.files import limits
from hardwall.files.json_stream import StreamValue, values_in
from hardwall.files.json_text import members
from hardwall.n8n import Json
from hardwall.n8n.search import ExportFormat, Unreadable, search, search_values
from hardwall.n8n.workflows.graph import NodeLines, embedded

# A template holds `workflow` beside a `nodes` of its own, which lists node types.
WRAPPER_KEYS = ("workflow", "workflows", "data", "json")


def stream_workflows(chunks: Iterable[bytes]) -> Iterator[Json | Unreadable]:
    """One at a time. Raises `OtherContentError` if there is none."""
    return search(chunks, _WORKFLOWS)


def read_workflows(data: bytes) -> list[Json]:
    """The workflows in a file. Raises `ValueError` if there is none, or one is damaged."""
    workflows = []
    for found in stream_workflows([data]):
        if isinstance(found, Unreadable):
            raise ValueError(found.reason)
        workflows.append(found)
    return workflows


def workflows_in(value: Any) -> Iterator[Json]:
    """The workflows in a JSON value, in order. They are parts of it, not copies."""
    pending = [value]
    while pending:
        value = pending.pop()
        if isinstance(value, list):
            pending += reversed(value)
        elif isinstance(value, dict):
            if is_workflow(value):
                yield value
            else:
                pending += [value[key] for key in reversed(value) if key in WRAPPER_KEYS]


def is_workflow(value: Json) -> bool:
    if "nodes" not in value:
        return False
    if "connections" in value and isinstance(value["nodes"], list):
        return True
    return not isinstance(value.get("workflow"), dict) and any(
        isinstance(node, dict) and "n8n-nodes-" in str(node.get("type"))
        for node in embedded(value["nodes"], list)
    )


def _is_part_of_one(data: bytes | bytearray) -> bool:
    return b'"nodes"' in data and (b"n8n-nodes-" in data or b'"parameters"' in data)


def _what_else(value: Any) -> str | None:
    has_connections = isinstance(value, dict) and "connections" in value
    return "it has connections but no nodes" if has_connections else None


_WORKFLOWS = ExportFormat(
    limits.WORKFLOW,
    workflows_in,
    _is_part_of_one,
    _what_else,
    "it is JSON, but not an n8n workflow",
)


def stream_with_lines(chunks: Iterable[bytes]) -> Iterator[tuple[Json, NodeLines] | Unreadable]:
    """As `stream_workflows`, with a function beside each workflow that finds its nodes' lines."""
    pending: deque[NodeLines] = deque()

    def values() -> Iterator[StreamValue]:
        for entry in values_in(chunks, _WORKFLOWS.limit):
            text, line, counted = "" if entry.fault else entry.data.decode(), entry.line, 0
            for start in _workflow_starts(text, entry.value):
                line, counted = line + text.count("\n", counted, start), start
                pending.append(partial(_node_lines, text, start, line))
            yield entry

    for found in search_values(values(), _WORKFLOWS):
        yield found if isinstance(found, Unreadable) else (found, pending.popleft())


def _node_lines(text: str, start: int, line: int) -> dict[str, int]:
    lines = {}
    for part in members(text, start):
        is_list = part.key == "nodes" and isinstance(part.value, list)
        for node in members(text, part.start) if is_list else ():
            line, start = line + text.count("\n", start, node.start), node.start
            if isinstance(node.value, dict) and isinstance(node.value.get("name"), str):
                lines[node.value["name"]] = line
    return lines


def _workflow_starts(text: str, value: Any) -> Iterator[int]:
    pending = [(len(text) - len(text.lstrip()), value)]
    while pending:
        start, value = pending.pop()
        if isinstance(value, dict) and is_workflow(value):
            yield start
        elif isinstance(value, dict | list):
            inner = [m for m in members(text, start) if type(m.key) is int or m.key in WRAPPER_KEYS]
            pending += [(member.start, member.value) for member in reversed(inner)]
