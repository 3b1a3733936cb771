"""OpenAI's Chat Completions."""

from hardwall.n8n import Json
from hardwall.testing.scripts.formats import base
from hardwall.testing.scripts.script import Prompt, Reply, Usage


class OpenAi(base.Format):
    path = "/v1/chat/completions"

    def read(self, request: Json, path: str) -> Json:
        return request

    def refusal(self, prompt: Prompt) -> str | None:
        if "tool_choice" in prompt.body and not prompt.tools:
            return "'tool_choice' is only allowed when 'tools' are specified."
        return super().refusal(prompt)

    def whole(self, prompt: Prompt, reply: Reply, usage: Usage) -> Json:
        calls = [
            {"index": index, **base.tool_call(base.new_id("call_"), call.name, call.arguments)}
            for index, call in enumerate(reply.tool_calls)
        ]
        message = base.said("assistant", reply.text, calls)
        tokens: Json = {
            "prompt_tokens": usage.prompt_tokens,
            "completion_tokens": usage.completion_tokens,
            "total_tokens": usage.total_tokens,
        }
        if usage.cached_tokens:
            tokens["prompt_tokens_details"] = {"cached_tokens": usage.cached_tokens}
        if usage.reasoning_tokens:
            tokens["completion_tokens_details"] = {"reasoning_tokens": usage.reasoning_tokens}
        choice = {"index": 0, "message": message, "finish_reason": base.finish_reason(reply)}
        head = {"id": base.new_id("chatcmpl-"), "created": 0, "model": prompt.agent}
        return {**head, "object": "chat.completion", "choices": [choice], "usage": tokens}

    def stream(self, whole: Json) -> str:
        head = {key: whole[key] for key in ("id", "created", "model")}
        (choice,) = whole["choices"]
        chunks: list[Json] = [
            {"choices": [{"index": 0, "delta": choice["message"], "finish_reason": None}]},
            {"choices": [{"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]}]},
            {"choices": [], "usage": whole["usage"]},
        ]
        events = ({**head, "object": "chat.completion.chunk", **chunk} for chunk in chunks)
        return f"{base.server_sent(events)}data: [DONE]\n\n"
