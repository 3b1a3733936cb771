"""The guard in real n8n beside n8n's own settings: retries, error handling and output parsers."""

import itertools
from dataclasses import replace

import pytest

from hardwall.n8n.builders import ai_nodes
from hardwall.n8n.builders.workflow import Node
from hardwall.testing import HttpError, ToolCall
from tests.support.cloud_rig import CLOUD, rig_for
from tests.support.guard_rig import (
    AI,
    SPECIALISTS,
    VERSIONS,
    Rig,
    answers,
    ask,
    code_tool,
    contract,
    plan,
)

RETRY = {"retryOnFail": True, "maxTries": 3, "waitBetweenTries": 1}
CONTINUE = {"onError": "continueRegularOutput"}
BOUNCE_ONCE = plan(ask("Billing", "Refund"), ask("Orders", "Refund"))


@pytest.fixture(scope="module", params=VERSIONS)
def version(request):
    return request.param


def guarded(rig):
    guard = rig.guard()
    for name in SPECIALISTS:
        rig.agent_tool(name, guard)
    return rig


def failing_at(calls, script):
    count = itertools.count()
    return lambda prompt: HttpError(400, "Down.") if next(count) in calls else script(prompt)


@pytest.mark.parametrize("settings", [RETRY, RETRY | CONTINUE], ids=["stopping", "continuing"])
def test_a_retried_agent_gets_its_earlier_results_and_runs_nothing_twice(n8n, version, settings):
    team = guarded(Rig(version, settings=settings)).deploy(n8n)
    run = team.run(failing_at({2}, BOUNCE_ONCE), Billing=answers("out_of_scope"))
    assert (run.count("Billing"), run.count("Orders")) == (1, 1)
    # On a retry, AI Agent 3 may show its model the last result twice.
    assert [reply["status"] for reply in run.contracts[:2]] == ["out_of_scope", "resolved"]
    assert run.response.json() == [{"output": "Done"}]


@pytest.mark.parametrize(
    ("guard", "loop"),
    [("node", False), ("node", True), (CLOUD, True)],
    ids=["batch", "loop", CLOUD],
)
def test_retry_on_fail_shares_nothing_between_items(n8n, version, guard, loop):
    team = guarded(rig_for(n8n, version, guard, loop=loop, settings=RETRY)).deploy(n8n)
    run = team.run(BOUNCE_ONCE, [{"text": "Help"}] * 5, Billing=answers("out_of_scope"))
    assert run.decisions() == ["allowed"] * 10
    assert [entry["attempt"] for entry in run.log()].count(2) == 5


def test_a_retried_agent_may_read_a_plain_tool_again(n8n, version):
    rig = Rig(version, settings=RETRY | CONTINUE)
    rig.plug(code_tool("Look"), rig.guard(mode="plainTools"))
    run = rig.deploy(n8n).run(failing_at({1, 3}, plan(ToolCall("Look", {"input": "x"}))))
    assert run.decisions() == ["allowed"] * 3
    assert run.log()[-1]["counts"]["calls"] == 3


def test_agent_3_is_not_restarted_without_end(n8n):
    count = itertools.count()

    def never_answers(_):
        call = next(count)
        return ask("Billing", f"Do {call}") if call < 60 else "Nothing stopped me."

    run = guarded(Rig(3.1, settings=RETRY | CONTINUE)).deploy(n8n).run(never_answers)
    assert (run.count("Triage"), run.count("Billing")) == (3 * 10 + 1, 24)
    assert "3 of 3 tries (Max Tries)" in run.response.json()[0]["error"]


def test_an_error_output_on_the_guard_or_a_specialist_loses_no_result(n8n, version):
    rig = Rig(version)
    settings = {"onError": "continueErrorOutput"}
    guard = rig.plug(replace(ai_nodes.delegation_guard("Guard"), settings=settings), rig.triage)
    for name, code in {
        "Billing": f"return JSON.stringify({contract('resolved')});",
        "Orders": "throw new Error('No database.');",
    }.items():
        rig.plug(replace(code_tool(name, code, task={"type": "string"}), settings=settings), guard)
    run = rig.deploy(n8n).run(plan(ask("Billing", "Do"), ask("Orders", "Do"), ask("Billing", "Do")))
    assert [reply["status"] for reply in run.contracts] == ["resolved", "needs_human", "resolved"]
    assert run.contracts[1]["hardwall"]["reason"] == "agent_error"


def test_retry_on_fail_on_the_guard_neither_hides_an_error_nor_spends_a_retry(n8n, version):
    rig = Rig(version)
    guard = replace(ai_nodes.delegation_guard("Guard", mode="plainTools"), settings=RETRY)
    rig.plug(code_tool("Broken", "throw new Error('No database.');"), rig.plug(guard, rig.triage))
    run = rig.deploy(n8n).run(plan(*[ToolCall("Broken", {"input": "x"})] * 3))
    assert run.decisions() == ["allowed", "allowed", "max_retries"]
    assert "No database." in run.results[0].text


@pytest.mark.parametrize("guard", ["node", CLOUD])
def test_an_output_parser_on_the_orchestrator_costs_no_call(n8n, version, guard):
    rig = guarded(rig_for(n8n, version, guard, parameters={"hasOutputParser": True}))
    example = {"jsonSchemaExample": '{"answer": "text"}'}
    rig.plug(
        Node("Parser", f"{AI}.outputParserStructured", 1.3, example, "ai_outputParser"), rig.triage
    )
    answer = {"output": {"answer": "Refunded."}}
    steps = plan(ask("Billing", "Refund"), ToolCall("format_final_json_response", answer))
    run = rig.deploy(n8n).run(steps)
    assert (run.count(), run.response.json()) == (3, [answer])
