"""Counts and cut-offs on each provider's format, and on nodes that call a model by themselves."""

import json

import pytest

from hardwall.trace import trace_execution
from hardwall.trace.reports.text import trace_text
from tests.support.recorded_runs import executions, recordings, traced
from tests.support.runs.reported import ON_EACH_FORMAT
from tests.support.trace_command import lines, trace


def runs_of(execution):
    return execution["data"]["resultData"]["runData"]


def node_of(execution, name):
    return next(node for node in execution["workflowData"]["nodes"] if node["name"] == name)


@pytest.mark.parametrize(
    "scenario",
    ON_EACH_FORMAT,
    ids=lambda scenario: scenario.name,
)
def test_each_format_is_counted_rightly_or_says_that_it_is_not(scenario):
    for shape, recorded in recordings(f"formats/{scenario.name}").items():
        run = traced(f"formats/{scenario.name}", shape)
        heading, totals = trace_text(run).partition("\n")[0], run.totals
        assert run.model_calls == recorded["model_calls"]
        if totals.is_estimate:
            assert "about" in heading
        elif "gemini" in scenario.name:
            assert "at least" in heading
            assert run.tokens <= recorded["tokens"]
        else:
            assert run.tokens == recorded["tokens"]
        is_known = scenario.name.startswith(("openai", "gemini"))
        expected = ["bad-call"] * ("unknown" in scenario.name)
        expected += ["cut-off"] * ("cut" in scenario.name and is_known)
        assert ([each.rule for each in run.findings], run.may_be_cut) == (expected, not is_known)


@pytest.mark.parametrize("format", ["anthropic", "responses", "ollama"])
def test_a_cut_that_n8n_does_not_keep_is_unknown_unless_a_model_guard_did(format):
    said = trace("--brief", stdin=lines(executions(f"formats/{format}-cut"))).stdout
    assert "unknown whether the token limit cut the answer of Triage" in said
    assert said.endswith("In 1, it is unknown whether the token limit cut an answer.\n")
    assert not traced(f"budgeted/cut-on-{format}").may_be_cut


def test_an_answer_as_long_as_anthropic_s_limit_was_cut():
    text = json.dumps(executions("formats/anthropic-cut")[0])
    run = trace_execution(json.loads(text.replace('"max_tokens": 4096', '"max_tokens": 2')))
    assert [(each.rule, each.node) for each in run.findings] == [("cut-off", "Triage")]


def test_gemini_s_cost_is_a_lower_bound_unless_a_model_guard_counted():
    given = lines(executions("formats/gemini-healthy"))
    assert "cost at least 0.000807" in trace("--price", "*=1/1", stdin=given).stdout
    assert not json.loads(trace("--format", "json", stdin=given).stdout)["executions"][0][
        "complete"
    ]
    assert traced("budgeted/cut-on-gemini").totals.has_all_tokens


@pytest.mark.parametrize("name", ["formats/ollama-cut", "budgeted/cut-on-ollama"])
def test_a_price_is_matched_to_ollama_s_model_by_name(name):
    (execution,) = executions(name)
    node_of(execution, "Triage Model")["parameters"]["model"] = "llama3.2:latest"
    prices = "--price", "llama3.2=1/1", "--price", "Billing=1/1"
    result = trace(*prices, "--format", "json", stdin=lines([execution]))
    (run,) = json.loads(result.stdout)["executions"]
    assert run["cost"] == pytest.approx(run["tokens"] / 1e6)


@pytest.mark.parametrize("format", ["openai", "responses", "anthropic", "ollama"])
def test_message_a_model_has_its_stored_usage(format):
    run = traced(f"reported/message-a-model-{format}")
    (usage,) = (step.usage for step in run.tree[1].children)
    assert (usage.model, usage.input_tokens, usage.output_tokens) == ("Polish", 10, 4)
    assert (run.model_calls, run.is_complete) == (2, True)


