"""Finds the workflows of a collection."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from hardwall.n8n import Json
from hardwall.n8n.builders.ai_nodes import AGENT
from hardwall.n8n.workflows import agents, kinds
from hardwall.n8n.workflows.exports import read_workflows
from hardwall.n8n.workflows.graph import Graph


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


def lone_agents(folder: Path, count: int) -> list[tuple[str, Json]]:
    """Of the workflows whose one agent has a model, the first by the SHA-256 of their path."""

    def is_lone(graph: Graph) -> bool:
        found = graph.of_kind(kinds.AGENTS)
        return [n.kind for n in found] == [kinds.AGENT] and bool(agents.models_of(graph, found[0]))

    lone = (each for each in workflows_with(AGENT, folder) if is_lone(Graph(each[1])))
    return sorted(lone, key=lambda each: hashlib.sha256(each[0].encode()).digest())[:count]
