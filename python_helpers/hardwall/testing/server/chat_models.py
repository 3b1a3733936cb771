"""n8n's own chat model nodes, pointed at the scripted model, and the agents that a model serves."""

from collections.abc import Collection
from urllib.parse import quote

from hardwall.n8n import Json
from hardwall.n8n.builders.parameters import encode
from hardwall.n8n.builders.providers import chat_model
from hardwall.n8n.client import Client
from hardwall.n8n.workflows.graph import MODEL, Graph, GraphNode
from hardwall.n8n.workflows.traversal import reachable

_RELAY_TYPES = "@n8n/n8n-nodes-langchain.modelSelector", "n8n-nodes-hardwall.modelGuard"
_CREDENTIAL_NAME = "Scripted model"


def _credential_for(format: str, origin: str = "") -> tuple[str, Json]:
    """The type and the fields of a credential that leads to the scripted model at `origin`."""
    # n8n 1 and early 2 take an absent `header` switch for one that is on.
    openai = "openAiApi", {"url": f"{origin}/v1", "header": False}
    credentials: dict[str, tuple[str, Json]] = {
        "openai": openai,
        "responses": openai,
        "anthropic": ("anthropicApi", {"url": origin, "header": False}),
        "gemini": ("googlePalmApi", {"host": origin}),
        "ollama": ("ollamaApi", {"baseUrl": origin}),
    }
    if format not in credentials:
        raise ValueError(f"No format is named {format!r}. Choose from {list(credentials)}.")
    return credentials[format]


def store_credential(client: Client, origin: str, format: str = "openai") -> str:
    kind, fields = _credential_for(format, origin)
    return client.create_credential(_CREDENTIAL_NAME, kind, {"apiKey": "unused", **fields})


def scripted_model(script: str, credential_id: str, format: str = "openai") -> Json:
    """The keys that make a node the scripted model. The model's name says which script to play."""
    # Google's client puts the name into its URL as it is.
    name = quote(script, safe=" ") if format == "gemini" else script
    node = chat_model("", "openai" if format == "responses" else format, name)
    credential = {"id": credential_id, "name": _CREDENTIAL_NAME}
    return {
        "type": node.type,
        "typeVersion": 1.3 if format == "responses" else node.version,
        "parameters": encode(node.parameters),
        "credentials": {_credential_for(format)[0]: credential},
    }


def is_relay(node: GraphNode) -> bool:
    """Whether the node stands between a chat model and its agent."""
    return node.raw.get("type") in _RELAY_TYPES


def agents_served(
    graph: Graph, model: GraphNode, among: Collection[GraphNode] | None = None
) -> list[GraphNode]:
    """The nodes that call `model`, which may itself be a relay, directly or through relays."""

    def onward(node: GraphNode) -> list[GraphNode]:
        targets = graph.targets(node, MODEL) if node is model or is_relay(node) else []
        return [target for target in targets if among is None or target in among]

    return [node for node in reachable([model], onward) if node is not model and not is_relay(node)]
