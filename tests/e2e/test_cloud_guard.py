"""The guard workflow in real n8n, against the Delegation Guard on the same scenarios."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cache

import pytest

from hardwall.cloud.guard import guard_workflow
from hardwall.core.tables import GUARD_TEXTS
from hardwall.testing import HttpError
from tests.support.cloud_rig import cloud_team, deploy_guard, deploy_specialists, ledger_table
from tests.support.guard_rig import (
    BOUNCING,
    SPECIALISTS,
    VERSIONS,
    Rig,
    answers,
    ask,
    bounce,
    contract,
    plan,
    thinks_forever,
)

SCHEMA = {"type": "object", "required": ["refund_id"]}
PROSE = 'It ships on Monday. ={{ 6 * 7 }} $& "é"'


@dataclass(frozen=True)
class Scenario:
    triage: object
    specialists: dict
    calls: int
    decisions: str
    settings: dict = field(default_factory=dict)


def asks(*calls):
    return [ask(*call) for call in calls]


SCENARIOS = {
    "ping-pong": Scenario(bounce(lambda _: None), BOUNCING, 5, "allowed max_attempts"),
    "a renamed topic": Scenario(
        bounce(lambda n: f"fee {n}"), BOUNCING, 6, "allowed allowed max_out_of_scope",
        {"maxOutOfScope": 2},
    ),
    "a bounce, a repeat and an answer in prose": Scenario(
        plan(*asks(("Billing", PROSE, "t"), ("Billing", "Find it", "T"), ("Orders", PROSE, "t"))),
        {"Billing": answers("out_of_scope", PROSE), "Orders": lambda _: PROSE},
        6, "allowed already_rejected passed",
    ),
    "a retry after pending_info": Scenario(
        plan(*asks(("Billing", " "), ("Billing", "Refund", "t"), ("Billing", "Do it", "t"))),
        {"Billing": answers("pending_info", missing=["order"])},
        5, "invalid_arguments allowed nothing_new",
    ),
    "identical parallel calls": Scenario(
        plan(asks(("Billing", "Refund", "a"), ("Billing", "Refund", "a"))), {},
        3, "allowed identical_call",
    ),
    "a specialist that fails, and one that loops": Scenario(
        plan(*asks(("Billing", "Refund"), ("Orders", "Track"))),
        {"Billing": lambda _: HttpError(400, "No credit."), "Orders": thinks_forever("Orders")},
        14, "unusable_reply unusable_reply",
    ),
    "a Data Schema, in Spanish": Scenario(
        plan(*asks(("Billing", "Hazlo", "t"), ("Orders", "Hazlo", "t"))), {},
        4, "unusable_reply topic_closed", {"language": "es", "dataSchema": SCHEMA},
    ),
}  # fmt: skip


@pytest.fixture(scope="module", params=VERSIONS)
def version(request):
    return request.param


@pytest.fixture(scope="module")
def guard(n8n):
    return deploy_guard(n8n)


@pytest.fixture(scope="module")
def specialists(n8n, version):
    return deploy_specialists(n8n, version)


@pytest.fixture(scope="module")
def teams(n8n, version, guard, specialists):
    """Gives a team behind the Delegation Guard, and the same behind the guard workflow."""

    @cache
    def deploy(written):
        settings = json.loads(written)
        schema = settings.pop("dataSchema", None)
        rig = Rig(version)
        node = rig.guard(data_schemas=schema and dict.fromkeys(SPECIALISTS, schema), **settings)
        for name in SPECIALISTS:
            rig.specialist("agent tool", name, node)
        tool = {"options": settings, "data_schema": schema}
        return rig.deploy(n8n), cloud_team(n8n, Rig(version), guard, specialists, **tool)

    return lambda **settings: deploy(json.dumps(settings))


@pytest.fixture(scope="module")
def reported(n8n, version, guard, specialists):
    return cloud_team(n8n, Rig(version), guard, specialists, outcome=True)


@pytest.fixture(scope="module")
def table(n8n):
    with ledger_table(n8n) as request:
        yield request


def rows_of(run, table):
    execution = run.team.n8n.last_execution(run.team.workflow)["id"]
    rows = table("GET", "/rows?take=250")["data"]
    return [row for row in rows if row["execution"] == execution]


def seen_in(run):
    """The decisions, the tasks, and what the orchestrator was told but for n8n's own wording."""
    told = []
    for entry in run.log():
        result = entry["result"]
        if entry["decision"] == "passed":
            told.append(PROSE in str(result).replace("\\", ""))
        else:
            reason = result["hardwall"].get("reason")
            told.append([result.get(key) for key in ("status", "summary", "missing")] + [reason])
    return run.count(), run.decisions(), [run.tasks(name) for name in SPECIALISTS], told


