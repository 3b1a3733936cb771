"""Decides where a build's files go, without overwriting anything that a person made."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from hardwall.files.writing import Inputs, refuse_inputs, write_files
from hardwall.n8n import Json
from hardwall.n8n.workflows.exports import read_workflows
from hardwall.team.building import file_text
from hardwall.team.names import slug
from hardwall.team.stamp import has_checksum, is_build, with_checksum

_ADDED_BY_N8N = {"versionId", "meta"}


class Output(NamedTuple):
    texts: dict[Path, str]
    stale: list[Path]
    left_over: list[Path]
    """Files that earlier builds wrote for agents that the team no longer has."""
    replaced: list[str]
    """The other teams whose builds were in this place."""
    edited: list[Path]
    """The stale and left-over files that were changed by hand."""
    backups: dict[Path, Path]
    """Where to keep each of those that has no checksum, and so may have been changed."""

    def write(self, inputs: Inputs, *, force: bool) -> None:
        if self.edited and not force:
            raise ValueError(
                f"Nothing was written, because {', '.join(map(str, self.edited))} changed since "
                "the last build. Carry the edit over to the team file, then overwrite it with "
                "--force."
            )
        refuse_inputs(self.left_over, inputs)
        contents = {backup: path.read_bytes() for path, backup in self.backups.items()}
        contents |= {path: self.texts[path].encode() for path in self.stale}
        for path in contents:
            path.parent.mkdir(parents=True, exist_ok=True)
        write_files(contents, inputs=inputs)
        for path in self.left_over:
            path.unlink()


def plan_output(workflows: Mapping[str, Json], out: Path) -> Output:
    is_file = out.suffix == ".json"
    if is_file and len(workflows) > 1:
        raise ValueError(f"This team is {len(workflows)} workflows, so --out must be a folder.")
    new = {out if is_file else out / name: with_checksum(w) for name, w in workflows.items()}
    # Only this folder is the build's own: one further down may hold another.
    old = {path: _build_in(path) for path in sorted({*new, *out.glob("*.json")})}
    for path in new:
        if path.exists() and not old.get(path):
            raise ValueError(f"{path} is not a build. Move it, or choose another place with --out.")
    builds = {path: workflow for path, workflow in old.items() if workflow}
    stale = [path for path in new if builds.get(path) != new[path]]
    team = _team_of(next(iter(new.values())))
    # A team that was renamed is known by the files that this build takes over from it.
    replaced = sorted({_team_of(builds[path]) for path in stale if path in builds} - {team})
    left_over = [
        path
        for path, workflow in builds.items()
        if path not in new and _team_of(workflow) in (team, *replaced)
        if path.stem == slug(str(workflow.get("name")).rpartition(": ")[2])
    ]
    edited, backups = [], {}
    for path in builds.keys() & {*stale, *left_over}:
        if with_checksum(builds[path]) in (builds[path], new.get(path)):
            continue
        if has_checksum(builds[path]):
            edited.append(path)
        else:
            backups[path] = path.with_suffix(".json.bak")
    texts = {path: file_text(workflow) for path, workflow in new.items()}
    return Output(texts, stale, left_over, replaced, sorted(edited), backups)


def _build_in(path: Path) -> Json | None:
    """The workflow that a build wrote there. An export from n8n is the user's own."""
    try:
        (workflow,) = read_workflows(path.read_bytes())
        return workflow if is_build(workflow) and not workflow.keys() & _ADDED_BY_N8N else None
    except (OSError, ValueError, AttributeError):
        return None


def _team_of(workflow: Json) -> str:
    return str(workflow.get("name")).rpartition(": ")[0]
