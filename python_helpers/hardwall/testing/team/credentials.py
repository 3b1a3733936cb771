"""Credentials for the nodes and models that a test lets run for real."""

import json
import os
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from typing import Any

from hardwall.n8n import Json
from hardwall.n8n.client import ApiError, Client
from hardwall.secrets import is_secret_field
from hardwall.testing.errors import HarnessError

# n8n 1 and early 2 take an absent switch for one that is on, and demand the fields behind it.
SWITCHED_OFF: dict[str, Json] = {"openAiApi": {"header": False}}


class Credential:
    """An n8n credential of the type `kind`, such as `openAiApi`.

    `env` maps each secret field to the environment variable that holds it. pytest prints the
    source and the arguments of a failing test, so a secret is only read where it is needed.
    """

    def __init__(self, kind: str, /, *, env: Mapping[str, str] | None = None, **fields: Any):
        self.kind, self._env, self._fields = kind, dict(env or {}), fields

    def __repr__(self) -> str:
        return f"Credential({self.kind!r})"

    def store(self, client: Client, cleanup: ExitStack) -> Json:
        """A node's `credentials`. n8n holds the credential until `cleanup` closes."""
        for field, variable in self._env.items():
            if not os.environ.get(variable):
                # The variable is not named, in case the secret itself was written in its place.
                raise HarnessError(f"The environment variable for {field} of {self!r} is not set.")
        off = SWITCHED_OFF.get(self.kind, {})
        try:
            credential_id = client.create_credential(self.kind, self.kind, off | self._data())
        except ApiError as error:
            refusal = redact(str(error), [self])
        else:
            cleanup.callback(client.delete_credential, credential_id)
            return {self.kind: {"id": credential_id, "name": self.kind}}
        # The error is raised outside `except`, so that no traceback leads to the secret.
        raise HarnessError(f"n8n refused {self!r}: {refusal}")

    def _data(self) -> Json:
        return self._fields | {field: os.environ.get(name, "") for field, name in self._env.items()}

    def _secrets(self) -> list[str]:
        return [
            value
            for field, value in self._data().items()
            if value and isinstance(value, str)
            if field in self._env or is_secret_field(field)
        ]


def redact(value: Any, credentials: Iterable[Credential]) -> Any:
    """JSON data without the secrets in its texts. A provider may quote a key that it refuses."""
    secrets = [secret for credential in credentials for secret in credential._secrets()]

    def clean(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: clean(member) for key, member in value.items()}
        if isinstance(value, list):
            return [clean(member) for member in value]
        for secret in secrets if isinstance(value, str) else ():
            value = value.replace(secret, "***").replace(json.dumps(secret)[1:-1], "***")
        return value

    return clean(value) if secrets else value
