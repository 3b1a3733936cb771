"""`hardwall lint --fix`, `--add-guard` and `--diff`."""

import sys
from collections.abc import Sequence
from pathlib import Path

import click

from hardwall.cli.lint_input import Source
from hardwall.cli.lint_output import show_failures
from hardwall.cli.terminal import print_patch
from hardwall.display import plain
from hardwall.lint.fixes.fixing import edit
from hardwall.lint.rule import Rule
from hardwall.n8n.workflows.workflow_file import WorkflowFile


def edit_files(source: Source, fixes: Sequence[Rule], guard: bool, diff: bool) -> int | None:
    """The exit code if standard output is taken, or None if a report is to follow."""
    if not source.paths:
        raise ValueError(
            "Hardwall never changes a live n8n. Download the workflow and name the file."
        )
    files = dict(source.read(lambda file: [WorkflowFile(file)]))
    graphs = [
        graph
        for path, file in files.items()
        for raw in file.workflows
        for graph in source.checkable(raw, path)
    ]
    notes = list(edit(graphs, fixes, guard, source.fetch))
    touched = {path: files[path] for path, _ in notes}
    patch = ""
    for path, file in touched.items():
        if diff:
            patch += file.diff(path)
        elif path != "-":
            file.save(Path(path))
    for path, note in notes:
        click.echo(plain(f"{path}: {'(not written) ' * diff}{note}"), err=True)
    if files and not notes:
        click.echo("Nothing to change.", err=True)
    if diff:
        print_patch(patch)
    elif "-" in files:
        sys.stdout.buffer.write(files["-"].to_bytes())
    else:
        return None
    show_failures(source.skipped)
    return source.exit_code(bool(patch))
