"""`hardwall calibrate` on recorded runs."""

import json

import pytest

from tests.support.calibrate_command import by_name, calibrate, report
from tests.support.recorded_runs import executions, recordings, saved


def copies(folder, shape="v3-tool", under="", **counts):
    """Runs of one workflow, with ids of their own."""
    names = [under + name.replace("_", "-") for name, n in counts.items() for _ in range(n)]
    runs = [executions(name, shape) for name in names]
    for number, (execution,) in enumerate(runs):
        execution["id"], execution["workflowId"] = str(number), "W"
        execution["workflowData"]["id"] = "W"
    return saved(folder, *runs)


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
    assert ["Fix the loop" in warning for warning in triage["warnings"]] == [True]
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


@pytest.mark.parametrize("scenario", ["redirected", "two-topics"])
def test_no_report_or_page_quotes_a_key(tmp_path, scenario):
    key, page = "sk-" + "a1B2" * 6, tmp_path / "page.html"
    run = json.loads(json.dumps(executions(scenario)).replace("4521", f"4521 with {key}"))
    folder = saved(tmp_path, run)
    written = json.dumps(report(folder))
    assert ("[hidden]" in written) == (scenario == "redirected")
    calibrate(folder, "--html", page)
    assert "[hidden]" in page.read_text("utf-8")
    assert key not in written + page.read_text("utf-8")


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
    before, folder = workflow.read_text(), copies(tmp_path, two_topics=20)
    shown = calibrate(folder, "--apply", workflow, "--diff")
    assert (workflow.read_text(), shown.exit_code) == (before, 1)
    assert '+          "maxIterations": 5' in shown.stdout
    assert calibrate(folder, "--apply", workflow).exit_code == 0
    assert limits(workflow) == {"Triage": 5, "Billing": 4, "Orders": 4, "Sales": 10}
    assert json.loads(workflow.read_text())["settings"]["executionTimeout"] == 60
    again = calibrate(folder, "--apply", workflow, "--diff")
    assert (again.stdout, again.exit_code) == ("", 0)


def test_on_few_runs_a_limit_is_raised_but_none_is_lowered(tmp_path, workflow):
    workflow.write_text(
        workflow.read_text().replace('"maxIterations": 10', '"maxIterations": 3', 1)
    )
    before, folder = limits(workflow), copies(tmp_path, two_topics=19)
    assert "Only 19 healthy runs" in calibrate(folder, "--apply", workflow, "--diff").stderr
    said = calibrate(folder, "--apply", workflow).stderr
    assert "Billing: Max Iterations is not lowered to 4 on 19 healthy runs. That takes 20." in said
    assert (before["Triage"], limits(workflow)) == (3, before | {"Triage": 5})
    assert "executionTimeout" not in json.loads(workflow.read_text())["settings"]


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


def test_each_sub_workflow_gets_its_own_limit(tmp_path, workflow, monkeypatch):
    monkeypatch.setattr("hardwall.calibrate.advice.ENOUGH_RUNS", 1)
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
    assert "<h1><bdi>8 workflows</bdi> · 8 runs</h1>" in page.read_text()


def budgeted(folder, shape="v3-tool-guard", **counts):
    return copies(folder, shape, "budgeted/", **counts)


def budgets(found):
    return {
        (limit["node"], limit["setting"]): (limit["highest"], limit["suggested"])
        for limit in found["guard_limits"]
        if limit["node"] != "Guard"
    }


def budget_file(folder, scenario, **parameters):
    raw = executions(f"budgeted/{scenario}", "v3-tool-guard")[0]["workflowData"]
    next(n for n in raw["nodes"] if n["name"] == "Triage Budget")["parameters"] |= parameters
    (path := folder / "support.json").write_text(json.dumps(raw, indent=2))
    return path


def budget_in(path, name="Triage Budget"):
    (node,) = (node for node in json.loads(path.read_text())["nodes"] if node["name"] == name)
    return [node["parameters"][key] for key in ("maxModelCalls", "maxTokens", "maxCost")]


@pytest.mark.parametrize("shape", recordings("budgeted/batch"))
def test_a_budget_is_for_one_item_with_all_that_it_called(tmp_path, shape):
    recorded = recordings("budgeted/batch")[shape]
    assert budgets(report(saved(tmp_path, recorded["executions"]))) == {
        ("Triage Budget", "maxModelCalls"): (7, 21),
        ("Triage Budget", "maxTokens"): (recorded["tokens"] / 3, 10_000),
    }


def test_a_wound_down_run_lowers_no_budget_and_is_named(tmp_path):
    found = report(budgeted(tmp_path, true_id=1, calls_run_out=2, specialist_wound_down=1))
    assert (found["runs"], found["healthy_runs"]) == (4, 1)
    assert budgets(found)["Triage Budget", "maxModelCalls"] == (4, 200)
    assert by_name(found)["Billing"]["cut_off"] == 1
    assert found["notes"][0].startswith("In 2 runs, the turn's model calls ran out")


def test_corrections_count_as_model_calls_and_not_as_iterations(tmp_path):
    found = report(budgeted(tmp_path, corrected=1))
    assert [agent["healthy_iterations"] for agent in found["agents"]] == [
        {"3": 1},
        {"2": 1},
        {"2": 1},
    ]
    assert budgets(found)["Triage Budget", "maxModelCalls"] == (9, 27)


def test_budgets_are_written_to_the_top_agent_s_guard_only(tmp_path, tmp_path_factory):
    path = budget_file(tmp_path_factory.mktemp("files"), "corrected")
    before, folder = path.read_text(), budgeted(tmp_path, corrected=20)
    cost, suggested = budgets(report(folder))["Triage Budget", "maxCost"]
    assert 3 * cost <= suggested < 3.3 * cost
    shown = calibrate(folder, "--apply", path, "--diff")
    assert (path.read_text(), shown.exit_code) == (before, 1)
    assert '+        "maxModelCalls": 27' in shown.stdout
    assert "Max Tokens 2,000,000 → 10,000" in calibrate(folder, "--apply", path).stderr
    assert budget_in(path) == [27, 10_000, suggested]
    assert budget_in(path, "Billing Budget") == [200, 2_000_000, 0]


@pytest.mark.parametrize(
    ("runs", "parameters", "expected"),
    [
        (19, {}, [200, 2_000_000, 0]),
        (19, {"maxModelCalls": 0, "maxTokens": 5000}, [0, 10_000, 0]),
        (20, {"inputPrice": 0, "outputPrice": 0}, [27, 10_000, 0]),
    ],
    ids=["too few runs", "raised on few runs", "no prices"],
)
def test_a_budget_is_left_where_writing_it_could_stop_healthy_work(
    tmp_path, tmp_path_factory, runs, parameters, expected
):
    path = budget_file(tmp_path_factory.mktemp("files"), "corrected", **parameters)
    assert calibrate(budgeted(tmp_path, corrected=runs), "--apply", path).exit_code == 0
    assert budget_in(path) == expected


def test_a_sub_workflow_alone_sets_no_budget(tmp_path):
    _, *subs = executions("budgeted/two-topics", "v3-workflow")
    assert budgets(report(saved(tmp_path, subs))) == {}
