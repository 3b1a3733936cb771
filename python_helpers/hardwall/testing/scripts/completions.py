"""Writes a scripted reply in the wire format of OpenAI's Chat Completions API."""

import json
import uuid
from dataclasses import asdict

from hardwall.n8n import Json
from hardwall.testing.scripts.script import Prompt, Reply, Usage

_CHARACTERS_PER_TOKEN = 4


def usage_of(prompt: Prompt, reply: Reply) -> Usage:
    """The usage that the script gave, or else an estimate from the length of the texts."""
    written = reply.text + "".join(json.dumps(asdict(call)) for call in reply.tool_calls)
    return reply.usage or Usage(
        len(json.dumps(prompt.messages)) // _CHARACTERS_PER_TOKEN + 1,
        len(written) // _CHARACTERS_PER_TOKEN + 1,
    )


def render(prompt: Prompt, reply: Reply, usage: Usage) -> tuple[str, str]:
    """The content type and the body of the response, streamed if the request asked for that."""
    head = {"id": f"chatcmpl-{uuid.uuid4().hex}", "created": 0, "model": prompt.agent}
    finish_reason = reply.finish_reason or ("tool_calls" if reply.tool_calls else "stop")
    tokens = {**asdict(usage), "total_tokens": usage.prompt_tokens + usage.completion_tokens}
    if not prompt.body.get("stream"):
        choice = {"index": 0, "message": _message(reply), "finish_reason": finish_reason}
        body = {**head, "object": "chat.completion", "choices": [choice], "usage": tokens}
        return "application/json", json.dumps(body)
    chunks: list[Json] = [
        {"choices": [{"index": 0, "delta": _message(reply), "finish_reason": None}]},
        {"choices": [{"index": 0, "delta": {}, "finish_reason": finish_reason}]},
        {"choices": [], "usage": tokens},
    ]
    events = [json.dumps({**head, "object": "chat.completion.chunk", **chunk}) for chunk in chunks]
    return "text/event-stream", "".join(f"data: {event}\n\n" for event in [*events, "[DONE]"])


def _message(reply: Reply) -> Json:
    message: Json = {"role": "assistant", "content": reply.text}
    if reply.tool_calls:
        message["tool_calls"] = [
            {
                "index": index,
                "id": f"call_{uuid.uuid4().hex}",
                "type": "function",
                "function": {"name": call.name, "arguments": json.dumps(call.arguments)},
            }
            for index, call in enumerate(reply.tool_calls)
        ]
    return message
