"""Stands between n8n and the real model. It counts what is spent, and n8n never holds the key."""

import hashlib
import json
import os
from dataclasses import dataclass
from pathlib import Path

import requests

from hardwall.files.writing import write_file
from hardwall.n8n import Json
from hardwall.testing.server.instance import RUN_SECONDS
from hardwall.testing.server.loopback import LoopbackServer, Response

KEY = "HARDWALL_EVAL_KEY"


@dataclass(frozen=True)
class Model:
    url: str
    name: str
    options: Json
    """Added to every request."""
    kept: Path | None
    """A folder of earlier replies, which are given again for the same request."""

    def reply(self, request: Json) -> Json:
        request = request | self.options | {"model": self.name}
        digest = hashlib.sha256(json.dumps(request, sort_keys=True).encode()).hexdigest()
        file = self.kept and self.kept / f"{digest}.json"
        if file and file.exists():
            return dict(json.loads(file.read_bytes()))
        headers = {"Authorization": f"Bearer {os.environ.get(KEY, 'none')}"}
        url = f"{self.url.rstrip('/')}/chat/completions"
        response = requests.post(url, json=request, headers=headers, timeout=RUN_SECONDS)
        response.raise_for_status()
        if file:
            write_file(file, response.content)
        return dict(response.json())


@dataclass(frozen=True)
class Exchange:
    agent: str
    heard: Json
    """The newest message of the request."""
    said: Json
    tokens: int


class Relay(LoopbackServer):
    def __init__(self, model: Model) -> None:
        super().__init__()
        self._model = model
        self.exchanges: list[Exchange] = []
        self.failures: list[str] = []

    def respond(self, path: str, body: bytes) -> Response:
        request = json.loads(body)
        try:
            reply = self._model.reply(request)
        except requests.RequestException as error:
            # The provider's own words are left out, since they may quote the key.
            status = error.response is not None and f"HTTP {error.response.status_code}"
            self.failures.append(status or type(error).__name__)
            return 400, "application/json", '{"error": {"message": "The model failed."}}'
        said, tokens = reply["choices"][0]["message"], reply["usage"]["total_tokens"]
        self.exchanges.append(Exchange(request["model"], request["messages"][-1], said, tokens))
        return 200, "application/json", json.dumps(reply)
