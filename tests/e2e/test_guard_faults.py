"""What the guard does in real n8n about repeats, bad arguments, cut replies and streaming."""

import json

import pytest

from hardwall.n8n.builders import nodes
from hardwall.n8n.builders.parameters import Expression
from hardwall.testing import Reply, ToolCall
from tests.support.cloud_rig import CLOUD, rig_for, shop_for
from tests.support.guard_rig import VERSIONS, Rig, answers, ask, code_tool, contract, plan, shop

TEXT = {"type": "string"}
CHARGE = ToolCall("Charge", {"booking": "B-12"})
ONCE = {"mode": "plainTools", "runOnce": {"tool": [{"name": "Charge"}]}}


@pytest.fixture(scope="module", params=VERSIONS)
def version(request):
    return request.param


@pytest.fixture(scope="module", params=["agent tool", "sub-workflow", CLOUD])
def way(request):
    return request.param


@pytest.fixture(scope="module")
def team(n8n, version, way):
    return shop_for(n8n, version, way)


def charge_tool():
    return code_tool("Charge", "return 'receipt ' + Math.random();", booking=TEXT)


def receipts(texts):
    """The different receipts in these tool results. Each is one real charge."""
    return {text.partition("receipt ")[2][:12] for text in texts}


def test_a_refund_retyped_runs_once_and_its_replay_says_how_to_run_it_again(team):
    tasks = "Refund CH-502", "Refund CH-502.", "refund  ch-502", "Refund CH-502 a second time"
    run = team.run(plan(*(ask("Billing", task) for task in tasks)), Billing=lambda _: "RF-7")
    assert run.decisions() == ["passed", "identical_call", "identical_call", "passed"]
    assert all("RF-7" in text for text in run.texts)
    assert ["want a second run" in text for text in run.texts] == [False, True, True, False]


@pytest.mark.parametrize(
    "arguments", [{}, {"task": ""}, {"task": " \n"}, {"task": None}], ids=json.dumps
)
def test_a_call_with_no_task_runs_nothing_and_can_be_corrected(team, version, way, arguments):
    wrong = ToolCall("Billing", arguments | {"topic": "fee"})
    run = team.run(plan(wrong, ask("Billing", "Refund", "fee")))
    if way == CLOUD and arguments.get("task") is None:
        # n8n rejects the call itself, as with no guard: AI Agent 2 fails, and 3 may correct it.
        expected = (500, 0) if version < 3 else (200, 1)
        assert (run.response.status_code, run.count("Billing")) == expected
        return
    assert run.response.json() == [{"output": "Done"}]
    assert run.count("Billing") == 1
    assert run.decisions() == ["invalid_arguments", "allowed"]
    assert r"\"task\" must be a text" in run.texts[0]
    assert "needs_human" not in run.texts[0]
    assert [run.log()[1][key] for key in ("attempt", "counts")] == [
        1,
        {"delegations": 1, "failures": 0},
    ]


@pytest.mark.parametrize("mode", ["specialists", "plainTools"])
def test_an_invalid_argument_is_named(n8n, version, mode):
    rig = Rig(version)
    rig.plug(code_tool("Order", size={"type": "number"}), rig.guard(mode=mode))
    run = rig.deploy(n8n).run(
        plan(ToolCall("Order", {"size": "M"}), ToolCall("Order", {"size": 3}))
    )
    assert run.decisions()[0] == "invalid_arguments"
    assert r"\"size\": Expected number" in run.texts[0]
    assert [entry["run"] for entry in run.log()] == [None, 0]


@pytest.mark.parametrize("guard", ["node", CLOUD])
def test_a_specialists_own_bad_arguments_are_its_failure(n8n, guard):
    rig = rig_for(n8n, 2.2, guard)
    rig.plug(code_tool("Order", size={"type": "number"}), rig.agent_tool("Billing", rig.guard()))
    run = rig.deploy(n8n).run(
        plan(ask("Billing", "Buy")), Billing=lambda _: ToolCall("Order", {"size": "M"})
    )
    assert run.decisions() == ["unusable_reply"]


@pytest.mark.parametrize("setting", ["optional", "required"])
def test_a_reply_cut_by_the_token_limit_needs_a_person_and_is_kept(n8n, version, setting):
    cut = {
        "Contract": f"{contract('resolved')}\n\nHowever, the refund",
        "Article": "A long article. " * 200 + "And then",
    }

    def billing(prompt):
        text = cut.get(prompt.task.split("\n")[0])
        return Reply(text, finish_reason="length") if text else contract("resolved")

    team = shop(n8n, version, "agent tool", contract=setting)
    calls = [ask("Billing", task, task) for task in ("Contract", "Whole", "Article")]
    first, whole, last = team.run(plan(calls), Billing=billing).contracts
    assert whole["status"] == "resolved"
    for reply, text in zip((first, last), cut.values(), strict=True):
        assert (reply["status"], reply["hardwall"]["reason"]) == ("needs_human", "truncated")
        assert reply["hardwall"]["text"] == text


