"""Ollama's chat API."""

import json
from collections import deque

from hardwall.n8n import Json
from hardwall.testing.scripts.formats import base
from hardwall.testing.scripts.script import HttpError, Prompt, Reply, Usage


class Ollama(base.Format):
    path = "/api/chat"
    stream_type = "application/x-ndjson"

    def read(self, request: Json, path: str) -> Json:
        messages: list[Json] = []
        # Ollama's results name no call: they answer the latest calls in their order.
        waiting: deque[Json] = deque()
        for number, message in enumerate(request["messages"]):
            if message["role"] == "tool":
                call_id = waiting.popleft()["id"] if waiting else ""
                messages.append(base.tool_result(call_id, message["content"]))
                continue
            called = [call["function"] for call in message.get("tool_calls", [])]
            waiting = deque(
                base.tool_call(f"call_{number}_{index}", call["name"], call["arguments"])
                for index, call in enumerate(called)
            )
            messages.append(base.said(message["role"], message["content"], waiting))
        tools = [tool["function"] for tool in request.get("tools", [])]
        is_streamed = request.get("stream", True)
        return base.chat_body(request["model"], messages, tools, None, stream=is_streamed)

    def refusal(self, prompt: Prompt) -> None:
        """Ollama writes any messages into its template, and checks none."""

    def whole(self, prompt: Prompt, reply: Reply, usage: Usage) -> Json:
        calls = [{"function": {"name": c.name, "arguments": c.arguments}} for c in reply.tool_calls]
        reason = base.finish_reason(reply)
        return {
            "model": prompt.agent,
            "message": base.said("assistant", reply.text, calls),
            "done": True,
            "done_reason": "stop" if reason == "tool_calls" else reason,
            "prompt_eval_count": usage.prompt_tokens,
            "eval_count": usage.completion_tokens,
        }

    def stream(self, whole: Json) -> str:
        first = {"model": whole["model"], "message": whole["message"], "done": False}
        last = whole | {"message": base.said("assistant", "")}
        return f"{json.dumps(first)}\n{json.dumps(last)}\n"

    def error(self, error: HttpError) -> Json:
        return {"error": error.message}
