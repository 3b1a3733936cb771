"""What a script is given and what it may answer. A script plays the model of one agent."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from hardwall.n8n import Json


@dataclass(frozen=True)
class ToolCall:
    """A call to the tool `name`: the node's name, with `_` for spaces."""

    name: str
    arguments: Json = field(default_factory=dict)


@dataclass(frozen=True)
class ToolResult:
    """What the model is told that one of its tool calls returned."""

    call: ToolCall
    text: str


@dataclass(frozen=True)
class Usage:
    prompt_tokens: int
    completion_tokens: int


@dataclass(frozen=True)
class Reply:
    """An answer in full. Unless they are given, the finish reason and usage are worked out."""

    text: str = ""
    tool_calls: Sequence[ToolCall] = ()
    finish_reason: str | None = None
    usage: Usage | None = None


@dataclass(frozen=True)
class HttpError:
    """The provider fails. n8n tries again after some statuses, such as 500, but not after 400."""

    status: int
    message: str


@dataclass(frozen=True)
class Prompt:
    """One request to the model. `body` is the whole request, in OpenAI's format."""

    body: Json

    @property
    def agent(self) -> str:
        return str(self.body["model"])

    @property
    def messages(self) -> list[Json]:
        return list(self.body["messages"])

    @property
    def tools(self) -> dict[str, Json]:
        """The description and parameters of each tool on offer, by name."""
        return {tool["function"]["name"]: tool["function"] for tool in self.body.get("tools", [])}

    @property
    def task(self) -> str:
        """The message that the agent is answering."""
        return _text(self._turn[0]["content"])

    @property
    def results(self) -> list[ToolResult]:
        """The tool results of this turn so far, without those recalled from memory."""
        calls = {
            call["id"]: ToolCall(
                call["function"]["name"], json.loads(call["function"]["arguments"])
            )
            for message in self._turn
            for call in message.get("tool_calls", [])
        }
        return [
            ToolResult(calls[message["tool_call_id"]], _text(message["content"]))
            for message in self._turn
            if message["role"] == "tool"
        ]

    @property
    def _turn(self) -> list[Json]:
        messages = self.messages
        start = max(index for index, message in enumerate(messages) if message["role"] == "user")
        return messages[start:]


Answer = str | ToolCall | list[ToolCall] | Reply | HttpError
"""Final text, a tool call, parallel tool calls, a reply in full, or a failure."""

Script = Callable[[Prompt], Answer]


def _text(content: Any) -> str:
    return content if isinstance(content, str) else "".join(p.get("text", "") for p in content)
