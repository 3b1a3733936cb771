"""The arguments that `hardwall trace` and `hardwall calibrate` share."""

import click

from hardwall.cli import options
from hardwall.cli.options import Command


def run_options(command: Command) -> Command:
    shared = [
        click.argument("sources", nargs=-1),
        options.url_to_read,
        click.option("--workflow", metavar="ID", help="With --url, this workflow's runs."),
        click.option(
            "--last",
            type=click.IntRange(1),
            metavar="N",
            help="How many of the newest runs to fetch.",
        ),
        options.output_format,
        click.option(
            "--html",
            type=options.PATH,
            metavar="FILE",
            help="Also write a page that loads nothing else.",
        ),
        click.option("--redact", is_flag=True, help="Leave out all message content."),
    ]
    for option in reversed(shared):
        command = option(command)
    return command
