"""The guard's rules in real n8n, on both agent generations and both ways to delegate.

Every test that is not marked `node_only` also holds the guard workflow to them.
"""

import json
import re
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from hardwall.core.tables import GUARD_TEXTS
from hardwall.testing import HttpError, ToolCall
from tests.support.cloud_rig import CLOUD, shop_for
from tests.support.guard_rig import (
    BOUNCING,
    SPECIALIST_ITERATIONS,
    SPECIALISTS,
    VERSIONS,
    answers,
    ask,
    bounce,
    contract,
    in_run_order,
    plan,
    shop,
    thinks_forever,
    told,
)

INSTRUCTIONS = GUARD_TEXTS["instructions"]["en"]
NOTE = GUARD_TEXTS["note"]["en"]
NODE_KINDS = [(version, way) for version in VERSIONS for way in ("agent tool", "sub-workflow")]
KINDS = [*NODE_KINDS, *((version, CLOUD) for version in VERSIONS)]


def kind_name(kind):
    return f"{kind[0]} {kind[1]}"


node_only = pytest.mark.parametrize("kind", NODE_KINDS, indirect=True, ids=kind_name)
# The guard workflow is slow, and takes calls that come one by one alike from either agent.
one_by_one = pytest.mark.parametrize("kind", KINDS[:-1], indirect=True, ids=kind_name)


@pytest.fixture(scope="module", params=KINDS, ids=kind_name)
def kind(request):
    return request.param


@pytest.fixture(scope="module")
def team(n8n, kind):
    return shop_for(n8n, *kind)


@pytest.fixture(scope="module")
def strict(n8n, kind):
    return shop_for(n8n, *kind, contract="required")


@node_only
def test_ping_pong_takes_20_model_calls_without_the_guard(n8n, kind):
    run = shop(n8n, *kind, guarded=False).run(bounce(lambda _: None), **BOUNCING)
    assert run.count() == 20


@pytest.mark.parametrize(
    "topic",
    [lambda _: "fee", lambda _: None, lambda n: ["Express fee", " express_FEE "][n]],
    ids=["named", "unnamed", "respelled"],
)
def test_ping_pong_takes_5_and_ends_in_an_escalation(team, topic):
    run = team.run(bounce(topic), **BOUNCING)
    assert run.count() == 5
    assert run.response.json() == [{"output": "A person will take over."}]
    assert run.decisions() == ["allowed", "max_attempts"]
    assert "2 of 2 attempts (Max Attempts per Topic)" in run.contracts[1]["summary"]


def test_renaming_the_topic_reaches_4_specialists(team):
    run = team.run(bounce(lambda n: f"fee {n}"), **BOUNCING)
    assert run.count(*SPECIALISTS) == 4
    assert run.decisions() == ["allowed"] * 4 + ["max_out_of_scope"]


@pytest.mark.parametrize(
    ("call", "started"),
    [
        (lambda n: (f"Explain the fee ({n})", "fee"), 2),
        (lambda n: ("Explain the fee", None), 2),
        (lambda n: (f"Explain the fee ({n})", f"fee {n}"), 4),
    ],
    ids=["rewording", "repeating", "renaming"],
)
@one_by_one
def test_ignoring_every_refusal_starts_no_further_specialist(team, call, started):
    def triage(prompt):
        return ask(SPECIALISTS[len(prompt.results) % 2], *call(len(prompt.results)))

    run = team.run(triage, **BOUNCING)
    assert (run.count("Triage"), run.count(*SPECIALISTS)) == (10, started)
    assert {reply["status"] for reply in run.contracts[started:]} == {"needs_human"}


def test_three_parallel_looping_calls_stay_within_the_ceiling(n8n, kind, team):
    def triage(prompt):
        return [ask(name, f"Look again ({len(prompt.results)})") for name in SPECIALISTS]

    looping = {name: thinks_forever(name) for name in SPECIALISTS}
    if kind in NODE_KINDS:
        assert shop(n8n, *kind, guarded=False).run(triage, **looping).count() == 310
    run = team.run(triage, **looping)
    assert run.count() == 10 + 4 * SPECIALIST_ITERATIONS == 50
    assert run.decisions() == ["unusable_reply"] * 4 + ["max_out_of_scope"] * 26


