"""Gets the workflows that `hardwall lint` is pointed at."""

import os
import sys
from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote

import click

from hardwall.cli.files import STDIN, files_under
from hardwall.cli.live import connect
from hardwall.cli.terminal import FINDINGS, UNUSABLE_INPUT
from hardwall.lint.documents import Skipped
from hardwall.n8n.exports import NotAWorkflowError, read_workflows
from hardwall.n8n.graph import Graph
from hardwall.n8n.workflow import Json

if TYPE_CHECKING:
    from hardwall.n8n.client import Client

_FILES_FOR_A_BAR = 200
_SUFFIXES = ("json", "jsonl", "ndjson", "txt")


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

    def graphs(self) -> Iterator[Graph]:
        """Those of the files. Of a live n8n, those asked for, or all if nothing else is."""
        count = 0
        for path, _, workflows in self.files():
            count += 1
            folder = path.rpartition(os.sep)[0]
            yield from (Graph(raw, path, folder) for raw in workflows)
        for raw in self._live():
            count += 1
            yield self._live_graph(raw)
        if not (count or self.skipped or self._skip_others):
            raise ValueError(f"There is no workflow in {self._places}.")
        if not (count or self._skip_others or any(entry.is_failure for entry in self.skipped)):
            self.skipped.append(Skipped(self._places, "there is no workflow in it", True))

    def files(self) -> Iterator[tuple[str, bytes, list[Json]]]:
        """The path, content and workflows of each file that has any. The rest go to `skipped`."""
        self.skipped = []
        files = self._files()
        is_hidden = len(files) < _FILES_FOR_A_BAR or not sys.stderr.isatty()
        with click.progressbar(
            files.items(), label="Linting", file=sys.stderr, hidden=is_hidden, update_min_steps=50
        ) as entries:
            for path, is_named in entries:
                is_expected = is_named or path.lower().endswith(".json")
                try:
                    data = self.read(path)
                    workflows = read_workflows(data)
                except NotAWorkflowError as error:
                    is_failure = is_named and not self._skip_others
                    if is_expected:
                        self.skipped.append(Skipped(path, str(error), is_failure))
                except ValueError as error:
                    # Notes in a folder may quote parts of a workflow.
                    self.skipped.append(Skipped(path, str(error), is_expected))
                except OSError as error:
                    self.skipped.append(Skipped(path, error.strerror or str(error), True))
                else:
                    yield path, data, workflows

    def read(self, path: str) -> bytes:
        if path == "-":
            return self._stdin
        with open(path, "rb", buffering=0) as file:  # noqa: PTH123 - a Path is slow to make
            return file.read()

    @property
    def fetch(self) -> Callable[[str], Graph | None] | None:
        return self._fetch if self._url else None

    def exit_code(self, has_findings: bool) -> int:
        if any(entry.is_failure for entry in self.skipped):
            return UNUSABLE_INPUT
        return FINDINGS if has_findings else 0

    @cached_property
    def _stdin(self) -> bytes:
        return sys.stdin.buffer.read()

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

        client = self._client
        if ids := self._ids or [*filter(None, [workflow_id_in(self._url)])]:
            yield from map(client.workflow, dict.fromkeys(ids))
        elif not self.paths:
            listed = client.workflows()
            yield from (
                raw for raw in listed if isinstance(raw, dict) and not raw.get("isArchived")
            )

    def _fetch(self, workflow_id: str) -> Graph | None:
        from hardwall.n8n.client import ApiError

        # Anything else would address another resource, or none.
        if not workflow_id.replace("-", "").replace("_", "").isalnum():
            return None
        try:
            return self._live_graph(self._client.workflow(workflow_id))
        except ApiError as error:
            if error.status in (400, 403, 404):
                return None
            raise

    def _live_graph(self, raw: Json) -> Graph:
        url = self._client.url
        return Graph(raw, f"{url}/workflow/{quote(str(raw.get('id')), safe='')}", url)
