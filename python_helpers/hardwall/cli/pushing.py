"""Prints how a push goes, for each command that has `--push`."""

from collections.abc import Iterable

import click

from hardwall.cli.terminal import print_errors
from hardwall.display import plain
from hardwall.n8n.pushing import ConflictError, Pushed


def report_push(url: str, progress: Iterable[Pushed], *, err: bool = False) -> bool:
    """Whether something is left for the user to put right."""
    failed = False
    try:
        for name, workflow_id, action, fault, awaits_publishing in progress:
            click.echo(plain(f'{action.title()} "{name}" at {url}/workflow/{workflow_id}'), err=err)
            if fault:
                print_errors([f"  {fault}"])
                failed = True
            elif awaits_publishing:
                click.echo("  It is not published. To go live, publish it in n8n.", err=err)
    except ConflictError as error:
        print_errors([*error.reasons, "Nothing was pushed."])
        return True
    return failed
