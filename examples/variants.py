"""Loads the committed team, and derives the variants that it is compared with."""

import json
from pathlib import Path

from hardwall.n8n import Json
from hardwall.n8n.builders.ai_nodes import AGENT, with_agent_version
from hardwall.n8n.workflows.connections import Edge, to_connections
from hardwall.n8n.workflows.graph import MAIN, Graph

FOLDER = Path(__file__).with_name("support-team")
GUARDED_FILE = Path(__file__).with_name("guarded-team.json")
SPECIALISTS = "Billing", "Orders", "Sales"
_HELPERS = {"Hard Wall", "Proceed?", "Normalize", "Answered?", "Reply", "Fallback Reply"}


def load_team(*, helpers: bool = True, agent_version: float | None = None) -> list[Json]:
    """The workflows, sub-workflows first.

    Without `helpers` the prompts, tools and limits are the same, but each trigger leads straight
    to an agent that has n8n's default error handling and nothing after it.
    """
    names = [*map(str.lower, SPECIALISTS), "triage"]
    team = [json.loads((FOLDER / f"{name}.json").read_bytes()) for name in names]
    for workflow in () if helpers else team:
        _remove_helpers(workflow)
    return [with_agent_version(each, agent_version) for each in team] if agent_version else team


def load_guarded_team(*, agent_version: float | None = None) -> Json:
    workflow: Json = json.loads(GUARDED_FILE.read_bytes())
    return with_agent_version(workflow, agent_version) if agent_version else workflow


def _remove_helpers(workflow: Json) -> None:
    (agent,) = (node for node in workflow["nodes"] if node["type"] == AGENT)
    del agent["onError"]
    workflow["nodes"] = [node for node in workflow["nodes"] if node["name"] not in _HELPERS]
    (trigger,) = (node for node in workflow["nodes"] if node["type"].endswith("Trigger"))
    plugged = [edge for edge in Graph(workflow).edges() if edge.port != MAIN]
    start = Edge(trigger["name"], MAIN, 0, agent["name"])
    workflow["connections"] = to_connections([*plugged, start])
