"""The Model Guard's budget in real n8n: calls, tokens, cost and time, for each item."""

import re
import threading
import time

import pytest

from hardwall.core.tables import MODEL_GUARD_TEXTS
from hardwall.testing import Reply, ToolCall, Usage
from tests.support.guard_rig import (
    SPECIALISTS,
    VERSIONS,
    Rig,
    ask,
    code_tool,
    newest,
    obeying,
    plan,
    shop,
)
from tests.support.guard_server import BROWSER, approval_node, serving

FALLBACK = MODEL_GUARD_TEXTS["fallback_answer"]["en"]
USAGE = Usage(1000, 100)
PRICES = {"inputPrice": 10, "outputPrice": 100}
MECHANISMS = ["agent tool", "sub-workflow"]


@pytest.fixture(scope="module", params=VERSIONS)
def version(request):
    return request.param


def costing(script):
    def costly(prompt):
        answer = obeying(script)(prompt)
        if isinstance(answer, str):
            return Reply(answer, usage=USAGE)
        return Reply(tool_calls=answer if isinstance(answer, list) else [answer], usage=USAGE)

    return costly


def busy(name):
    """A specialist that takes three model calls."""
    return costing(plan(*(ToolCall(f"{name}_Think", {"input": step}) for step in "ab")))


def delegates_on(prompt):
    return ask(SPECIALISTS[len(prompt.results) % 3], f"Part {len(prompt.results)}")


BUSY = {name: busy(name) for name in SPECIALISTS}


@pytest.mark.parametrize("mechanism", MECHANISMS)
@pytest.mark.parametrize(
    ("budget", "reason"),
    [
        ({"maxModelCalls": 10}, "max_model_calls"),
        ({"maxTokens": 11_000}, "max_tokens"),
        ({"maxCost": 0.2, **PRICES}, "max_cost"),
    ],
    ids=["calls", "tokens", "cost"],
)
def test_a_budget_holds_for_the_whole_tree_and_for_each_item(
    n8n, version, mechanism, budget, reason
):
    """Each of these budgets is ten calls."""
    team = shop(n8n, version, mechanism, budget=budget)
    for items in [{"text": "Help"}], [{"text": "Help"}] * 2:
        run = team.run(costing(delegates_on), items, **BUSY)
        handled, flagged = run.outcomes
        assert (handled, len(flagged)) == ([], len(items))
        reports = [item["hardwall"] for item in flagged]
        assert {report["endedBy"] for report in reports} == {reason}
        assert {item["output"] for item in flagged} == {"Here is what I have."}
        assert all(8 <= report["usage"]["modelCalls"] <= 10 for report in reports)
        spent = sum(r["usage"]["inputTokens"] + r["usage"]["outputTokens"] for r in reports)
        assert spent == run.tokens


@pytest.mark.parametrize("mechanism", MECHANISMS)
def test_parallel_specialists_pass_a_budget_only_by_the_calls_in_flight(n8n, mechanism):
    team = shop(n8n, 2.2, mechanism, budget={"maxTokens": 6000})
    run = team.run(costing(lambda p: [ask(n, f"Do {len(p.results)}") for n in SPECIALISTS]), **BUSY)
    assert run.tokens <= 6000 + 3 * USAGE.total_tokens
    assert run.flagged["hardwall"]["endedBy"] == "max_tokens"


@pytest.mark.parametrize("mechanism", MECHANISMS)
def test_a_specialist_with_no_guard_is_counted_for_its_own_item(n8n, version, mechanism):
    rig = Rig(version, budget=PRICES)
    rig.budget = None
    rig.specialist(mechanism, "Billing", rig.triage)
    team = rig.end_in_outcome().deploy(n8n)

    def triage(prompt):
        return plan([ask("Billing", f"Do {n}") for n in range(int(prompt.task))])(prompt)

    run = team.run(costing(triage), [{"text": "1"}, {"text": "2"}], **BUSY)
    usages = [item["hardwall"]["usage"] for item in run.outcomes[0]]
    assert [usage["modelCalls"] for usage in usages] == [5, 8]
    assert [usage["cost"] for usage in usages] == pytest.approx([0.1, 0.16])
    assert all(usage["costIsGuessed"] for usage in usages)


def test_two_huge_results_do_not_reach_a_model_whose_budget_they_would_break(n8n, version):
    rig = Rig(version, budget={"maxTokens": 200_000, "fallbackAnswer": "Too much to read."})
    rig.plug(code_tool("Dump", "return query.repeat(108000);"), rig.triage)
    dumps = [ToolCall("Dump", {"input": words}) for words in ("lamp ", "desk ")]
    run = rig.end_in_outcome().deploy(n8n).run(plan(dumps))
    assert (run.count(), run.flagged["output"]) == (1, "Too much to read.")
    assert run.flagged["hardwall"]["endedBy"] == "max_tokens"


@pytest.mark.parametrize("slow", ["Triage", "Billing"])
def test_a_slow_model_leaves_an_answer_before_the_time_out(n8n, version, slow):
    rig = Rig(version, budget={})
    rig.specialist("sub-workflow", "Billing", rig.guard())
    team = rig.end_in_outcome().deploy(n8n, executionTimeout=4)
    answered = threading.Event()
    scripts = {
        "Triage": obeying(plan(ask("Billing", "Refund"))),
        slow: lambda _: str(answered.wait(30)),
    }
    with n8n.model.play(scripts) as recording:
        run = team.ran(recording, team.post())
        answered.set()
    reasons = [one["reason"] for one in run.flagged["hardwall"]["unhandled"]]
    assert {"Triage": "max_seconds", "Billing": "wound_down"}[slow] in reasons
    assert n8n.last_execution(team.workflow)["status"] == "success"


