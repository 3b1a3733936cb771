"""Names the workflows that a conversion adds, and finds each a file that holds nothing else."""

import json
import re
from collections.abc import Sequence
from itertools import count
from pathlib import Path

from hardwall.cloud.guard import guard_workflow
from hardwall.cloud.tool import GUARD_NAME
from hardwall.files.reading import STDIN
from hardwall.n8n import Json
from hardwall.n8n.builders.nodes import sticky_note
from hardwall.n8n.stamp import digest, own_note
from hardwall.n8n.workflows.exports import read_workflows
from hardwall.n8n.workflows.graph import Graph
from hardwall.n8n.workflows.layout import position_of

ID_PREFIX = "Hardwall"
GUARD_ID = f"{ID_PREFIX}Guard001"
GUARD_FILE = "hardwall-guard.json"
PRIVATE_SETTINGS = {
    "saveDataSuccessExecution": ("none",),
    "saveDataErrorExecution": ("none",),
    "saveManualExecutions": (False,),
    "redactionPolicy": ("all", "non-manual", "manual-only"),
}
"""The workflow settings, each with the values that keep a run from being saved or shown."""
_NOTE_HEIGHT = 128


def file_bytes(content: Json | list[Json]) -> bytes:
    # A lone surrogate can only be stored as an escape.
    text = json.dumps(content, indent=2, ensure_ascii=False)
    return text.encode(errors="backslashreplace") + b"\n"


def add_note(workflow: Json, text: str) -> None:
    """A push keeps its stamp in this note, which stands above all else."""
    if own_note(workflow) is None:
        nodes = [node for node in workflow["nodes"] if isinstance(node, dict)]
        taken = {str(node.get("name")) for node in nodes}
        name = next(name for n in count() if (name := f"Hardwall{n or ''}") not in taken)
        top, left = min(position_of(node)[::-1] for node in nodes)
        note = sticky_note(name, text, width=560, height=_NOTE_HEIGHT)
        workflow["nodes"].append(note.to_json((int(left), int(top) - _NOTE_HEIGHT - 32)))


def team_name(graph: Graph) -> str:
    return graph.name or (Path(graph.origin).stem if _is_file(graph) else "Team")


def _is_file(graph: Graph) -> bool:
    return graph.origin not in ("", str(STDIN))


class NewWorkflows:
    def __init__(self, given: Sequence[Graph]) -> None:
        self._by_name = {graph.name: graph.raw for graph in given}
        self._given_guards = [graph for graph in given if graph.name == GUARD_NAME and graph.id]
        self._guard_ids: dict[str, str] = {}
        self._places: dict[tuple[str, str], Graph] = {}

    @property
    def graphs(self) -> list[Graph]:
        """Each one's `origin` is the file to write, unless its team came from no file."""
        return list(self._places.values())

    def add(self, workflow: Json, name: str, team: Graph) -> Graph:
        """The workflow under a name that no other has, beside its team."""
        # n8n takes a name of 128 characters at most.
        wanted = " ".join(f"{team_name(team)[:60]}: {name[:60]}".split())
        stem = "-".join(re.findall(r"[^\W_]+", wanted.lower()))
        stem = stem.encode()[:150].decode(errors="ignore") or "specialist"
        for number in count(1):
            name = wanted if number == 1 else f"{wanted} {number}"
            named = {"id": ID_PREFIX + digest([team.id, name])[:8], "name": name, **workflow}
            file = f"{stem}.json" if number == 1 else f"{stem}-{number}.json"
            if self._by_name.get(name, named) == named and (graph := self._put(named, file, team)):
                self._by_name[name] = named
                return graph
        raise AssertionError

    def private_guard(self, team: Graph) -> Graph | None:
        """A guard for this team alone, if the shared one would keep runs that the team does not."""
        private = {k: v for k, v in team.settings.items() if v in PRIVATE_SETTINGS.get(k, ())}
        if not private:
            return None
        guard = guard_workflow()
        del guard["name"]
        guard["settings"] |= private
        add_note(guard, "Built by Hardwall. It saves and shows no more runs than its team does.")
        return self.add(guard, GUARD_NAME, team)

    def guard_id(self, team: Graph) -> str:
        """That of a guard which is among the input or beside the team, or else of a new one."""
        if team.folder not in self._guard_ids:
            beside = [each for each in self._given_guards if each.folder == team.folder]
            given = next(iter(beside or self._given_guards), None)
            self._guard_ids[team.folder] = (given and given.id) or self._add_guard(team)
        return self._guard_ids[team.folder]

    def _add_guard(self, team: Graph) -> str:
        path = Path(team.folder, GUARD_FILE)
        if _is_file(team) and path.exists():
            try:
                stored = Graph(read_workflows(path.read_bytes())[0])
            except ValueError:
                stored = Graph({})
            if stored.name != GUARD_NAME:
                raise ValueError(f"Nothing was changed, because {path} is in the way. Move it.")
            return stored.id or GUARD_ID
        guard = guard_workflow(id=GUARD_ID)
        add_note(guard, "Built by Hardwall. One copy serves all the teams of a project.")
        self._put(guard, GUARD_FILE, team)
        return GUARD_ID

    def _put(self, workflow: Json, file: str, team: Graph) -> Graph | None:
        """None if that file is for something else."""
        if earlier := self._places.get((team.folder, file)):
            return earlier if earlier.raw == workflow else None
        path = Path(team.folder, file)
        is_there = _is_file(team) and (path.exists() or path.is_symlink())
        if is_there and not (path.is_file() and path.read_bytes() == file_bytes(workflow)):
            return None
        graph = Graph(workflow, str(path) if _is_file(team) else team.origin, team.folder)
        if not is_there:
            self._places[team.folder, file] = graph
        return graph
