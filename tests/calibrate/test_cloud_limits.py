"""`hardwall calibrate` on a team behind the guard workflow."""

import json

import pytest

from hardwall.cloud.guard import guard_workflow
from tests.support.calibrate_command import applied, by_name, calibrate, report, suggestions
from tests.support.many_runs import history, parameters_of
from tests.support.recorded_runs import recordings, saved

GUARD = "Hardwall guard"
each_shape = pytest.mark.parametrize("shape", recordings("cloud/two-topics"))


def settings_in(guard):
    rows = parameters_of(guard, "Settings")["assignments"]["assignments"]
    return {row["name"]: row["value"] for row in rows if row["name"].startswith("max")}


def fields_of(workflow, tool):
    return parameters_of(workflow, tool)["workflowInputs"]["value"]


def with_options(runs, options):
    for root, *_ in runs:
        fields_of(root["workflowData"], "Billing")["options"] = options
    return runs


@each_shape
def test_the_guard_s_settings_and_the_specialists_limits_are_written(tmp_path, shape):
    runs = history({"cloud/two-topics": 20}, shape)
    found = report(saved(tmp_path, *runs))
    assert (found["runs"], found["healthy_runs"]) == (20, 20)
    assert list(by_name(found)) == ["Triage", "Billing", "Orders"]
    written = applied(tmp_path, runs[0], guard_workflow())
    limits = {"maxAttemptsPerTopic": 2, "maxDelegations": 4, "maxOutOfScope": 2}
    assert settings_in(written[GUARD]) == limits
    assert parameters_of(written["Billing"], "Billing")["options"]["maxIterations"] == 4
    assert "executionTimeout" not in written[GUARD]["settings"]


@each_shape
def test_refused_work_is_reported_for_the_guard_s_settings(tmp_path, shape):
    (run,) = history({"cloud/limit-refuses": 1}, shape)
    found = suggestions(report(saved(tmp_path, run)))
    assert found["Settings", "maxDelegations"]["refused_need"] == 5
    assert settings_in(applied(tmp_path, run)[GUARD])["maxDelegations"] == 3


def test_a_tool_s_own_limit_is_written_in_its_options(tmp_path):
    options = '{"taskFields": "Búsqueda", "maxDelegations": 2}'
    (run,) = with_options(history({"cloud/two-topics": 1}, "v3-cloud"), options)
    saved(tmp_path, run)
    workflow = applied(tmp_path, run)["Support"]
    assert fields_of(workflow, "Billing")["options"] == options.replace("2", "3")
    assert not fields_of(workflow, "Orders").get("options")


def test_options_that_an_expression_computes_are_left(tmp_path):
    options = "={{ JSON.stringify({ maxDelegations: $json.most }) }}"
    (run,) = with_options(history({"cloud/two-topics": 1}, "v3-cloud"), options)
    saved(tmp_path, run)
    assert fields_of(applied(tmp_path, run)["Support"], "Billing")["options"] == options


def test_a_guard_is_not_tightened_on_a_team_with_no_runs(tmp_path):
    runs = history({"cloud/two-topics": 20}, "v3-cloud")
    other = runs[0][0]["workflowData"] | {"id": "other", "name": "Newsroom"}
    assert "every team that calls it" in report(saved(tmp_path, *runs))["notes"][0]
    written = applied(tmp_path, runs[0], guard_workflow(), other)
    assert settings_in(written[GUARD]) == settings_in(guard_workflow())


def test_the_guard_s_file_is_asked_for(tmp_path, tmp_path_factory):
    (run,) = history({"cloud/two-topics": 1}, "v3-cloud")
    path = tmp_path_factory.mktemp("files") / "support.json"
    path.write_text(json.dumps(run[0]["workflowData"]))
    said = calibrate(saved(tmp_path, run), "--apply", path).stderr
    assert f"{GUARD} / Settings is in another workflow" in said


def test_runs_without_the_guard_s_executions_set_none_of_its_limits(tmp_path):
    found = report(saved(tmp_path, history({"cloud/two-topics": 1}, "v3-cloud")[0][:1]))
    assert (suggestions(found), list(by_name(found))) == ({}, ["Triage"])
    assert "Some sub-executions or model calls are missing from 1 run." in found["notes"]


def test_the_ceiling_follows_the_guard_s_new_settings(tmp_path):
    runs = history({"cloud/two-topics": 20}, "v3-cloud")
    for root, *_ in runs:
        del root["workflowData"]["connections"]["Sales"]
    (ceiling,) = report(saved(tmp_path, *runs))["ceilings"]
    # Five calls of Triage, and four delegations of four iterations each.
    assert ceiling["after"]["model_calls"] == 5 + 4 * 4 < ceiling["before"]["model_calls"]
