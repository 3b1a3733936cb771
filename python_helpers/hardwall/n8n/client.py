"""A client for n8n's public REST API."""

from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

import requests

from hardwall.n8n.workflow import Json

_TIMEOUT_SECONDS = 60
# The API refuses the other keys of an exported workflow, such as `id` and `active`.
_WRITABLE_KEYS = ("name", "nodes", "connections", "settings")


class ApiError(Exception):
    """n8n could not be reached, or refused a request. The message never holds the API key."""


class Client:
    """The API of the n8n at `url`, such as `http://localhost:5678`."""

    def __init__(self, url: str, api_key: str, session: requests.Session | None = None) -> None:
        self.url = url.rstrip("/")
        self._session = session or requests.Session()
        # requests quotes a header that it cannot send in its error message.
        if not (api_key.isascii() and api_key.isprintable() and api_key == api_key.strip()):
            raise ApiError("The API key holds a stray space, line break or accent. Copy it again.")
        self._headers = {"X-N8N-API-KEY": api_key}

    def create_credential(self, name: str, kind: str, data: Json) -> str:
        """The id of a new credential."""
        body = {"name": name, "type": kind, "data": data}
        return str(self._request("POST", "credentials", json=body)["id"])

    def create_workflow(self, workflow: Json) -> str:
        """The id that n8n gives to a new, unpublished copy of `workflow`."""
        body = {key: workflow.get(key, {}) for key in _WRITABLE_KEYS}
        return str(self._request("POST", "workflows", json=body)["id"])

    def publish(self, workflow_id: str) -> None:
        self._request("POST", "workflows", workflow_id, "publish", json={})

    def workflow(self, workflow_id: str) -> Json:
        return self._request("GET", "workflows", workflow_id)

    def execution(self, execution_id: str) -> Json:
        """One execution with its data."""
        return self._request("GET", "executions", execution_id, params={"includeData": "true"})

    def executions(self, workflow_id: str | None = None, *, page_size: int = 20) -> Iterator[Json]:
        """Executions with their data, newest first, fetched a page at a time."""
        query = {"workflowId": workflow_id, "includeData": "true", "limit": page_size}
        while True:
            page = self._request("GET", "executions", params=query)
            yield from page["data"]
            if not page["nextCursor"]:
                return
            query["cursor"] = page["nextCursor"]

    def _request(self, method: str, *path: str, **options: Any) -> Json:
        url = "/".join([self.url, "api/v1", *(quote(part, safe="") for part in path)])
        try:
            # requests would carry the key's header along a redirect to any other host.
            response = self._session.request(
                method,
                url,
                headers=self._headers,
                timeout=_TIMEOUT_SECONDS,
                allow_redirects=False,
                **options,
            )
            if response.status_code >= 300:
                status, text = response.status_code, response.text[:500]
                raise ApiError(f"n8n answered {method} {url} with HTTP {status}: {text}")
            answer: Json = response.json()
        except requests.RequestException as error:
            raise ApiError(f"{method} {url} failed: {error}") from error
        return answer
