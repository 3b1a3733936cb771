"""A server on loopback that speaks the providers' formats, and answers from scripts."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass

from hardwall.testing.scripts.formats import FORMATS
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
        refusal = FORMATS[prompt.format].refusal(prompt)
        try:
            answer = HttpError(400, refusal) if refusal else self._run_script(prompt)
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
        name = next((name for name in FORMATS if re.fullmatch(FORMATS[name].path, path)), None)
        if name is None:
            return failure(HttpError(404, f"The scripted model does not serve {path}."))
        format, request = FORMATS[name], json.loads(body)
        call = self.recording.answer(Prompt(format.read(request, path), name, request))
        if isinstance(call.answer, HttpError):
            return failure(call.answer, name)
        assert call.usage is not None
        whole = format.whole(call.prompt, call.answer, call.usage)
        if call.prompt.body.get("stream"):
            return 200, format.stream_type, format.stream(whole)
        return 200, "application/json", json.dumps(whole)


def failure(error: HttpError, format: str = "openai") -> Response:
    return error.status, "application/json", json.dumps(FORMATS[format].error(error))


def _usage_of(prompt: Prompt, reply: Reply) -> Usage:
    """The usage that the script gave, or else an estimate from the length of the texts."""
    written = reply.text + "".join(json.dumps(asdict(call)) for call in reply.tool_calls)
    return reply.usage or Usage(
        len(json.dumps(prompt.messages)) // _CHARACTERS_PER_TOKEN + 1,
        len(written) // _CHARACTERS_PER_TOKEN + 1,
    )
