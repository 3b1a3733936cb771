"""Gets the runs that `hardwall trace` and `hardwall calibrate` are pointed at."""

import gc
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

import click

from hardwall.cli.terminal import FINDINGS, UNUSABLE_INPUT
from hardwall.display import plain
from hardwall.files.finding import find_files
from hardwall.findings import Skipped
from hardwall.n8n import Json
from hardwall.n8n.executions.copied_output import is_copied_output
from hardwall.n8n.executions.execution import Execution, SubExecutions, id_of
from hardwall.n8n.executions.execution_files import stream_executions
from hardwall.n8n.executions.matching import Matcher
from hardwall.n8n.search import search_files
from hardwall.trace.tracing import Trace, trace_family, trace_output

if TYPE_CHECKING:
    from hardwall.n8n.client import Client

_PAGE = 20
_NO_DATA = "no execution in it holds run data (it is pruned, or includeData=true was left out)"


class Runs:
    def __init__(
        self, sources: list[str], url: str | None, workflow: str | None, last: int | None
    ) -> None:
        self._urls = [source for source in sources if source.startswith(("http://", "https://"))]
        self._ids = [s for s in sources if s.isdecimal() and url and not Path(s).exists()]
        self._paths = [s for s in sources if s not in self._urls and s not in self._ids]
        self._url, self._workflow, self._last = url, workflow, last
        if (workflow or last) and not (url or self._urls):
            raise ValueError("--workflow and --last need --url, the address of your n8n.")
        if not (sources or url):
            if sys.stdin.isatty():
                raise ValueError("Name an execution file or a folder, pipe one in, or give --url.")
            self._paths = ["-"]
        for path in self._paths:
            if path.isdecimal() and not Path(path).exists():
                raise ValueError(
                    f"There is no file {path}. To fetch an execution by id, give --url."
                )
        self._places = ", ".join(self._paths) or "that n8n"
        self.client: Client | None = None
        self.skipped: list[Skipped] = []

    def traces(self, *, redact: bool, usual_count: int, progress: bool) -> Iterator[Trace]:
        """One at a time. `usual_count` stands in for --last."""
        self._redact, count, has_data = redact, 0, False
        progress = progress and sys.stderr.isatty()
        # Parsed JSON holds no reference cycle, and the collector would search it again and again.
        thresholds = gc.get_threshold()
        gc.set_threshold(100_000)
        try:
            for trace in self._all(self._last or usual_count):
                count += 1
                has_data |= trace.has_data
                if progress:
                    click.echo(f"\rRead {count:,} runs", nl=False, err=True)
                yield trace
        finally:
            gc.set_threshold(*thresholds)
            if progress:
                click.echo("\r\x1b[K", nl=False, err=True)
        if not (has_data or any(entry.is_failure for entry in self.skipped)):
            self._fail(self._places, _NO_DATA if count else "there is no execution in it")

    def finish(self, has_findings: bool) -> int:
        """Say what was skipped, and give the exit code."""
        for path, reason, is_failure in self.skipped:
            line = plain(f"{'Error:' if is_failure else 'Skipped'} {path}: {reason}.")
            click.secho(line, fg="red" if is_failure else None, err=True)
        if any(entry.is_failure for entry in self.skipped):
            return UNUSABLE_INPUT
        return FINDINGS if has_findings else 0

    def _all(self, last: int) -> Iterator[Trace]:
        yield from self._from_files()
        for url in self._urls:
            yield from self._live(url, [], last)
        if self._url and (self._ids or self._workflow or not (self._paths or self._urls)):
            yield from self._live(self._url, self._ids, last)

    def _from_files(self) -> Iterator[Trace]:
        with ExitStack() as files:
            matcher = Matcher(files)
            for path, raw in search_files(find_files(self._paths), stream_executions, self.skipped):
                if is_copied_output(raw):
                    try:
                        yield trace_output(raw, redact=self._redact)
                    except ValueError as error:
                        self._fail(f"{path}, a copied output", error)
                elif (execution := self._read(raw, path)) and (run := matcher.add(execution)):
                    yield from self._trace(*run)
            for run in matcher.rest():
                yield from self._trace(*run)

    def _read(self, raw: Json, place: str) -> Execution | None:
        try:
            return Execution(raw)
        except ValueError as error:
            self._fail(f"{place}, execution {id_of(raw) or 'with no id'}", error)
            return None

    def _trace(self, execution: Execution, subs: SubExecutions) -> Iterator[Trace]:
        try:
            yield trace_family(execution, subs, redact=self._redact)
        except ValueError as error:
            self._fail(f"execution {execution.id or 'with no id'}", error)

    def _fail(self, place: str, reason: object) -> None:
        self.skipped.append(Skipped(place, str(reason).removesuffix("."), True))

    def _live(self, url: str, ids: list[str], last: int) -> Iterator[Trace]:
        from hardwall.n8n.client import connect, workflow_id_in
        from hardwall.n8n.executions.live_executions import LiveExecutions, execution_id_in

        client = self.client = connect(url)
        subs = LiveExecutions(client)
        workflow = self._workflow or workflow_id_in(url)
        if ids := ids or [*filter(None, [execution_id_in(url)])]:
            found, last = self._fetched(client, ids), len(ids)
        else:
            skip = partial(self._fail, client.url)
            found = client.executions(workflow, page_size=min(last, _PAGE), skip=skip)
        executions = filter(None, (self._read(raw, client.url) for raw in found))
        wanted = (each for each in executions if ids or workflow or not each.is_sub_execution)
        for execution in islice(wanted, last):
            yield from self._trace(execution, subs)

    def _fetched(self, client: "Client", ids: list[str]) -> Iterator[Json]:
        from hardwall.n8n.client import ApiError, UnreadableAnswerError

        for execution_id in ids:
            try:
                yield client.execution(execution_id)
            except ApiError as error:
                if error.status != 404 and not isinstance(error, UnreadableAnswerError):
                    raise
                self._fail(f"execution {execution_id}", error)
