"""n8n's own chat model nodes, pointed at the scripted model, and the agents that a model serves."""

from collections.abc import Collection
from dataclasses import dataclass
from urllib.parse import quote

from hardwall.n8n import Json
from hardwall.n8n.builders.parameters import encode
from hardwall.n8n.client import Client
from hardwall.n8n.workflows.graph import MODEL, Graph, GraphNode
from hardwall.n8n.workflows.traversal import reachable

_AI = "@n8n/n8n-nodes-langchain"
_RELAY_TYPES = f"{_AI}.modelSelector", "n8n-nodes-hardwall.modelGuard"
_CREDENTIAL_NAME = "Scripted model"


@dataclass(frozen=True)
class _Provider:
    node: str
    version: float
    credential: str


_PROVIDERS = {
    "openai": _Provider("lmChatOpenAi", 1.2, "openAiApi"),
    "responses": _Provider("lmChatOpenAi", 1.3, "openAiApi"),
    "anthropic": _Provider("lmChatAnthropic", 1.3, "anthropicApi"),
    "gemini": _Provider("lmChatGoogleGemini", 1, "googlePalmApi"),
    "ollama": _Provider("lmChatOllama", 1, "ollamaApi"),
}


def store_credential(client: Client, origin: str, format: str = "openai") -> str:
    """The id of a new credential that leads to the scripted model at `origin`."""
    if format not in _PROVIDERS:
        raise ValueError(f"No format is named {format!r}. Choose from {list(_PROVIDERS)}.")
    kind = _PROVIDERS[format].credential
    # n8n 1 and early 2 take an absent `header` switch for one that is on.
    fields: dict[str, Json] = {
        "openAiApi": {"url": f"{origin}/v1", "header": False},
        "anthropicApi": {"url": origin, "header": False},
        "googlePalmApi": {"host": origin},
        "ollamaApi": {"baseUrl": origin},
    }
    return client.create_credential(_CREDENTIAL_NAME, kind, {"apiKey": "unused", **fields[kind]})


def scripted_model(script: str, credential_id: str, format: str = "openai") -> Json:
    """The keys that make a node the scripted model, playing the script of that name."""
    provider = _PROVIDERS[format]
    return {
        "type": f"{_AI}.{provider.node}",
        "typeVersion": provider.version,
        "parameters": {**_naming(script, format), "options": {}},
        "credentials": {provider.credential: {"id": credential_id, "name": _CREDENTIAL_NAME}},
    }


def _naming(script: str, format: str) -> Json:
    """The model's name is all that tells the scripted model which script to play."""
    if format == "gemini":
        # Google's client puts the name into its URL as it is.
        return {"modelName": f"models/{quote(script, safe=' ')}"}
    if format == "ollama":
        return {"model": encode(script)}
    return {"model": {"__rl": True, "mode": "id", "value": encode(script)}}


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
