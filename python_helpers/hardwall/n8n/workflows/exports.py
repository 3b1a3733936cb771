"""Finds the workflows in a file, however n8n, its API or a person wrapped them."""

from collections.abc import Iterable, Iterator
from typing import Any

from hardwall.files import limits
from hardwall.n8n import Json
from hardwall.n8n.search import ExportFormat, Unreadable, search
from hardwall.n8n.workflows.graph import embedded

# A template holds `workflow` beside a `nodes` of its own, which lists node types.
WRAPPER_KEYS = ("workflow", "workflows", "data", "json")


def stream_workflows(chunks: Iterable[bytes]) -> Iterator[Json | Unreadable]:
    """One at a time. Raises `OtherContentError` if there is none."""
    return search(chunks, WORKFLOWS)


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


WORKFLOWS = ExportFormat(
    limits.WORKFLOW,
    workflows_in,
    _is_part_of_one,
    _what_else,
    "it is JSON, but not an n8n workflow",
)
