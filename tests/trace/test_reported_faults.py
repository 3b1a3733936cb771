"""The faults that users report, on recorded runs, with what each report says of them."""

import json

import pytest

from hardwall.trace import trace_execution
from hardwall.trace.reports.document import trace_json
from hardwall.trace.reports.text import trace_text
from tests.support.recorded_runs import executions, recordings, text_of, traced
from tests.support.runs.reported import REPORTED
from tests.support.trace_command import counts, lines, trace

PLAIN = ["v2-tool", "v3-tool", "v2-workflow", "v3-workflow"]


def found(run):
    return [(each.rule, each.severity.value) for each in run.findings]


def runs_of(execution):
    return execution["data"]["resultData"]["runData"]


@pytest.mark.parametrize("scenario", REPORTED, ids=lambda scenario: scenario.name)
def test_the_findings_and_the_counts_are_right(scenario):
    name = f"reported/{scenario.name}"
    for shape in scenario.shapes():
        recorded, run = recordings(name)[shape.label], traced(name, shape.label)
        assert sorted({each.rule for each in run.findings}) == scenario.expected(shape), shape
        assert scenario.on_retry or run.model_calls == recorded["model_calls"], shape
        hidden = traced(name, shape.label, redact=True)
        assert [each.message for each in hidden.findings] == [f.message for f in run.findings]
        assert "Refunds" not in trace_text(hidden) + json.dumps(trace_json(hidden, {}))
    assert "node_modules" not in text_of(name)


@pytest.mark.parametrize(
    ("name", "rule", "words"),
    [
        ("claim-no-tool", "unproven-claim", "came from none of its tools"),
        ("invented-tool-log", "tool-call-as-text", "a tool's log as text"),
        ("side-branch", "lost-result", "returned its own task to Desk"),
        ("guard-ran-two", "repeated-call", "The guard ran 2 of the 3 calls"),
        ("repeated-charge", "repeated-call", "called Charge 4 times"),
    ],
)
def test_the_runs_of_0_1_0(shared, name, rule, words):
    root, *subs = json.loads((shared / f"faults/runs/{name}.json").read_text("utf-8"))
    (finding,) = trace_execution(root, subs).findings
    assert (finding.rule, words in finding.message) == (rule, True)


def test_a_call_to_an_unknown_tool_is_in_the_tree_with_its_arguments():
    run = traced("reported/unknown-beside-known", "v2-tool")
    _, unknown = run.tree[0].calls
    assert unknown.arguments == {"tool": "Refunds", "arguments": {"order": "4521"}}
    assert (unknown.state, unknown.iteration, found(run)) == (
        "not-run",
        1,
        [("bad-call", "warning")],
    )
    assert 'did not run  no such tool  {"tool":"Refunds"' in trace_text(run)


def test_older_n8n_logs_only_the_name_of_an_unknown_tool():
    (execution,) = executions("reported/unknown-tool", "v2-tool")
    sent = runs_of(execution)["Triage Model"][1]["inputOverride"]["ai_languageModel"][0][0]["json"]
    sent["messages"] = ["Human: Hi\nAI: \nTool: Refunds is not a valid tool, try another one."]
    (call,) = trace_execution(execution).tree[0].calls
    assert call.arguments == {"tool": "Refunds", "arguments": None}


def test_agent_3_keeps_nothing_of_an_unknown_tool_and_the_finding_says_so():
    (finding,) = traced("reported/unknown-tool", "v3-tool").findings
    assert finding.message.endswith("does not exist. n8n did not keep the call.")


@pytest.mark.parametrize("shape", PLAIN[:2])
def test_a_bad_call_that_a_later_one_made_good_is_a_hint(shape):
    assert found(traced("reported/unknown-then-known", shape)) == [("bad-call", "hint")]


@pytest.mark.parametrize(
    ("name", "shape"),
    [
        *(("no-task", shape) for shape in ("v3-tool", "v3-workflow")),
        *(("no-task-guarded", f"{shape}-guard") for shape in PLAIN),
    ],
)
def test_invalid_arguments_are_shown_with_their_tool(name, shape):
    run = traced(f"reported/{name}", shape)
    (finding,) = run.findings
    assert finding.message == "Triage called Billing with invalid arguments."
    assert [(call.name, call.arguments) for call in finding.evidence] == [
        ("Billing", {"order": "4521"})
    ]
    assert 'Billing: {"order":"4521"}' in trace_text(run)


def test_agent_2_fails_on_invalid_arguments_and_the_cause_comes_first():
    cause, effect = traced("reported/wrong-type", "v2-tool").findings
    assert cause.message.startswith("Billing called Billing Lookup with invalid arguments.")
    assert (effect.rule, effect.node) == ("failed-run", "Billing")


def test_each_result_that_execution_order_v0_loses_is_marked():
    run = traced("reported/order-v0")
    lost = [step.name for step in run.steps() if step.mishap == "lost_result"]
    assert lost == ["Billing", "Billing Lookup", "Orders", "Orders Lookup"]
    assert all("Execution Order" in finding.fix for finding in run.findings)