@pytest.mark.parametrize("guard", ["agent tool", CLOUD])
def test_an_example_and_formats_are_checked_and_a_misspelt_keyword_is_named(n8n, version, guard):
    orders = "Orders" if guard == CLOUD else Expression("$('Orders')")
    dated = {"properties": {"day": {"format": "date"}}, "requried": ["day"]}
    rows = [
        {"name": "Billing", "schemaType": "example", "dataExample": '{"day": 3}'},
        {"name": orders, "dataSchema": json.dumps(dated), "formats": True},
        {"name": "Sales", "dataSchema": json.dumps(dated)},
    ]
    team = shop_for(n8n, version, guard, specialists={"specialist": rows})
    names = "Billing", "Orders", "Sales"
    soon = dict.fromkeys(names, answers("resolved", data={"day": "soon"}))
    run = team.run(plan(*(ask(name, "When?") for name in names)), **soon)
    assert [c["hardwall"].get("reason") for c in run.contracts] == [*["invalid_data"] * 2, None]
    assert '"required":["day"]' in run.tasks("Billing")[0]
    if guard != CLOUD:  # A workflow has no place to show a warning.
        hints = run.data["resultData"]["runData"]["Guard"][2]["hints"]
        assert "requried" in hints[-1]["message"]


def test_identical_charges_in_one_message_run_once(n8n, version):
    rig = Rig(version)
    rig.plug(charge_tool(), rig.guard(mode="plainTools"))
    run = rig.deploy(n8n).run(plan([CHARGE] * 4, CHARGE))
    assert run.decisions() == ["allowed", *["identical_call"] * 3, "allowed"]
    assert (len(receipts(run.texts[:4])), len(receipts(run.texts))) == (1, 2)
    assert "did not run again" in run.texts[1]


def charges_then_reports(prompt):
    return prompt.results[0].text if prompt.results else CHARGE


@pytest.mark.parametrize("loop", [False, True], ids=["batch", "loop"])
def test_run_once_holds_across_tasks_and_agents_but_not_across_customers(n8n, version, loop):
    rig = Rig(version, loop=loop)
    outer = rig.guard()
    once = rig.guard("Once", rig.agent_tool("Billing", outer), **ONCE)
    rig.plug(charge_tool(), once)
    rig.canvas.connect(once, rig.agent_tool("Orders", outer))
    run = rig.deploy(n8n).run(
        plan([ask("Billing", "Charge"), ask("Orders", "Charge")], ask("Billing", "Charge again")),
        [{"text": "The same"}] * 2,
        Billing=charges_then_reports,
        Orders=charges_then_reports,
    )
    assert sorted(run.decisions("Once")) == ["allowed"] * 2 + ["run_once"] * 4
    assert len(run.data["resultData"]["runData"]["Charge"]) == 2


def test_run_once_holds_for_two_agents_in_a_row(n8n, version):
    rig = Rig(version)
    once = rig.guard(**ONCE)
    rig.plug(charge_tool(), once)
    later = rig.agent("Later", "Check")
    rig.canvas.chain(rig.triage, rig.add(nodes.no_op("Between")), later)
    rig.canvas.connect(once, later)
    retyped = ToolCall("Charge", {"booking": "b-12 "})
    other = ToolCall("Charge", {"booking": "B-13"})
    run = rig.deploy(n8n).run(plan(CHARGE), [{"text": "Pay"}] * 2, Later=plan([retyped, other]))
    assert run.decisions() == ["allowed"] * 2 + ["run_once", "allowed"] * 2
    results = [json.dumps(entry["result"]) for entry in run.log()]
    assert [len(receipts(results[n] for n in pair)) for pair in ((0, 2), (1, 4), (0, 1))] == [
        1,
        1,
        2,
    ]


def test_run_once_reaches_into_a_sub_workflow(n8n, version):
    rig = Rig(version)
    inner = Rig(version, name="Billing")
    inner.plug(charge_tool(), inner.guard(**ONCE))
    rig.delegate_to(inner, rig.guard())
    team = rig.deploy(n8n)
    steps = plan(ask("Billing", "Charge"), ask("Billing", "Charge again"))
    run = team.run(steps, [{"text": "The same"}] * 2, Billing=charges_then_reports)
    texts = [json.dumps(entry["result"]) for entry in run.log()]
    assert (len(texts), len(receipts(texts))) == (4, 2)
    assert len(receipts(run.texts)) == 1


@pytest.mark.parametrize("guarded", [True, False], ids=["guarded", "unguarded"])
def test_only_the_orchestrator_streams_to_the_customer(n8n, version, guarded):
    rig = Rig(version, chat=True, streaming=True)
    into = rig.port(guarded)
    rig.agent_tool("Orders", rig.agent_tool("Billing", into))
    rig.delegate_to(Rig(3.1, name="Sales"), into)
    rig.delegate_to(Rig(2.2, name="Stock"), into)
    team = rig.deploy(n8n)
    scripts = {
        "Triage": plan(ask("Billing", "Refund"), ask("Sales", "Sell"), ask("Stock", "Count")),
        "Billing": lambda p: "From Billing." if p.results else ask("Orders", "Find"),
        "Orders": lambda _: "From Orders.",
        "Sales": lambda _: "From Sales.",
        "Stock": lambda _: "From Stock.",
    }
    with n8n.model.play(scripts) as recording:
        lines = n8n.chat(team.workflow, "Help").text.splitlines()
    chunks = [json.loads(line) for line in lines]
    streamed = "".join(chunk["content"] for chunk in chunks if chunk["type"] == "item")
    assert "From Billing." in team.ran(recording).texts[0]
    assert streamed == "Done" if guarded else "From Billing." in streamed
