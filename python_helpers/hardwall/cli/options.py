"""The options that several commands share."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from hardwall.display import plain

if TYPE_CHECKING:
    from hardwall.n8n.client import Client

Command = TypeVar("Command", bound=Callable[..., Any])

# Each command says itself why a file cannot be read, and goes on with the others.
PATH = click.Path(path_type=Path, readable=False)


def one_of(*names: str, values: Sequence[str], help: str) -> Callable[[Command], Command]:
    """An option that takes one of `values`, and by default the first."""
    kind = click.Choice(values, case_sensitive=False)
    return click.option(*names, type=kind, default=str(values[0]), show_default=True, help=help)


def client_for(url: str | None) -> "Client | None":
    """Only a command that is given a URL loads the HTTP client."""
    if not url:
        return None
    from hardwall.n8n.client import connect

    return connect(url)


def schema_files(schema: Path | None, example: Path | None, formats: bool) -> tuple[Any, Any]:
    """What the files of these two options hold. It prints what is doubtful in the schema."""
    if not (schema or example):
        return None, None
    # jsonschema takes longer to import than most commands take to run.
    from hardwall.snippets.user_schema import misspelt_keywords, read_example, read_schema

    written = read_schema(schema, formats) if schema else None
    for warning in misspelt_keywords(written) if schema else ():
        click.secho(f"Warning: {plain(warning)}", fg="yellow", err=True)
    return written, read_example(example) if example else None


output_format = one_of("--format", "output_format", values=["text", "json"], help="How to print.")
check_formats = click.option(
    "--check-formats", "formats", is_flag=True, help='Also check each "format".'
)
url_to_read = click.option(
    "--url", help="A live n8n to read, with the key in N8N_API_KEY. It is never changed."
)
