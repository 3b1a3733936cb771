"""The teams that `hardwall init` offers, behind a webhook and with their tools in the world."""

import yaml

from hardwall.n8n import Json
from hardwall.n8n.builders.ai_nodes import AGENT
from hardwall.n8n.workflows.connections import Edge, to_connections
from hardwall.n8n.workflows.graph import MAIN, Graph
from hardwall.n8n.workflows.traversal import reachable
from hardwall.team.building import build_team
from hardwall.team.model import TeamFile
from hardwall.team.starter import starter_text

ALONE = "n8n alone"
SETUPS = {ALONE: "guard", "The nodes": "guard", "The Cloud path": "python"}
_OURS = "n8n-nodes-hardwall."


def workflows(team: str, setup: str, world: str) -> list[Json]:
    text = starter_text("en", SETUPS[setup], team).replace("https://shop.example.com", world)
    file = yaml.safe_load(text.replace("900 words", "120 words")) | {"trigger": {"type": "webhook"}}
    if team == "content":
        about = {"description": "Looks one subject up.", "arguments": {"subject": "Its name."}}
        lookup = {"name": "Wikipedia", **about, "http": {"url": f"{world}/articles"}}
        file["specialists"][0]["tools"] = [lookup]
    # With nothing to pass the article on, the orchestrator must be asked for it.
    if setup == ALONE and (writer := file["orchestrator"].pop("pass_on", None)):
        file["orchestrator"]["instructions"] += f" Answer with the whole article of {writer}."
    built = list(build_team(TeamFile.model_validate(file)).values())
    return [*map(_alone, built)] if setup == ALONE else built


def _alone(workflow: Json) -> Json:
    """The same agents, prompts, tools and limits, with no guard and nothing after the agent."""
    graph = Graph(workflow)
    (agent,) = (node for node in workflow["nodes"] if node["type"] == AGENT)
    agent.pop("onError", None)
    edges = [edge for edge in graph.edges() if (edge.source, edge.port) != (agent["name"], MAIN)]
    for guard in (node["name"] for node in workflow["nodes"] if node["type"].startswith(_OURS)):
        into, out = ([edge for edge in edges if guard == edge[end]] for end in (3, 0))
        edges = [edge for edge in edges if guard not in (edge.source, edge.target)]
        edges += [Edge(a.source, a.port, 0, b.target) for a in into for b in out]
    kept = reachable([agent["name"]], lambda name: [e.source for e in edges if e.target == name])
    nodes = [node for node in workflow["nodes"] if node["name"] in kept]
    connections = to_connections(edge for edge in edges if edge.target in kept)
    return workflow | {"nodes": nodes, "connections": connections}
