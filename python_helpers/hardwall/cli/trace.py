"""`hardwall trace`: its arguments. The work is imported only when the command runs."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from hardwall.cli import options
from hardwall.cli.terminal import FINDINGS, UNUSABLE_INPUT, exit_on_unusable_input


def run_options(command: options.Command) -> options.Command:
    """The arguments that `hardwall calibrate` takes too."""
    shared = [
        click.argument("sources", nargs=-1),
        options.url_to_read,
        click.option("--workflow", metavar="ID", help="With --url, this workflow's runs."),
        click.option(
            "--last",
            type=click.IntRange(1),
            metavar="N",
            help="How many of the newest runs to fetch.",
        ),
        options.output_format,
        click.option(
            "--html",
            type=options.PATH,
            metavar="FILE",
            help="Also write a page that loads nothing else.",
        ),
        click.option("--redact", is_flag=True, help="Leave out all message content."),
    ]
    for option in reversed(shared):
        command = option(command)
    return command


@contextmanager
def seldom_collecting() -> Iterator[None]:
    """Parsed JSON holds no reference cycle, and searching it for one takes a tenth of the time."""
    thresholds = gc.get_threshold()
    gc.set_threshold(100_000)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)


@click.command()
@run_options
@click.option(
    "--price",
    multiple=True,
    metavar="MODEL=IN/OUT",
    help="A price for a million tokens. * is any model.",
)
@click.option(
    "--since",
    type=options.PATH,
    metavar="FILE",
    help="Only the runs that have ended since the last check with this file, which it keeps.",
)
@options.one_of(
    "--fail-on",
    values=["warning", "error", "hint", "never"],
    help="The mildest severity that gives exit 1.",
)
@click.option("--brief", is_flag=True, help="Only specialists and findings.")
@click.option("--full", is_flag=True, help="Every step, and longer texts.")
def trace(
    sources: tuple[str, ...],
    url: str | None,
    workflow: str | None,
    last: int | None,
    output_format: str,
    html: Path | None,
    redact: bool,
    price: tuple[str, ...],
    since: Path | None,
    fail_on: str,
    brief: bool,
    full: bool,
) -> None:
    """Explain runs: who did what, its cost, and what went wrong.

    SOURCES are files, folders, - for standard input, editor URLs, or with --url execution ids.
    """
    from hardwall.calibrate.evidence import Evidence
    from hardwall.cli import trace_output as output
    from hardwall.files.writing import refuse_all_but_a_page
    from hardwall.findings import Severity
    from hardwall.trace import Trace
    from hardwall.trace.reports.text import Detail
    from hardwall.trace.sources import Sources
    from hardwall.trace.totals import read_prices

    severities: set[Severity] = set()
    evidence = Evidence(keeps_samples=True)

    def noted(each: Trace) -> Trace:
        severities.update(finding.severity for finding in each.findings)
        if html:
            evidence.add(each)
        return each

    with exit_on_unusable_input(), seldom_collecting():
        prices, runs = read_prices(price), Sources(sources, url, workflow, last, since)
        refuse_all_but_a_page(html, (file.path for file in runs.files))
        traces = runs.traces(redact=redact, usual_count=1)
        traces = map(noted, traces if sys.stdout.isatty() else output.with_progress(traces))
        if output_format == "json":
            output.print_as_json(traces, prices, runs)
        else:
            detail: Detail = "full" if full else "brief" if brief else "normal"
            if not output.print_as_text(traces, prices, detail) and since:
                click.echo("No new runs.")
        if html and evidence.samples:
            from hardwall.calibrate.page import page_of_runs

            output.write_page(html, page_of_runs(evidence, prices, runs.skipped, redact))
    output.print_skipped(runs)
    has_findings = fail_on != "never" and any(s.rank <= Severity(fail_on).rank for s in severities)
    raise SystemExit(UNUSABLE_INPUT if runs.has_failed else FINDINGS if has_findings else 0)
