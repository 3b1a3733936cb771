"""Follows docs/tutorial.md in an empty folder."""

import shlex
import subprocess
import sys
from pathlib import Path

from tests.support.pages import blocks
from tests.support.replies import ROOT

PAGE = ROOT / "docs/tutorial.md"


def run(commands):
    lines = ([sys.executable, "-m", *shlex.split(line)] for line in commands.splitlines())
    return "".join(subprocess.check_output(line, text=True) for line in lines)


def test_the_tutorial_ends_in_a_tested_team(hardwall_team, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    init, build = blocks(PAGE, "sh")
    (ruling,), (tests,) = blocks(PAGE, "yaml"), blocks(PAGE, "python")
    run(init)
    with Path("team.yaml").open("a") as file:
        file.write(ruling)
    assert "3 workflows: no findings." in run(build)
    assert "customs fees" in Path("workflows/triage.json").read_text("utf-8")
    # In this process, since a second pytest would start a second n8n.
    defined = {}
    exec(tests, defined)
    defined["test_a_parcel_question_goes_to_orders"](hardwall_team)
    defined["test_a_loop_ends_in_the_fallback_answer"](hardwall_team)
