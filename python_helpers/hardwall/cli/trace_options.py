"""The arguments that `hardwall trace` and `hardwall calibrate` share."""

from pathlib import Path
from typing import Annotated

import typer

from hardwall.cli.terminal import Format

Sources = Annotated[
    list[str] | None,
    typer.Argument(
        help="Files, folders, - for standard input, editor URLs, or with --url execution ids.",
        show_default=False,
    ),
]
Url = Annotated[
    str | None,
    typer.Option(help="A live n8n to read, with the key in N8N_API_KEY. It is never changed."),
]
Workflow = Annotated[
    str | None, typer.Option("--workflow", metavar="ID", help="With --url, this workflow's runs.")
]
Last = Annotated[
    int | None, typer.Option(min=1, metavar="N", help="How many of the newest runs to fetch.")
]
Html = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Also write a page that loads nothing else.")
]
Redact = Annotated[bool, typer.Option("--redact", help="Leave out all message content.")]
OutputFormat = Annotated[Format, typer.Option("--format", help="How to print.")]
