"""Delegations through the guard workflow read like those through a Delegation Guard."""

import json

import pytest

from hardwall.cloud.guard import guard_workflow
from hardwall.trace import trace_execution
from hardwall.trace.reports.text import trace_text
from tests.support.recorded_runs import executions, recordings, traced
from tests.support.runs.reported import ON_CLOUD
from tests.support.trace_command import counts, lines, trace

each_scenario = pytest.mark.parametrize("scenario", ON_CLOUD, ids=lambda scenario: scenario.name)


def rules(run):
    return sorted({each.rule for each in run.findings})


def is_guard(execution):
    return execution["workflowData"]["name"] == "Hardwall guard"


def decisions(run):
    return [
        (
            call.name,
            call.state,
            call.status,
            call.guard.decision,
            call.guard.rule,
            call.guard.status,
        )
        for turn in run.tree
        for call in turn.calls
    ]


@each_scenario
def test_the_findings_and_the_counts_are_right_with_no_step_of_the_guard_s(scenario):
    for shape in scenario.shapes():
        recorded = recordings(f"cloud/{scenario.name}")[shape.label]
        run = traced(f"cloud/{scenario.name}", shape.label)
        assert (rules(run), run.notes) == (scenario.expected(shape), [])
        assert {name: t.model_calls for (_, name), t in run.agents.items()} == recorded[
            "calls_by_agent"
        ]
        assert {step.name.split()[0] for step in run.steps()} <= {"Triage", "Billing", "Orders"}
        from_files = counts(trace("--format", "json", stdin=lines(recorded["executions"][::-1])))
        assert from_files == [(run.id, recorded["model_calls"], recorded["tokens"])]


@pytest.mark.parametrize("version", [2, 3])
@pytest.mark.parametrize(
    "name", ["two-topics", "ping-pong-ends", "repeated-delegation", "prose-reply"]
)
def test_it_reads_like_the_node(name, version):
    cloud = traced(f"cloud/{name}", f"v{version}-cloud")
    node = traced(f"guarded/{name}", f"v{version}-workflow-guard")
    assert decisions(cloud) == decisions(node)
    for read in (lambda call: call.task, lambda call: call.guard.case, lambda call: call.reply):
        assert [*map(read, cloud.tree[0].calls)] == [*map(read, node.tree[0].calls)]
    assert [each.message for each in cloud.findings] == [each.message for each in node.findings]


@each_scenario
@pytest.mark.parametrize("has_guard", [True, False])
def test_a_missing_execution_hides_no_decision(scenario, has_guard):
    for shape in scenario.shapes():
        root, *subs = executions(f"cloud/{scenario.name}", shape.label)
        whole = trace_execution(root, subs)
        run = trace_execution(root, filter(is_guard, subs) if has_guard else [])
        assert [each[3:] for each in decisions(run)] == [each[3:] for each in decisions(whole)]
        # Only the specialist's own execution shows its tools.
        assert rules(run) == [rule for rule in rules(whole) if rule != "tool-error-ignored"]
        if len(whole.agents) > 1:
            assert "at least" in trace_text(run)
            assert " of Billing" in run.notes[0]


@pytest.mark.parametrize(
    ("fields", "rule"), [({}, None), ({"mustCall": ["Refund"]}, "unproven-claim")]
)
def test_a_claim_is_held_to_the_tool_s_options(fields, rule):
    root, *subs = executions("cloud/two-topics", "v3-cloud")
    (tool,) = (node for node in root["workflowData"]["nodes"] if node["name"] == "Billing")
    tool["parameters"]["workflowInputs"]["value"]["options"] = json.dumps(fields)
    assert rules(trace_execution(root, subs)) == [rule] * bool(rule)


def test_today_s_guard_workflow_is_recognised_and_its_code_hides_no_word():
    root, *subs = executions("cloud/two-topics", "v3-cloud")
    expected = trace_text(trace_execution(root, subs))
    for guard in filter(is_guard, subs):
        guard["workflowData"] = guard_workflow()
    assert trace_text(trace_execution(root, subs)) == expected
    assert {"Log", "Note the call"} <= {node["name"] for node in guard_workflow()["nodes"]}


@pytest.mark.parametrize("shape", ["v2-cloud", "v3-cloud"])
def test_the_pasted_outcome_is_read_like_the_node(shape):
    assert "Outcome  Needs Attention  Orders needs_human (Max Attempts per Topic)" in trace_text(
        traced("cloud/outcome", shape)
    )