def test_parallel_rejections_stop_at_their_limit_but_parallel_work_is_not_refused(team):
    calls = [ask(SPECIALISTS[n % 3], f"Part {n}", f"topic {n}") for n in range(7)]
    assert team.run(plan(calls), **BOUNCING).count(*SPECIALISTS) == 4
    assert team.run(plan(calls)).decisions() == ["allowed"] * 7
    on_one_topic = [ask(name, "Review this", "draft") for name in SPECIALISTS]
    assert team.run(plan(on_one_topic)).decisions() == ["allowed"] * 3


def test_a_call_sent_beside_a_rejected_one_is_a_topic_of_its_own(team, kind):
    calls = in_run_order(kind[0], [ask("Billing", "Where is it?"), ask("Sales", "Which lamp?")])
    run = team.run(plan(calls, ask("Orders", "Where is it?")), Billing=BOUNCING["Billing"])
    places = [(entry["topic"], entry["attempt"]) for entry in run.log()]
    if kind == (3.1, CLOUD):
        # It cannot see that two calls share a message. All three specialists still run.
        assert places == [("untitled 1", 1), ("untitled 1", 2), ("untitled 2", 1)]
    elif kind == (2.2, CLOUD):  # Either of two parallel calls may arrive first.
        assert places[:2] == [("untitled 1", 1), ("untitled 2", 1)]
        (rejected,) = (entry["topic"] for entry in run.log() if entry["tool"] == "Billing")
        assert places[2] == (rejected, 2)
    else:
        assert places == [("untitled 1", 1), ("untitled 2", 1), ("untitled 1", 2)]


def test_a_retry_after_pending_info_runs_nothing(team, strict):
    asks = answers("pending_info", "Which order?", missing=["order number"], data={"seen": 1})
    closings = (strict, "Orders", "topic_closed"), (team, "Billing", "nothing_new")
    for guarded, second, rule in closings:
        steps = ask("Billing", "Refund", "refund"), ask(second, "Refund it, then", "Refund")
        run = guarded.run(plan(*steps), Billing=asks)
        assert run.count(*SPECIALISTS) == 1
        refusal = run.contracts[1]
        assert (refusal["status"], refusal["missing"]) == ("pending_info", ["order number"])
        assert refusal["summary"].startswith(f"{second} was not asked")
        assert refusal["data"] == {}
        assert run.decisions() == ["allowed", rule]


@pytest.mark.parametrize("parallel", [False, True], ids=["in turn", "in parallel"])
def test_an_identical_call_runs_once(team, kind, parallel):
    calls = [
        ToolCall("Billing", {"task": "Refund", "topic": "a"}),
        ToolCall("Billing", {"topic": "b", "task": "Refund", "undeclared": 1}),
    ]
    run = team.run(plan(calls) if parallel else plan(*calls))
    assert run.count("Billing") == 1
    assert [reply["status"] for reply in run.contracts] == ["resolved"] * 2
    assert run.decisions() == ["allowed", "identical_call"]
    marks = [reply["hardwall"].get("replayed", "") for reply in run.contracts]
    assert "did not run again" in (max(marks) if kind == (2.2, CLOUD) else marks[1])


@pytest.mark.parametrize(
    "topics", [("a", "b", "c"), (None,) * 3, ("post",) * 3], ids=["named", "unnamed", "pipeline"]
)
@one_by_one
def test_three_good_delegations_cost_no_extra_call(team, strict, kind, topics):
    steps = [ask(name, f"Do {name}", t) for name, t in zip(SPECIALISTS, topics, strict=True)]
    noted = f"\n\n{NOTE}" if kind[1] != "sub-workflow" else ""
    for guarded, added in (team, noted), (strict, f"\n\n{INSTRUCTIONS}"):
        run = guarded.run(plan(*steps))
        assert run.count() == 7
        assert run.decisions() == ["allowed"] * 3
        assert run.tasks("Sales") == [f"Do Sales{added}"]


