"""`hardwall calibrate`: its arguments. The work is imported only when the command runs."""

from pathlib import Path

import click

from hardwall.cli import options
from hardwall.cli.terminal import Format, exit_on_unusable_input, print_document, print_json
from hardwall.cli.trace_options import run_options

_USUAL_COUNT = 100


@click.command()
@run_options
@click.option(
    "--apply",
    type=options.PATH,
    multiple=True,
    help="A workflow file, or a folder, to write the limits into.",
)
@click.option("--diff", is_flag=True, help="Only show what --apply would do.")
def calibrate(
    sources: tuple[str, ...],
    url: str | None,
    workflow: str | None,
    last: int | None,
    output_format: Format,
    html: Path | None,
    redact: bool,
    apply: tuple[Path, ...],
    diff: bool,
) -> None:
    """Set Max Iterations and the other limits from healthy runs.

    SOURCES are files, folders, - for standard input, editor URLs, or with --url execution ids.
    """
    from hardwall.calibrate.calibration import Calibration
    from hardwall.calibrate.evidence import Evidence
    from hardwall.calibrate.report import calibration_json, calibration_text
    from hardwall.cli.calibrate_edit import Targets
    from hardwall.cli.trace_input import Runs
    from hardwall.cli.trace_output import Samples, paint

    with exit_on_unusable_input():
        if diff and not apply:
            raise ValueError("--diff needs --apply, with the workflow file to compare.")
        runs, targets = Runs([*sources], url, workflow, last), Targets([*apply])
        evidence, samples = Evidence(), Samples()
        for trace in runs.traces(redact=redact, usual_count=_USUAL_COUNT, progress=True):
            evidence.add(trace)
            if html:
                samples.add(trace)
        code = runs.finish(False)
        # Limits taken from part of the evidence could be too low.
        if code and (apply or not evidence.agents):
            raise SystemExit(code)
        if not evidence.agents:
            raise ValueError(
                "No agent ran in these executions, or they hold no run data. Calibration needs "
                "whole executions (includeData=true), not copied outputs."
            )
        calibration = Calibration(evidence, targets.unseen(evidence, runs.client))
        if html:
            samples.write(html, calibration, {}, redact)
        if diff:
            raise SystemExit(code or targets.show_diff(calibration))
        if output_format is Format.JSON:
            print_json(calibration_json(calibration))
        else:
            print_document(calibration_text(calibration, paint()))
        if apply:
            targets.write(calibration)
    raise SystemExit(
        code or int(not apply and any(advice.is_flagged for advice in calibration.agents))
    )
