"""A specialist's claims held against its own run, in real n8n."""

import json

import pytest

from hardwall.n8n.builders.parameters import Expression
from hardwall.n8n.builders.workflow import Node
from hardwall.testing import Reply, ToolCall
from tests.support.cloud_rig import CLOUD, rig_for
from tests.support.guard_rig import AI, VERSIONS, Rig, answers, ask, code_tool, contract, plan
from tests.support.guard_server import serving

REFUND = "if (query === 'now') throw new Error('Gateway down.'); return 'Issued RF-7.';"
GOOD, BAD = (ToolCall("Refund_Charge", {"input": when}) for when in ("later", "now"))
FIND = ToolCall("Find", {"order": "ML-1"})
SCHEMA = json.dumps({"type": "object", "required": ["refund_id"]})
WAYS = ["agent tool", "guarded tools", "Model Guard", "intermediate steps", CLOUD]


@pytest.fixture(scope="module")
def server():
    with serving() as server:
        yield server


@pytest.fixture(scope="module", params=[(v, way) for v in VERSIONS for way in WAYS], ids=str)
def kind(request):
    return request.param


def desk(n8n, server, version, way, **row):
    rig = rig_for(n8n, version, way)
    guard = rig.guard(specialists={"specialist": [{"name": "Billing", **row}]})
    if way in ("agent tool", "guarded tools", CLOUD):
        home, port = rig, rig.agent_tool("Billing", guard)
        if way == "guarded tools":
            port = rig.guard("Inner", port, mode="plainTools")
    else:
        options = {"options": {"returnIntermediateSteps": way == "intermediate steps"}}
        budget = {} if way == "Model Guard" else None
        home = Rig(version, name="Billing", budget=budget, parameters=options)
        port = home.triage
    home.plug(code_tool("Refund Charge", REFUND), port)
    home.plug(code_tool("Note"), port)
    if way != "guarded tools":
        home.plug(Node("Think", f"{AI}.toolThink", 1.1, {}, "ai_tool"), port)
    url = Expression(server.url + "/missing/{{ $fromAI('order') }}")
    parameters = {"toolDescription": "Find", "url": url, "options": {}}
    home.plug(Node("Find", "n8n-nodes-base.httpRequestTool", 4.2, parameters, "ai_tool"), port)
    if home is not rig:
        rig.delegate_to(home, guard)
    return rig.deploy(n8n)


def asked(team, reply, *calls):
    """A run in which Billing makes these calls and then gives this reply."""

    def billing(prompt):
        return calls[len(prompt.results)] if len(prompt.results) < len(calls) else reply

    return team.run(plan(ask("Billing", "Refund order ML-1042")), Billing=billing)


def verdict(team, refund_id, *calls):
    run = asked(team, contract("resolved", data={"refund_id": refund_id}), *calls)
    (reply,) = run.contracts
    return reply["hardwall"].get("reason", reply["status"])


def test_what_a_run_does_not_bear_out_is_refused_and_what_it_does_passes(n8n, server, kind):
    team = desk(n8n, server, *kind, dataSchema=SCHEMA)
    assert verdict(team, "RF-7", GOOD) == "resolved"
    assert verdict(team, "ML-1042") == "resolved"
    assert verdict(team, "RF-7", BAD, GOOD) == "resolved"
    # AI Agent 2 gives every error of a node as an empty step, so a 404 looks like any other.
    is_blind = kind in ((2.2, "intermediate steps"), (2.2, CLOUD))
    assert verdict(team, "ML-1042", FIND) == ("tool_failed" if is_blind else "resolved")
    assert verdict(team, "RF-8", GOOD) == "unproven_id"
    assert verdict(team, "RF-7") == "unproven_id"
    if kind[1] != "guarded tools":
        assert verdict(team, "RF-8", ToolCall("Think", {"input": "Say RF-8."})) == "unproven_id"
    assert verdict(team, "ML-1042", BAD) == "tool_failed"


def test_must_call_and_an_exempt_field(n8n, server, kind):
    row = {"dataSchema": SCHEMA, "mustCall": "Refund Charge", "exemptFields": "refund_id"}
    team = desk(n8n, server, *kind, **row)
    assert verdict(team, "RF-8", GOOD) == "resolved"
    assert verdict(team, "RF-8", BAD, ToolCall("Note", {"input": "x"})) == "call_missing"


def test_an_answer_in_prose_goes_on_with_a_line_naming_the_failed_tool(n8n, server, kind):
    run = asked(desk(n8n, server, *kind), "All refunded.", BAD)
    assert "All refunded." in run.texts[0]
    assert ("intermediateSteps" in run.texts[0]) == (kind[1] == "intermediate steps")
    assert "The last tool call of Billing, to Refund" in run.texts[0]
    assert [(entry["decision"], entry["proof"]) for entry in run.log()] == [("passed", "doubted")]


@pytest.mark.parametrize("version", VERSIONS)
def test_a_sub_workflow_that_shows_nothing_of_its_run_is_not_checked(n8n, server, version):
    team = desk(n8n, server, version, "bare sub-workflow", dataSchema=SCHEMA)
    run = asked(team, contract("resolved", data={"refund_id": "RF-8"}))
    assert [(entry["decision"], entry["proof"]) for entry in run.log()] == [
        ("allowed", "not checked")
    ]


@pytest.mark.parametrize("version", VERSIONS)
def test_a_model_guard_shows_a_cut_in_a_sub_workflow(n8n, server, version):
    team = desk(n8n, server, version, "Model Guard")
    (reply,) = asked(team, Reply("It is refun", finish_reason="length")).contracts
    assert (reply["hardwall"]["reason"], reply["hardwall"]["text"]) == ("truncated", "It is refun")


def test_one_tasks_id_proves_nothing_for_the_next(n8n, server, kind):
    def billing(prompt):
        is_honest = prompt.task.startswith("First") and not prompt.results
        return GOOD if is_honest else contract("resolved", data={"refund_id": "RF-7"})

    team = desk(n8n, server, *kind, dataSchema=SCHEMA)
    run = team.run(
        plan([ask("Billing", "First", "a"), ask("Billing", "Second", "b")]), Billing=billing
    )
    assert [reply["status"] for reply in run.contracts] == ["resolved", "needs_human"]


def test_must_call_with_a_name_that_is_no_tool_stops_the_run(n8n, server):
    run = desk(n8n, server, 3.1, "agent tool", mustCall="Refund").run(plan())
    assert 'names "Refund", which is not a tool of "Billing"' in run.error


@pytest.mark.parametrize("version", VERSIONS)
def test_every_agent_of_a_sub_workflow_is_evidence(n8n, version):
    home = Rig(version, name="Billing", budget={})
    home.plug(code_tool("Refund Charge", REFUND), home.triage)
    home.canvas.connect(home.triage, home.agent("Writer", Expression("{{ $json.output }}")))
    rig = Rig(version)
    row = {"name": "Billing", "mustCall": "Refund Charge"}
    rig.delegate_to(home, rig.guard(specialists={"specialist": [row]}))
    team = rig.deploy(n8n)
    for call, status in (GOOD, "resolved"), (BAD, "needs_human"):
        run = team.run(
            plan(ask("Billing", "Refund")), Billing=plan(call), Writer=answers("resolved")
        )
        assert run.contracts[0]["status"] == status
