"""Decides where a build's files go, without overwriting anything that is not a build."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from hardwall.n8n import Json
from hardwall.n8n.workflows.exports import read_workflows
from hardwall.team.building import file_text
from hardwall.team.names import slug
from hardwall.team.stamp import is_build

_ADDED_BY_N8N = {"versionId", "meta"}


class Output(NamedTuple):
    texts: dict[Path, str]
    stale: list[Path]
    left_over: list[Path]
    """Files that earlier builds wrote for agents that the team no longer has."""
    replaced: list[str]
    """The other teams whose builds were in this place."""

    def write(self) -> None:
        for path in self.stale:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(self.texts[path].encode())
        for path in self.left_over:
            path.unlink()


def plan_output(workflows: Mapping[str, Json], out: Path) -> Output:
    is_file = out.suffix == ".json"
    if is_file and len(workflows) > 1:
        raise ValueError(f"This team is {len(workflows)} workflows, so --out must be a folder.")
    texts = {out if is_file else out / name: file_text(w) for name, w in workflows.items()}
    stale = []
    for path, text in texts.items():
        if path.exists() and _team_in(path) is None:
            raise ValueError(f"{path} is not a build. Move it, or choose another place with --out.")
        # Git may have changed the line endings, which reading as text undoes.
        if not path.exists() or path.read_text("utf-8", "replace") != text:
            stale.append(path)
    team, _ = _team_and_agent(next(iter(workflows.values())))
    # A team that was renamed is known by the files that this build takes over from it.
    replaced = sorted(set(filter(None, map(_team_in, stale))) - {team})
    others = [] if is_file else sorted(set(out.glob("*.json")) - texts.keys())
    left_over = [path for path in others if _team_in(path, named=True) in (team, *replaced)]
    return Output(texts, stale, left_over, replaced)


def _team_in(path: Path, *, named: bool = False) -> str | None:
    """The team of a file that a build wrote, and if `named`, under the name that it gave.

    An export from n8n may hold edits, so it is the user's own.
    """
    try:
        (workflow,) = read_workflows(path.read_bytes())
        team, agent = _team_and_agent(workflow)
        is_users = workflow.keys() & _ADDED_BY_N8N or (named and path.stem != slug(agent))
        return team if is_build(workflow) and not is_users else None
    except (OSError, ValueError, AttributeError):
        return None


def _team_and_agent(workflow: Json) -> tuple[str, str]:
    team, _, agent = str(workflow.get("name")).rpartition(": ")
    return team, agent
