"""`hardwall snippet`."""

from pathlib import Path
from typing import Annotated

import typer

from hardwall.cli.files import read_schema
from hardwall.cli.terminal import exit_on_unusable_input, print_document, print_json

ALIASES = {"wall": "hard_wall", "hard-wall": "hard_wall", "normalise": "normalize"}


def snippet(
    name: Annotated[str, typer.Argument(help="hard_wall, normalize, validate or extract.")],
    schema: Annotated[
        Path | None,
        typer.Option(help="A JSON Schema to build in. For normalize it describes data."),
    ] = None,
    no_schema: Annotated[
        bool, typer.Option("--no-schema", help="For normalize: leave the validator out.")
    ] = False,
    clipboard: Annotated[
        bool, typer.Option("--clipboard", help="Print ready-wired nodes to paste onto the canvas.")
    ] = False,
    per_item: Annotated[
        bool, typer.Option("--per-item", help="Build for Run Once for Each Item.")
    ] = False,
    language: Annotated[
        str | None, typer.Option(help="The language of refusals: en or es.")
    ] = None,
    field: Annotated[
        str | None, typer.Option(help="The field that holds the reply or value.")
    ] = None,
    formats: Annotated[
        bool, typer.Option("--check-formats", help='Also check each "format".')
    ] = False,
    max_attempts: Annotated[
        int | None, typer.Option(help="For the wall: the last attempt that gets through.")
    ] = None,
    required: Annotated[
        list[str] | None,
        typer.Option(help="For the wall: fields that a task needs, with commas between."),
    ] = None,
) -> None:
    """Print Python to paste into an n8n Code node."""
    # The other commands should not wait for these.
    from hardwall.n8n.clipboard import snippet_nodes
    from hardwall.snippets.bundle import build_snippet

    name = ALIASES.get(name, name)
    with exit_on_unusable_input():
        code = build_snippet(
            name,
            per_item=per_item,
            no_schema=no_schema,
            schema=read_schema(schema),
            language=language,
            field=field,
            formats=formats or None,
            max_attempts=max_attempts,
            required=[name.strip() for name in ",".join(required).split(",")] if required else None,
        )
    if clipboard:
        print_json(snippet_nodes(name, code, per_item=per_item))
    else:
        print_document(code)
