"""The tree, the counts and the findings, on executions recorded from real n8n."""

import json
import random
import re

import pytest

from hardwall.trace import Price, trace_execution, trace_output
from hardwall.trace.catalog import RULES
from hardwall.trace.reports.document import trace_json
from hardwall.trace.reports.page import trace_page
from hardwall.trace.reports.text import trace_text
from tests.support.recorded_runs import SCENARIOS, executions, recordings, text_of, traced
from tests.support.runs.budgeted import BUDGETED
from tests.support.runs.reported import REPORTED
from tests.support.runs.scenarios import FAULTY, HEALTHY, MESSAGE

PLAIN = ["v2-tool", "v3-tool", "v2-workflow", "v3-workflow"]
SHAPES = [*PLAIN, *(f"{shape}-guard" for shape in PLAIN)]


def rules(trace):
    return sorted({finding.rule for finding in trace.findings})


def agent_of(call):
    return call.children[0] if call.kind == "workflow" else call


def runs_of(execution):
    return execution["data"]["resultData"]["runData"]


@pytest.mark.parametrize("scenario", [*HEALTHY, *FAULTY], ids=lambda scenario: scenario.name)
def test_exactly_the_planted_faults_are_named(scenario):
    for shape in scenario.shapes():
        assert rules(traced(scenario.name, shape.label)) == scenario.expected(shape), shape.label


@pytest.mark.parametrize("version", [2, 3])
def test_every_diagnosis_is_planted_on_both_versions(version):
    shapes = (
        (s, shape)
        for s in (*FAULTY, *BUDGETED, *REPORTED)
        for shape in s.shapes()
        if shape.version == version
    )
    planted = {rule for scenario, shape in shapes for rule in scenario.expected(shape)}
    assert set(RULES) <= planted
    assert not any(
        scenario.rules or scenario.guarded or scenario.by_version for scenario in HEALTHY
    )


@pytest.mark.parametrize("scenario", sorted(set(SCENARIOS) - {"pruned"}))
def test_counts_equal_the_scripted_models(scenario):
    for shape, recorded in recordings(scenario).items():
        root, *subs = recorded["executions"]
        trace = trace_execution(root, subs)
        assert trace.is_complete, shape
        assert (trace.model_calls, trace.tokens) == (recorded["model_calls"], recorded["tokens"])
        if scenario not in ("shared-model", "fallback-model"):
            by_agent = {name: own.model_calls for (_, name), own in trace.agents.items()}
            assert by_agent == recorded["calls_by_agent"], shape


@pytest.mark.parametrize("shape", PLAIN)
def test_the_run_of_310_calls(shape):
    trace = traced("310-calls", shape)
    assert trace.model_calls == 310
    assert [agent_of(call).iterations for call in trace.delegations()] == [10] * 30
    assert [(f.node, f.count) for f in trace.findings] == [("Billing", 30), ("Triage", 1)]


@pytest.mark.parametrize("shape", SHAPES)
def test_the_tree_of_two_topics(shape):
    trace = traced("two-topics", shape)
    (triage,) = trace.tree
    assert (triage.task, triage.iterations, triage.max_iterations) == (MESSAGE, 3, 10)
    assert trace.answer == "We refunded the charge, and the parcel comes on Friday."
    assert [child.kind == "model" for child in triage.children] == [True, False] * 2 + [True]
    assert [
        (c.name, c.iteration, c.task, c.status, c.contract.summary) for c in trace.delegations()
    ] == [
        (
            "Billing",
            1,
            "Check order 4521 for a duplicate shipping charge.",
            "resolved",
            "Refunded 4.90 EUR.",
        ),
        ("Orders", 2, "Find the parcel of order 4521.", "resolved", "It arrives on Friday."),
    ]
    (lookup,) = agent_of(triage.calls[0]).calls
    assert (lookup.name, lookup.arguments) == ("Billing Lookup", {"id": "4521"})
    for step in trace.steps():
        assert all(
            step.start <= child.start <= child.end <= step.end + 2 for child in step.children
        )


