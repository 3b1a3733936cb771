"""Prints runs as they are read, and keeps a few for the page."""

import json
import os
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

import click

from hardwall.calibrate.calibration import Calibration
from hardwall.cli.terminal import print_document
from hardwall.cli.trace_input import Runs
from hardwall.display import plain
from hardwall.findings import Severity, counted
from hardwall.n8n.executions.results import compact
from hardwall.trace.reports.document import trace_json
from hardwall.trace.reports.text import Detail, Paint, trace_text, unpainted
from hardwall.trace.totals import Price, Prices
from hardwall.trace.tracing import Trace

_COLOURS = {"good": "green", "note": "cyan", "warn": "yellow", "bad": "red"}
_SAMPLES, _SAMPLES_OF_A_KIND = 30, 3


def paint() -> Paint:
    def coloured(text: str, tone: str) -> str:
        is_bold, is_dim = tone == "bold" or None, tone == "dim" or None
        return click.style(text, fg=_COLOURS.get(tone), bold=is_bold, dim=is_dim)

    return coloured if sys.stdout.isatty() and not os.environ.get("NO_COLOR") else unpainted


def read_prices(written: Iterable[str]) -> Prices:
    prices = {}
    for entry in written:
        model, _, figures = entry.rpartition("=")
        try:
            price = Price(*map(float, figures.split("/")))
        except (TypeError, ValueError):
            price = None
        if not (model and price and all(0 <= figure < 1e9 for figure in price)):
            raise ValueError(
                f"--price {entry} is not MODEL=INPUT/OUTPUT, for a million tokens. "
                "Write it like my-model=2.50/10."
            )
        prices[model] = price
    return prices


class Samples:
    """A few runs for each combination of findings."""

    def __init__(self) -> None:
        self.traces: list[Trace] = []
        self._kinds: Counter[frozenset[str]] = Counter()

    def add(self, trace: Trace) -> None:
        kind = frozenset(finding.rule for finding in trace.findings)
        if len(self.traces) < _SAMPLES and self._kinds[kind] < _SAMPLES_OF_A_KIND:
            self._kinds[kind] += 1
            self.traces.append(trace)

    def write(self, path: Path, summary: Calibration | None, prices: Prices, redact: bool) -> None:
        from hardwall.trace.reports.page import page

        traces = sorted(self.traces, key=lambda trace: not trace.findings)
        path.write_bytes(page(traces, summary, prices, redacted=redact))
        click.echo(plain(f"Wrote {path}"), err=True)


def print_as_text(traces: Iterator[Trace], prices: Prices, detail: Detail) -> None:
    count, without_data, levels, painter = 0, 0, Counter[Severity](), paint()
    for trace in traces:
        print_document(trace_text(trace, prices, detail, painter) + "\n")
        count += 1
        without_data += not trace.has_data
        levels.update(finding.severity for finding in trace.findings)
    found = ", ".join(counted(levels[level], level) for level in Severity if levels[level])
    unread = f" {without_data:,} without run data could not be checked." * bool(without_data)
    if found or count > without_data:
        print_document(f"{counted(count, 'run')}: {found or 'no findings'}.{unread}\n")


def print_as_json(traces: Iterator[Trace], prices: Prices, runs: Runs) -> None:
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
    finally:
        skipped = [entry.to_json() for entry in runs.skipped]
        print_document(f'\n], "skipped": {json.dumps(skipped)}}}\n')
