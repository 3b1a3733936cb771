"""Every command finds the same files in a folder, and gives the same verdict on a damaged one."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from hardwall.cli.main import app
from hardwall.testing import HarnessError
from hardwall.testing.team.sources import load
from tests.support.recorded_runs import executions

(RUN,) = executions("two-topics")
WORKFLOW = RUN["workflowData"]


def succeeds(*arguments):
    return CliRunner().invoke(app, arguments, catch_exceptions=False).exit_code < 2


def loads(folder):
    try:
        return bool(load(folder).graphs)
    except HarnessError:
        return False


READERS = {
    "lint": (WORKFLOW, lambda: succeeds("lint", "in")),
    "lint --fix": (WORKFLOW, lambda: succeeds("lint", "in", "--fix", "--diff")),
    "calibrate --apply": (
        WORKFLOW,
        lambda: succeeds("calibrate", "run.json", "--apply", "in", "--diff"),
    ),
    "pytest": (WORKFLOW, lambda: loads("in")),
    "trace": (RUN, lambda: succeeds("trace", "in")),
    "calibrate": (RUN, lambda: succeeds("calibrate", "in")),
}


@pytest.mark.parametrize("reader", READERS)
@pytest.mark.parametrize(
    ("whole", "cut", "is_usable"),
    [
        ("a/b/one.json", None, True),
        ("a/ONE.JSON", None, True),
        ("one.txt", None, True),
        ("node_modules/one.json", None, False),
        (".old/one.json", None, False),
        ("one.json", "a/cut.json", False),
        ("one.json", "cut.jsonl", False),
        ("one.json", "notes.txt", True),
        ("one.json", ".old/cut.json", True),
    ],
)
def test_the_same_verdict(tmp_path, monkeypatch, reader, whole, cut, is_usable):
    monkeypatch.chdir(tmp_path)
    content, reads = READERS[reader]
    text = json.dumps(content)
    files = {"../run.json": json.dumps(RUN), "package.json": "{}", whole: text, cut: text[:-100]}
    Path("in").mkdir()
    for name in filter(None, files):
        Path("in", name).parent.mkdir(parents=True, exist_ok=True)
        Path("in", name).write_text(files[name])
    assert reads() == is_usable
