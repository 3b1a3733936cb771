"""Puts copies of workflows into the temporary n8n."""

import copy
import json
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from hardwall.n8n import Json
from hardwall.n8n.builders.ai_nodes import AGENT, AGENT_TOOL, CHAT_TRIGGER, OPENAI_MODEL
from hardwall.n8n.builders.nodes import WEBHOOK
from hardwall.n8n.builders.parameters import encode
from hardwall.n8n.client import ApiError, Client
from hardwall.n8n.workflows.editing import linked
from hardwall.n8n.workflows.graph import MODEL, Graph
from hardwall.testing.errors import HarnessError
from hardwall.testing.server.install import N8N_VERSION, install

BUILT_IN = "n8n-nodes-base", "@n8n/n8n-nodes-langchain"
# This error is all that n8n 1 and early 2 say of a node version that they lack.
_SYMPTOM = "undefined (reading 'execute')"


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


def rewire(workflow: Json, credential_id: str) -> Json:
    """A copy whose models are the scripted one, and whose triggers have URLs of their own."""
    workflow = copy.deepcopy(workflow)
    models = [edge for edge in Graph(workflow).edges() if edge.port == MODEL]
    for node in workflow["nodes"]:
        parameters = node.setdefault("parameters", {})
        if agents := [edge.target for edge in models if edge.source == node["name"]]:
            _script(node, agents, credential_id)
        elif node["type"] == CHAT_TRIGGER:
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


def _script(node: Json, agents: list[str], credential_id: str) -> None:
    if len(agents) > 1:
        raise HarnessError(
            f"The model node {node['name']!r} serves {' and '.join(map(repr, agents))}. "
            "Give each agent a model node of its own, so that each can have its own script."
        )
    node.update(scripted_model(agents[0], credential_id))


def scripted_model(script: str, credential_id: str) -> Json:
    """The keys that make a node the scripted model, playing the script of that name."""
    # The model's name is all that tells the scripted model which agent is calling.
    model = {"__rl": True, "mode": "id", "value": encode(script)}
    return {
        "type": OPENAI_MODEL,
        "typeVersion": 1.2,
        "parameters": {"model": model, "options": {}},
        "credentials": {"openAiApi": {"id": credential_id, "name": "Scripted model"}},
    }


@contextmanager
def naming_newer_nodes(workflow: Json) -> Iterator[None]:
    """For a block that stores or publishes `workflow`."""
    try:
        yield
    except ApiError as error:
        if _SYMPTOM not in str(error):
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
