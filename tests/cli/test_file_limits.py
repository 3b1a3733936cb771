"""Workflows, executions and team files at and past the limits, through the commands."""

import json

import pytest

from tests.support import large_inputs
from tests.support.capped import run_capped
from tests.support.lint_canvas import team
from tests.support.recorded_runs import executions, recordings

GOOD = {"lint": json.dumps(team(3).json), "trace": json.dumps(executions("two-topics")[0])}
GOOD["calibrate"] = GOOD["trace"]
LISTED = {"lint": "workflows", "trace": "executions"}


@pytest.fixture
def run(tmp_path):
    def run_on(parts, command, *options):
        with (tmp_path / "input.json").open("w") as file:
            file.writelines(parts)
        done = run_capped(tmp_path, ["-m", "hardwall", command, "input.json", *options])
        (tmp_path / "input.json").unlink()
        assert "Traceback" not in done.stderr
        return done

    return run_on


def with_extra(command, *parts):
    return [GOOD[command][:-1], ', "extra": ', *parts, "}"]


def megabytes_of_text(count):
    return '"', *["x" * 2**20] * count, '"'


def three(command, middle, form):
    last = GOOD[command].replace('"id": "', '"id": "9', 1)
    opening, between, closing = ("[", ",", "]") if form == "list" else ("", "\n", "")
    return [opening, GOOD[command], between, *middle, between, last, closing]


@pytest.mark.parametrize("form", ["list", "lines"])
@pytest.mark.parametrize(
    ("command", "extra", "cause"),
    [
        ("lint", megabytes_of_text(51), "over 50 MB"),
        ("trace", megabytes_of_text(201), "over 200 MB"),
        *((each, ("[" * 200_000, "]" * 200_000), "900 levels") for each in LISTED),
        *((each, ("1" * 100_000,), "thousands of digits") for each in LISTED),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_one_past_a_limit_is_named_and_its_neighbours_are_read(run, form, command, extra, cause):
    done = run(three(command, with_extra(command, *extra), form), command, "--format=json")
    report = json.loads(done.stdout)
    assert (done.returncode, len(report[LISTED[command]])) == (2, 2)
    assert cause in report["skipped"][0]["reason"]


@pytest.mark.parametrize("form", ["list", "lines"])
@pytest.mark.parametrize("command", LISTED)
def test_broken_json_is_named_and_ends_the_file(run, form, command):
    done = run(three(command, with_extra(command, "oops"), form), command, "--format=json")
    report = json.loads(done.stdout)
    assert (done.returncode, len(report[LISTED[command]])) == (2, 1)
    assert "its JSON is broken at line" in report["skipped"][0]["reason"]
    assert "Nothing after that was read" in report["skipped"][0]["reason"]


def test_a_cut_line_before_more_than_the_limit_is_not_called_too_large(run):
    done = run([GOOD["lint"][:-1], "\n", *with_extra("lint", *megabytes_of_text(51))], "lint")
    assert (done.returncode, "broken at line 2, column 1" in done.stderr) == (2, True)


@pytest.mark.parametrize("command", GOOD)
@pytest.mark.parametrize(
    "extra",
    [("[" * 880, "]" * 880), ('{"__proto__": {"nodes": 1e999}}',), megabytes_of_text(40)],
    ids=["deep", "odd", "large"],
)
def test_below_the_limits_extra_data_changes_nothing(run, command, extra):
    plain = run([GOOD[command]], command, "--format=json")
    assert run(with_extra(command, *extra), command, "--format=json").stdout == plain.stdout != ""


def test_one_bad_workflow_among_ten_thousand(run):
    lines = [GOOD["lint"][: 200 if n == 6_789 else None] + "\n" for n in range(10_000)]
    report = json.loads(run(lines, "lint", "--format=json").stdout)
    assert len(report["workflows"]) == 6_789
    assert ["line 679" in each["reason"] for each in report["skipped"]] == [True]


def test_a_file_too_large_to_edit_is_refused(run):
    done = run(with_extra("lint", *megabytes_of_text(51)), "lint", "--fix")
    assert (done.returncode, "over 50 MB" in done.stderr) == (2, True)


def test_a_guard_that_multiplies_tools_is_refused(run):
    done = run([json.dumps(large_inputs.one_guard_for_all(300))], "lint")
    assert (done.returncode, "50,000 guarded tools" in done.stderr) == (2, True)


def test_a_team_file_past_its_limit_is_refused(run):
    done = run(["a: [", "1, " * 10_000_000, "]"], "build")
    assert (done.returncode, "1,000,000 characters" in done.stderr) == (2, True)


@pytest.mark.parametrize("make", large_inputs.WORKFLOWS)
def test_a_large_workflow_is_guarded_and_linted_within_the_caps(run, make):
    done = run([json.dumps(make(2_000))], "lint", "--fix", "--add-guard", "--format=json")
    report = json.loads(done.stdout[done.stdout.index("{") :])
    assert report["workflows"]
    assert (report["skipped"], done.returncode < 2) == ([], True)


@pytest.mark.parametrize("make", large_inputs.RESULTS)
def test_a_large_result_is_traced_within_the_caps_and_leaks_nothing(run, make):
    done = run([json.dumps(make(2_000))], "trace", "--format=json")
    (traced,) = json.loads(done.stdout)["executions"]
    assert traced["model_calls"] == recordings("two-topics")["v3-tool"]["model_calls"]
    assert "PLANTED" not in done.stdout
