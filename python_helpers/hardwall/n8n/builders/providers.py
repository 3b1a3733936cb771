"""Builders for the nodes that need a credential: chat models and Postgres memory."""

from dataclasses import replace

from hardwall.n8n import Json
from hardwall.n8n.builders.ai_nodes import OPENAI_MODEL, openai_model
from hardwall.n8n.builders.workflow import Node

_PACKAGE = "@n8n/n8n-nodes-langchain"
_MODEL_CREDENTIALS = {
    "openai": "openAiApi",
    "compatible": "openAiApi",
    "anthropic": "anthropicApi",
    "gemini": "googlePalmApi",
    "ollama": "ollamaApi",
}
_TOKEN_LIMITS = {
    "anthropic": "maxTokensToSample",
    "gemini": "maxOutputTokens",
    "ollama": "numPredict",
}


def with_credential(node: Node, kind: str, name: str | None) -> Node:
    """n8n looks up by its name a credential whose id is null."""
    if name is None:
        return node
    credentials = {kind: {"id": None, "name": name}}
    return replace(node, settings={**node.settings, "credentials": credentials})


def chat_model(
    name: str,
    provider: str,
    model: str,
    *,
    url: str | None = None,
    credential: str | None = None,
    temperature: float | None = None,
    max_tokens: int | None = None,
) -> Node:
    def node(kind: str, version: float, **parameters: object) -> Node:
        return Node(name, kind, version, {"options": {}} | parameters, "ai_languageModel")

    match provider:
        case "openai":
            built = openai_model(name, model)
        case "compatible":
            # Later versions drop Base URL without a word, and would call OpenAI instead.
            built = node(OPENAI_MODEL, 1, model=model, options={"baseURL": url})
        case "anthropic":
            locator = {"__rl": True, "mode": "id", "value": model}
            built = node(f"{_PACKAGE}.lmChatAnthropic", 1.3, model=locator)
        case "gemini":
            path = model if "/" in model else f"models/{model}"
            built = node(f"{_PACKAGE}.lmChatGoogleGemini", 1, modelName=path)
        case "ollama":
            built = node(f"{_PACKAGE}.lmChatOllama", 1, model=model)
        case _:
            raise ValueError(f"There is no provider {provider!r}.")
    chosen = {"temperature": temperature, _TOKEN_LIMITS.get(provider, "maxTokens"): max_tokens}
    built.parameters["options"] |= {key: v for key, v in chosen.items() if v is not None}
    return with_credential(built, _MODEL_CREDENTIALS[provider], credential)


def postgres_memory(name: str, *, turns: int, table: str | None, credential: str | None) -> Node:
    parameters: Json = {"contextWindowLength": turns} | ({"tableName": table} if table else {})
    node = Node(name, f"{_PACKAGE}.memoryPostgresChat", 1.3, parameters, "ai_memory")
    return with_credential(node, "postgres", credential)


def credentials_unknown_to_n8n(stored: Json) -> list[str]:
    """The credentials that a stored workflow names, and that n8n could not look up."""
    named = (c for node in stored["nodes"] for c in (node.get("credentials") or {}).values())
    return sorted({str(credential.get("name")) for credential in named if not credential.get("id")})
