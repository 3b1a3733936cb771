"""`hardwall calibrate`: its arguments. The work is imported only when the command runs."""

from pathlib import Path
from typing import Annotated

import typer

from hardwall.cli import trace_options as options
from hardwall.cli.terminal import Format, exit_on_unusable_input, print_document, print_json

_USUAL_COUNT = 100


def calibrate(
    sources: options.Sources = None,
    url: options.Url = None,
    workflow: options.Workflow = None,
    last: options.Last = None,
    output_format: options.OutputFormat = Format.TEXT,
    html: options.Html = None,
    redact: options.Redact = False,
    apply: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="PATH", help="A workflow file, or a folder, to write the limits into."
        ),
    ] = None,
    diff: Annotated[bool, typer.Option("--diff", help="Only show what --apply would do.")] = False,
) -> None:
    """Set Max Iterations and the other limits from what healthy runs needed."""
    from hardwall.cli.calibrate_edit import Targets
    from hardwall.cli.trace_input import Runs
    from hardwall.cli.trace_output import Samples, paint
    from hardwall.trace.calibration import Calibration
    from hardwall.trace.calibration_report import calibration_json, calibration_text
    from hardwall.trace.evidence import Evidence

    with exit_on_unusable_input():
        if diff and not apply:
            raise ValueError("--diff needs --apply, with the workflow file to compare.")
        runs, targets = Runs(sources or [], url, workflow, last), Targets(apply or [])
        evidence, samples = Evidence(), Samples()
        for trace in runs.traces(redact=redact, usual_count=_USUAL_COUNT, progress=True):
            evidence.add(trace)
            if html:
                samples.add(trace)
        code = runs.finish(False)
        # Limits taken from part of the evidence could be too low.
        if code and (apply or not evidence.agents):
            raise typer.Exit(code)
        if not evidence.agents:
            raise ValueError(
                "No agent ran in these executions, or they hold no run data. Calibration needs "
                "whole executions (includeData=true), not copied outputs."
            )
        calibration = Calibration(evidence, targets.unseen(evidence, runs.client))
        if html:
            samples.write(html, calibration, {}, redact)
        if diff:
            raise typer.Exit(code or targets.show_diff(calibration))
        if output_format is Format.JSON:
            print_json(calibration_json(calibration))
        else:
            print_document(calibration_text(calibration, paint()))
        if apply:
            targets.write(calibration)
    raise typer.Exit(
        code or (not apply and any(advice.is_flagged for advice in calibration.agents))
    )
