"""Runs recorded behind today's guard. Those of release 0.1.0 are in test_trace.py."""

import json

import pytest
from click.testing import CliRunner

from hardwall.cli.main import app
from hardwall.trace import trace_execution
from hardwall.trace.reports.document import trace_json
from hardwall.trace.reports.text import trace_text
from tests.support.recorded_runs import executions, recordings, saved, text_of, traced
from tests.support.runs.guarded import GUARDED

each_shape = pytest.mark.parametrize("shape", recordings("guarded/passed"))


def decisions(name, shape):
    calls = traced(f"guarded/{name}", shape).tree[0].calls
    return [(c.name, c.state, c.guard.decision, c.guard.rule, c.status_for_caller) for c in calls]


def test_the_recordings_hold_both_formats_of_the_log():
    for name, number in ("two-topics", 1), ("guarded/two-topics", 2):
        assert f'"format":{number}' in text_of(name)
        assert f'"format":{3 - number}' not in text_of(name)


@pytest.mark.parametrize("scenario", GUARDED, ids=lambda scenario: scenario.name)
def test_the_findings_and_the_counts_are_right(scenario):
    for shape in scenario.shapes():
        recorded = recordings(f"guarded/{scenario.name}")[shape.label]
        trace = trace_execution(recorded["executions"][0], recorded["executions"][1:])
        assert sorted({each.rule for each in trace.findings}) == scenario.expected(shape), shape
        assert (trace.model_calls, trace.tokens) == (recorded["model_calls"], recorded["tokens"])
    assert "node_modules" not in text_of(f"guarded/{scenario.name}")


@each_shape
@pytest.mark.parametrize("redact", [False, True])
def test_a_passed_answer_is_never_called_resolved(shape, redact):
    trace = traced("guarded/passed", shape, redact=redact)
    calls = [step for step in trace_json(trace, {})["tree"][0]["children"] if "guard" in step]
    assert [(c["status"], c["refusal"], c["guard"]["status"]) for c in calls] == [(None,) * 3] * 2
    assert [call["guard"]["case"] for call in calls] == [0, 1]
    assert calls[0]["reply"] == (None if redact else "It comes on Friday.")
    assert trace_text(trace, detail="brief").count("guard passed") == 2
    assert "resolved" not in trace_text(trace)


@each_shape
def test_a_replayed_answer_with_a_status_of_its_own_is_no_contract(shape):
    assert decisions("passed-again", shape) == [
        ("Orders", "finished", "passed", None, None),
        ("Orders", "not-run", "replayed", "identical_call", None),
    ]


@each_shape
def test_invalid_arguments_are_no_delegation(tmp_path, shape):
    assert decisions("corrected-call", shape) == [
        ("Billing", "not-run", "refused", "invalid_arguments", None),
        ("Billing", "finished", "passed", None, None),
    ]
    folder = saved(tmp_path, executions("guarded/corrected-call", shape))
    found = json.loads(CliRunner().invoke(app, ["calibrate", folder, "--format", "json"]).stdout)
    assert found["healthy_runs"] == 1
    limits = {limit["setting"]: limit["highest"] for limit in found["guard_limits"]}
    assert limits == {"maxDelegations": 1, "maxOutOfScope": 0}


@each_shape
def test_a_retry_that_the_guard_refused_is_a_hint(shape):
    assert decisions("nothing-new", shape)[1][1:4] == ("not-run", "refused", "nothing_new")
    assert [each.severity for each in traced("guarded/nothing-new", shape).findings] == ["hint"]