@pytest.mark.parametrize("shape", SHAPES)
def test_parallel_calls_keep_their_own_tools(shape):
    for call in traced("parallel", shape).delegations("Billing"):
        count = int(call.task.split()[1])
        assert call.iteration == 1
        looked_up = [tool.arguments["id"] for tool in agent_of(call).calls]
        assert looked_up == [f"{count}-{number}" for number in range(count)]


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("scenario", ["items", "loop", "batches"])
def test_each_item_is_a_turn_with_its_own_calls(scenario, shape):
    turns = traced(scenario, shape).tree
    assert [turn.task for turn in turns] == ["Ticket A", "Ticket B", "Ticket A", "Ticket C"]
    for turn in turns:
        names = ["Billing", "Orders", "Sales"][: "ABC".index(turn.task[-1]) + 1]
        assert [call.task for call in turn.calls] == [f"{n} part of {turn.task}" for n in names]
        assert (turn.reply, turn.iterations) == (f"Closed {turn.task}", len(names) + 1)
    assert [turn.item for turn in turns] == [1, 2, 3, 4]


@pytest.mark.parametrize("shape", SHAPES)
def test_a_third_level_hangs_under_the_specialist_that_called_it(shape):
    for billing in traced("third-level", shape).delegations("Billing"):
        *ledgers, lookup = agent_of(billing).calls
        assert [call.task.partition(": ")[2] for call in ledgers] == [billing.task[:20]] * 2
        assert [call.status for call in ledgers] == ["resolved"] * 2
        assert lookup.name == "Billing Lookup"


@pytest.mark.parametrize("shape", PLAIN[:2])
def test_only_the_item_that_was_cut_off_is_blamed(shape):
    states = [turn.state for turn in traced("one-item-cut", shape).tree]
    assert states == ["finished", "finished", "finished", "cut-off"]


@pytest.mark.parametrize("shape", PLAIN[:2])
def test_other_wirings_of_the_model(shape):
    for scenario in ("shared-model", "model-selector", "fallback-model"):
        trace = traced(scenario, shape)
        assert [turn.iterations for turn in (*trace.tree, *trace.delegations())] == [3, 2, 2]
    assert [turn.task for turn in traced("memory", shape).tree] == [MESSAGE, "And again?"]


@pytest.mark.parametrize("shape", SHAPES[4:])
def test_the_guards_decisions_are_on_the_calls(shape):
    trace = traced("ping-pong-ends", shape)
    assert [(c.name, c.state, c.guard.rule) for c in trace.tree[0].calls] == [
        ("Billing", "finished", None),
        ("Orders", "finished", "max_attempts"),
        ("Billing", "not-run", "topic_closed"),
    ]
    assert len(trace.delegations("Billing")) == 1
    assert [finding.severity for finding in trace.findings] == ["hint"]


def test_a_silent_cut_off_says_that_n8n_is_green():
    (silent,), (loud,) = (traced("third-topic-cut", shape).findings for shape in PLAIN[:2])
    assert loud.message == "Triage reached Max Iterations (2) with no answer, after 2 tool calls."
    assert silent.message.startswith(f"{loud.message} n8n shows a success")


def test_an_orchestrator_that_repeats_n8ns_notice_is_not_cut_off():
    text = json.dumps(executions("specialist-cut", "v2-tool")[0])
    trace = trace_execution(
        json.loads(text.replace("All done.", "Agent stopped due to max iterations."))
    )
    assert [(finding.rule, finding.node) for finding in trace.findings] == [("cut-off", "Billing")]


@pytest.mark.parametrize("shape", PLAIN[2:])
def test_pruned_sub_executions_make_the_totals_lower_bounds(shape):
    trace = traced("pruned", shape)
    assert (trace.model_calls, trace.is_complete) == (3, False)
    assert [call.status for call in trace.delegations()] == ["resolved", "resolved"]
    text = trace_text(trace, {"*": Price(1, 1)})
    assert "at least 3 model calls" in text
    assert "cost unknown" in text
    assert "2 sub-executions of Billing, Orders could not be read" in text


@pytest.mark.parametrize("shape", PLAIN[2:])
def test_a_cut_off_shows_without_its_sub_execution(shape):
    assert rules(trace_execution(executions("specialist-cut", shape)[0])) == ["cut-off"]


def test_an_execution_without_data_is_unknown_and_not_zero():
    (execution,) = executions("two-topics")
    del execution["data"]
    trace = trace_execution(execution)
    assert (trace.model_calls, trace.tokens, trace.findings) == (None, None, [])
    assert "includeData=true" in trace.notes[0]


