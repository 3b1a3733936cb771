"""`hardwall calibrate`: its arguments. The work is imported only when the command runs."""

from functools import cache
from pathlib import Path

import click

from hardwall.cli import options
from hardwall.cli.terminal import (
    UNUSABLE_INPUT,
    exit_on_unusable_input,
    paint,
    print_document,
    print_json,
    print_patch,
)
from hardwall.cli.trace import run_options, seldom_collecting
from hardwall.display import plain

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
    output_format: str,
    html: Path | None,
    redact: bool,
    apply: tuple[Path, ...],
    diff: bool,
) -> None:
    """Set Max Iterations and the other limits from healthy runs.

    SOURCES are files, folders, - for standard input, editor URLs, or with --url execution ids.
    """
    from hardwall.calibrate.applying import Targets
    from hardwall.calibrate.calibration import Calibration
    from hardwall.calibrate.evidence import Evidence
    from hardwall.calibrate.report import calibration_json, calibration_text
    from hardwall.cli import trace_output as output
    from hardwall.files.writing import refuse_all_but_a_page
    from hardwall.trace.sources import Sources

    with exit_on_unusable_input(), seldom_collecting():
        if diff and not apply:
            raise ValueError("--diff needs --apply, with the workflow file to compare.")
        runs, targets = Sources(sources, url, workflow, last), Targets(apply)
        refuse_all_but_a_page(html, [*(file.path for file in runs.files), *targets.files])
        evidence = Evidence(keeps_samples=bool(html))
        traces = runs.traces(redact=redact, usual_count=_USUAL_COUNT, are_shown=bool(html))
        for trace in output.with_progress(traces):
            evidence.add(trace)
            del trace
        output.print_skipped(runs)
        # Limits taken from part of the evidence could be too low.
        if runs.has_failed and (apply or not evidence.agents):
            raise SystemExit(UNUSABLE_INPUT)
        if not evidence.agents:
            raise ValueError(
                "No agent ran in these executions, or they hold no run data. Calibration needs "
                "whole executions (includeData=true), not copied outputs."
            )
        calibration = Calibration(evidence, targets.graphs, cache(runs.workflow))
        if html:
            from hardwall.calibrate.page import calibration_page

            output.write_page(html, calibration_page(calibration, {}, runs.skipped, redact))
        if diff:
            notes = targets.edit(calibration, "(not written) ")
            notes += [f"Warning: {a.label}: {w}" for a in calibration.agents for w in a.warnings]
            click.echo("\n".join(map(plain, notes)), err=True)
            print_patch(patch := targets.diff())
            raise SystemExit(int(bool(patch)))
        if output_format == "json":
            print_json(calibration_json(calibration))
        else:
            print_document(calibration_text(calibration, paint()))
        if apply:
            notes = targets.edit(calibration)
            targets.save()
            click.echo("\n".join(map(plain, notes)), err=True)
    is_flagged = not apply and any(advice.is_flagged for advice in calibration.agents)
    raise SystemExit(UNUSABLE_INPUT if runs.has_failed else int(is_flagged))
