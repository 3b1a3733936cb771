"""`hardwall trace`: its arguments. The work is imported only when the command runs."""

import sys
from collections.abc import Iterator
from pathlib import Path

import click

from hardwall.cli.terminal import Format, exit_on_unusable_input
from hardwall.cli.trace_options import run_options


@click.command()
@run_options
@click.option(
    "--price",
    multiple=True,
    metavar="MODEL=IN/OUT",
    help="A price for a million tokens. * is any model.",
)
@click.option("--brief", is_flag=True, help="Only specialists and findings.")
@click.option("--full", is_flag=True, help="Every step, and longer texts.")
def trace(
    sources: tuple[str, ...],
    url: str | None,
    workflow: str | None,
    last: int | None,
    output_format: Format,
    html: Path | None,
    redact: bool,
    price: tuple[str, ...],
    brief: bool,
    full: bool,
) -> None:
    """Explain runs: who did what, its cost, and what went wrong.

    SOURCES are files, folders, - for standard input, editor URLs, or with --url execution ids.
    """
    from hardwall.calibrate.calibration import Calibration
    from hardwall.calibrate.evidence import Evidence
    from hardwall.cli import trace_output as output
    from hardwall.cli.trace_input import Runs
    from hardwall.findings import Severity
    from hardwall.trace import Trace

    severities: set[Severity] = set()
    evidence, samples = Evidence(), output.Samples()

    def noted(traces: Iterator[Trace]) -> Iterator[Trace]:
        for each in traces:
            severities.update(finding.severity for finding in each.findings)
            if html:
                evidence.add(each)
                samples.add(each)
            yield each

    with exit_on_unusable_input():
        prices = output.read_prices(price)
        runs = Runs([*sources], url, workflow, last)
        is_redirected = not sys.stdout.isatty()
        traces = noted(runs.traces(redact=redact, usual_count=1, progress=is_redirected))
        if output_format is Format.JSON:
            output.print_as_json(traces, prices, runs)
        else:
            output.print_as_text(traces, prices, "full" if full else "brief" if brief else "normal")
        if html and samples.traces:
            summary = Calibration(evidence) if len(samples.traces) > 1 else None
            samples.write(html, summary, prices, redact)
    raise SystemExit(runs.finish(bool(severities - {Severity.HINT})))
