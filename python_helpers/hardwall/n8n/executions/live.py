"""Finds executions in a live n8n."""

import re
from collections.abc import Iterator
from urllib.parse import urlsplit

from hardwall.n8n import Json
from hardwall.n8n.client import ApiError, Client, UnreadableAnswerError
from hardwall.n8n.executions.execution import Execution, instant
from hardwall.n8n.workflows.graph import as_id


def execution_id_in(url: str) -> str | None:
    """The execution that a URL of the editor or of the API shows, if it shows one."""
    match = re.search(r"/(?:executions|execution|debug)/(\d+)", urlsplit(url.strip()).path)
    return match[1] if match else None


class LiveExecutions:
    """The `SubExecutions` of an n8n. Make a new one to see executions that have started since."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._listings: dict[str | None, tuple[list[tuple[str, float]], Iterator[Json]]] = {}

    def by_id(self, execution_id: str) -> Execution | None:
        if not execution_id.isalnum():
            return None
        try:
            return Execution(self._client.execution(execution_id))
        except UnreadableAnswerError:
            return None
        except ApiError as error:
            if error.is_absent:
                return None
            raise

    def started_by(self, parent: Execution, workflow_id: str | None) -> Iterator[Execution]:
        linked = {each for ids in parent.links.values() for each in ids}
        for execution_id, start in self._since(parent.start or 0, workflow_id):
            is_during = (parent.start or 0) <= start <= (parent.end or start)
            if is_during and execution_id not in linked:
                sub = self.by_id(execution_id)
                if sub is not None and sub.parent_id == parent.id:
                    yield sub

    def _since(self, time: float, workflow_id: str | None) -> list[tuple[str, float]]:
        """The id and start of a workflow's sub-executions, listed back to `time`."""
        if workflow_id not in self._listings:
            query = {"workflowId": workflow_id, "limit": 250}
            self._listings[workflow_id] = [], self._client.pages("executions", query)
        listed, rest = self._listings[workflow_id]
        try:
            while (not listed or listed[-1][1] >= time) and (raw := next(rest, None)):
                if raw.get("mode") == "integrated" and (start := instant(raw.get("startedAt"))):
                    listed.append((as_id(raw.get("id")) or "", start))
        except ApiError as error:
            if not error.is_absent:
                raise
        return listed