def test_after_a_slow_tool_the_agent_answers_at_once(n8n, version):
    rig = Rig(version, budget={"maxSeconds": 0.5})
    rig.plug(
        code_tool("Slow", "await new Promise((done) => setTimeout(done, 700)); return 'x';"),
        rig.triage,
    )
    run = rig.end_in_outcome().deploy(n8n).run(plan(ToolCall("Slow", {"input": "x"})))
    assert (run.count(), run.flagged["output"]) == (1, FALLBACK)


def test_the_budget_outlasts_an_approval_and_its_wait_takes_none_of_the_time(n8n):
    rig = Rig(3.1, budget={"maxSeconds": 3})
    with serving() as server:
        rig.plug(
            code_tool("Pay", task={"type": "string"}),
            rig.plug(approval_node(n8n, server), rig.triage),
        )
        team = rig.end_in_outcome().deploy(n8n)
        gated = ToolCall("Pay", {"toolParameters": {"task": "Refund"}, "hitlParameters": {}})
        with n8n.model.play({"Triage": plan(gated)}) as recording:
            team.post()
            newest(n8n, "waiting", team.workflow.id)
            time.sleep(3)
            approve = server.messages[0]["reply_markup"]["inline_keyboard"][0][-1]["url"]
            assert n8n.http.get(approve, headers=BROWSER, timeout=60).ok
            newest(n8n, "success", team.workflow.id)
    assert team.ran(recording).handled["hardwall"]["usage"]["modelCalls"] == 2


@pytest.mark.parametrize(("version", "size"), [(3.1, 1), (3.1, 3), (2.2, 1)])
def test_the_items_of_a_lone_agent_are_kept_apart(n8n, version, size):
    options = {"options": {"maxIterations": 10, "batching": {"batchSize": size}}}
    rig = Rig(version, budget={}, parameters=options)
    rig.plug(code_tool("Look"), rig.triage)

    def triage(prompt):
        done = len(prompt.results)
        if prompt.task == "customer-1":
            return ToolCall("Look", {"input": prompt.task})
        return ToolCall("Look", {"input": f"{prompt.task} {done}"}) if done < 6 else prompt.task

    items = [{"text": f"customer-{n}"} for n in range(4)]
    run = rig.end_in_outcome().deploy(n8n).run(obeying(triage, "customer-1"), items)
    for call in run.recording.calls():
        assert len(set(re.findall(r"customer-\d", str(call.prompt.messages)))) == 1
    assert [[item["output"][-1] for item in items] for items in run.outcomes] == [
        list("023"),
        ["1"],
    ]
    assert run.count() == 3 * 7 + 5


def test_agent_2_with_a_batch_size_is_stopped_only_if_it_has_tools(n8n):
    rig = Rig(2.2, budget={}, parameters={"options": {"batching": {"batchSize": 3}}})
    items = [{"text": text} for text in "abc"]
    run = rig.deploy(n8n).run(lambda prompt: prompt.task, items)
    assert [item["output"] for item in run.response.json()] == list("abc")
    assert sorted(entry["top"]["item"] for entry in run.budget_log()) == [0, 1, 2]
    rig.plug(code_tool("Look"), rig.triage)
    assert "Set Batch Size to 1" in rig.deploy(n8n).run(plan(), items).error


def test_agent_1_has_a_budget_and_an_answer_for_each_item(n8n):
    rig = Rig(1.9, budget={"maxModelCalls": 3})
    rig.plug(code_tool("Look"), rig.triage)

    def triage(prompt):
        return ToolCall("Look", {"input": "x"}) if prompt.task == "a" else prompt.task

    items = [{"text": text} for text in "abcde"]
    run = rig.end_in_outcome().deploy(n8n).run(obeying(triage, "a"), items)
    assert [[item["output"] for item in items] for items in run.outcomes] == [list("bcde"), ["a"]]


def test_a_finished_item_keeps_its_answer_while_another_goes_on(n8n):
    rig = Rig(3.1, budget={"maxModelCalls": 4})
    rig.plug(code_tool("Look"), rig.triage)

    def triage(prompt):
        is_done = prompt.task == "a" and prompt.results
        return "a" if is_done else ToolCall("Look", {"input": str(len(prompt.results))})

    run = rig.end_in_outcome().deploy(n8n).run(obeying(triage, "b"), [{"text": t} for t in "ab"])
    assert [[item["output"] for item in items] for items in run.outcomes] == [["a"], ["b"]]


def test_each_item_of_a_batch_is_charged_only_its_own_time(n8n):
    rig = Rig(3.1, budget={"maxSeconds": 2})
    rig.plug(
        code_tool("Slow", "await new Promise((done) => setTimeout(done, 400)); return 'x';"),
        rig.triage,
    )
    run = (
        rig.end_in_outcome()
        .deploy(n8n)
        .run(plan(ToolCall("Slow", {"input": "x"})), [{"text": "Help"}] * 6)
    )
    assert [len(items) for items in run.outcomes] == [6, 0]
