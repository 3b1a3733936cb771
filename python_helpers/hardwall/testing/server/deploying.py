"""Puts copies of workflows into the temporary n8n."""

import copy
import json
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from hardwall.n8n import Json
from hardwall.n8n.builders.ai_nodes import AGENT, AGENT_TOOL, CHAT_TRIGGER
from hardwall.n8n.builders.nodes import WEBHOOK
from hardwall.n8n.client import ApiError, Client
from hardwall.n8n.workflows.editing import linked
from hardwall.n8n.workflows.graph import MODEL, Graph
from hardwall.testing.errors import HarnessError
from hardwall.testing.server.chat_models import agents_served, is_relay, scripted_model
from hardwall.testing.server.install import N8N_VERSION, install

BUILT_IN = "n8n-nodes-base", "@n8n/n8n-nodes-langchain"


def publish(client: Client, workflows: Sequence[Json]) -> list[str]:
    """The ids of published copies that call each other. Sub-workflows are best listed first."""
    # n8n publishes a link to a workflow that is not there yet only if it is an expression.
    ids = {workflow["id"]: "=later" for workflow in workflows if "id" in workflow}
    published: dict[str, tuple[Json, Json]] = {}
    for workflow in workflows:
        sent = linked(workflow, ids)
        with naming_newer_nodes(workflow):
            new_id = client.create_workflow(sent)
            client.publish(new_id)
        ids[workflow.get("id", new_id)] = new_id
        published[new_id] = workflow, sent
    for new_id, (workflow, sent) in published.items():
        if (complete := linked(workflow, ids)) != sent:
            client.update_workflow(new_id, complete)
            client.publish(new_id)
    return list(published)


def rewire(workflow: Json, credential_id: str, format: str = "openai") -> Json:
    """A copy whose models are the scripted one, and whose triggers have URLs of their own."""
    workflow = copy.deepcopy(workflow)
    graph = Graph(workflow)
    models = {edge.source for edge in graph.edges() if edge.port == MODEL}
    for model in graph.all_nodes:
        if model.name in models and not is_relay(model):
            # A request does not say which of several agents sent it.
            agents = agents_served(graph, model)
            script = agents[0].name if len(agents) == 1 else model.name
            model.raw.update(scripted_model(script, credential_id, format))
    for node in workflow["nodes"]:
        parameters = node.setdefault("parameters", {})
        if node["type"] == CHAT_TRIGGER:
            node["webhookId"] = str(uuid.uuid4())
            parameters["public"] = True
        elif node["type"] == WEBHOOK:
            node["webhookId"] = parameters["path"] = str(uuid.uuid4())
    return workflow


def trigger_path(workflow: Json) -> str | None:
    """Where a rewired workflow listens, if it has a chat or webhook trigger."""
    for node in workflow["nodes"]:
        if node["type"] == CHAT_TRIGGER:
            return f"webhook/{node['webhookId']}/chat"
        if node["type"] == WEBHOOK:
            return f"webhook/{node['webhookId']}"
    return None


@contextmanager
def naming_newer_nodes(workflow: Json) -> Iterator[None]:
    """For a block that stores or publishes `workflow`."""
    try:
        yield
    except ApiError as error:
        if not error.is_for_a_newer_node:
            raise
        newest = _newest_versions(install().modules)
        newer = [
            node
            for node in workflow["nodes"]
            if node["type"] in newest and node.get("typeVersion", 1) > newest[node["type"]]
        ]
        if not newer:
            raise
        raise HarnessError(_message(workflow["name"], newer, newest)) from None


def _newest_versions(modules: Path) -> dict[str, float]:
    newest: dict[str, float] = {}
    for package in BUILT_IN:
        for entry in json.loads((modules / package / "dist/types/nodes.json").read_bytes()):
            kind, listed = f"{package}.{entry['name']}", entry["version"]
            versions = listed if isinstance(listed, list) else [listed]
            newest[kind] = max(newest.get(kind, 0), *versions)
    return newest


def _message(name: str, newer: list[Json], newest: dict[str, float]) -> str:
    lines = [f"n8n {N8N_VERSION} is too old for these nodes of {name!r}:"]
    for node in newer:
        has, limit = node["typeVersion"], newest[node["type"]]
        lines.append(f"  {node['name']!r} has version {has}, and this n8n has up to {limit}.")
    if any(node["type"] in (AGENT, AGENT_TOOL) for node in newer):
        lines.append("If Hardwall built it, set agent_version: 2 in the team file and build again.")
    lines.append("To test it as it is, name a later n8n in HARDWALL_N8N_VERSION.")
    return "\n".join(lines)
