"""Gets the workflows that `hardwall lint` is pointed at."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar
from urllib.parse import quote

import click

from hardwall.cli.terminal import FINDINGS, UNUSABLE_INPUT
from hardwall.files.finding import find_files
from hardwall.files.limits import WRAPPED_TOOLS
from hardwall.files.reading import STDIN
from hardwall.findings import Skipped
from hardwall.n8n import Json
from hardwall.n8n.search import Unreadable, search_files
from hardwall.n8n.workflows.agents import has_too_many_tools
from hardwall.n8n.workflows.exports import stream_workflows
from hardwall.n8n.workflows.graph import Graph
from hardwall.n8n.workflows.lines import stream_with_lines

if TYPE_CHECKING:
    from hardwall.n8n.client import Client

_FILES_FOR_A_BAR = 200
_TOO_MANY_TOOLS = (
    f"passes the limit of {WRAPPED_TOOLS:,} guarded tools, counted once for each agent "
    "(give each agent a guard of its own, with only the tools that it needs)"
)
_Found = TypeVar("_Found")


class Source:
    def __init__(
        self, paths: list[Path], url: str | None, ids: list[str], skip_others: bool
    ) -> None:
        if ids and not url:
            raise ValueError("--workflow needs --url, the address of your n8n.")
        if not (paths or url):
            if sys.stdin.isatty():
                raise ValueError("Name a workflow file or a folder, pipe one in, or give --url.")
            paths = [STDIN]
        self.paths, self._url, self._ids, self._skip_others = paths, url, ids, skip_others
        self.skipped: list[Skipped] = []

    def graphs(self, *, with_lines: bool) -> Iterator[Graph]:
        """Those of the files. Of a live n8n, those asked for, or all if nothing else is."""
        count = 0
        for path, found in self.read(stream_with_lines if with_lines else stream_workflows):
            count += 1
            raw, lines = found if isinstance(found, tuple) else (found, {})
            for graph in self.checkable(raw, path):
                graph.lines = lines
                yield graph
        for raw in self._live():
            count += 1
            yield from self._checkable(self._live_graph(raw))
        if not (count or self.skipped or self._skip_others):
            raise ValueError(f"There is no workflow in {self._places}.")
        if not (count or self._skip_others or any(entry.is_failure for entry in self.skipped)):
            self._fail(self._places, "there is no workflow in it")

    def read(
        self, reader: Callable[[Iterator[bytes]], Iterable[_Found | Unreadable]]
    ) -> Iterator[tuple[str, _Found]]:
        """What `reader` finds in each file, after the path. The rest goes to `skipped`."""
        # A file that could not be edited may be read well enough to be linted.
        self.skipped = [entry for entry in self.skipped if entry.is_failure]
        files = find_files(self.paths)
        is_hidden = len(files) < _FILES_FOR_A_BAR or not sys.stderr.isatty()
        with click.progressbar(
            files, label="Linting", file=sys.stderr, hidden=is_hidden, update_min_steps=50
        ) as entries:
            yield from search_files(
                entries, reader, self.skipped, others_fail=not self._skip_others
            )
        self.skipped = list(dict.fromkeys(self.skipped))

    def checkable(self, raw: Json, path: str) -> Iterator[Graph]:
        """The graph of a workflow in a file, unless it has to be skipped."""
        return self._checkable(Graph(raw, path, path.rpartition(os.sep)[0]))

    def _checkable(self, graph: Graph) -> Iterator[Graph]:
        if has_too_many_tools(graph):
            self._fail(graph.origin, f'"{graph.label}" {_TOO_MANY_TOOLS}')
        else:
            yield graph

    @property
    def fetch(self) -> Callable[[str], Graph | None] | None:
        return self._fetch if self._url else None

    def exit_code(self, has_findings: bool) -> int:
        if any(entry.is_failure for entry in self.skipped):
            return UNUSABLE_INPUT
        return FINDINGS if has_findings else 0

    @property
    def _places(self) -> str:
        return ", ".join(map(str, self.paths)) or self._client.url

    @cached_property
    def _client(self) -> "Client":
        from hardwall.n8n.client import connect

        return connect(self._url or "")

    def _live(self) -> Iterator[Json]:
        if not self._url:
            return
        from hardwall.n8n.client import workflow_id_in

        if ids := self._ids or [*filter(None, [workflow_id_in(self._url)])]:
            yield from filter(None, map(self._live_workflow, dict.fromkeys(ids)))
        elif not self.paths:
            listed = self._client.workflows(skip=partial(self._fail, self._client.url))
            yield from (raw for raw in listed if not raw.get("isArchived"))

    def _live_workflow(self, workflow_id: str) -> Json | None:
        from hardwall.n8n.connection import UnreadableAnswerError

        try:
            return self._client.workflow(workflow_id)
        except UnreadableAnswerError as error:
            self._fail(f"workflow {workflow_id}", str(error).removesuffix("."))
            return None

    def _fail(self, place: str, reason: str) -> None:
        self.skipped.append(Skipped(place, reason, True))

    def _fetch(self, workflow_id: str) -> Graph | None:
        from hardwall.n8n.client import ApiError

        # Anything else would address another resource, or none.
        if not workflow_id.replace("-", "").replace("_", "").isalnum():
            return None
        try:
            raw = self._live_workflow(workflow_id)
        except ApiError as error:
            if error.is_absent:
                return None
            raise
        return next(self._checkable(self._live_graph(raw)), None) if raw else None

    def _live_graph(self, raw: Json) -> Graph:
        url = self._client.url
        return Graph(raw, f"{url}/workflow/{quote(str(raw.get('id')), safe='')}", url)
