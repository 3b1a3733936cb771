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
    from hardwall.lint.fixes.file_edits import FileEdits
    from hardwall.n8n.client import Client
    from hardwall.n8n.workflows.graph import Graph
    from hardwall.n8n.workflows.sources import WorkflowSource

_FILES_FOR_A_BAR = 200


@click.command()
@click.argument("paths", type=options.PATH, nargs=-1)
@click.option("--url", help="A live n8n, with the key in N8N_API_KEY. Only --push changes it.")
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
@click.option("--cloud", is_flag=True, help="With --add-guard, use the guard workflow instead.")
@click.option("--push", is_flag=True, help="With --cloud and --url, put the result in that n8n.")
@click.option("--force", is_flag=True, help="With --push, overwrite edits that were made in n8n.")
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
    cloud: bool,
    push: bool,
    force: bool,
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
        if cloud and not add_guard:
            raise ValueError("--cloud goes with --add-guard.")
        if (push and (diff or not (cloud and url))) or (force and not push):
            raise ValueError("Use --push with --add-guard, --cloud and --url, and without --diff.")
        client = options.client_for(url)
        source = WorkflowSource(client, others_fail=not skip_other_files)
        push_failed = False
        if fix or add_guard or diff:
            from hardwall.lint.fixes.file_edits import edit_files

            fixes = rules if fix or not add_guard else []
            edits = edit_files(source, paths, fixes, add_guard=add_guard, cloud=cloud)
            _deliver(source, edits, diff)
            if client and push:
                push_failed = _push(client, edits, force)
            elif edits.how_to_import:
                click.echo(edits.how_to_import, err=True)
            # Standard input cannot be read a second time.
            if STDIN in paths:
                _exit(source, has_findings=push_failed)
            paths = (*paths, *edits.new_files)
            # A file that could not be edited may be read well enough to be linted.
            source.skipped[:] = source.failures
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
    _exit(source, has_findings=push_failed or (fail_on != "never" and run.fails(reports, fail_on)))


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


def _deliver(source: "WorkflowSource", edits: "FileEdits", diff: bool) -> None:
    """Exits if a patch takes standard output, so that no report can follow."""
    if not diff:
        edits.save()
    for path, note in edits.notes:
        click.echo(plain(f"{path}: (not written) {note}" if diff else f"{path}: {note}"), err=True)
    if edits.files and not edits.notes:
        click.echo("Nothing to change.", err=True)
    if diff:
        patch = edits.patch()
        terminal.print_patch(patch)
        _exit(source, has_findings=bool(patch))
    sys.stdout.buffer.write(edits.piped())


def _push(client: "Client", edits: "FileEdits", force: bool) -> bool:
    from hardwall.cli.pushing import report_push
    from hardwall.lint.fixes.cloud.pushing import push_converted

    progress = push_converted(client, [*edits.graphs, *edits.added], force=force)
    return report_push(client.url, progress, err=True)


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
