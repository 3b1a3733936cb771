"""The Outcome node in real n8n."""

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
    ],
    ids=["redirected", "retried", "supplied", "dropped", "another answers", "asked again"],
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
