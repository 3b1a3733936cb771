"""Loads the committed team, and derives the variants that it is compared with."""

import json
from pathlib import Path

from hardwall.n8n import Json
from hardwall.n8n.builders.ai_nodes import AGENT, with_agent_version
from hardwall.n8n.workflows.connections import to_connections
from hardwall.n8n.workflows.graph import Graph
from hardwall.team.building import build_team
from hardwall.team.reading import read_team_file

FOLDER = Path(__file__).with_name("support-team")
GUARDED_FILE = Path(__file__).with_name("guarded-team.json")
SPECIALISTS = "Billing", "Orders", "Sales"
_ENDING = {"Answer", "Answered?", "Needs Attention", "Reply"}


def load_team(*, helpers: bool = True, agent_version: float | None = None) -> list[Json]:
    """The workflows, sub-workflows first.

    Without `helpers` the tools and limits are the same, but only the prompts ask for the contract,
    and each agent has n8n's default error handling and nothing after it.
    """
    names = [*map(str.lower, SPECIALISTS), "hardwall-guard", "triage"]
    team = [json.loads((FOLDER / f"{n}.json").read_bytes()) for n in names] if helpers else _bare()
    return [with_agent_version(each, agent_version) for each in team] if agent_version else team


def load_guarded_team(*, agent_version: float | None = None) -> Json:
    workflow: Json = json.loads(GUARDED_FILE.read_bytes())
    return with_agent_version(workflow, agent_version) if agent_version else workflow


def _bare() -> list[Json]:
    team, _ = read_team_file(FOLDER.with_suffix(".yaml"))
    apart = [member.model_copy(update={"mechanism": "sub_workflow"}) for member in team.specialists]
    workflows = build_team(team.model_copy(update={"enforcement": "prompt", "specialists": apart}))
    for workflow in workflows.values():
        (agent,) = (node for node in workflow["nodes"] if node["type"] == AGENT)
        del agent["onError"]
        workflow["nodes"] = [node for node in workflow["nodes"] if node["name"] not in _ENDING]
        workflow["connections"] = to_connections(Graph(workflow).edges())
    return list(workflows.values())
