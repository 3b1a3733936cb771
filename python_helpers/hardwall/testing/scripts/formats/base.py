"""What the formats share. Each reads a request into Chat Completions, the form that scripts see."""

import json
import uuid
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable

from hardwall.n8n import Json
from hardwall.testing.scripts.script import HttpError, Prompt, Reply, Usage


class Format(ABC):
    path: str
    """A pattern for the paths that this format answers."""
    stream_type = "text/event-stream"

    @abstractmethod
    def read(self, request: Json, path: str) -> Json:
        """The request as a body of Chat Completions."""

    @abstractmethod
    def whole(self, prompt: Prompt, reply: Reply, usage: Usage) -> Json:
        """The response to a request that is not streamed."""

    @abstractmethod
    def stream(self, whole: Json) -> str:
        """The same response as a stream."""

    def refusal(self, prompt: Prompt) -> str | None:
        """Why the provider would answer this request with HTTP 400, if it would."""
        waiting: list[str] = []
        for message in prompt.messages:
            if message["role"] == "tool":
                if message["tool_call_id"] not in waiting:
                    return f"The tool result {message['tool_call_id']} follows no call of its own."
                waiting.remove(message["tool_call_id"])
            elif waiting:
                break
            else:
                waiting = [call["id"] for call in message.get("tool_calls", [])]
        return f"These tool calls have no result: {', '.join(waiting)}." if waiting else None

    def error(self, error: HttpError) -> Json:
        return {"error": {"message": error.message, "type": "scripted_error"}}


def chat_body(
    model: str, messages: list[Json], tools: Iterable[Json], choice: str | None, *, stream: bool
) -> Json:
    """`choice` is "auto", "none", "required" or a tool's name."""
    body: Json = {"model": model, "messages": messages, "stream": stream}
    if offered := [{"type": "function", "function": tool} for tool in tools]:
        body["tools"] = offered
    if choice in ("auto", "none", "required"):
        body["tool_choice"] = choice
    elif choice:
        body["tool_choice"] = {"type": "function", "function": {"name": choice}}
    return body


def function(tool: Json, parameters_key: str = "parameters") -> Json:
    parameters = tool.get(parameters_key, {})
    return {"name": tool["name"], "description": tool.get("description"), "parameters": parameters}


def said(role: str, text: str, calls: Collection[Json] = ()) -> Json:
    return {"role": role, "content": text} | ({"tool_calls": list(calls)} if calls else {})


def tool_call(call_id: str, name: str, arguments: Json) -> Json:
    called = {"name": name, "arguments": json.dumps(arguments)}
    return {"id": call_id, "type": "function", "function": called}


def tool_result(call_id: str, text: str) -> Json:
    return {"role": "tool", "tool_call_id": call_id, "content": text}


def finish_reason(reply: Reply) -> str:
    return reply.finish_reason or ("tool_calls" if reply.tool_calls else "stop")


def new_id(prefix: str) -> str:
    return f"{prefix}{uuid.uuid4().hex}"


def server_sent(events: Iterable[Json]) -> str:
    """An event that has a `type` is also named by it."""
    return "".join(
        (f"event: {event['type']}\n" if "type" in event else "") + f"data: {json.dumps(event)}\n\n"
        for event in events
    )
