"""Gets the workflows that `hardwall lint` is pointed at."""

import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, nullcontext
from functools import cached_property, partial
from pathlib import Path
from typing import IO, TYPE_CHECKING, TypeVar
from urllib.parse import quote

import click

from hardwall.cli.files import STDIN, files_under
from hardwall.cli.live import connect
from hardwall.cli.terminal import FINDINGS, UNUSABLE_INPUT
from hardwall.files.json_stream import chunks_of
from hardwall.files.limits import WRAPPED_TOOLS
from hardwall.findings import Skipped
from hardwall.n8n.builders.workflow import Json
from hardwall.n8n.search import Unreadable
from hardwall.n8n.workflows.agents import has_too_many_tools
from hardwall.n8n.workflows.exports import NotAWorkflowError, stream_workflows
from hardwall.n8n.workflows.graph import Graph

if TYPE_CHECKING:
    from hardwall.n8n.client import Client

_FILES_FOR_A_BAR = 200
_SUFFIXES = ("json", "jsonl", "ndjson", "txt")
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
        self._stdin: IO[bytes] | None = None

    def keep_stdin(self, files: ExitStack) -> None:
        """Make standard input readable a second time, until `files` is closed."""
        if STDIN in self.paths:
            self._stdin = files.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
            shutil.copyfileobj(sys.stdin.buffer, self._stdin)

    def graphs(self) -> Iterator[Graph]:
        """Those of the files. Of a live n8n, those asked for, or all if nothing else is."""
        count = 0
        for path, raw in self.read(lambda file: stream_workflows(chunks_of(file))):
            count += 1
            yield from self.checkable(raw, path)
        for raw in self._live():
            count += 1
            yield from self._checkable(self._live_graph(raw))
        if not (count or self.skipped or self._skip_others):
            raise ValueError(f"There is no workflow in {self._places}.")
        if not (count or self._skip_others or any(entry.is_failure for entry in self.skipped)):
            self._fail(self._places, "there is no workflow in it")

    def read(
        self, reader: Callable[[IO[bytes]], Iterable[_Found | Unreadable]]
    ) -> Iterator[tuple[str, _Found]]:
        """What `reader` finds in each file, after the path. The rest goes to `skipped`."""
        # A file that could not be edited may be read well enough to be linted.
        self.skipped = [entry for entry in self.skipped if entry.is_failure]
        files = self._files()
        is_hidden = len(files) < _FILES_FOR_A_BAR or not sys.stderr.isatty()
        with click.progressbar(
            files.items(), label="Linting", file=sys.stderr, hidden=is_hidden, update_min_steps=50
        ) as entries:
            for path, is_named in entries:
                is_expected = is_named or path.lower().endswith(".json")
                try:
                    with self.open(path) as file:
                        for found in reader(file):
                            if isinstance(found, Unreadable):
                                # Notes in a folder may quote parts of a workflow.
                                self.skipped.append(Skipped(path, found.reason, is_expected))
                            else:
                                yield path, found
                except NotAWorkflowError as error:
                    is_failure = is_named and not self._skip_others
                    if is_expected:
                        self.skipped.append(Skipped(path, str(error), is_failure))
                except ValueError as error:
                    self.skipped.append(Skipped(path, str(error), is_expected))
                except OSError as error:
                    self._fail(path, error.strerror or str(error))
        self.skipped = list(dict.fromkeys(self.skipped))

    def checkable(self, raw: Json, path: str) -> Iterator[Graph]:
        """The graph of a workflow in a file, unless it has to be skipped."""
        return self._checkable(Graph(raw, path, path.rpartition(os.sep)[0]))

    def _checkable(self, graph: Graph) -> Iterator[Graph]:
        if has_too_many_tools(graph):
            self._fail(graph.origin, f'"{graph.label}" {_TOO_MANY_TOOLS}')
        else:
            yield graph

    def open(self, path: str) -> AbstractContextManager[IO[bytes]]:
        if path != "-":
            return open(path, "rb")  # noqa: PTH123 - a Path is slow to make
        if self._stdin:
            self._stdin.seek(0)
        return nullcontext(self._stdin or sys.stdin.buffer)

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

    def _files(self) -> dict[str, bool]:
        """Each file once, and whether it was named rather than found in a folder."""
        files: dict[str, bool] = {}
        for path in self.paths:
            if path == STDIN or not path.is_dir():
                files[str(path)] = True
                continue
            for found in files_under(path, left_out=("node_modules",)):
                _, dot, suffix = found.rpartition(os.sep)[2].rpartition(".")
                if not dot or suffix.lower() in _SUFFIXES:
                    files.setdefault(found, False)
        if len(self.paths) > 1:
            spellings = {os.path.realpath(path): path for path in reversed(files)}
            return {path: files[path] for path in reversed(spellings.values())}
        return files

    @cached_property
    def _client(self) -> "Client":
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
