"""Finds the workflows of a collection."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from hardwall.n8n import Json
from hardwall.n8n.workflows.exports import read_workflows


def workflows_with(node_type: str, folder: Path) -> Iterator[tuple[str, Json]]:
    """Each distinct workflow that has a node of this type, after the path of its file."""
    seen = set()
    for path in sorted(folder.rglob("*.json")):
        data = path.read_bytes()
        if f'"{node_type}"'.encode() not in data:
            continue
        with suppress(ValueError):
            for workflow in read_workflows(data):
                canvas = json.dumps(
                    [workflow["nodes"], workflow.get("connections")], sort_keys=True
                )
                if canvas not in seen:
                    seen.add(canvas)
                    yield str(path.relative_to(folder)), workflow