@pytest.mark.parametrize("scenario", SCENARIOS.values(), ids=SCENARIOS)
def test_both_guards_give_the_same(teams, scenario):
    node, workflow = (
        seen_in(team.run(scenario.triage, **scenario.specialists))
        for team in teams(**scenario.settings)
    )
    assert workflow[:2] == (scenario.calls, scenario.decisions.split())
    assert workflow == node


def test_five_topics_are_answered_unchanged_and_only_the_last_reply_is_kept(teams, table):
    _, team = teams()
    calls = [ask("Billing", f"Explain the {topic}", topic) for topic in "abcde"]
    run = team.run(plan(*calls), Billing=lambda _: PROSE)
    assert [json.loads(text) for text in run.texts] == [[{"output": PROSE}]] * 5
    assert run.tasks("Billing")[0] == f"Explain the a\n\n{GUARD_TEXTS['note']['en']}"
    assert sorted(bool(row["result"]) for row in rows_of(run, table)) == [False] * 4 + [True]


def test_six_customers_in_a_loop_each_have_their_own_turn(n8n, version, guard, specialists):
    team = cloud_team(n8n, Rig(version, loop=True), guard, specialists)
    run = team.run(plan(ask("Billing", "Refund", "t")), [{"text": "The same"}] * 6)
    assert run.decisions() == ["allowed"] * 6


def test_the_next_message_of_a_chat_is_a_new_turn(n8n, version, guard, specialists):
    team = cloud_team(n8n, Rig(version, chat=True), guard, specialists)
    scripts = BOUNCING | {"Triage": plan(ask("Billing", "Refund", "t"))}
    for _ in range(2):
        with n8n.model.play(scripts) as recording:
            n8n.chat(team.workflow, "The same", session=team.workflow.id)
        assert team.ran(recording).decisions() == ["allowed"]


def test_a_batch_runs_nothing_and_is_told_to_loop(reported):
    run = reported.run(plan(ask("Billing", "Refund")), [{"text": "One"}, {"text": "Two"}])
    assert run.count("Billing") == 0
    assert "Put a Loop Over Items node before the agent" in run.texts[0]
    assert [item["hardwall"]["ok"] for item in run.response.json()] == [False, False]


def test_the_outcome_reports_a_turn_and_takes_its_rows(reported, table):
    run = reported.run(plan(ask("Billing", "Refund", "refund")), Billing=answers("needs_human"))
    (item,) = run.response.json()
    assert (item["output"], item["hardwall"]["ok"]) == ("Done", False)
    assert [(w["topic"], w["specialist"]) for w in item["hardwall"]["unhandled"]] == [
        ("refund", "Billing")
    ]
    assert rows_of(run, table) == []
    assert reported.run(plan()).response.json()[0]["hardwall"]["ok"] is True


def test_20_concurrent_executions_share_nothing(n8n, guard):
    teams = [cloud_team(n8n, Rig(v), guard, deploy_specialists(n8n, v)) for v in VERSIONS]
    all_inside = threading.Barrier(20, timeout=120)

    def billing(_):
        all_inside.wait()
        return contract("resolved")

    scripts = {"Triage": plan(ask("Billing", "Refund", "t")), "Billing": billing}
    with n8n.model.play(scripts) as recording, ThreadPoolExecutor(20) as pool:
        assert all(response.ok for response in pool.map(lambda team: team.post(), teams * 10))
    results = [result for call in recording.calls("Triage") for result in call.prompt.results]
    assert [json.loads(r.text)[0]["hardwall"] for r in results] == [
        {"ok": True, "repairs": []}
    ] * 20


def test_proof_old_rows_and_a_table_that_cannot_be_used(n8n, guard, table):
    """The table is the last thing that this file needs, and is made anew on its next use."""
    specialists = deploy_specialists(n8n, VERSIONS[0], steps=True)
    team = cloud_team(n8n, Rig(VERSIONS[0]), guard, specialists, options={"mustCall": "Pay"})
    once = plan(ask("Billing", "Refund"))
    run = team.run(once)
    assert run.decisions() == ["call_missing"]

    # No API can age a row, so this guard keeps none.
    table("DELETE")
    forgetful = json.loads(json.dumps(guard_workflow()).replace("$now.minus", "$now.plus"))
    run = team.run(once)
    assert len(rows_of(run, table)) == 1
    cloud_team(n8n, Rig(VERSIONS[0]), n8n.deploy(forgetful).id, specialists).run(once)
    assert rows_of(run, table) == []

    columns = table("GET", "/columns")
    (state,) = [column["id"] for column in columns if column["name"] == "state"]
    table("DELETE", f"/columns/{state}")
    run = team.run(once)
    table("DELETE")
    assert run.count("Billing") == 0
    assert "unknown column name 'state'" in run.texts[0]