@pytest.mark.parametrize("shape", PLAIN[:2])
def test_an_empty_result_that_the_tool_gave_is_not_lost(shape):
    text = json.dumps(executions("two-topics", shape)[0])
    execution = json.loads(text)
    runs = runs_of(execution)
    runs["Billing Lookup"][0]["data"]["ai_tool"] = [[{"json": {"response": ""}}]]
    sent = runs["Billing Model"][1]["inputOverride"]["ai_languageModel"][0][0]["json"]
    sent["messages"][0] = sent["messages"][0].rpartition("\nTool: ")[0] + '\nTool: ""'
    assert found(trace_execution(execution)) == []
    runs["Billing Lookup"] = runs_of(json.loads(text))["Billing Lookup"]
    assert found(trace_execution(execution)) == [("lost-result", "error")]


@pytest.mark.parametrize("shape", PLAIN[:2])
def test_a_message_that_quotes_a_chat_is_one_whole_item(shape):
    turns = traced("reported/batch-of-chats", shape).tree
    assert [(turn.task[-7:], turn.iterations) for turn in turns] == [
        (f"Order {number}", 2) for number in (1, 2, 3)
    ]
    assert [call.task for turn in turns for call in turn.calls] == [f"Check {n}" for n in "123"]


@pytest.mark.parametrize("holds_answer", [False, True])
def test_a_side_branch_with_an_output_of_its_own_is_a_hint(holds_answer):
    root, sub = executions("reported/side-branch", "v3-workflow")
    answer = runs_of(sub)["Billing"][0]["data"]["main"][0][0]["json"]["output"]
    item = {"row": 7, "reply": answer if holds_answer else None}
    runs_of(root)["Billing"][0]["data"]["ai_tool"] = [[{"json": item}]]
    lost = [each for each in found(trace_execution(root, [sub])) if each[0] == "lost-result"]
    assert lost == [("lost-result", "hint")] * (not holds_answer)


@pytest.mark.parametrize("shape", recordings("reported/limit-refuses"))
def test_refused_work_is_shown_by_brief(shape):
    result = trace("--brief", stdin=lines(executions("reported/limit-refuses", shape)))
    assert "Max Delegations refused 2 new calls from Triage to Billing" in result.stdout
    assert result.exit_code == 1


@pytest.mark.parametrize("name", ["ping-pong", "reported/ping-pong", "cloud/ping-pong"])
def test_a_guarded_ping_pong_leads_with_its_cause_in_the_user_s_words(name):
    for shape in recordings(name):
        run = traced(name, shape)
        assert found(run) == [("ping-pong", "warning"), ("cut-off", "error")]
        text = trace_text(run, detail="full")
        for words in "raise its Max Iterations", "not-run", "untitled", "maxOut", "max_", "topic_":
            assert words not in text, shape


@pytest.mark.parametrize("shape", ["v2-tool", "v2-workflow", "v2-tool-guard", "v2-workflow-guard"])
def test_agent_2_s_batch_names_only_the_item_whose_task_was_swapped(shape):
    (finding,) = traced("batches", shape).findings
    assert (finding.rule, list(finding.items)) == ("mixed-items", [2])
    assert "Batch Size to 1" in finding.fix


def test_the_items_that_agent_3_mixed_are_numbered():
    run = traced("one-item-cut")
    assert [turn.mishap for turn in run.tree] == ["mixed_items", None, "mixed_items", "mixed_items"]
    assert trace_json(run, {})["findings"][0]["items"] == [1, 3, 4]
    for words in "Triage, item 3  shown another item's results", "See items 1, 3, 4.":
        assert words in trace_text(run, detail="brief")


@pytest.mark.parametrize("shape", PLAIN)
@pytest.mark.parametrize("name", ["retried", "retried-after-the-agent"])
def test_a_retry_and_its_first_run_count_each_call_once(name, shape):
    recorded = recordings(f"reported/{name}")[shape]
    both = counts(trace("--format", "json", stdin=lines(recorded["executions"])))
    assert len(both) == 2
    assert sum(calls for _, calls, _ in both) == recorded["model_calls"]
    assert sum(tokens for _, _, tokens in both) == recorded["tokens"]


@pytest.mark.parametrize("shape", PLAIN)
def test_a_retried_turn_has_its_own_iterations_and_none_of_the_first_run_s_faults(shape):
    first, *others = executions("reported/retried", shape)
    (retry,) = (each for each in others if each["retryOf"])
    run = trace_execution(retry, others)
    assert ([turn.iterations for turn in run.tree], run.findings) == ([3], [])
    assert (run.retry_of, run.is_complete) == (first["id"], True)


def test_a_retry_hides_the_secrets_of_the_request_that_began_it():
    _, retry = executions("reported/retried")
    runs_of(retry)["In"][0]["data"]["main"][0][0]["json"]["headers"]["x-key"] = "We refunded"
    assert "We refunded" not in trace_text(trace_execution(retry))


@pytest.mark.parametrize(
    ("name", "codes"),
    [
        ("greeting", [0, 0, 0, 0]),
        ("echoed-task", [1, 0, 0, 0]),
        ("ping-pong-ends", [1, 1, 0, 0]),
        ("specialist-cut", [1, 1, 1, 0]),
    ],
)
def test_fail_on(name, codes):
    levels, given = ("hint", "warning", "error", "never"), lines(executions(name))
    assert [trace("--fail-on", level, stdin=given).exit_code for level in levels] == codes
    assert trace("--fail-on", "never", stdin=given + given[:500]).exit_code == 2
