"""A client for n8n's public REST API."""

import os
import re
from collections.abc import Iterator
from urllib.parse import urlsplit

from hardwall.n8n import Json
from hardwall.n8n.connection import ApiError, Connection, Skip

__all__ = ["ApiError", "Client", "connect", "workflow_id_in"]

# The API refuses the other keys of an exported workflow, such as `id` and `active`.
_WRITABLE_KEYS = ("name", "nodes", "connections", "settings")


def workflow_id_in(url: str) -> str | None:
    """The workflow that an editor URL shows, if it shows one."""
    match = re.search(r"/workflow/([^/]+)", urlsplit(url.strip()).path)
    return match[1] if match else None


class Client(Connection):
    """The API of the n8n at `url`, such as `http://localhost:5678`."""

    def create_credential(self, name: str, kind: str, data: Json) -> str:
        """The id of a new credential."""
        body = {"name": name, "type": kind, "data": data}
        return str(self._request("POST", "credentials", json=body)["id"])

    def delete_credential(self, credential_id: str) -> None:
        self._request("DELETE", "credentials", credential_id)

    def create_workflow(self, workflow: Json) -> str:
        """The id that n8n gives to a new, unpublished copy of `workflow`."""
        body = {key: workflow.get(key, {}) for key in _WRITABLE_KEYS}
        return str(self._request("POST", "workflows", json=body)["id"])

    def update_workflow(self, workflow_id: str, workflow: Json) -> Json:
        """The workflow as n8n stored it. One that is published is published again."""
        body = {key: workflow.get(key, {}) for key in _WRITABLE_KEYS}
        return self._request("PUT", "workflows", workflow_id, json=body)

    def publish(self, workflow_id: str) -> None:
        try:
            self._request("POST", "workflows", workflow_id, "publish", json={})
        except ApiError as error:
            if error.status not in (404, 405):
                raise
            self._activate(workflow_id)

    def _activate(self, workflow_id: str) -> None:
        """The only way to publish in n8n 1 and early 2, and a deprecated one since."""
        try:
            self._request("POST", "workflows", workflow_id, "activate", json={})
        except ApiError as error:
            # n8n 1 says this of a sub-workflow, which it runs as last saved.
            if "has no node to start the workflow" not in str(error):
                raise

    def workflow(self, workflow_id: str) -> Json:
        return self._request("GET", "workflows", workflow_id)

    def workflows(self, *, page_size: int = 100, skip: Skip | None = None) -> Iterator[Json]:
        """Every workflow that the key may read, fetched a page at a time."""
        return self.pages("workflows", {"excludePinnedData": "true", "limit": page_size}, skip)

    def execution(self, execution_id: str) -> Json:
        """One execution with its data."""
        return self._request("GET", "executions", execution_id, params={"includeData": "true"})

    def executions(
        self, workflow_id: str | None = None, *, page_size: int = 20, skip: Skip | None = None
    ) -> Iterator[Json]:
        """Executions with their data, newest first, fetched a page at a time."""
        query = {"workflowId": workflow_id, "includeData": "true", "limit": page_size}
        return self.pages("executions", query, skip)

    def running_executions(self) -> list[str]:
        """The ids of the executions under way, which `executions` leaves out."""
        return [str(each["id"]) for each in self.pages("executions", {"status": "running"})]


def connect(url: str) -> Client:
    """A client with the key in the environment."""
    if not (key := os.environ.get("N8N_API_KEY", "").strip()):
        raise ValueError("Set N8N_API_KEY to a key from Settings > n8n API.")
    return Client(url, key)
