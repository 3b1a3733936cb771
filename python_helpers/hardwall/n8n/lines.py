"""Finds the line of a file on which each node of a workflow starts."""

from collections.abc import Iterator

from hardwall.n8n.exports import WRAPPER_KEYS, documents_in, is_workflow
from hardwall.n8n.json_text import members


def node_lines(text: str) -> list[dict[str, int]]:
    """For each workflow in `text`, in the order of `read_workflows`, the line of each node."""
    found = []
    line, counted = 1, 0
    for start in _workflow_starts(text):
        lines = {}
        for part in members(text, start):
            is_list = part.key == "nodes" and isinstance(part.value, list)
            for node in members(text, part.start) if is_list else ():
                line, counted = line + text.count("\n", counted, node.start), node.start
                if isinstance(node.value, dict) and isinstance(node.value.get("name"), str):
                    lines[node.value["name"]] = line
        found.append(lines)
    return found


def _workflow_starts(text: str) -> Iterator[int]:
    pending = [(start, value) for start, value in reversed(documents_in(text))]
    while pending:
        start, value = pending.pop()
        if isinstance(value, dict) and is_workflow(value):
            yield start
        elif isinstance(value, dict | list):
            inner = [m for m in members(text, start) if type(m.key) is int or m.key in WRAPPER_KEYS]
            pending += [(member.start, member.value) for member in reversed(inner)]
