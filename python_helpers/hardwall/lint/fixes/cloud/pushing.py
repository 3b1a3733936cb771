"""Pushes converted teams, with the guard and the specialists that they call."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from hardwall.cloud.tool import GUARD_NAME
from hardwall.lint.fixes.cloud.new_workflows import GUARD_FILE, GUARD_ID, ID_PREFIX, team_name
from hardwall.n8n import Json
from hardwall.n8n.client import Client
from hardwall.n8n.pushing import Advice, Pushed, push
from hardwall.n8n.stamp import digest, own_note
from hardwall.n8n.workflows.editing import called_ids
from hardwall.n8n.workflows.exports import read_workflows
from hardwall.n8n.workflows.graph import Graph
from hardwall.n8n.workflows.traversal import depth_first

_ADVICE = Advice(
    name_taken="Rename or archive it in n8n, or download it and convert that file.",
    edited="Download it and convert it again, or overwrite the edit with --force.",
    node_too_new="Update n8n.",
    not_published="Open it in n8n, set what it lacks and publish it. Then push again.",
)


def push_converted(client: Client, graphs: Sequence[Graph], *, force: bool) -> Iterator[Pushed]:
    """Workflows that an earlier run wrote beside `graphs` are found there."""
    converted = list(filter(_is_converted, graphs))
    if not converted:
        raise ValueError("No specialist is behind the guard workflow, so there is nothing to push.")
    teams = {each["id"]: each for each in map(_complete, converted)}
    folders = dict.fromkeys(graph.folder for graph in converted)
    known = {each["id"]: each for folder in folders for each in _written_in(Path(folder))}
    known |= {g.id: g.raw for g in graphs if g.id and (_is_ours(g.id) or g.name == GUARD_NAME)}
    known |= teams

    def called_by(key: str) -> list[str]:
        called = called_ids(known[key])
        if any(_is_ours(each) and each not in known for each in called):
            raise ValueError(
                f'Nothing was pushed, because a workflow that "{known[key]["name"]}" calls is not '
                "in its folder. Put the files of the conversion together again."
            )
        return [each for each in called if each in known]

    entries = [key for key in teams if not _is_ours(key)]
    workflows = [known[key] for key in depth_first(entries or teams, called_by)[0]]
    guards = [each["id"] for each in workflows if each["name"] == GUARD_NAME]
    return push(client, workflows, _ADVICE, entries=entries, shared=guards, force=force)


def _is_ours(workflow_id: str | None) -> bool:
    return str(workflow_id).startswith(ID_PREFIX)


def _is_converted(graph: Graph) -> bool:
    note = own_note(graph.raw)
    return note is not None and "Converted by Hardwall." in note["content"]


def _complete(graph: Graph) -> Json:
    """Nodes that were copied from a canvas have no name, id or settings."""
    name = team_name(graph)
    settings = {"executionOrder": "v1"} if graph.is_fragment else graph.settings
    return graph.raw | {"id": graph.id or digest(name), "name": name, "settings": settings}


def _written_in(folder: Path) -> Iterator[Json]:
    for path in sorted(folder.glob("*.json")):
        with suppress(OSError, ValueError), path.open("rb") as file:
            # The id comes first in a specialist's file, so no other is read through.
            if ID_PREFIX.encode() in (start := file.read(256)) or path.name == GUARD_FILE:
                for workflow in read_workflows(start + file.read()):
                    if workflow.get("name") == GUARD_NAME or _is_ours(workflow.get("id")):
                        yield {"id": GUARD_ID, "settings": {}} | workflow
