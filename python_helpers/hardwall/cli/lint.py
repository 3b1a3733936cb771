"""`hardwall lint`: its arguments. The work is imported only when the command runs."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path

import click

from hardwall.cli import options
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


@click.command()
@click.argument("paths", type=options.PATH, nargs=-1)
@options.url_to_read
@click.option(
    "--workflow",
    "workflow_ids",
    multiple=True,
    metavar="ID",
    help="With --url, only this workflow.",
)
@click.option("--select", multiple=True, metavar="RULES", help="Only these rules, with commas.")
@click.option("--ignore", multiple=True, metavar="RULES", help="Not these rules, with commas.")
@options.choice("--fail-on", default=FailOn.WARNING, help="The mildest severity that gives exit 1.")
@options.choice("--format", "output_format", default=LintFormat.TEXT, help="How to print.")
@click.option("--no-hints", is_flag=True, help="Leave hints out.")
@click.option(
    "--skip-other-files", "skip_others", is_flag=True, help="Skip named files that are no workflow."
)
@click.option("--fix", is_flag=True, help="Apply the safe fixes to the files.")
@click.option("--add-guard", is_flag=True, help="Wire a Delegation Guard into each team.")
@click.option("--diff", is_flag=True, help="Show what --fix or --add-guard would change.")
@click.option("--explain", metavar="RULE", help="Explain a rule, or list them with 'all'.")
def lint(
    paths: tuple[Path, ...],
    url: str | None,
    workflow_ids: tuple[str, ...],
    select: tuple[str, ...],
    ignore: tuple[str, ...],
    fail_on: FailOn,
    output_format: LintFormat,
    no_hints: bool,
    skip_others: bool,
    fix: bool,
    add_guard: bool,
    diff: bool,
    explain: str | None,
) -> None:
    """Find delegation faults, and the ceiling of model calls.

    PATHS are files, folders, or - for standard input.
    """
    from hardwall.cli import lint_output
    from hardwall.cli.lint_input import Source
    from hardwall.lint import catalog, run

    with exit_on_unusable_input(), _without_collector():
        if explain is not None:
            lint_output.explain(explain)
            return
        rules = catalog.choose(select, ignore)
        source = Source([*paths], url, [*workflow_ids], skip_others)
        if fix or add_guard or diff:
            from hardwall.cli.lint_edit import edit_files

            fixes = rules if fix or not add_guard else []
            if (code := edit_files(source, fixes, add_guard, diff)) is not None:
                raise SystemExit(code)
        reports = run.lint(
            source.graphs(with_lines=output_format is LintFormat.SARIF), rules, source.fetch
        )
        if no_hints:
            lint_output.drop_hints(reports)
        lint_output.show(output_format, reports, source, rules)
    raise SystemExit(source.exit_code(lint_output.fails(reports, fail_on)))
