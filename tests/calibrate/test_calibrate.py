"""`hardwall calibrate` on recorded runs."""

import json

import pytest
from click.testing import CliRunner

from hardwall.cli.main import app
from tests.support.recorded_runs import executions, recordings, saved


def calibrate(*arguments):
    return CliRunner().invoke(app, ["calibrate", *map(str, arguments)])


def report(folder, *options):
    return json.loads(calibrate(folder, "--format", "json", *options).stdout)


def copies(folder, **counts):
    """Runs of one workflow, with ids of their own."""
    runs = [executions(name.replace("_", "-")) for name, n in counts.items() for _ in range(n)]
    for number, (execution,) in enumerate(runs):
        execution["id"], execution["workflowId"] = str(number), "W"
        execution["workflowData"]["id"] = "W"
    return saved(folder, *runs)


def by_name(found):
    return {agent["name"]: agent for agent in found["agents"]}


def limits(path):
    nodes = json.loads(path.read_text())["nodes"]
    options = {node["name"]: node["parameters"].get("options", {}) for node in nodes}
    return {name: own["maxIterations"] for name, own in options.items() if "maxIterations" in own}


@pytest.fixture
def workflow(tmp_path_factory):
    path = tmp_path_factory.mktemp("files") / "support.json"
    path.write_text(json.dumps(executions("two-topics")[0]["workflowData"], indent=2))
    return path


def test_the_limit_is_the_highest_of_healthy_runs_plus_two(tmp_path):
    found = report(copies(tmp_path, two_topics=19, parallel=1, ping_pong=1))
    triage, billing = by_name(found)["Triage"], by_name(found)["Billing"]
    assert (found["runs"], found["healthy_runs"]) == (21, 20)
    assert triage["iterations"] == {"2": 1, "3": 19, "10": 1}
    assert (triage["recommended"], billing["recommended"]) == (5, 6)
    assert billing["warnings"] == []
    assert ["hides the true need" in warning for warning in triage["warnings"]] == [True]
    assert found["never_called"] == ["Sales"]
    (ceiling,) = found["ceilings"]
    # Sales never ran, so it keeps its 10 and is the dearest specialist.
    assert (ceiling["before"]["model_calls"], ceiling["after"]["model_calls"]) == (110, 55)


@pytest.mark.parametrize(("healthy", "is_flagged"), [(19, False), (18, True)])
def test_more_than_5_percent_at_the_limit_is_flagged(tmp_path, healthy, is_flagged):
    folder = copies(tmp_path, two_topics=healthy, last_iteration=1)
    triage = by_name(report(folder))["Triage"]
    assert (triage["flagged"], triage["cut_off"]) == (is_flagged, 0)
    assert any("with under 20" in warning for warning in triage["warnings"]) == is_flagged
    assert calibrate(folder).exit_code == is_flagged


def test_without_a_healthy_run_nothing_is_recommended_or_written(tmp_path, workflow):
    before, folder = workflow.read_bytes(), copies(tmp_path, ping_pong=2)
    assert by_name(report(folder, "--apply", workflow))["Triage"]["recommended"] is None
    assert workflow.read_bytes() == before


@pytest.mark.parametrize("redact", [(), ("--redact",)])
def test_bounces_count_cases_and_give_samples(tmp_path, redact):
    folder = copies(tmp_path, ping_pong=1, redirected=2, both_reject=1, two_topics=1)
    samples = [] if redact else ["Check order 4521 for a duplicate shipping charge."]
    assert report(folder, *redact)["bounces"] == [
        {"pair": ["Billing", "Orders"], "cases": 4, "both_rejected": 2, "samples": samples}
    ]


