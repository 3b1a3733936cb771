"""Answers for the nodes that a test has stubbed, and records what they were called with."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from enum import Enum
from typing import Any
from urllib.parse import quote, unquote

from hardwall.n8n import Json
from hardwall.testing.scripts.model import failure
from hardwall.testing.scripts.script import HttpError
from hardwall.testing.server.loopback import LoopbackServer, Response


class StandIn(Enum):
    """The stubs of nodes that have no result to give."""

    SIMPLE_MEMORY = "a memory"
    APPROVED = "a human approval"


SIMPLE_MEMORY, APPROVED = StandIn.SIMPLE_MEMORY, StandIn.APPROVED


@dataclass(frozen=True)
class StubCall:
    name: str
    arguments: Json


class StubServer(LoopbackServer):
    """A stub is a result, an `HttpError`, or a function from the arguments to either."""

    def __init__(self, stubs: Mapping[str, Any]) -> None:
        super().__init__()
        self._stubs = dict(stubs)
        self.names = frozenset(stubs)
        self._calls: list[StubCall] = []
        self._errors: list[BaseException] = []

    def url(self, name: str) -> str:
        # The prefix keeps a name such as ".." from being read as a step in the path.
        return f"{self.origin}/stub-{quote(name, safe='')}"

    @contextmanager
    def record(self) -> Iterator[list[StubCall]]:
        """A stub that raises fails the block, since n8n would hide the error inside the run."""
        self._calls, self._errors = [], []
        try:
            yield self._calls
        finally:
            if self._errors:
                raise self._errors[0]

    def respond(self, path: str, body: bytes) -> Response:
        try:
            call = StubCall(unquote(path.removeprefix("/stub-")), json.loads(body or "{}"))
            self._calls.append(call)
            stub = self._stubs[call.name]
            result = stub(call.arguments) if callable(stub) else stub
            if isinstance(result, HttpError):
                return failure(result)
            if isinstance(result, str):
                return 200, "text/plain; charset=utf-8", result
            return 200, "application/json", json.dumps({} if result is None else result)
        except BaseException as error:  # pytest.fail raises one that is not an Exception.
            self._errors.append(error)
            return failure(HttpError(400, "The stub failed."))
