"""The `hardwall` command."""

import click

import hardwall
from hardwall.cli.build import build
from hardwall.cli.calibrate import calibrate
from hardwall.cli.check import check
from hardwall.cli.init import init
from hardwall.cli.lint import lint
from hardwall.cli.record import record
from hardwall.cli.snippet import snippet
from hardwall.cli.trace import trace


@click.group(
    commands=[init, build, snippet, check, lint, trace, calibrate, record],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(hardwall.__version__, message="%(version)s")
def app() -> None:
    """The reliability kit for n8n agents that delegate to other agents.

    Exit 0 is clean, 1 means findings, and 2 means unusable input.
    """