def test_message_a_model_is_a_lower_bound_on_gemini_with_several_items_and_with_no_usage():
    (execution,) = executions("reported/message-a-model-openai")
    node_of(execution, "Polish")["type"] = "@n8n/n8n-nodes-langchain.googleGemini"
    assert "2 model calls · at least 56 tokens" in trace_text(trace_execution(execution))
    runs = runs_of(execution)
    runs["Triage"][0]["data"]["main"][0] *= 2
    assert "at least 2 model calls" in trace_text(trace_execution(execution))
    del runs["Polish"][0]["metadata"]
    assert "at least 1 model call " in trace_text(trace_execution(execution))


def test_a_cut_of_message_a_model_is_found():
    (execution,) = executions("reported/message-a-model-openai")
    runs_of(execution)["Polish"][0]["data"]["main"][0][0]["json"]["finish_reason"] = "length"
    assert [(f.rule, f.node) for f in trace_execution(execution).findings] == [
        ("cut-off", "Polish")
    ]


def messaged(version, **changes):
    """A recorded run, with the item that n8n's source gives Message an Agent as Billing's reply."""
    root, *_ = executions("two-topics", f"v{version}-workflow")
    node_of(root, "Billing").update(type="n8n-nodes-base.messageAnAgentTool", parameters={})
    (run,) = runs_of(root)["Billing"]
    item = {
        "text": run["data"]["ai_tool"][0][0]["json"]["output"],
        "structuredOutput": None,
        "usage": {"promptTokens": 300, "completionTokens": 20, "totalTokens": 320},
        "toolCalls": [{"toolName": "refund", "input": {"order": 4521}, "result": {"id": "RF-7"}}],
        "finishReason": "stop",
        "session": None,
    } | changes
    run["data"]["ai_tool"] = [[{"json": item if version == 3 else {"response": [item]}}]]
    del run["metadata"]["subExecution"]
    return trace_execution(root)


@pytest.mark.parametrize("version", [2, 3])
def test_message_an_agent_is_a_specialist(version):
    run = messaged(version)
    (billing,) = run.delegations("Billing")
    assert (billing.status, billing.iterations, run.findings) == ("resolved", None, [])
    assert billing.task.startswith("Check order 4521")
    assert [(c.name, c.arguments) for c in billing.calls] == [("refund", {"order": 4521})]
    totals = next(own for (_, name), own in run.agents.items() if name == "Billing")
    assert (totals.tokens, totals.has_gap) == (320, True)


@pytest.mark.parametrize("version", [2, 3])
@pytest.mark.parametrize(
    ("changes", "rules"),
    [
        ({"finishReason": "max-iterations"}, ["cut-off"]),
        ({"finishReason": "length"}, ["cut-off"]),
        ({"text": ""}, ["empty-result"]),
        ({"text": "", "structuredOutput": {"status": "resolved", "summary": "So."}}, []),
        ({"toolCalls": [{"toolName": "a", "result": {"error": "Down"}}]}, ["tool-error-ignored"]),
        ({"usage": None, "toolCalls": []}, []),
    ],
)
def test_the_endings_of_message_an_agent(version, changes, rules):
    assert [each.rule for each in messaged(version, **changes).findings] == rules


@pytest.mark.parametrize(
    ("result", "severities"),
    [
        ({}, ["hint"]),
        ({"executionId": "7", "status": "error", "error": "Down"}, ["error"]),
        ({"executionId": "7", "status": "success"}, []),
        ({"status": "success", "data": [{"json": {}}]}, []),
    ],
)
def test_a_failed_tool_of_message_an_agent_in_the_forms_of_n8n_s_source(result, severities):
    findings = messaged(3, toolCalls=[{"toolName": "refund", "result": result}]).findings
    assert [(each.rule, each.severity.value) for each in findings] == [
        ("tool-error-ignored", severity) for severity in severities
    ]