def test_an_execution_without_its_workflow_still_counts():
    root, *subs = executions("ping-pong-ends", "v3-workflow-guard")
    for execution in (root, *subs):
        del execution["workflowData"]
    trace = trace_execution(root, subs)
    assert (trace.model_calls, rules(trace), trace.tree[0].max_iterations) == (
        6,
        ["ping-pong"],
        None,
    )


def test_sub_nodes_that_name_no_caller_are_placed_by_the_connections():
    (execution,) = executions("two-topics", "v2-tool")
    expected = trace_text(trace_execution(execution))
    for run in (run for runs in runs_of(execution).values() for run in runs):
        if "inputOverride" in run:
            run["source"] = [None]
    assert trace_text(trace_execution(execution)) == expected


@pytest.mark.parametrize("shape", PLAIN)
def test_a_cancelled_run_shows_where_it_was(shape):
    trace = traced("time-out", shape)
    assert trace.status == "canceled"
    assert [call.state for call in trace.delegations()] == ["cancelled"]


@pytest.mark.parametrize("shape", PLAIN[2:])
def test_a_waiting_run_says_so(shape):
    trace = traced("sub-workflow-waits", shape)
    assert [call.state for call in trace.tree[0].calls] == ["waiting"]
    assert trace.notes == ["It is still waiting, so this is only the run so far."]


def test_cost_comes_only_from_prices():
    totals = traced("two-topics").totals
    used = sum(m.input_tokens * 2 + m.output_tokens * 10 for m in totals.models)
    assert totals.cost({"*": Price(2, 10)}) == pytest.approx(used / 1e6)
    assert totals.cost({}) is None
    assert totals.cost({"Triage": Price(2, 10)}) is None


def test_estimated_tokens_are_marked():
    text = json.dumps(executions("greeting")[0]).replace('"tokenUsage"', '"tokenUsageEstimate"')
    assert re.search(r"about \d+ tokens", trace_text(trace_execution(json.loads(text))))


@pytest.mark.parametrize("shape", PLAIN[:2])
def test_a_copied_output(shape):
    def copied(scenario):
        (execution,) = executions(scenario, shape)
        return trace_output(runs_of(execution)["Triage"][0]["data"]["main"][0][0]["json"])

    healthy = copied("steps")
    assert [(c.name, c.status, len(c.calls)) for c in healthy.delegations()] == [
        ("Billing", "resolved", 1),
        ("Orders", "resolved", 1),
    ]
    assert (healthy.model_calls, healthy.tokens, healthy.findings) == (None, None, [])
    assert "does not hold the model calls" in healthy.notes[0]
    assert rules(copied("steps-ping-pong")) == ["ping-pong"]


@pytest.mark.parametrize(
    "scenario",
    [
        *("ping-pong-ends", "budgeted/specialist-wound-down", "cloud/ping-pong-ends"),
        *("reported/retried", "reported/side-branch", "reported/unknown-beside-known"),
    ],
)
def test_damaged_executions_give_a_trace_or_a_message(scenario):
    def places(value):
        members = value.items() if isinstance(value, dict) else enumerate(value)
        for key, member in members:
            yield value, key
            if isinstance(member, dict | list):
                yield from places(member)

    chance, outcomes = random.Random(5), set()
    for shape in recordings(scenario):
        text = json.dumps(executions(scenario, shape))
        for _ in range(50):
            root, *subs = json.loads(text)
            for holder, key in chance.sample([*places(root), *places(subs[0] if subs else {})], 6):
                holder[key] = chance.choice([None, [], {}, "x", -1, [None], 1e308, True])
            try:
                trace = trace_execution(root, subs)
            except ValueError as error:
                outcomes.add(str(error))
            else:
                trace_text(trace)
                json.dumps(trace_json(trace, {}))
                outcomes.add("traced")
        trace_page(trace, {}, [], redacted=False)
    assert outcomes == {"traced", "its runs are not laid out as n8n stores them"}


def test_the_recordings_hold_no_path_of_a_machine():
    for scenario in SCENARIOS:
        assert not re.search(r"/(home|root|Users|tmp|work)/|node_modules", text_of(scenario))


@pytest.mark.parametrize("shape", ["v2-tool", "v3-tool"])
@pytest.mark.parametrize("scenario", ["110-calls", "310-calls"])
def test_a_turn_that_was_cut_off_takes_no_call_of_the_next(scenario, shape):
    assert {len(agent_of(call).calls) for call in traced(scenario, shape).delegations()} == {10}
