"""Runs `hardwall calibrate`."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

from click.testing import CliRunner

from hardwall.cli.main import app


def calibrate(*arguments):
    return CliRunner().invoke(app, ["calibrate", *map(str, arguments)])


def report(folder, *options):
    return json.loads(calibrate(folder, "--format", "json", *options).stdout)


def by_name(found):
    return {agent["name"]: agent for agent in found["agents"]}


def suggestions(found):
    return {(limit["node"], limit["setting"]): limit for limit in found["guard_limits"]}


def applied(runs_folder, run, *others):
    """The workflows of `run` after `--apply`, by name. One of `others` replaces its namesake."""
    workflows = {raw["name"]: raw for raw in (*(each["workflowData"] for each in run), *others)}
    with TemporaryDirectory() as folder:
        for name, raw in workflows.items():
            Path(folder, f"{name}.json").write_text(json.dumps(raw, indent=2))
        result = calibrate(runs_folder, "--apply", folder)
        assert result.exit_code == 0, result.output
        return {path.stem: json.loads(path.read_text()) for path in Path(folder).iterdir()}
