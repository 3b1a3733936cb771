"""`hardwall init`."""

from pathlib import Path

import click

from hardwall.cli import options
from hardwall.cli.terminal import exit_on_unusable_input
from hardwall.display import plain

TEAM_FILE = Path("team.yaml")


@click.command()
@click.argument("path", type=options.PATH, default=TEAM_FILE)
@options.one_of(
    "--team",
    values=["support", "content"],
    help="A help desk in a chat, or a pipeline that writes an article on a schedule.",
)
@options.one_of("--language", values=["en", "es"], help="Of the prompts and comments.")
@options.one_of(
    "--enforcement",
    values=["python", "guard", "prompt"],
    help="What ends loops. python runs on n8n Cloud.",
)
def init(path: Path, team: str, language: str, enforcement: str) -> None:
    """Write a commented team file to start from.

    PATH is a .yaml file to write, or its folder. By default it is team.yaml.
    """
    from hardwall.files.writing import write_files
    from hardwall.team.starter import SCHEMA_FILE, schema_text, starter_text

    if path.suffix.lower() not in (".yaml", ".yml"):
        path /= TEAM_FILE
    with exit_on_unusable_input():
        if path.exists():
            raise ValueError(f"{path} already exists. Name another file, or delete it first.")
        path.parent.mkdir(parents=True, exist_ok=True)
        starter, schema = starter_text(language, enforcement, team), schema_text()
        write_files({path: starter.encode(), path.with_name(SCHEMA_FILE): schema.encode()})
    shown = plain(str(path))
    click.echo(f"Wrote {shown}, and {SCHEMA_FILE} for your editor's completion.")
    click.echo(f"Edit it, then run: hardwall build {'' if path == TEAM_FILE else shown}".strip())
