"""`hardwall trace`: its arguments. The work is imported only when the command runs."""

import sys
from collections.abc import Iterator
from typing import Annotated

import typer

from hardwall.cli import trace_options as options
from hardwall.cli.terminal import Format, exit_on_unusable_input


def trace(
    sources: options.Sources = None,
    url: options.Url = None,
    workflow: options.Workflow = None,
    last: options.Last = None,
    output_format: options.OutputFormat = Format.TEXT,
    html: options.Html = None,
    redact: options.Redact = False,
    price: Annotated[
        list[str] | None,
        typer.Option(metavar="MODEL=IN/OUT", help="A price for a million tokens. * is any model."),
    ] = None,
    brief: Annotated[bool, typer.Option("--brief", help="Only specialists and findings.")] = False,
    full: Annotated[bool, typer.Option("--full", help="Every step, and longer texts.")] = False,
) -> None:
    """Explain runs: who did what, what it cost, and which stop condition was missing."""
    from hardwall.cli import trace_output as output
    from hardwall.cli.trace_input import Runs
    from hardwall.findings import Severity
    from hardwall.trace import Trace
    from hardwall.trace.calibration import Calibration
    from hardwall.trace.evidence import Evidence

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
        prices = output.read_prices(price or ())
        runs = Runs(sources or [], url, workflow, last)
        is_redirected = not sys.stdout.isatty()
        traces = noted(runs.traces(redact=redact, usual_count=1, progress=is_redirected))
        if output_format is Format.JSON:
            output.print_as_json(traces, prices, runs)
        else:
            output.print_as_text(traces, prices, "full" if full else "brief" if brief else "normal")
        if html and samples.traces:
            summary = Calibration(evidence) if len(samples.traces) > 1 else None
            samples.write(html, summary, prices, redact)
    raise typer.Exit(runs.finish(bool(severities - {Severity.HINT})))
