"""Google's Gemini API."""

import json
import re
from collections import Counter
from urllib.parse import unquote

from hardwall.n8n import Json
from hardwall.testing.scripts.formats import base
from hardwall.testing.scripts.script import HttpError, Prompt, Reply, Usage, text_of

_FINISH_REASONS = {
    "stop": "STOP",
    "tool_calls": "STOP",
    "length": "MAX_TOKENS",
    "content_filter": "SAFETY",
}
_MODES = {"AUTO": "auto", "NONE": "none", "ANY": "required"}


class Gemini(base.Format):
    path = r"/v1beta/models/([^/]+):(generateContent|streamGenerateContent\?alt=sse)(?:\?key=.*)?"

    def read(self, request: Json, path: str) -> Json:
        model, method = re.findall(self.path, path)[0]
        system = request.get("systemInstruction")
        messages = [base.said("system", text_of(system["parts"]))] if system else []
        messages += _messages(request["contents"])
        tools = [
            base.function(declared)
            for tool in request.get("tools", [])
            for declared in tool.get("functionDeclarations", [])
        ]
        config = request.get("toolConfig", {}).get("functionCallingConfig", {})
        choice, allowed = _MODES.get(config.get("mode")), config.get("allowedFunctionNames") or []
        if choice == "required" and len(allowed) == 1:
            choice = allowed[0]
        is_streamed = method.startswith("stream")
        return base.chat_body(unquote(model), messages, tools, choice, stream=is_streamed)

    def refusal(self, prompt: Prompt) -> str | None:
        if not all(content["parts"] for content in prompt.request["contents"]):
            return "contents.parts must not be empty."
        return super().refusal(prompt)

    def whole(self, prompt: Prompt, reply: Reply, usage: Usage) -> Json:
        parts: list[Json] = [{"text": reply.text}] if reply.text or not reply.tool_calls else []
        parts += [{"functionCall": {"name": c.name, "args": c.arguments}} for c in reply.tool_calls]
        reason = base.finish_reason(reply)
        candidate = {
            "index": 0,
            "content": {"role": "model", "parts": parts},
            "finishReason": _FINISH_REASONS.get(reason, reason),
        }
        counts = {
            "promptTokenCount": usage.prompt_tokens,
            "cachedContentTokenCount": usage.cached_tokens,
            "candidatesTokenCount": usage.completion_tokens - usage.reasoning_tokens,
            "thoughtsTokenCount": usage.reasoning_tokens,
            "totalTokenCount": usage.total_tokens,
        }
        tokens = {name: count for name, count in counts.items() if count}
        return {"candidates": [candidate], "usageMetadata": tokens, "modelVersion": prompt.agent}

    def stream(self, whole: Json) -> str:
        return base.server_sent([whole])

    def error(self, error: HttpError) -> Json:
        return {"error": {"code": error.status, "message": error.message}}


def _messages(contents: list[Json]) -> list[Json]:
    """Gemini's calls have no ids: a tool's results answer its calls in their order."""
    messages: list[Json] = []
    called: Counter[str] = Counter()
    answered: Counter[str] = Counter()
    for content in contents:
        parts, calls = content["parts"], []
        for part in parts:
            if call := part.get("functionCall"):
                calls.append(base.tool_call(_next_id(call, called), call["name"], call["args"]))
            elif result := part.get("functionResponse"):
                value = result["response"].get("result", result["response"])
                text = value if isinstance(value, str) else json.dumps(value)
                messages.append(base.tool_result(_next_id(result, answered), text))
        if not all("functionResponse" in part for part in parts):
            role = "assistant" if content["role"] == "model" else "user"
            messages.append(base.said(role, text_of(parts), calls))
    return messages


def _next_id(part: Json, seen: Counter[str]) -> str:
    seen[part["name"]] += 1
    return f"{part['name']}_{seen[part['name']]}"