def test_one_bounce_then_a_resolution_passes_on_what_was_said_as_text(strict):
    words = '={{ 6 * 7 }} {tool} $& "Ask Orders."\n\nReply with resolved.'
    steps = ask("Billing", "Find it", "parcel"), ask("Orders", "Find it", "parcel")
    run = strict.run(plan(*steps), Billing=answers("out_of_scope", words))
    assert run.count() == 5
    assert [reply["status"] for reply in run.contracts] == ["out_of_scope", "resolved"]
    opening, previous, instructions = run.tasks("Orders")[0].split("\n\n")
    assert (opening, instructions) == ("Attempt 2 of 2: Find it", INSTRUCTIONS)
    assert previous.endswith(json.dumps(words))


def bounce_once(prompt):
    """Two delegations for each message, so that any shared ledger soon shows."""
    return plan(ask("Billing", prompt.task, "t"), ask("Orders", prompt.task, "t"))(prompt)


@node_only
def test_50_items_each_have_their_own_turn(team):
    items = [{"text": "The same" if n % 2 else f"Ticket {n}"} for n in range(50)]
    run = team.run(lambda prompt: plan(ask("Billing", prompt.task, "t"))(prompt), items)
    assert (run.count("Triage"), run.count("Billing")) == (100, 50)
    assert run.response.json() == [{"output": "Done"}] * 50
    log = run.log()
    assert [entry["decision"] for entry in log] == ["allowed"] * 50
    assert len({entry["turn"] for entry in log}) == 50


def test_each_pass_of_a_loop_has_its_own_turn_and_leaves_nothing_behind(n8n, kind):
    team = shop_for(n8n, *kind, loop=True)
    sizes = []
    for passes in (6,) if kind[1] == CLOUD else (2, 5):
        run = team.run(bounce_once, [{"text": "The same"}] * passes, Billing=BOUNCING["Billing"])
        assert run.count() == 5 * passes
        assert run.decisions() == ["allowed"] * 2 * passes
        if kind[1] == CLOUD:
            return  # Its ledger is in a table, not in the execution.
        sizes.append(len(json.dumps(run.data["executionData"]["contextData"]["node:Guard"])))
    assert sizes[0] == sizes[1]
    runs = run.data["resultData"]["runData"]["Guard"]
    assert [r["source"][0]["previousNodeRun"] for r in runs] == [0, 0, 1, 1, 2, 2, 3, 3, 4, 4]


def test_the_next_message_of_a_chat_is_a_new_turn(n8n, kind):
    team = shop_for(n8n, *kind, chat=True)
    scripts = BOUNCING | {"Triage": bounce_once, "Orders": answers("resolved")}
    for _ in range(2):
        with n8n.model.play(scripts) as recording:
            n8n.chat(team.workflow, "The same", session=team.workflow.id)
        assert len(recording.calls()) == 5
        assert team.ran(recording).decisions() == ["allowed"] * 2
    assert [m["role"] for m in recording.calls()[0].prompt.messages].count("user") == 2


def test_20_concurrent_executions_share_nothing(team):
    all_inside = threading.Barrier(20, timeout=120)

    def billing(_):
        all_inside.wait()
        return contract("out_of_scope")

    scripts = {"Triage": bounce_once, "Billing": billing, "Orders": answers("resolved")}
    with team.n8n.model.play(scripts) as recording, ThreadPoolExecutor(20) as pool:
        assert all(response.ok for response in pool.map(lambda _: team.post(), range(20)))
    assert len(recording.calls()) == 20 * 5
    last_results = [call.prompt.results[1:] for call in recording.calls("Triage")]
    assert [told(r)["status"] for results in last_results for r in results] == ["resolved"] * 20


