"""`hardwall init`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from hardwall.cli.terminal import exit_on_unusable_input, plain

TEAM_FILE = Path("team.yaml")


class Language(StrEnum):
    EN = "en"
    ES = "es"


class Enforcement(StrEnum):
    PYTHON = "python"
    GUARD = "guard"
    PROMPT = "prompt"


def init(
    path: Annotated[Path, typer.Argument(help="A .yaml file to write, or its folder.")] = TEAM_FILE,
    language: Annotated[Language, typer.Option(help="Of the prompts and comments.")] = Language.EN,
    enforcement: Annotated[
        Enforcement, typer.Option(help="What ends loops. python also runs on n8n Cloud.")
    ] = Enforcement.PYTHON,
) -> None:
    """Write a commented team file to start from."""
    from hardwall.team.starter import SCHEMA_FILE, schema_text, starter_text

    if path.suffix.lower() not in (".yaml", ".yml"):
        path /= TEAM_FILE
    with exit_on_unusable_input():
        if path.exists():
            raise ValueError(f"{path} already exists. Name another file, or delete it first.")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(starter_text(language, enforcement).encode())
        path.with_name(SCHEMA_FILE).write_bytes(schema_text().encode())
    shown = plain(str(path))
    typer.echo(f"Wrote {shown}, and {SCHEMA_FILE} for your editor's completion.")
    typer.echo(f"Edit it, then run: hardwall build {'' if path == TEAM_FILE else shown}".strip())
