"""Ways in which users wire chat models, each as a change to a workflow that is ready to deploy."""

import copy
from functools import partial

from hardwall.n8n import Json
from hardwall.n8n.workflows.graph import MODEL
from tests.support.runs.teams import SPECIALISTS


def _node(workflow: Json, name: str) -> Json:
    nodes: list[Json] = workflow["nodes"]
    return next(node for node in nodes if node["name"] == name)


def _plug(workflow: Json, model: str, holder: str, index: int = 0) -> None:
    workflow["connections"][model] = {MODEL: [[{"node": holder, "type": MODEL, "index": index}]]}


def _nearest(workflow: Json) -> str:
    """What is plugged into an agent: its Model Guard, or else its model."""
    return "Budget" if "Triage Budget" in workflow["connections"] else "Model"


def _shared(workflow: Json) -> None:
    edges = workflow["connections"][f"Triage {_nearest(workflow)}"][MODEL][0]
    for name in SPECIALISTS:
        edges += workflow["connections"].pop(f"{name} {_nearest(workflow)}")[MODEL][0]
    _node(workflow, "Triage Model")["parameters"]["model"]["value"] = "Shared"


def _fallback(workflow: Json) -> None:
    model: Json = copy.deepcopy(_node(workflow, "Triage Model")) | {"name": "Fallback Model"}
    model["parameters"]["model"]["value"] = "Fallback"
    workflow["nodes"].append(model)
    if _nearest(workflow) == "Budget":
        workflow["nodes"].append(_node(workflow, "Triage Budget") | {"name": "Fallback Budget"})
        _plug(workflow, "Fallback Model", "Fallback Budget")
    _plug(workflow, f"Fallback {_nearest(workflow)}", "Triage", 1)
    _node(workflow, "Triage")["parameters"]["needsFallback"] = True


def _selector(workflow: Json, first: str = "Triage Model", holder: str = "Triage") -> None:
    always = {"leftValue": "a", "operator": {"type": "string", "operation": "notEmpty"}}
    options = {"caseSensitive": True, "typeValidation": "strict", "version": 2}
    conditions = {"options": options, "conditions": [always], "combinator": "and"}
    workflow["nodes"].append(
        {
            "name": "Selector",
            "type": "@n8n/n8n-nodes-langchain.modelSelector",
            "typeVersion": 1,
            "position": [0, 900],
            "parameters": {"rules": {"rule": [{"modelIndex": 1, "conditions": conditions}]}},
        }
    )
    workflow["nodes"].append(_node(workflow, "Triage Model") | {"name": "Other Model"})
    _plug(workflow, first, "Selector")
    _plug(workflow, "Other Model", "Selector", 1)
    _plug(workflow, "Selector", holder)


def _message_a_model(workflow: Json) -> None:
    """Polish becomes the provider's own node, with the credential of Triage's model."""
    model = _node(workflow, "Triage Model")
    kind, version, messages = {
        "lmChatOpenAi": ("openAi", 1.8, "messages"),
        "lmChatAnthropic": ("anthropic", 1, "messages"),
        "lmChatOllama": ("ollama", 1, "messages"),
    }[model["type"].rpartition(".")[2]]
    if kind == "openAi" and model["typeVersion"] == 1.3:
        version, messages = 2, "responses"
    _node(workflow, "Polish").update(
        type=f"@n8n/n8n-nodes-langchain.{kind}",
        typeVersion=version,
        credentials=model["credentials"],
        parameters={
            "modelId": {"__rl": True, "mode": "id", "value": "Polish"},
            messages: {"values": [{"content": "={{ $json.output }}"}]},
        },
    )


MODEL_WIRINGS = {
    "message a model": _message_a_model,
    "shared model": _shared,
    "fallback model": _fallback,
    "model selector": _selector,
    "selector before": partial(_selector, first="Triage Budget"),
    "selector behind": partial(_selector, holder="Triage Budget"),
}
