"""`hardwall lint`. The work is imported only when the command runs."""

import gc
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

import click

from hardwall.cli import options, terminal
from hardwall.display import plain
from hardwall.files.finding import find_files
from hardwall.files.reading import STDIN

if TYPE_CHECKING:
    from hardwall.lint.rule import Rule
    from hardwall.n8n.workflows.graph import Graph
    from hardwall.n8n.workflows.sources import WorkflowSource

_FILES_FOR_A_BAR = 200


@click.command()
@click.argument("paths", type=options.PATH, nargs=-1)
@options.url_to_read
@click.option("--workflow", "ids", multiple=True, metavar="ID", help="With --url, only this one.")
@click.option("--select", multiple=True, metavar="RULES", help="Only these rules, with commas.")
@click.option("--ignore", multiple=True, metavar="RULES", help="Not these rules, with commas.")
@options.one_of(
    "--fail-on",
    values=["warning", "error", "hint", "never"],
    help="The mildest severity that gives exit 1.",
)
@options.one_of("--format", values=["text", "json", "sarif", "mermaid"], help="How to print.")
@click.option("--no-hints", is_flag=True, help="Leave hints out.")
@click.option("--skip-other-files", is_flag=True, help="Skip named files that are no workflow.")
@click.option("--fix", is_flag=True, help="Apply the safe fixes to the files.")
@click.option("--add-guard", is_flag=True, help="Wire in Model Guards and Delegation Guards.")
@click.option("--diff", is_flag=True, help="Show what --fix or --add-guard would change.")
@click.option("--explain", metavar="RULE", help="Explain a rule, or list them with 'all'.")
def lint(
    paths: tuple[Path, ...],
    url: str | None,
    ids: tuple[str, ...],
    select: tuple[str, ...],
    ignore: tuple[str, ...],
    fail_on: str,
    format: str,
    no_hints: bool,
    skip_other_files: bool,
    fix: bool,
    add_guard: bool,
    diff: bool,
    explain: str | None,
) -> None:
    """Find delegation faults, and the ceiling of model calls.

    PATHS are files, folders, or - for standard input.
    """
    from hardwall.lint import catalog, run
    from hardwall.lint.reports import documents, mermaid, reference, text
    from hardwall.n8n.workflows.sources import WorkflowSource

    with terminal.exit_on_unusable_input(), _without_collector():
        if explain is not None:
            terminal.print_document(reference.explain(explain))
            return
        rules = catalog.choose(select, ignore)
        if ids and not url:
            raise ValueError("--workflow needs --url, the address of your n8n.")
        if not (paths or url) and sys.stdin.isatty():
            raise ValueError("Name a workflow file or a folder, pipe one in, or give --url.")
        paths = paths or (() if url else (STDIN,))
        source = WorkflowSource(options.client_for(url), others_fail=not skip_other_files)
        if fix or add_guard or diff:
            _edit(source, paths, rules if fix or not add_guard else [], add_guard, diff)
        graphs = _graphs(source, paths, url, ids, with_lines=format == "sarif")
        reports = run.lint(graphs, rules, source.fetch)
        if no_hints:
            run.drop_hints(reports)
        if not reports:
            source.found_none(", ".join(map(str, paths)) or str(url))
        skipped = list(dict.fromkeys(source.skipped))
        if format == "json":
            terminal.print_json(documents.as_json(reports, skipped))
        elif format == "sarif":
            terminal.print_json(documents.as_sarif(reports, skipped, rules))
        elif format == "mermaid":
            terminal.print_document(mermaid.flowchart(reports))
        elif reports or not source.failures:
            terminal.print_document(text.as_text(reports, skipped, terminal.paint()))
    _exit(source, has_findings=fail_on != "never" and run.fails(reports, fail_on))


def _graphs(
    source: "WorkflowSource",
    paths: Sequence[Path],
    url: str | None,
    ids: Sequence[str],
    with_lines: bool,
) -> Iterator["Graph"]:
    """Those of the files. Of a live n8n, those asked for, or all if nothing else is."""
    files = find_files(paths)
    is_hidden = len(files) < _FILES_FOR_A_BAR or not sys.stderr.isatty()
    with click.progressbar(
        files, label="Linting", file=sys.stderr, hidden=is_hidden, update_min_steps=50
    ) as entries:
        yield from source.read(entries, with_lines=with_lines)
    if url:
        from hardwall.n8n.client import workflow_id_in

        if (ids := ids or [*filter(None, [workflow_id_in(url)])]) or not paths:
            yield from source.live(ids)


def _edit(
    source: "WorkflowSource", paths: Sequence[Path], fixes: list["Rule"], guard: bool, diff: bool
) -> None:
    """Exits if a patch or a workflow takes standard output, so that no report can follow."""
    from hardwall.lint.fixes.fixing import edit
    from hardwall.n8n.workflows.workflow_file import save_files

    if not paths:
        raise ValueError("Hardwall never changes a live n8n. Download the workflow and name it.")
    files, graphs = source.open(find_files(paths))
    if not files:
        source.found_none(", ".join(map(str, paths)))
    notes = list(edit(graphs, fixes, guard, source.fetch))
    touched = {path: files[path] for path, _ in notes}
    if not diff:
        save_files({Path(path): file for path, file in touched.items() if path != str(STDIN)})
    for path, note in notes:
        click.echo(plain(f"{path}: (not written) {note}" if diff else f"{path}: {note}"), err=True)
    if files and not notes:
        click.echo("Nothing to change.", err=True)
    if diff:
        patch = "".join(file.diff(path) for path, file in touched.items())
        terminal.print_patch(patch)
        _exit(source, has_findings=bool(patch))
    # Standard input cannot be read a second time.
    if STDIN in paths:
        if str(STDIN) in files:
            sys.stdout.buffer.write(files[str(STDIN)].to_bytes())
        _exit(source, has_findings=False)
    # A file that could not be edited may be read well enough to be linted.
    source.skipped[:] = source.failures


def _exit(source: "WorkflowSource", has_findings: bool) -> NoReturn:
    terminal.print_errors(f"Error: Cannot lint {path}: {why}." for path, why, _ in source.failures)
    if source.failures:
        raise SystemExit(terminal.UNUSABLE_INPUT)
    raise SystemExit(terminal.FINDINGS if has_findings else 0)


@contextmanager
def _without_collector() -> Iterator[None]:
    """Parsed JSON holds no reference cycle, and looking for one takes a quarter of the time."""
    gc.disable()
    try:
        yield
    finally:
        # Freezing keeps the first collection from walking everything that was made meanwhile.
        gc.freeze()
        gc.enable()
