"""OpenAI's Responses API."""

import json
from collections.abc import Iterator

from hardwall.n8n import Json
from hardwall.testing.scripts.formats import base
from hardwall.testing.scripts.script import Prompt, Reply, Usage, text_of

_INCOMPLETE = {"length": "max_output_tokens", "content_filter": "content_filter"}
_BEGUN: Json = {"status": "in_progress", "incomplete_details": None, "output": [], "usage": None}


class Responses(base.Format):
    path = "/v1/responses"

    def read(self, request: Json, path: str) -> Json:
        messages: list[Json] = []
        for item in request["input"]:
            kind = item.get("type", "message")
            if kind == "message":
                role = "system" if item["role"] == "developer" else item["role"]
                messages.append(base.said(role, text_of(item["content"])))
            elif kind == "function_call_output":
                messages.append(base.tool_result(item["call_id"], text_of(item["output"])))
            elif kind == "function_call":
                if not messages or messages[-1]["role"] != "assistant":
                    messages.append(base.said("assistant", ""))
                call = base.tool_call(item["call_id"], item["name"], json.loads(item["arguments"]))
                messages[-1].setdefault("tool_calls", []).append(call)
        tools = [base.function(t) for t in request.get("tools", []) if t["type"] == "function"]
        choice = request.get("tool_choice")
        choice = choice.get("name") if isinstance(choice, dict) else choice
        is_streamed = bool(request.get("stream"))
        return base.chat_body(request["model"], messages, tools, choice, stream=is_streamed)

    def whole(self, prompt: Prompt, reply: Reply, usage: Usage) -> Json:
        reason = _INCOMPLETE.get(base.finish_reason(reply))
        status = "incomplete" if reason else "completed"
        output: list[Json] = []
        if reply.text or not reply.tool_calls:
            text = {"type": "output_text", "text": reply.text, "annotations": []}
            message = {"type": "message", "role": "assistant", "content": [text]}
            output.append({"id": base.new_id("msg_"), "status": status, **message})
        output += [
            {
                "id": base.new_id("fc_"),
                "status": status,
                "type": "function_call",
                "call_id": base.new_id("call_"),
                "name": call.name,
                "arguments": json.dumps(call.arguments),
            }
            for call in reply.tool_calls
        ]
        return {
            "id": base.new_id("resp_"),
            "object": "response",
            "created_at": 0,
            "model": prompt.agent,
            "status": status,
            "error": None,
            "incomplete_details": {"reason": reason} if reason else None,
            "output": output,
            "usage": {
                "input_tokens": usage.prompt_tokens,
                "input_tokens_details": {"cached_tokens": usage.cached_tokens},
                "output_tokens": usage.completion_tokens,
                "output_tokens_details": {"reasoning_tokens": usage.reasoning_tokens},
                "total_tokens": usage.total_tokens,
            },
        }

    def stream(self, whole: Json) -> str:
        events: list[Json] = [{"type": "response.created", "response": whole | _BEGUN}]
        for index, item in enumerate(whole["output"]):
            events += [{**event, "output_index": index} for event in _item_events(item)]
        events.append({"type": f"response.{whole['status']}", "response": whole})
        return base.server_sent({**event, "sequence_number": n} for n, event in enumerate(events))


def _item_events(item: Json) -> Iterator[Json]:
    if item["type"] == "message":
        (part,) = item["content"]
        place = {"item_id": item["id"], "content_index": 0}
        yield {"type": "response.output_item.added", "item": item | {"content": []}}
        yield {"type": "response.content_part.added", "part": part | {"text": ""}, **place}
        yield {"type": "response.output_text.delta", "delta": part["text"], **place}
    else:
        delta = {"item_id": item["id"], "delta": item["arguments"]}
        yield {"type": "response.output_item.added", "item": item | {"arguments": ""}}
        yield {"type": "response.function_call_arguments.delta", **delta}
    yield {"type": "response.output_item.done", "item": item}
