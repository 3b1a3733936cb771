"""Runs `hardwall trace`."""

import json

from click.testing import CliRunner

from hardwall.cli.main import app
from tests.support.recorded_runs import executions

RUN = executions("specialist-cut", "v3-workflow")


def trace(*arguments, stdin=None):
    return CliRunner().invoke(app, ["trace", *map(str, arguments)], input=stdin)


def counts(result):
    found = json.loads(result.stdout)["executions"]
    return sorted((run["id"], run["model_calls"], run["tokens"]) for run in found)


def lines(values, end="\n"):
    return "".join(json.dumps(value) + end for value in values)
