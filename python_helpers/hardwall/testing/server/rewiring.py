"""Turns an exported workflow into the copy that runs in the harness."""

import copy
import uuid
from collections.abc import Mapping

from hardwall.n8n import Json
from hardwall.n8n.builders.ai_nodes import CHAT_TRIGGER, OPENAI_MODEL, WORKFLOW_TOOL
from hardwall.n8n.builders.nodes import WEBHOOK
from hardwall.n8n.builders.parameters import encode
from hardwall.n8n.workflows.graph import MODEL, Graph
from hardwall.testing.errors import HarnessError


def rewire(workflow: Json, credential_id: str, new_ids: Mapping[str, str]) -> Json:
    """A copy that differs only in what belongs to an instance: models, links and URLs.

    `new_ids` maps the ids in the exported files to the ids that this n8n gave to those workflows.
    """
    workflow = copy.deepcopy(workflow)
    models = [edge for edge in Graph(workflow).edges() if edge.port == MODEL]
    for node in workflow["nodes"]:
        parameters = node.setdefault("parameters", {})
        if agents := [edge.target for edge in models if edge.source == node["name"]]:
            _script(node, agents, credential_id)
        elif node["type"] == WORKFLOW_TOOL and isinstance(parameters.get("workflowId"), dict):
            link = parameters["workflowId"]
            link["value"] = new_ids.get(link["value"], link["value"])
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
