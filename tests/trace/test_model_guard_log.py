"""Runs recorded with Model Guards and an Outcome."""

import json

import pytest

from hardwall.trace import trace_execution
from hardwall.trace.reports.document import trace_json
from hardwall.trace.reports.page import trace_page
from hardwall.trace.reports.text import trace_text
from tests.support.recorded_runs import executions, recordings, text_of, traced
from tests.support.runs.budgeted import BUDGETED, FORMATS


def each_shape(name):
    return pytest.mark.parametrize("shape", recordings(f"budgeted/{name}"))


def models_of(turn):
    return [
        (step.iteration, step.model_guard.purpose, step.model_guard.reason)
        for step in turn.children
        if step.kind == "model"
    ]


def agent_of(call):
    return call.children[0] if call.kind == "workflow" else call


def node_of(execution, name):
    return next(node for node in execution["workflowData"]["nodes"] if node["name"] == name)


@pytest.mark.parametrize("scenario", BUDGETED, ids=lambda scenario: scenario.name)
def test_the_findings_are_right_and_each_call_is_counted_once(scenario):
    for shape in scenario.shapes():
        recorded = recordings(f"budgeted/{scenario.name}")[shape.label]
        root, *subs = recorded["executions"]
        trace = trace_execution(root, subs)
        assert sorted({each.rule for each in trace.findings}) == scenario.expected(shape), shape
        # The scripted model counts only the calls that it has answered.
        counts = recorded["model_calls"], recorded["tokens"]
        if scenario.name == "time-runs-out":
            assert (trace.model_calls, trace.totals.is_estimate) == (1, True)
            continue
        assert (trace.model_calls, trace.tokens, trace.is_complete) == (*counts, True), shape
        assert not trace.totals.is_estimate or shape.budget is None
        if scenario.name not in ("shared-model", "fallback-model"):
            by_agent = {name: own.model_calls for (_, name), own in trace.agents.items()}
            assert {k: v for k, v in by_agent.items() if v} == recorded["calls_by_agent"], shape
        for execution in root, *subs:
            del execution["workflowData"]
        assert trace_execution(root, subs).model_calls == counts[0], shape
    assert "node_modules" not in text_of(f"budgeted/{scenario.name}")


@each_shape("batch")
def test_each_item_of_a_batch_is_a_turn_with_its_own_two_rounds(shape):
    trace = traced("budgeted/batch", shape)
    assert [turn.task for turn in trace.tree] == ["Ticket A", "Ticket B", "Ticket C"]
    for turn in trace.tree:
        made = [(call.iteration, call.task) for call in turn.calls]
        assert made == [(1, f"Billing part of {turn.task}"), (2, f"Orders part of {turn.task}")]
        assert (turn.iterations, turn.reply) == (3, f"Closed {turn.task}")
    assert [(each.item, each.ok) for each in trace.outcomes] == [(0, True), (1, True), (2, True)]


@each_shape("batch-troubled")
def test_a_correction_and_a_wind_down_stay_with_their_items(shape):
    trace = traced("budgeted/batch-troubled", shape)
    corrected, wound_down, _ = trace.tree
    assert [turn.task for turn in trace.tree] == ["Ticket A", "Ticket B", "Ticket C"]
    assert [(turn.iterations, len(turn.calls)) for turn in trace.tree] == [(3, 2), (1, 0), (3, 2)]
    assert models_of(corrected)[:2] == [(1, "request", None), (1, "correction", "unknown_tool")]
    assert models_of(wound_down)[2:] == [(1, "wind_down", "unknown_tool")]
    assert [turn.wound_down for turn in trace.tree] == [None, "unknown_tool", None]
    assert wound_down.reply == "Here is what I have."
    (finding,) = trace.findings
    assert (finding.evidence, finding.count) == ([wound_down], 1)
    assert "fallback" not in trace_text(trace)


@each_shape("corrected")
def test_a_correction_is_no_iteration(shape):
    (triage,) = traced("budgeted/corrected", shape).tree
    billing = agent_of(triage.calls[0])
    assert [call.iteration for call in triage.calls] == [1, 2]
    assert (triage.iterations, billing.iterations) == (3, 2)
    assert models_of(billing)[1:] == [(2, "request", None), (2, "correction", "empty_answer")]


@each_shape("stubborn")
@pytest.mark.parametrize("redact", [False, True])
def test_a_fallback_answer_shows_in_every_report(shape, redact):
    trace = traced("budgeted/stubborn", shape, redact=redact)
    (finding,) = trace.findings
    assert finding.message == (
        "Billing and Orders rejected one case. "
        "Triage was wound down, because it went on calling after a final refusal. "
        "It gave the fallback answer."
    )
    for report in trace_text(trace), trace_page(trace, {}, [], redacted=redact).decode():
        for words in "wound down: ignored refusal", "wind-down: ignored refusal", "Needs Attention":
            assert words in report
    (triage,) = trace_json(trace, {})["tree"]
    entry = {"node": "Triage Budget", "purpose": "fallback", "reason": "ignored_refusal"}
    assert triage["model_guard"] == entry | {"stop": "answer"}
    assert triage["children"][-1]["model_guard"]["purpose"] == "wind_down"


@each_shape("calls-run-out")
@pytest.mark.parametrize("has_subs", [True, False])
def test_a_specialist_s_wind_down_has_its_cause_even_without_its_sub_execution(shape, has_subs):
    root, *subs = executions("budgeted/calls-run-out", shape)
    findings = trace_execution(root, subs if has_subs else []).findings
    assert [(each.rule, each.node, each.count) for each in findings] == [
        ("wound-down", name, 1) for name in ("Triage", "Billing")
    ]
    assert all("(Max Model Calls)" in each.message for each in findings)


