"""Anthropic's Messages API."""

import json
from collections.abc import Iterator

from hardwall.n8n import Json
from hardwall.testing.scripts.formats import base
from hardwall.testing.scripts.script import HttpError, Prompt, Reply, Usage, text_of

_STOP_REASONS = {
    "stop": "end_turn",
    "tool_calls": "tool_use",
    "length": "max_tokens",
    "content_filter": "refusal",
}


class Anthropic(base.Format):
    path = r"/v1/messages(\?.*)?"

    def read(self, request: Json, path: str) -> Json:
        system = request.get("system")
        messages = [base.said("system", text_of(system))] if system else []
        for message in request["messages"]:
            blocks = _blocks(message)
            results = [
                base.tool_result(block["tool_use_id"], text_of(block.get("content", "")))
                for block in blocks
                if block["type"] == "tool_result"
            ]
            calls = [
                base.tool_call(block["id"], block["name"], block["input"])
                for block in blocks
                if block["type"] == "tool_use"
            ]
            messages += results
            if len(results) < len(blocks):
                messages.append(base.said(message["role"], text_of(blocks), calls))
        tools = [base.function(tool, "input_schema") for tool in request.get("tools", [])]
        asked = request.get("tool_choice", {})
        choice = "required" if asked.get("type") == "any" else asked.get("name", asked.get("type"))
        is_streamed = bool(request.get("stream"))
        return base.chat_body(request["model"], messages, tools, choice, stream=is_streamed)

    def refusal(self, prompt: Prompt) -> str | None:
        *earlier, last = messages = prompt.request["messages"]
        kinds = {block["type"] for message in messages for block in _blocks(message)}
        if kinds & {"tool_use", "tool_result"} and not prompt.tools:
            return "Requests which include `tool_use` or `tool_result` blocks must define `tools`."
        for message in earlier if last["role"] == "assistant" else messages:
            if not message["content"] or any(b.get("text") == "" for b in _blocks(message)):
                return "Messages and their text blocks must have non-empty content."
        return super().refusal(prompt)

    def whole(self, prompt: Prompt, reply: Reply, usage: Usage) -> Json:
        content: list[Json] = [{"type": "text", "text": reply.text}] if reply.text else []
        content += [
            {"type": "tool_use", "id": base.new_id("toolu_"), "name": c.name, "input": c.arguments}
            for c in reply.tool_calls
        ]
        reason = base.finish_reason(reply)
        return {
            "id": base.new_id("msg_"),
            "type": "message",
            "role": "assistant",
            "model": prompt.agent,
            "content": content,
            "stop_reason": _STOP_REASONS.get(reason, reason),
            "stop_sequence": None,
            "usage": {
                "input_tokens": usage.prompt_tokens - usage.cached_tokens,
                "cache_creation_input_tokens": 0,
                "cache_read_input_tokens": usage.cached_tokens,
                "output_tokens": usage.completion_tokens,
            },
        }

    def stream(self, whole: Json) -> str:
        # Anthropic counts the first token at the start, and again in the total at the end.
        usage = whole["usage"] | {"output_tokens": min(1, whole["usage"]["output_tokens"])}
        begun: Json = whole | {"content": [], "stop_reason": None, "usage": usage}
        events: list[Json] = [{"type": "message_start", "message": begun}]
        for index, block in enumerate(whole["content"]):
            events += [{**event, "index": index} for event in _block_events(block)]
        end = {"stop_reason": whole["stop_reason"], "stop_sequence": None}
        events.append({"type": "message_delta", "delta": end, "usage": whole["usage"]})
        return base.server_sent([*events, {"type": "message_stop"}])

    def error(self, error: HttpError) -> Json:
        return {"type": "error", **super().error(error)}


def _blocks(message: Json) -> list[Json]:
    content = message["content"]
    return [{"type": "text", "text": content}] if isinstance(content, str) else list(content)


def _block_events(block: Json) -> Iterator[Json]:
    if block["type"] == "text":
        empty, delta = block | {"text": ""}, {"type": "text_delta", "text": block["text"]}
    else:
        empty = block | {"input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
    yield {"type": "content_block_start", "content_block": empty}
    yield {"type": "content_block_delta", "delta": delta}
    yield {"type": "content_block_stop"}
