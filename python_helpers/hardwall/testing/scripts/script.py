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
    """Reasoning tokens are among the completion's, and cached tokens among the prompt's."""

    prompt_tokens: int
    completion_tokens: int
    reasoning_tokens: int = 0
    cached_tokens: int = 0

    def __post_init__(self) -> None:
        if self.reasoning_tokens > self.completion_tokens:
            raise ValueError(f"{self} has more reasoning tokens than completion tokens.")
        if self.cached_tokens > self.prompt_tokens:
            raise ValueError(f"{self} has more cached tokens than prompt tokens.")

    @property
    def total_tokens(self) -> int:
        return self.prompt_tokens + self.completion_tokens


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
    """One request to the model. `body` is in the form of Chat Completions, whatever was sent."""

    body: Json
    format: str = "openai"
    request: Json = field(default_factory=dict, repr=False)
    """The request as it was sent, in its own format."""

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
    def tool_choice(self) -> str:
        """One of "auto", "none" and "required", or the name of the tool that must be called."""
        choice = self.body.get("tool_choice") or "auto"
        return str(choice if isinstance(choice, str) else choice["function"]["name"])

    @property
    def system(self) -> str:
        """The system message, by which a script that serves several agents can tell them apart."""
        system = (m for m in self.messages if m["role"] in ("system", "developer"))
        return "\n".join(text_of(message["content"]) for message in system)

    @property
    def task(self) -> str:
        """The message that the agent is answering."""
        return text_of(self._turn[0]["content"])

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
            ToolResult(calls[message["tool_call_id"]], text_of(message["content"]))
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


def text_of(content: Any) -> str:
    """The text of a message's content, which is a text or a list of parts."""
    return content if isinstance(content, str) else "".join(p.get("text", "") for p in content)