@pytest.mark.parametrize("format", FORMATS)
def test_a_cut_by_the_token_limit_shows_on_every_format(format):
    trace = traced(f"budgeted/cut-on-{format}")
    assert "token limit" in trace.findings[0].message
    assert [step.name for step in trace.steps() if step.hit_token_limit] == [
        "Triage",
        "Triage Model",
    ]


@each_shape("batch-escalates")
def test_the_outcome_names_the_item_that_needs_a_person(shape):
    trace = traced("budgeted/batch-escalates", shape)
    outcomes = trace_json(trace, {})["outcomes"]
    assert [each["ok"] for each in outcomes] == [True, False, True]
    left = [{"specialist": "Orders", "status": "needs_human", "reason": None}]
    assert outcomes[1] == {
        "node": "Outcome",
        "item": 1,
        "ok": False,
        "ended_by": "answer",
        "unhandled": left,
    }
    assert "Outcome, item 2  Needs Attention  Orders needs_human" in trace_text(
        trace, detail="brief"
    )


@pytest.mark.parametrize("shape", ["v2-tool-guard", "v3-workflow-guard"])
@pytest.mark.parametrize(
    ("name", "proof", "rule", "severities"),
    [
        ("true-id", "held", None, []),
        ("invented-id", "doubted", "unproven_id", ["warning"]),
        ("tool-failed", "doubted", "tool_failed", ["warning"]),
    ],
)
def test_the_guard_s_proof_is_shown(shape, name, proof, rule, severities):
    trace = traced(f"budgeted/{name}", shape)
    guard = trace_json(trace, {})["tree"][0]["children"][1]["guard"]
    assert (guard["proof"], guard["rule"]) == (proof, rule)
    assert f"proof {proof}" in trace_text(trace)
    assert [each.severity for each in trace.findings] == severities


@pytest.mark.parametrize("shape", ["v2-tool", "v3-tool", "v2-workflow", "v3-workflow"])
def test_with_no_schema_an_invented_id_is_a_hint_that_names_no_field(shape):
    (finding,) = traced("budgeted/invented-id", shape).findings
    assert (finding.severity, finding.node) == ("hint", "Billing")
    assert "refund_id" not in finding.message


def unchecked(name, **settings):
    """A run as it is stored when the guard cannot see into the sub-workflow, and lets it pass."""
    root, *subs = executions(f"budgeted/{name}", "v3-workflow-guard")
    (run,) = root["data"]["resultData"]["runData"]["Guard"]
    run["data"]["ai_tool"][1][0]["json"] |= {"proof": "not checked", "rule": None}
    run["data"]["ai_tool"][1][0]["json"]["result"]["status"] = "resolved"
    node_of(root, "Guard")["parameters"]["specialists"]["specialist"][0] |= settings
    return root, subs


@pytest.mark.parametrize(
    ("name", "settings", "expected"),
    [
        ("invented-id", {}, "its refund_id came from none of its tools"),
        (
            "invented-id",
            {"schemaType": "example", "dataExample": '{"refund_id": "A"}'},
            "refund_id",
        ),
        ("invented-id", {"exemptFields": "draft_id, refund_id"}, None),
        ("invented-id", {"dataSchema": '{"required": ["amount"]}'}, None),
        ("true-id", {"mustCall": "Billing_Lookup"}, None),
        ("true-id", {"mustCall": "Billing Lookup, Refund"}, "no successful call to Refund"),
    ],
)
def test_a_claim_that_the_guard_could_not_check_is_held_to_its_settings(name, settings, expected):
    findings = trace_execution(*unchecked(name, **settings)).findings
    assert [(f.severity, expected in f.message) for f in findings] == [("error", True)] * bool(
        expected
    )


def test_an_id_from_the_prompt_or_from_a_specialist_with_no_tools_is_no_claim():
    root, (sub,) = unchecked("invented-id")
    told = json.loads(json.dumps(sub).replace("System: ", "System: Use RF-999. "))
    assert trace_execution(root, [told]).findings == []
    node_of(sub, "Billing Lookup")["disabled"] = True
    assert trace_execution(root, [sub]).findings == []


def test_an_id_that_the_sub_workflow_adds_after_its_agent_is_no_claim():
    root, (sub,) = unchecked("invented-id")
    without = json.loads(json.dumps(sub).replace("RF-999", ""))
    assert trace_execution(root, [without]).findings == []


def test_a_claim_with_no_tool_call_in_a_run_of_0_1_0(shared):
    (execution,) = json.loads((shared / "faults/runs/claim-no-tool.json").read_text("utf-8"))
    (finding,) = trace_execution(execution).findings
    assert (finding.rule, finding.severity, finding.node) == ("unproven-claim", "error", "Bookings")


@pytest.mark.parametrize("shape", ["v2-tool", "v3-tool"])
def test_a_call_is_counted_once_when_only_the_guard_or_only_the_model_logged_it(shape):
    recorded = recordings("budgeted/two-topics")[shape]
    (execution,) = recorded["executions"]
    runs = execution["data"]["resultData"]["runData"]
    del runs["Billing Model"]
    del runs["Triage Budget"][-1]["data"]
    trace = trace_execution(execution)
    assert (trace.model_calls, trace.tokens) == (recorded["model_calls"], recorded["tokens"])
    assert [trace.steps(name)[0].iterations for name in ("Triage", "Billing")] == [3, 2]
