"""The Outcome node in real n8n."""

import json

import pytest

from hardwall.core.tables import MODEL_GUARD_TEXTS
from hardwall.n8n.builders import ai_nodes, nodes
from hardwall.testing import HttpError, Reply, ToolCall
from tests.support.guard_rig import (
    VERSIONS,
    Rig,
    answers,
    ask,
    code_tool,
    contract,
    in_turn,
    plan,
    shop,
)

NOT_MINE, HUMAN = contract("out_of_scope"), contract("needs_human", "The card is blocked.")
ASKS = contract("pending_info", missing=["order number"])


@pytest.fixture(scope="module", params=VERSIONS)
def version(request):
    return request.param


@pytest.fixture(scope="module")
def team(n8n, version):
    return shop(n8n, version, "agent tool", budget={})


def test_all_done_after_needs_human_needs_attention_for_the_right_item(team):
    def triage(prompt):
        return f"All done, {prompt.task}" if prompt.results else ask("Billing", prompt.task, "fee")

    items = [{"text": name} for name in ("Ana", "Luis", "Eva")]
    run = team.run(triage, items, Billing=lambda p: HUMAN if "Luis" in p.task else "Refunded.")
    handled, (flagged,) = run.outcomes
    assert [item["output"] for item in handled] == ["All done, Ana", "All done, Eva"]
    assert flagged["hardwall"].pop("usage")["modelCalls"] == 3
    assert flagged == {
        "output": "All done, Luis",
        "hardwall": {
            "ok": False,
            "endedBy": "answer",
            "unhandled": [
                {
                    "topic": "fee",
                    "specialist": "Billing",
                    "status": "needs_human",
                    "reason": None,
                    "summary": "The card is blocked.",
                    "missing": [],
                }
            ],
            "message": MODEL_GUARD_TEXTS["needs_attention"]["en"],
        },
    }
    assert run.data["resultData"]["metadata"]["hardwall"] == "needs_attention"


def test_pending_info_is_listed_but_needs_no_person(team):
    run = team.run(plan(ask("Billing", "Refund")), Billing=lambda _: ASKS)
    report = run.handled["hardwall"]
    assert (report["ok"], report["message"]) == (True, "To go on, I need: order number.")
    assert [one["status"] for one in report["unhandled"]] == ["pending_info"]
    assert run.data["resultData"]["metadata"]["hardwall"] == "handled"


@pytest.mark.parametrize(
    ("story", "left"),
    [
        ([("Billing", NOT_MINE), ("Orders", "Found.")], []),
        ([("Billing", HttpError(400, "Busy.")), ("Billing", "Done.")], []),
        ([("Billing", ASKS), ("Orders", "ML-1."), ("Billing", "Done.")], []),
        ([("Billing", NOT_MINE)], ["out_of_scope"]),
        ([("Billing", HUMAN), ("Orders", "It is in Lyon.")], ["needs_human"]),
        ([("Billing", HUMAN), ("Billing", "Never asked.")], ["needs_human"]),
        ([("Billing", HttpError(400, "Busy.")), ("Orders", "It is in Lyon.")], ["needs_human"]),
        ([("Billing", HUMAN), ("Orders", "In Lyon."), ("Billing", "Sent.")], ["needs_human"]),
    ],
    ids=[
        "redirected",
        "retried",
        "supplied",
        "dropped",
        "another answers",
        "asked again",
        "other work after an error",
        "other work after an escalation",
    ],
)
def test_only_what_no_later_call_made_up_for_is_unhandled(team, story, left):
    replies = in_turn(*(reply for _, reply in story))
    steps = (ask(name, f"Step {'abc'[n]}", "order") for n, (name, _) in enumerate(story))
    run = team.run(plan(*steps), Billing=replies, Orders=replies)
    item = run.flagged if left else run.handled
    assert [one["status"] for one in item["hardwall"]["unhandled"]] == left


def test_a_corrected_call_is_handled_and_a_refused_plain_tool_is_not(n8n, version):
    rig = Rig(version)
    rig.agent_tool("Billing", rig.guard())
    rig.plug(code_tool("Look"), rig.guard("Plain", mode="plainTools", maxCalls=1))
    team = rig.end_in_outcome(language="es").deploy(n8n)
    assert (
        team.run(plan(ask("Billing", ""), ask("Billing", "Do"))).handled["hardwall"]["usage"]
        is None
    )
    report = team.run(plan(*(ToolCall("Look", {"input": x}) for x in "ab"))).flagged["hardwall"]
    assert [one["reason"] for one in report["unhandled"]] == ["max_calls"]
    assert report["message"].startswith("No pude")


def test_an_escalation_two_levels_down_is_seen(n8n, version):
    rig = Rig(version)
    rig.agent_tool("Orders", rig.guard("Inner", rig.agent_tool("Billing", rig.guard())))
    scripts = {"Billing": plan(ask("Orders", "Find")), "Orders": answers("needs_human")}
    run = rig.end_in_outcome().deploy(n8n).run(plan(ask("Billing", "Refund")), **scripts)
    assert [one["specialist"] for one in run.flagged["hardwall"]["unhandled"]] == ["Orders"]


def test_an_agent_that_failed_or_was_cut_off_needs_attention(n8n, version):
    rig = Rig(version, max_iterations=2, settings={"onError": "continueRegularOutput"})
    rig.plug(code_tool("Look"), rig.triage)
    run = rig.end_in_outcome().deploy(n8n).run(lambda _: ToolCall("Look", {"input": "x"}))
    assert [len(items) for items in run.outcomes] == [0, 1]
    cut = Rig(version, budget={}).end_in_outcome().deploy(n8n)
    assert (
        cut.run(lambda _: Reply("It is", finish_reason="length")).flagged["hardwall"]["endedBy"]
        == "truncated"
    )


