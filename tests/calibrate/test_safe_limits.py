"""Calibration never takes away room that real work needs."""

import copy
import json
from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hardwall.calibrate.calibration import Calibration
from hardwall.calibrate.evidence import Evidence
from hardwall.core.tables import GUARD_DEFAULTS, MODEL_GUARD_DEFAULTS
from hardwall.n8n.workflows.graph import Graph
from hardwall.trace import trace_execution
from tests.support.calibrate_command import applied, by_name, calibrate, report, suggestions
from tests.support.many_runs import history, parameters_of
from tests.support.recorded_runs import executions, recordings, saved, traced

GUARDED = "v3-tool-guard"
DEFAULTS = GUARD_DEFAULTS | MODEL_GUARD_DEFAULTS | {"maxIterations": 10}
POOL = "guarded/two-topics", "guarded/redirected", "reported/ping-pong", "specialist-cut"
FINISHING = "ping-pong-ends", "repeated-delegation", "retry-after-human", "tool-error-ignored"


def calibration_of(traces):
    evidence = Evidence()
    for trace in traces:
        evidence.add(trace)
    return Calibration(evidence)


def changes(old, new, name=None):
    """Each value that differs, after its name and its old value."""
    if isinstance(new, dict):
        for key, value in new.items():
            yield from changes(old.get(key, DEFAULTS.get(key)), value, key)
    elif isinstance(new, list):
        for pair in zip(old, new, strict=True):
            yield from changes(*pair, name)
    elif old != new:
        yield name, old, new


@cache
def trace_of(scenario):
    ((root, *subs),) = history({scenario: 1}, GUARDED)
    return trace_execution(root, subs)


@pytest.mark.parametrize(
    "scenario",
    [
        *("guarded/two-topics", "plain-guard", "budgeted/corrected", "budgeted/batch"),
        *("cloud/two-topics", "last-iteration", "loop"),
    ],
)
def test_three_runs_lower_nothing(scenario):
    for shape in recordings(scenario):
        calibration = calibration_of([traced(scenario, shape)] * 3)
        assert calibration.evidence.healthy_runs == 3
        for workflow_id, graph in calibration.evidence.workflows.items():
            edited = Graph(copy.deepcopy(graph.raw))
            list(calibration.apply(edited, workflow_id))
            assert all(old and new > old for _, old, new in changes(graph.raw, edited.raw))


@pytest.mark.parametrize(("healthy", "written"), [(0, 3), (1, 4), (20, 4)])
def test_refused_work_is_reported_and_raises_no_limit(tmp_path, healthy, written):
    runs = history({"guarded/two-topics": healthy, "reported/limit-refuses": 1}, GUARDED)
    found = report(saved(tmp_path, *runs))
    assert found["healthy_runs"] == healthy
    assert suggestions(found)["Guard", "maxDelegations"]["refused_need"] == 5
    workflow = applied(tmp_path, runs[-1])["Support"]
    assert parameters_of(workflow, "Guard")["maxDelegations"] == written
    assert parameters_of(workflow, "Triage")["options"]["maxIterations"] == 10
    said = calibrate(tmp_path).stdout
    assert "Check it. Refused work needed at least 5." in said
    assert "If that work was wanted, set 7 yourself." in said


@settings(max_examples=25)
@given(st.lists(st.sampled_from(POOL), max_size=40), st.integers(0, 40))
def test_no_other_runs_outvote_one_with_refused_work(scenarios, place):
    scenarios.insert(place, "reported/limit-refuses")
    calibration = calibration_of(map(trace_of, ["guarded/two-topics", *scenarios]))
    for limit in ("Guard", "maxDelegations"), ("Triage", "maxIterations"):
        suggestion = calibration.suggestions["Support", *limit]
        assert suggestion.suggested >= suggestion.current
    assert calibration.suggestions["Support", "Guard", "maxDelegations"].refused_need == 5


def test_an_agent_that_was_cut_off_keeps_its_limit_unless_it_looped(tmp_path, tmp_path_factory):
    for scenario, expected in ("110-calls", 10), ("ping-pong", 5):
        runs, folder = history({"two-topics": 20, scenario: 1}), tmp_path_factory.mktemp("runs")
        assert by_name(report(saved(folder, *runs)))["Triage"]["recommended"] == expected
        workflow = applied(folder, runs[0])["Support"]
        assert parameters_of(workflow, "Triage")["options"]["maxIterations"] == expected


def test_a_run_that_timed_out_lowers_nothing_that_it_used(tmp_path):
    runs = history({"two-topics": 20, "time-out": 1})
    found = report(saved(tmp_path, *runs))
    assert by_name(found)["Triage"]["recommended"] == 10
    assert "executionTimeout" not in applied(tmp_path, runs[0])["Support"]["settings"]