@pytest.mark.parametrize(
    ("scenario", "shape", "expected"),
    [
        ("redirected", "v2-tool-guard", {("maxDelegations", 4), ("maxOutOfScope", 3)}),
        ("plain-guard", "v3-tool", {("maxCalls", 3), ("maxCallsPerTool", 3)}),
    ],
)
def test_guard_limits_and_a_time_out_are_suggested(tmp_path, scenario, shape, expected):
    (execution,) = executions(scenario, shape)
    execution |= {"startedAt": "2026-01-01T00:00:00.000Z", "stoppedAt": "2026-01-01T00:00:41.000Z"}
    found = report(saved(tmp_path, [execution]))
    assert {(limit["setting"], limit["suggested"]) for limit in found["guard_limits"]} == expected
    assert [timeout["suggested"] for timeout in found["timeouts"]] == [150]


def test_diff_shows_what_apply_then_writes(tmp_path, workflow):
    before, folder = workflow.read_text(), copies(tmp_path, two_topics=2)
    shown = calibrate(folder, "--apply", workflow, "--diff")
    assert (workflow.read_text(), shown.exit_code) == (before, 1)
    assert '+          "maxIterations": 5' in shown.stdout
    assert "Only 2 healthy runs" in shown.stderr
    assert calibrate(folder, "--apply", workflow).exit_code == 0
    assert limits(workflow) == {"Triage": 5, "Billing": 4, "Orders": 4, "Sales": 10}
    assert json.loads(workflow.read_text())["settings"]["executionTimeout"] == 60
    again = calibrate(folder, "--apply", workflow, "--diff")
    assert (again.stdout, again.exit_code) == ("", 0)


def test_an_expression_and_a_time_out_that_is_set_are_left(tmp_path, workflow):
    raw = json.loads(workflow.read_text())
    raw["settings"]["executionTimeout"] = 900
    next(n for n in raw["nodes"] if n["name"] == "Triage")["parameters"]["options"][
        "maxIterations"
    ] = "={{ $json.n }}"
    workflow.write_text(json.dumps(raw))
    assert (
        "not a fixed number"
        in calibrate(copies(tmp_path, two_topics=1), "--apply", workflow).stderr
    )
    assert limits(workflow)["Triage"] == "={{ $json.n }}"
    assert json.loads(workflow.read_text())["settings"]["executionTimeout"] == 900


def test_each_sub_workflow_gets_its_own_limit(tmp_path, workflow):
    run = executions("parallel", "v2-workflow")
    for execution in run:
        raw = execution["workflowData"]
        workflow.with_name(f"{raw['name'].lower()}.json").write_text(json.dumps(raw))
    assert (
        "Billing is in another workflow"
        in calibrate(saved(tmp_path, run), "--apply", workflow).stderr
    )
    assert calibrate(tmp_path, "--apply", workflow.parent).exit_code == 0
    written = [
        limits(workflow.with_name(f"{name}.json")) for name in ("support", "billing", "orders")
    ]
    assert written == [{"Triage": 4}, {"Billing": 6}, {"Orders": 4}]


def test_another_workflow_is_never_edited(tmp_path, workflow):
    workflow.write_text(before := workflow.read_text().replace('"Support"', '"Other"'))
    result = calibrate(copies(tmp_path, two_topics=1), "--apply", workflow)
    assert (result.exit_code, workflow.read_text()) == (2, before)
    assert 'the id or name of "Support"' in result.stderr


def test_nothing_is_written_from_part_of_the_evidence(tmp_path, workflow):
    (tmp_path / "cut.json").write_text('{"startedAt": ')
    result = calibrate(copies(tmp_path, two_topics=1), "--apply", workflow)
    assert (result.exit_code, limits(workflow)["Triage"]) == (2, 10)


def test_runs_without_data_are_refused(tmp_path):
    (execution,) = executions("two-topics")
    result = calibrate(saved(tmp_path, [execution | {"data": None}]))
    assert result.exit_code == 2
    assert "includeData=true" in result.stderr


def test_the_page_of_many_workflows_has_a_short_heading(tmp_path):
    folder = saved(tmp_path, *(run["executions"] for run in recordings("two-topics").values()))
    calibrate(folder, "--html", page := tmp_path / "page.html")
    assert "<h1>8 workflows · 8 runs</h1>" in page.read_text()
