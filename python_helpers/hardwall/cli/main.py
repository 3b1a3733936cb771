"""The `hardwall` command."""

from typing import Annotated

import typer

import hardwall
from hardwall.cli.build import build
from hardwall.cli.calibrate import calibrate
from hardwall.cli.check import check
from hardwall.cli.init import init
from hardwall.cli.lint import lint
from hardwall.cli.snippet import snippet
from hardwall.cli.trace import trace

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(init)
app.command()(build)
app.command()(snippet)
app.command()(check)
app.command()(lint)
app.command()(trace)
app.command()(calibrate)


def _print_version(wanted: bool) -> None:
    if wanted:
        typer.echo(hardwall.__version__)
        raise typer.Exit


@app.callback()
def main(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """The reliability kit for n8n agents that delegate to other agents.

    Exit 0 is clean, 1 means findings, and 2 means unusable input.
    """