def test_it_follows_an_item_back_through_other_nodes_and_out_of_a_loop(n8n, version):
    rig = Rig(version, loop=True)
    rig.agent_tool("Billing", rig.guard())
    rig.canvas.chain(nodes.no_op("End"), rig.add(ai_nodes.outcome("Outcome")))
    run = rig.deploy(n8n).run(
        lambda p: p.task if p.results else ask("Billing", p.task),
        [{"text": name} for name in "abc"],
        Billing=lambda p: HUMAN if p.task[0] == "b" else "Done.",
    )
    assert [[item["output"] for item in items] for items in run.outcomes] == [["a", "c"], ["b"]]


def test_with_no_agent_before_it_it_says_so(run_node):
    run = run_node(ai_nodes.outcome("Outcome"), [{"output": "Hi"}])
    assert "cannot be traced back to an AI Agent" in run["error"]["message"]


def test_calls_of_one_message_are_separate_work_unless_one_rejects(team):
    both = [ask("Billing", "Refund", "order"), ask("Billing", "Invoice", "order")]
    run = team.run(
        plan(both), Billing=lambda p: HttpError(400, "No.") if "Refund" in p.task else "Sent."
    )
    assert [one["reason"] for one in run.flagged["hardwall"]["unhandled"]] == ["agent_error"]
    to_all = [ask(name, "Where is it?", "order") for name in ("Orders", "Billing")]
    assert team.run(plan(to_all), Billing=lambda _: NOT_MINE).handled["hardwall"]["unhandled"] == []


def test_a_question_is_closed_by_its_answer_with_no_topic_too(team):
    steps = ask("Billing", "Refund"), ask("Orders", "Find it"), ask("Billing", "Refund ML-1")
    run = team.run(plan(*steps), Billing=in_turn(ASKS, "Refunded."))
    assert run.handled["hardwall"]["message"] == ""


def test_prose_that_claims_success_after_a_failed_tool_needs_attention(n8n, version):
    rig = Rig(version)
    rig.plug(
        code_tool("Refund", "throw new Error('Down.');"), rig.agent_tool("Billing", rig.guard())
    )
    billing = in_turn(ToolCall("Refund", {"input": "x"}), "Refunded!")
    run = rig.end_in_outcome().deploy(n8n).run(plan(ask("Billing", "Refund")), Billing=billing)
    (one,) = run.flagged["hardwall"]["unhandled"]
    assert (one["reason"], "Refund" in one["summary"]) == ("tool_failed", True)


def test_a_sub_workflows_outcome_reaches_its_callers(n8n, version):
    desk = Rig(version, name="Desk")
    desk.agent_tool("Billing", desk.guard())
    rig = Rig(version)
    rig.delegate_to(desk.end_in_outcome(), rig.guard())
    team = rig.end_in_outcome().deploy(n8n)
    steps = {"triage": plan(ask("Desk", "Refund")), "Desk": plan(ask("Billing", "Refund"))}
    (one,) = team.run(**steps, Billing=lambda _: HUMAN).flagged["hardwall"]["unhandled"]
    assert (one["reason"], "card is blocked" in one["summary"]) == ("left_unhandled", True)
    assert team.run(**steps).handled["output"] == "Done"


def test_a_second_agent_hides_nothing_of_the_first(n8n, version):
    rig = Rig(version)
    rig.agent_tool("Billing", rig.guard())
    rig.canvas.chain(
        rig.triage, rig.agent("Polish", "Polish"), rig.add(ai_nodes.outcome("Outcome"))
    )
    run = rig.deploy(n8n).run(
        plan(ask("Billing", "Refund")), Billing=lambda _: HUMAN, Polish=plan()
    )
    assert [len(items) for items in run.outcomes] == [0, 1]


def test_a_failed_plain_tool_needs_attention_unless_the_agent_got_round_it(n8n, version):
    rig = Rig(version)
    guard = rig.guard(mode="plainTools")
    rig.plug(
        code_tool("Charge", "if (query === 'a') throw new Error('Down.'); return 'ok';"), guard
    )
    team = rig.end_in_outcome().deploy(n8n)
    fails, works = (ToolCall("Charge", {"input": x}) for x in "ab")
    assert team.run(plan(fails)).flagged["hardwall"]["unhandled"][0]["summary"] == "Charge failed."
    assert team.run(plan(fails, works)).handled["hardwall"]["ok"]
    given_up = team.run(plan(fails, fails, fails, works)).flagged["hardwall"]["unhandled"]
    assert [one["reason"] for one in given_up] == ["max_retries"]


def test_a_specialist_that_only_a_model_guard_saw_fail_needs_attention(n8n, version):
    team = shop(n8n, version, "agent tool", guarded=False, budget={})
    run = team.run(plan(ask("Billing", "Refund")), Billing=lambda _: HttpError(400, "Down."))
    assert [one["reason"] for one in run.flagged["hardwall"]["unhandled"]] == ["agent_error"]


def test_on_agent_1_no_item_is_told_anothers_case(n8n):
    rig = Rig(1.9)
    rig.plug(
        code_tool("Billing", f"return query === 'b' ? {json.dumps(HUMAN)} : 'Done.';"), rig.guard()
    )
    team = rig.end_in_outcome().deploy(n8n)
    run = team.run(
        lambda p: plan(ToolCall("Billing", {"input": p.task}))(p), [{"text": t} for t in "ab"]
    )
    assert [len(items) for items in run.outcomes] == [0, 2]
    assert "blocked" not in str(run.outcomes)
