"""`hardwall build`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hardwall.cli import options
from hardwall.cli.init import TEAM_FILE
from hardwall.cli.terminal import FINDINGS, UNUSABLE_INPUT, exit_on_unusable_input, print_errors
from hardwall.display import plain

if TYPE_CHECKING:
    from hardwall.n8n.client import Client
    from hardwall.team.model import TeamFile


@click.command()
@click.argument("file", type=options.PATH, default=TEAM_FILE)
@click.option(
    "--out",
    type=options.PATH,
    help="A folder, or a .json file if the team is one workflow. "
    "By default, workflows/ beside the team file.",
)
@click.option("--check", is_flag=True, help="Write nothing, and exit 1 if the files are stale.")
@click.option("--push", is_flag=True, help="Also create or update the workflows in n8n.")
@click.option("--url", help="The n8n to push to, with the key in N8N_API_KEY.")
@click.option("--force", is_flag=True, help="Overwrite edits that were made by hand, or in n8n.")
def build(
    file: Path, out: Path | None, check: bool, push: bool, url: str | None, force: bool
) -> None:
    """Turn a team file into workflows that are ready to import.

    FILE is the team file, its folder, or - for standard input. By default it is team.yaml.
    """
    from hardwall.team.building import build_team
    from hardwall.team.document import TeamFileError
    from hardwall.team.output import plan_output
    from hardwall.team.reading import read_team_file
    from hardwall.team.tools import repeat_warning

    with exit_on_unusable_input():
        if push != bool(url) or (check and (push or force)):
            raise ValueError("Use --push with --url, and --check alone.")
        client = options.client_for(url)
        file = file / TEAM_FILE if file.is_dir() else file
        try:
            team, inputs = read_team_file(file)
        except TeamFileError as error:
            print_errors(f"{file}:{line}: {message}" for line, message in error.mistakes)
            raise SystemExit(UNUSABLE_INPUT) from None
        workflows = build_team(team)
        output = plan_output(workflows, out or file.parent / "workflows")
        if not check:
            output.write(inputs, force=force)
        for path, backup in () if check else sorted(output.backups.items()):
            click.echo(plain(f"Kept {path} as {backup}: it has no checksum, so it may hold edits."))
        for path in output.texts:
            state = ("Stale" if check else "Wrote") if path in output.stale else "Current"
            click.echo(f"{state} {plain(str(path))}")
        for path in output.left_over:
            click.echo(f"{'Left over' if check else 'Removed'} {plain(str(path))}")
        for name in () if check else output.replaced:
            click.echo(plain(f'This replaced the build of "{name}". Two teams need an --out each.'))
        if not check and (warning := repeat_warning(team)):
            click.secho(plain(warning), fg="yellow", err=True)
        failed = _push(client, team, list(workflows.values()), force) if client else False
    if failed or (check and (output.stale or output.left_over)):
        raise SystemExit(FINDINGS)


def _push(client: "Client", team: "TeamFile", workflows: list[dict[str, Any]], force: bool) -> bool:
    """Whether something is left for the user to put right."""
    from hardwall.cli.pushing import report_push
    from hardwall.n8n.pushing import push
    from hardwall.team.releases import PUSH_ADVICE, caveat, obstacle, release_at

    release = release_at(client.url)
    if release and (reason := obstacle(team, release)):
        print_errors([reason, "Nothing was pushed."])
        return True
    failed = report_push(client.url, push(client, workflows, PUSH_ADVICE, force=force))
    if release and (warning := caveat(team, release)):
        click.secho(warning, fg="yellow", err=True)
    return failed
