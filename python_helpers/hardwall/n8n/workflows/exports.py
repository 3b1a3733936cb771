"""Finds the workflows in a file, however n8n, its API or a person wrapped them."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from hardwall.files import limits
from hardwall.files.json_stream import StreamValue
from hardwall.files.json_text import members
from hardwall.n8n import Json
from hardwall.n8n.search import ExportFormat, Unreadable, search
from hardwall.n8n.workflows.graph import NodeLines, embedded

# A template holds `workflow` beside a `nodes` of its own, which lists node types.
WRAPPER_KEYS = ("workflow", "workflows", "data", "json")


def read_workflows(data: bytes) -> list[Json]:
    """The workflows in a file. Raises `ValueError` if there is none, or one is damaged."""
    workflows = []
    for found in search([data], WORKFLOWS):
        if isinstance(found, Unreadable):
            raise ValueError(found.reason)
        workflows.append(found[0])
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


def _with_lines(entry: StreamValue) -> Iterator[tuple[Json, NodeLines]]:
    """The lines are found only when they are asked for, since that parses the text again."""
    every: list[dict[str, int]] = []

    def lines(number: int) -> dict[str, int]:
        every.extend(() if every else _node_lines(entry))
        return every[number]

    return ((raw, partial(lines, number)) for number, raw in enumerate(workflows_in(entry.value)))


def _node_lines(entry: StreamValue) -> Iterator[dict[str, int]]:
    """For each workflow, in the order of `workflows_in`, the line on which each node starts."""
    text, line, counted = entry.data.decode(), entry.line, 0
    pending = [(len(text) - len(text.lstrip()), entry.value)]
    while pending:
        start, value = pending.pop()
        parts = members(text, start) if isinstance(value, dict | list) else iter(())
        if not (isinstance(value, dict) and is_workflow(value)):
            inner = [part for part in parts if type(part.key) is int or part.key in WRAPPER_KEYS]
            pending += [(part.start, part.value) for part in reversed(inner)]
            continue
        lines, nodes = {}, next(part for part in parts if part.key == "nodes")
        for node in members(text, nodes.start) if isinstance(nodes.value, list) else ():
            line, counted = line + text.count("\n", counted, node.start), node.start
            if isinstance(node.value, dict) and isinstance(node.value.get("name"), str):
                lines[node.value["name"]] = line
        yield lines


WORKFLOWS = ExportFormat(
    limits.WORKFLOW, _with_lines, _is_part_of_one, _what_else, "it is JSON, but not an n8n workflow"
)
