"""What `hardwall trace` and `hardwall calibrate` print."""

import json
import sys
from collections import Counter
from collections.abc import Iterator
from itertools import count
from pathlib import Path

import click

from hardwall.cli.terminal import paint, print_document
from hardwall.display import plain
from hardwall.files.writing import write_file
from hardwall.findings import Severity, counted, tally
from hardwall.n8n.executions.node_runs import compact
from hardwall.trace.reports.document import trace_json
from hardwall.trace.reports.text import Detail, trace_text
from hardwall.trace.sources import Sources
from hardwall.trace.totals import Prices
from hardwall.trace.tracing import Trace


def with_progress(traces: Iterator[Trace]) -> Iterator[Trace]:
    return _counting(traces) if sys.stderr.isatty() else traces


def _counting(traces: Iterator[Trace]) -> Iterator[Trace]:
    numbers = count(1)
    try:
        for trace in traces:
            click.echo(f"\rRead {next(numbers):,} runs", nl=False, err=True)
            yield trace
            del trace
    finally:
        click.echo("\r\x1b[K", nl=False, err=True)


def print_skipped(sources: Sources) -> None:
    for path, reason, is_failure in sources.skipped:
        line = plain(f"{'Error:' if is_failure else 'Skipped'} {path}: {reason}.")
        click.secho(line, fg="red" if is_failure else None, err=True)


def write_page(path: Path, page: bytes) -> None:
    write_file(path, page)
    click.echo(plain(f"Wrote {path}"), err=True)


def print_as_text(traces: Iterator[Trace], prices: Prices, detail: Detail) -> int:
    """Gives the number of runs."""
    runs, without_data, may_be_cut, levels, painter = 0, 0, 0, Counter[Severity](), paint()
    for trace in traces:
        print_document(trace_text(trace, prices, detail, painter) + "\n")
        runs += 1
        without_data += not trace.has_data
        may_be_cut += trace.may_be_cut
        for severity in [finding.severity for finding in trace.findings]:
            levels[severity] += 1
        del trace
    unread = f" {without_data:,} without run data could not be checked." if without_data else ""
    if may_be_cut:
        unread += f" In {may_be_cut:,}, it is unknown whether the token limit cut an answer."
    if levels or runs > without_data:
        print_document(f"{counted(runs, 'run')}: {tally(levels)}.{unread}\n")
    return runs


def print_as_json(traces: Iterator[Trace], prices: Prices, sources: Sources) -> None:
    """One execution a line. It stays valid JSON if the connection is lost half way."""
    write, separator = sys.stdout.buffer.write, b"\n"
    write(b'{"executions": [')
    try:
        for trace in traces:
            document = trace_json(trace, prices)
            # Escaped, no character of a customer's can drive a terminal.
            text = line if (line := compact(document)).isascii() else json.dumps(document)
            write(separator + text.encode())
            separator = b",\n"
            del trace, document
    finally:
        skipped = [entry.to_json() for entry in sources.skipped]
        print_document(f'\n], "skipped": {json.dumps(skipped)}}}\n')
