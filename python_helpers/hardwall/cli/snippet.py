"""`hardwall snippet`."""

from pathlib import Path

import click

from hardwall.cli import options
from hardwall.cli.terminal import exit_on_unusable_input, print_document, print_json

ALIASES = {"wall": "hard_wall", "hard-wall": "hard_wall", "normalise": "normalize"}


@click.command()
@click.argument("name")
@click.option(
    "--schema",
    type=options.PATH,
    help="A JSON Schema to build in. For normalize it describes data.",
)
@click.option("--example", type=options.PATH, help="As --schema, from an example of the value.")
@click.option(
    "--full/--no-schema", help="Hold every keyword and format, for a schema that you add later."
)
@click.option("--clipboard", is_flag=True, help="Print ready-wired nodes to paste onto the canvas.")
@click.option("--per-item", is_flag=True, help="Build for Run Once for Each Item.")
@click.option("--language", help="The language of refusals: en or es.")
@click.option("--field", help="The field that holds the reply or value.")
@options.check_formats
@click.option("--max-attempts", type=int, help="For the wall: the last attempt that gets through.")
@click.option(
    "--required", multiple=True, help="For the wall: fields that a task needs, with commas between."
)
def snippet(
    name: str,
    schema: Path | None,
    example: Path | None,
    full: bool,
    clipboard: bool,
    per_item: bool,
    language: str | None,
    field: str | None,
    formats: bool,
    max_attempts: int | None,
    required: tuple[str, ...],
) -> None:
    """Print Python to paste into an n8n Code node.

    NAME is hard_wall, normalize, validate or extract.
    """
    # Imported here so that the other commands start without the bundler.
    from hardwall.n8n.builders.clipboard import snippet_nodes
    from hardwall.snippets.bundle import build_snippet

    name = ALIASES.get(name, name)
    with exit_on_unusable_input():
        given_schema, given_example = options.schema_files(schema, example, formats)
        code = build_snippet(
            name,
            per_item=per_item,
            full=full,
            schema=given_schema,
            example=given_example,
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
