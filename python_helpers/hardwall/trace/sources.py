"""Traces the runs in files, on standard input, or in a live n8n."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING

from hardwall.files.finding import find_files
from hardwall.findings import Skipped
from hardwall.n8n import Json
from hardwall.n8n.executions.copied_output import is_copied_output
from hardwall.n8n.executions.execution import Execution, id_of
from hardwall.n8n.executions.execution_files import EXECUTIONS
from hardwall.n8n.executions.family import StoredExecutions, SubExecutions
from hardwall.n8n.search import search, search_files
from hardwall.n8n.workflows.graph import Graph
from hardwall.n8n.workflows.sources import WorkflowSource
from hardwall.trace.tracing import Trace, trace_family, trace_output

if TYPE_CHECKING:
    from hardwall.n8n.client import Client

_PAGE = 20
_NO_DATA = "no execution in it holds run data (it is pruned, or includeData=true was left out)"


class Sources:
    """What cannot be traced is listed in `skipped`, and does not stop the rest."""

    def __init__(
        self,
        sources: Sequence[str],
        url: str | None,
        workflow: str | None,
        last: int | None,
        since: Path | None = None,
    ) -> None:
        self._urls = [source for source in sources if source.startswith(("http://", "https://"))]
        self._ids = [s for s in sources if s.isdecimal() and url and not Path(s).exists()]
        self._paths = [s for s in sources if s not in self._urls and s not in self._ids]
        self._url, self._workflow, self._last = url, workflow, last
        if (workflow or last) and not (url or self._urls):
            raise ValueError("--workflow and --last need --url, the address of your n8n.")
        self._since = since
        if since and (self._paths or self._ids or len(self._urls) + bool(url) != 1):
            raise ValueError("--since needs the address of one n8n, and no file or execution id.")
        if not (sources or url):
            if sys.stdin.isatty():
                raise ValueError("Name an execution file or a folder, pipe one in, or give --url.")
            self._paths = ["-"]
        for path in self._paths:
            if path.isdecimal() and not Path(path).exists():
                raise ValueError(
                    f"There is no file {path}. To fetch an execution by id, give --url."
                )
        self.files = find_files(self._paths)
        self._client: Client | None = None
        self.skipped: list[Skipped] = []

    @property
    def has_failed(self) -> bool:
        return any(entry.is_failure for entry in self.skipped)

    def traces(self, *, redact: bool, usual_count: int, are_shown: bool = True) -> Iterator[Trace]:
        """One at a time. `usual_count` stands in for --last. `trace_family` explains the rest.

        Drop each before you ask for the next, as the loops here do. The next run is then parsed
        into memory that is still in the processor's cache, and two large runs are never held.
        """
        self._redact, self._are_shown, has_any, has_data = redact, are_shown, False, False
        stored = StoredExecutions()
        parts, last = [self._from_files(stored)], self._last or usual_count
        parts += [self._live(url, [], last) for url in self._urls]
        if self._url and (self._ids or self._workflow or not (self._paths or self._urls)):
            parts.append(self._live(self._url, self._ids, last))
        try:
            for trace in chain(*parts):
                has_any, has_data = True, has_data or trace.has_data
                yield trace
                del trace
        finally:
            stored.close()
        if not (has_data or self.has_failed or self._since):
            reason = _NO_DATA if has_any else "there is no execution in it"
            self._fail(", ".join(self._paths) or "that n8n", reason)

    def workflow(self, workflow_id: str) -> Graph | None:
        """From the n8n that the runs came from. A key may be allowed to read executions only."""
        with suppress(OSError, ValueError):
            return WorkflowSource(self._client).fetch(workflow_id)
        return None

    def _from_files(self, stored: StoredExecutions) -> Iterator[Trace]:
        seen = set()
        for path, raw in search_files(self.files, partial(search, export=EXECUTIONS), self.skipped):
            if is_copied_output(raw):
                try:
                    yield trace_output(raw, redact=self._redact)
                except ValueError as error:
                    self._fail(f"{path}, a copied output", error)
            elif execution := self._read(raw, path):
                identity = hash((execution.id, execution.workflow_id, execution.start))
                if execution.id and execution.runs:
                    if identity in seen:
                        continue
                    seen.add(identity)
                if run := stored.add(execution):
                    yield from self._trace(run, stored if stored.holds(run) else StoredExecutions())
                    stored.release(run)
                    raw.clear()  # The file's readers hold it until they have parsed the next.
                del execution, run
        for run in stored.rest():
            yield from self._trace(run, stored)
            stored.release(run)

    def _read(self, raw: Json, place: str) -> Execution | None:
        try:
            return Execution(raw)
        except ValueError as error:
            self._fail(f"{place}, execution {id_of(raw) or 'with no id'}", error)
            return None

    def _trace(self, execution: Execution, subs: SubExecutions) -> Iterator[Trace]:
        try:
            yield trace_family(execution, subs, redact=self._redact, is_shown=self._are_shown)
        except ValueError as error:
            self._fail(f"execution {execution.id or 'with no id'}", error)

    def _fail(self, place: str, reason: object) -> None:
        self.skipped.append(Skipped(place, str(reason).removesuffix("."), True))

    def _live(self, url: str, ids: list[str], last: int) -> Iterator[Trace]:
        from hardwall.n8n.client import connect, workflow_id_in
        from hardwall.n8n.executions.live import LiveExecutions, execution_id_in

        client = self._client = connect(url)
        subs = LiveExecutions(client)
        workflow = self._workflow or workflow_id_in(url)
        if self._since:
            yield from self._new(client, workflow, last, self._since)
            return
        if ids := ids or [*filter(None, [execution_id_in(url)])]:
            found, last = self._fetched(client, ids), len(ids)
        else:
            skip = partial(self._fail, client.url)
            found = client.executions(workflow, page_size=min(last, _PAGE), skip=skip)
        executions = filter(None, (self._read(raw, client.url) for raw in found))
        wanted = (each for each in executions if ids or workflow or not each.is_sub_execution)
        for execution in islice(wanted, last):
            yield from self._trace(execution, subs)

    def _new(
        self, client: "Client", workflow: str | None, last: int, path: Path
    ) -> Iterator[Trace]:
        """A run counts as checked once it has been printed. One under way stays open."""
        from hardwall.n8n.client import ApiError, UnreadableAnswerError
        from hardwall.n8n.executions.live import LiveExecutions
        from hardwall.trace.new_runs import UNDER_WAY, Bookmark

        bookmark = Bookmark(path, client, workflow)
        numbers = bookmark.advance(last)
        try:
            for number in numbers:
                place = f"execution {number}"
                try:
                    if (raw := client.execution(str(number))).get("status") in UNDER_WAY:
                        continue
                except UnreadableAnswerError as error:
                    self._fail(place, error)
                except ApiError as error:
                    if error.status != 404:
                        raise
                    self.skipped.append(Skipped(place, "n8n has not kept it", False))
                else:
                    bookmark.note_start(raw)
                    if execution := self._read(raw, client.url):
                        yield from self._trace(execution, LiveExecutions(client))
                bookmark.open.remove(number)
        finally:
            bookmark.save()

    def _fetched(self, client: "Client", ids: list[str]) -> Iterator[Json]:
        from hardwall.n8n.client import ApiError, UnreadableAnswerError

        for execution_id in ids:
            try:
                yield client.execution(execution_id)
            except ApiError as error:
                if error.status != 404 and not isinstance(error, UnreadableAnswerError):
                    raise
                self._fail(f"execution {execution_id}", error)
