"""Gets workflows from files and from a live n8n, and lists what it had to leave out."""

import os
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING
from urllib.parse import quote

from hardwall.files.finding import FoundFile
from hardwall.files.limits import WRAPPED_TOOLS
from hardwall.findings import Skipped
from hardwall.n8n import Json
from hardwall.n8n.search import search, search_files
from hardwall.n8n.workflows.agents import has_too_many_tools
from hardwall.n8n.workflows.exports import WORKFLOWS
from hardwall.n8n.workflows.graph import Graph
from hardwall.n8n.workflows.workflow_file import WorkflowFile

if TYPE_CHECKING:
    from hardwall.n8n.client import Client

_TOO_MANY_TOOLS = (
    f"passes the limit of {WRAPPED_TOOLS:,} guarded tools, counted once for each agent "
    "(give each agent a guard of its own, with only the tools that it needs)"
)


class WorkflowSource:
    """With `others_fail`, a named file that holds no workflow is a failure."""

    def __init__(self, client: "Client | None" = None, *, others_fail: bool = True) -> None:
        self.skipped: list[Skipped] = []
        self._client, self._others_fail = client, others_fail
        self._search = partial(search_files, skipped=self.skipped, others_fail=others_fail)

    @property
    def failures(self) -> list[Skipped]:
        return [entry for entry in dict.fromkeys(self.skipped) if entry.is_failure]

    def fail(self, place: str, reason: str) -> None:
        self.skipped.append(Skipped(place, reason, is_failure=True))

    def found_none(self, place: str) -> None:
        """Finding no workflow is a failure, unless another already explains it."""
        if self._others_fail and not self.failures:
            self.fail(place, "there is no workflow in it")

    def read(self, files: Iterable[FoundFile], *, with_lines: bool = False) -> Iterator[Graph]:
        """One at a time."""
        for path, (raw, lines) in self._search(files, partial(search, export=WORKFLOWS)):
            graph = Graph(raw, path, path.rpartition(os.sep)[0], lines if with_lines else dict)
            yield from self._checkable(graph)
            del raw, lines, graph

    def open(self, files: Iterable[FoundFile]) -> tuple[dict[str, WorkflowFile], list[Graph]]:
        """The files that can be edited, by path, and their workflows."""
        opened = dict(self._search(files, lambda chunks: [WorkflowFile(chunks)]))
        graphs = (
            Graph(raw, path, path.rpartition(os.sep)[0])
            for path, file in opened.items()
            for raw in file.workflows
        )
        return opened, [kept for graph in graphs for kept in self._checkable(graph)]

    def live(self, ids: Sequence[str] = ()) -> Iterator[Graph]:
        """The workflows with these `ids`, or else all that are not archived."""
        from hardwall.n8n.client import UnreadableAnswerError

        assert self._client is not None
        for workflow_id in dict.fromkeys(ids):
            try:
                yield from self._live_graph(self._client.workflow(workflow_id), self._client.url)
            except UnreadableAnswerError as error:
                self.fail(f"workflow {workflow_id}", str(error).removesuffix("."))
        for raw in () if ids else self._client.workflows(skip=partial(self.fail, self._client.url)):
            if not raw.get("isArchived"):
                yield from self._live_graph(raw, self._client.url)

    def fetch(self, workflow_id: str) -> Graph | None:
        """For a `Library`: a sub-workflow that the files lack."""
        # Any other id would address another resource, or none.
        if self._client is None or not workflow_id.replace("-", "").replace("_", "").isalnum():
            return None
        from hardwall.n8n.client import ApiError

        try:
            return next(self.live([workflow_id]), None)
        except ApiError as error:
            if error.is_absent:
                return None
            raise

    def _live_graph(self, raw: Json, url: str) -> list[Graph]:
        address = f"{url}/workflow/{quote(str(raw.get('id')), safe='')}"
        return self._checkable(Graph(raw, address, url))

    def _checkable(self, graph: Graph) -> list[Graph]:
        if has_too_many_tools(graph):
            self.fail(graph.origin, f'"{graph.label}" {_TOO_MANY_TOOLS}')
            return []
        return [graph]
