"""An OpenAI-compatible server on loopback whose answers come from scripts."""

import json
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

from hardwall.testing.scripts import completions
from hardwall.testing.scripts.script import HttpError, Prompt, Reply, Script, ToolCall, Usage
from hardwall.testing.server.loopback import LoopbackServer, Response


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
        self._lock = threading.Lock()
        self.script_errors: list[BaseException] = []

    def calls(self, agent: str | None = None) -> list[ModelCall]:
        """Every call so far, or those of one agent, in the order in which they were answered."""
        with self._lock:
            return [call for call in self._calls if agent in (None, call.prompt.agent)]

    def answer(self, prompt: Prompt) -> ModelCall:
        try:
            answer = self._run_script(prompt)
        except BaseException as error:  # pytest.fail raises one that is not an Exception.
            self.script_errors.append(error)
            answer = HttpError(400, f"The script failed: {error!r}")
        usage = completions.usage_of(prompt, answer) if isinstance(answer, Reply) else None
        call = ModelCall(prompt, answer, usage)
        with self._lock:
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
        return 200, *completions.render(call.prompt, call.answer, call.usage)


def failure(error: HttpError) -> Response:
    body = {"error": {"message": error.message, "type": "scripted_error"}}
    return error.status, "application/json", json.dumps(body)
