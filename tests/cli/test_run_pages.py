"""Where `trace` and `calibrate` may write."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from hardwall.cli.main import app
from tests.support.full_disk import full_disk
from tests.support.recorded_runs import executions


@pytest.fixture(params=["trace", "calibrate"])
def run(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, scenario in ("a", "two-topics"), ("b", "redirected"):
        Path(f"{name}.json").write_text(json.dumps(executions(scenario)))
    return lambda arguments: CliRunner().invoke(app, [request.param, *arguments.split()])


def files():
    return {path: path.read_bytes() for path in Path().iterdir()}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--html a.json b.json", "a.json, which is not a web page"),
        ("--html a.json a.json", "a.json is an input"),
        ("--html a.json .", "a.json is an input"),
        ("--html link.html a.json", "link.html is an input"),
    ],
)
def test_a_page_never_replaces_data(run, arguments, cause):
    Path("link.html").symlink_to("a.json")
    before, result = files(), run(arguments)
    assert (result.exit_code, result.stdout, files()) == (2, "", before)
    assert cause in result.stderr


@pytest.mark.parametrize("name", ["run.html", "run.page"])
def test_a_page_replaces_an_earlier_one(run, name):
    assert [run(f"{source} --html {name}").exit_code for source in ("a.json", "b.json")] == [0, 0]
    assert "out_of_scope" in Path(name).read_text()


def test_a_full_disk_leaves_the_old_page(run):
    Path("run.html").write_text("The old page")
    before = files()
    with full_disk(1000):
        result = run("a.json --html run.html")
    assert (result.exit_code, files()) == (2, before)
    assert "run.html" in result.stderr


@pytest.mark.parametrize("run", ["calibrate"], indirect=True)
def test_a_workflow_survives_a_full_disk_and_a_page_of_its_name(run, monkeypatch):
    monkeypatch.setattr("hardwall.calibrate.advice.ENOUGH_RUNS", 1)
    Path("team.json").write_text(json.dumps(executions("two-topics")[0]["workflowData"]))
    before = files()
    with full_disk(1000):
        assert run("a.json --apply team.json").exit_code == 2
    assert "team.json is an input" in run("a.json --apply team.json --html team.json").stderr
    assert files() == before
