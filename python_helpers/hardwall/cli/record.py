"""`hardwall record`."""

import shlex
from pathlib import Path

import click

from hardwall.cli import options
from hardwall.cli.terminal import exit_on_unusable_input
from hardwall.display import plain


@click.command()
@click.argument("sources", nargs=-1, required=True)
@click.option(
    "--out",
    type=options.PATH,
    default="tests",
    show_default=True,
    metavar="FOLDER",
    help="Where to write the test.",
)
@click.option(
    "--workflows",
    multiple=True,
    metavar="PATH",
    help="Your exported workflows, to replay on. Without it, the execution's own are saved.",
)
@options.url_to_read
@click.option("--force", is_flag=True, help="Replace the files of an earlier test.")
def record(
    sources: tuple[str, ...], out: Path, workflows: tuple[str, ...], url: str | None, force: bool
) -> None:
    """Write a pytest file from a run or from a workflow.

    SOURCES are files, folders, an execution's address in the editor, or with --url its id. Give
    an execution's sub-executions with it, and a workflow's sub-workflows.
    """
    from hardwall.testing.recording import writing

    with exit_on_unusable_input():
        written = writing.record(sources, out, workflows=workflows, url=url, force=force)
    for path in written:
        click.echo(f"Wrote {plain(str(path))}")
    if any(path.suffix == ".json" for path in written):
        click.echo("Secrets are hidden, but messages are kept. Read the data before you share it.")
    tests = [str(path) for path in written if path.suffix == ".py"]
    click.echo(f"Run: pytest {plain(shlex.quote(tests[0] if len(tests) == 1 else str(out)))}")