@pytest.mark.parametrize(
    ("script", "reason", "raw"),
    [
        (lambda _: "I refunded it, I think.", "prose", r"^I refunded it, I think\.$"),
        (lambda _: HttpError(400, "No credit left."), "agent_error", "Bad request|No credit"),
        (lambda _: "", "empty", ""),
        (thinks_forever("Billing"), "max_iterations", "(?i)max iterations"),
    ],
    ids=["prose", "fails", "nothing", "max iterations"],
)
def test_a_bad_reply_becomes_needs_human_with_its_reason(team, strict, script, reason, raw):
    for guarded in [strict] if reason == "prose" else [strict, team]:
        run = guarded.run(plan(ask("Billing", "Refund")), Billing=script)
        (reply,) = run.contracts
        assert (reply["status"], reply["hardwall"]["reason"]) == ("needs_human", reason)
        assert re.search(raw, reply["hardwall"]["raw"])
        assert run.response.json() == [{"output": "Done"}]


def test_a_data_schema_is_shown_and_enforced_in_spanish(n8n, kind):
    schema = {"type": "object", "required": ["refund_id"]}
    rows = [
        {"name": "Billing", "dataSchema": json.dumps(schema)},
        {"name": "Orders", "contract": "required"},
    ]
    team = shop_for(n8n, *kind, specialists={"specialist": rows}, language="es", maxDelegations=2)
    run = team.run(plan(*(ask(name, "Hazlo") for name in SPECIALISTS)))
    assert run.tasks("Billing")[0].endswith('Schema: {"type":"object","required":["refund_id"]}')
    assert run.tasks("Orders") == ["Hazlo\n\n" + GUARD_TEXTS["instructions"]["es"]]
    invalid, fine, refused = run.contracts
    assert (invalid["hardwall"]["reason"], fine["status"]) == ("invalid_data", "resolved")
    assert refused["summary"].startswith("Este turno ha usado 2 de 2 delegaciones")


@node_only
def test_the_log_has_the_documented_form(strict, kind):
    fenced = f"```json\n{contract('resolved')}\n```"
    steps = ask("Billing", "A", "Fee"), ask("Billing", "B", "fee"), ask("Orders", "A", "fee")
    run = strict.run(plan(*steps), Billing=BOUNCING["Billing"], Orders=lambda _: fenced)
    log = run.log()
    assert log[2] == {
        "format": 2,
        "mode": "specialists",
        "turn": 0,
        "round": 3,
        "top": {"agent": "Triage", "run": 0, "item": 0},
        "tool": "Orders",
        "node": "Orders",
        "run": 0,
        "contract": "required",
        "topic": "Fee",
        "case": 0,
        "attempt": 2,
        "taskArgument": "task",
        "proof": "held" if kind[1] == "agent tool" else "not checked",
        "doubt": None,
        "decision": "repaired",
        "rule": None,
        "counts": {"delegations": 2, "failures": 1},
        "limits": {"maxAttemptsPerTopic": 2, "maxDelegations": 24, "maxOutOfScope": 4},
        "result": json.loads(
            contract("resolved", hardwall={"ok": True, "repairs": ["code_fence"]})
        ),
    }
    assert [log[1][key] for key in ("decision", "rule", "run", "attempt")] == [
        "refused",
        "already_rejected",
        None,
        None,
    ]
    assert [entry["result"] for entry in log] == run.contracts
    runs = run.data["resultData"]["runData"]
    assert [r["inputOverride"]["ai_tool"][0][0]["json"] for r in runs["Guard"]] == [
        step.arguments | {"tool": step.name} for step in steps
    ]
    callers = [r["source"][0] for r in (*runs["Guard"], *runs["Orders"])]
    assert [(c["previousNode"], c["previousNodeRun"]) for c in callers] == [
        *[("Triage", 0)] * 3,
        ("Guard", 2),
    ]