def test_a_count_that_is_a_lower_bound_is_marked_and_lowers_nothing(tmp_path):
    text = json.dumps(history({"budgeted/corrected": 20}, GUARDED))
    runs = json.loads(text.replace('"exact": true', '"exact": false'))
    tokens = suggestions(report(saved(tmp_path, *runs)))["Triage Budget", "maxTokens"]
    assert (tokens["is_exact"], tokens["healthy_runs"]) == (False, 0)
    assert f"highest healthy: at least {tokens['highest']:,}" in calibrate(tmp_path).stdout
    budget = parameters_of(applied(tmp_path, runs[0])["Support"], "Triage Budget")
    assert (budget["maxModelCalls"], budget["maxTokens"]) == (27, 2_000_000)


@pytest.mark.parametrize("shape", recordings("reported/retried"))
def test_a_retried_execution_counts_once(tmp_path, shape):
    found = report(saved(tmp_path, executions("reported/retried", shape)))
    assert (found["runs"], found["healthy_runs"], by_name(found)["Triage"]["turns"]) == (1, 0, 1)
    assert "leave out 1 retried execution" in found["notes"][0]


@pytest.mark.parametrize("shape", recordings("reported/one-round-batch"))
def test_a_batch_is_one_run_with_a_turn_for_each_item(shape):
    triage = calibration_of([traced("reported/one-round-batch", shape)] * 7).agents[0]
    assert (triage.use.healthy, triage.suggestion.healthy_runs) == ({2: 21}, 7)


def test_the_iteration_that_a_corrected_call_cost_is_made_room_for():
    calibration = calibration_of([traced("reported/wrong-type")])
    assert calibration.evidence.findings == {"bad-call": 1}
    assert (calibration.agents[1].highest, calibration.agents[1].recommended) == (3, 5)


def lasting(run, seconds):
    run[0] |= {
        "startedAt": "2026-01-01T00:00:00Z",
        "stoppedAt": f"2026-01-01T00:{seconds // 60:02}:{seconds % 60:02}Z",
    }
    return run


@cache
def unguarded(scenario):
    ((root, *subs),) = history({scenario: 1})
    return trace_execution(root, subs)


@pytest.mark.parametrize(
    "changes", [{"status": "error"}, {"status": "waiting"}, {"retryOf": "1"}], ids=str
)
def test_an_answer_outside_the_healthy_runs_keeps_its_room(tmp_path, changes):
    runs = history({"greeting": 20, "two-topics": 1})
    runs[-1][0] |= changes
    said = calibrate(saved(tmp_path, *runs)).stdout
    assert "10 now, 5 suggested (highest healthy: 1). Lower it. Another run needed 3" in said


@settings(max_examples=25)
@given(st.lists(st.sampled_from(FINISHING), max_size=4))
def test_no_turn_that_got_its_answer_would_be_cut_or_raises_a_limit(scenarios):
    traces = [*[unguarded("greeting")] * 20, *map(unguarded, scenarios)]
    (triage, *_) = calibration_of(traces).agents
    assert max(trace.tree[0].iterations for trace in traces) < triage.recommended <= triage.limit


@pytest.mark.parametrize("data", [None, {"resultData": {"runData": {"Import": [{}]}}}], ids=str)
def test_a_time_out_leaves_room_for_a_run_that_shows_no_agent(tmp_path, data):
    runs = history({"greeting": 21})
    lasting(runs[-1], 600)[0]["data"] = data
    assert (
        applied(saved(tmp_path, *runs), runs[0])["Support"]["settings"]["executionTimeout"] == 1800
    )


def test_no_time_out_is_set_where_another_trigger_may_take_longer(tmp_path):
    runs = history({"greeting": 20})
    for root, *_ in runs:
        root["workflowData"]["nodes"].append({"name": "Night", "type": "n8n-nodes-base.cron"})
    assert "executionTimeout" not in applied(saved(tmp_path, *runs), runs[0])["Support"]["settings"]
    assert "the slowest of 2 triggers" in calibrate(tmp_path).stdout


@pytest.mark.parametrize(("seconds", "suggested"), [(1, 40), (13, 40), (14, 60)])
def test_only_a_lack_of_room_raises_a_limit(tmp_path, seconds, suggested):
    (run,) = history({"greeting": 1})
    run[0]["workflowData"]["settings"]["executionTimeout"] = 40
    assert report(saved(tmp_path, lasting(run, seconds)))["timeouts"][0]["suggested"] == suggested


def test_a_file_that_has_gained_a_tool_since_the_runs_is_not_tightened(tmp_path):
    runs = history({"greeting": 20})
    grown = copy.deepcopy(runs[0][0]["workflowData"])
    grown["nodes"].append({"name": "Search", "type": "@n8n/n8n-nodes-langchain.toolCode"})
    grown["connections"]["Search"] = grown["connections"]["Billing"]
    assert applied(saved(tmp_path, *runs), runs[0], grown)["Support"] == grown
