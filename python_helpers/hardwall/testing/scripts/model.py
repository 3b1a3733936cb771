"""An OpenAI-compatible server on loopback whose answers come from scripts."""

import json
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass

from hardwall.n8n import Json
from hardwall.testing.scripts.script import HttpError, Prompt, Reply, Script, ToolCall, Usage
from hardwall.testing.server.loopback import LoopbackServer, Response

_CHARACTERS_PER_TOKEN = 4


@dataclass(frozen=True)
class ModelCall:
    """One request and its answer. A call that failed has no usage."""

    prompt: Prompt
    answer: Reply | HttpError
    usage: Usage | None


class Recording:
    """The calls made while one set of scripts was playing. Safe to read from any thread."""

    def __init__(self, scripts: Mapping[str, Script]) -> None:
        self._scripts = dict(scripts)
        self._calls: list[ModelCall] = []
        self.script_errors: list[BaseException] = []

    def calls(self, agent: str | None = None) -> list[ModelCall]:
        """Every call so far, or those of one agent, in the order in which they were answered."""
        return [call for call in self._calls.copy() if agent in (None, call.prompt.agent)]

    def answer(self, prompt: Prompt) -> ModelCall:
        try:
            answer = self._run_script(prompt)
        except BaseException as error:  # pytest.fail raises one that is not an Exception.
            self.script_errors.append(error)
            answer = HttpError(400, f"The script failed: {error!r}")
        usage = _usage_of(prompt, answer) if isinstance(answer, Reply) else None
        call = ModelCall(prompt, answer, usage)
        self._calls.append(call)
        return call

    def _run_script(self, prompt: Prompt) -> Reply | HttpError:
        if prompt.agent not in self._scripts:
            raise LookupError(f"No script for {prompt.agent!r}, only for {sorted(self._scripts)}.")
        answer = self._scripts[prompt.agent](prompt)
        if isinstance(answer, str):
            return Reply(answer)
        if isinstance(answer, ToolCall):
            return Reply(tool_calls=[answer])
        if isinstance(answer, list):
            return Reply(tool_calls=answer)
        if isinstance(answer, Reply | HttpError):
            return answer
        raise TypeError(f"The script for {prompt.agent!r} returned {answer!r}, which is no answer.")


class ScriptedModel(LoopbackServer):
    """Serves while its `with` block lasts. A request's model name picks the script."""

    def __init__(self) -> None:
        super().__init__()
        self.url = f"{self.origin}/v1"
        self.recording = Recording({})

    @contextmanager
    def play(self, scripts: Mapping[str, Script]) -> Iterator[Recording]:
        """Answer with `scripts`, keyed by the name of the agent's node, and record the calls.

        A script that raises fails the block, since n8n would hide the error inside the run.
        """
        self.recording = recording = Recording(scripts)
        try:
            yield recording
        finally:
            self.recording = Recording({})
            if recording.script_errors:
                raise recording.script_errors[0]

    def respond(self, path: str, body: bytes) -> Response:
        if path != "/v1/chat/completions":
            return failure(HttpError(404, "The scripted model serves Chat Completions only."))
        call = self.recording.answer(Prompt(json.loads(body)))
        if isinstance(call.answer, HttpError):
            return failure(call.answer)
        assert call.usage is not None
        return 200, *_render(call.prompt, call.answer, call.usage)


def failure(error: HttpError) -> Response:
    body = {"error": {"message": error.message, "type": "scripted_error"}}
    return error.status, "application/json", json.dumps(body)


def _usage_of(prompt: Prompt, reply: Reply) -> Usage:
    """The usage that the script gave, or else an estimate from the length of the texts."""
    written = reply.text + "".join(json.dumps(asdict(call)) for call in reply.tool_calls)
    return reply.usage or Usage(
        len(json.dumps(prompt.messages)) // _CHARACTERS_PER_TOKEN + 1,
        len(written) // _CHARACTERS_PER_TOKEN + 1,
    )


def _render(prompt: Prompt, reply: Reply, usage: Usage) -> tuple[str, str]:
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
