"""Decides where a build's files go, without overwriting anything that is not a build."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from hardwall.n8n.exports import read_workflows
from hardwall.n8n.stamp import is_build
from hardwall.n8n.workflow import Json
from hardwall.team.building import file_text


class Output(NamedTuple):
    texts: dict[Path, str]
    stale: list[Path]
    left_over: list[Path]
    """Earlier builds of this team's agents that it no longer has."""

    def write(self) -> None:
        for path in self.stale:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(self.texts[path].encode())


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
    team = _team_of(next(iter(workflows.values())))
    others = [] if is_file else sorted(set(out.glob("*.json")) - texts.keys())
    return Output(texts, stale, [path for path in others if _team_in(path) == team])


def _team_in(path: Path) -> str | None:
    try:
        (workflow,) = read_workflows(path.read_bytes())
        return _team_of(workflow) if is_build(workflow) else None
    except (ValueError, AttributeError):
        return None


def _team_of(workflow: Json) -> str:
    return str(workflow.get("name")).rpartition(": ")[0]
