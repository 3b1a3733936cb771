"""`hardwall lint`: its arguments. The work is imported only when the command runs."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from hardwall.cli.terminal import exit_on_unusable_input


class LintFormat(StrEnum):
    TEXT = "text"
    JSON = "json"
    SARIF = "sarif"
    MERMAID = "mermaid"


class FailOn(StrEnum):
    ERROR = "error"
    WARNING = "warning"
    HINT = "hint"
    NEVER = "never"


@contextmanager
def _without_collector() -> Iterator[None]:
    """Parsed JSON holds no reference cycle, and searching it for one takes a third of the time."""
    gc.disable()
    try:
        yield
    finally:
        # Otherwise the first collection would walk everything that was made meanwhile.
        gc.freeze()
        gc.enable()


def lint(
    paths: Annotated[
        list[Path] | None, typer.Argument(help="Files, folders, or - for standard input.")
    ] = None,
    url: Annotated[
        str | None,
        typer.Option(help="A live n8n to read, with the key in N8N_API_KEY. It is never changed."),
    ] = None,
    workflow_ids: Annotated[
        list[str] | None,
        typer.Option("--workflow", metavar="ID", help="With --url, only this workflow."),
    ] = None,
    select: Annotated[
        list[str] | None, typer.Option(metavar="RULES", help="Only these rules, with commas.")
    ] = None,
    ignore: Annotated[
        list[str] | None, typer.Option(metavar="RULES", help="Not these rules, with commas.")
    ] = None,
    fail_on: Annotated[
        FailOn, typer.Option(help="The mildest severity that gives exit 1.")
    ] = FailOn.WARNING,
    output_format: Annotated[
        LintFormat, typer.Option("--format", help="How to print.")
    ] = LintFormat.TEXT,
    no_hints: Annotated[bool, typer.Option("--no-hints", help="Leave hints out.")] = False,
    skip_others: Annotated[
        bool, typer.Option("--skip-other-files", help="Skip named files that are no workflow.")
    ] = False,
    fix: Annotated[bool, typer.Option("--fix", help="Apply the safe fixes to the files.")] = False,
    add_guard: Annotated[
        bool, typer.Option("--add-guard", help="Wire a Delegation Guard into each team.")
    ] = False,
    diff: Annotated[
        bool, typer.Option("--diff", help="Show what --fix or --add-guard would change.")
    ] = False,
    explain: Annotated[
        str | None, typer.Option(metavar="RULE", help="Explain a rule, or list them with 'all'.")
    ] = None,
) -> None:
    """Find delegation faults, and the most model calls that one message can cause."""
    from hardwall.cli import lint_output
    from hardwall.cli.lint_input import Source
    from hardwall.lint import catalog, run

    with exit_on_unusable_input(), _without_collector():
        if explain is not None:
            lint_output.explain(explain)
            return
        rules = catalog.choose(select or (), ignore or ())
        source = Source(paths or [], url, workflow_ids or [], skip_others)
        if fix or add_guard or diff:
            from hardwall.cli.lint_edit import edit_files

            fixes = rules if fix or not add_guard else []
            if (code := edit_files(source, fixes, add_guard, diff)) is not None:
                raise typer.Exit(code)
        reports = run.lint(source.graphs(), rules, source.fetch)
    if no_hints:
        lint_output.drop_hints(reports)
    lint_output.show(output_format, reports, source, rules)
    raise typer.Exit(source.exit_code(lint_output.fails(reports, fail_on)))
