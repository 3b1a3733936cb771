"""Several items in one run of an agent, which n8n mixes up unless a guard keeps them apart."""

import re
from contextlib import suppress
from threading import Barrier, BrokenBarrierError
from uuid import uuid4

import pytest

from hardwall.n8n.builders.nodes import if_true, javascript_code, no_op
from hardwall.n8n.builders.parameters import Expression, from_ai
from hardwall.n8n.builders.workflow import Node
from hardwall.n8n.workflows.connections import Edge, connect
from hardwall.n8n.workflows.editing import redirect_input
from hardwall.n8n.workflows.graph import Graph
from hardwall.testing import ToolCall
from hardwall.testing.server.waiting import wait_for
from hardwall.trace import trace_execution
from tests.support.builders import loop_over_items
from tests.support.guard_rig import AI, VERSIONS, Rig, answers, ask, code_tool, newest, plan
from tests.support.guard_server import BROWSER, approval_node, serving

CONTINUE = {"onError": "continueRegularOutput"}


@pytest.fixture(scope="module", params=VERSIONS)
def version(request):
    return request.param


def customers(count):
    return [{"text": f"customer-{n}"} for n in range(count)]


def named_in(value):
    return set(re.findall(r"customer-\d+", str(value)))


def batching(size):
    return {"options": {"maxIterations": 10, "batching": {"batchSize": size}}}


def looks_up(tools):
    """Calls each of the customer's tools in a message of its own, and answers with the results."""

    def script(prompt):
        left = tools(prompt.task)[len(prompt.results) :]
        if left:
            return ask(left[0], f"Step {len(prompt.results)} for {prompt.task}")
        return " ".join(result.text for result in prompt.results) or prompt.task

    return script


def desk(n8n, version, guarded=True, **triage):
    rig = Rig(version, **triage)
    rig.agent_tool("Billing", rig.port(guarded))
    rig.plug(code_tool("Direct", task={"type": "string"}), rig.triage)
    return rig.deploy(n8n)


def record(prompt):
    return "The record of " + prompt.task.split("\n")[0]


def assert_kept_apart(run, items):
    assert all(len(named_in(call.prompt.messages)) == 1 for call in run.recording.calls())
    assert [named_in(answer) for answer in run.response.json()] == [named_in(i) for i in items]


def test_no_prompt_of_fifty_customers_holds_anothers_data(n8n, version):
    items = customers(50)
    run = desk(n8n, version).run(looks_up(lambda _: ["Billing"] * 3), items, Billing=record)
    assert_kept_apart(run, items)
    assert (run.count("Triage"), run.count("Billing")) == (50 * 4, 50 * 3)
    assert all(answer["output"].count("The record") == 3 for answer in run.response.json())


def test_agent_3_mixes_customers_up_without_the_guard(n8n):
    team = desk(n8n, 3.1, guarded=False)
    run = team.run(looks_up(lambda _: ["Billing"] * 2), customers(3), Billing=record)
    assert named_in(run.response.json()[2]) == {"customer-0", "customer-2"}


@pytest.mark.parametrize(("version", "size"), [(3.1, 1), (3.1, 3), (2.2, 1)])
def test_turns_of_any_length_and_tools_beside_the_guard_are_kept_apart(n8n, version, size):
    turns = [[], ["Direct"] * 3, ["Billing"], ["Direct", "Billing", "Direct", "Billing"]]
    items = customers(4)
    team = desk(n8n, version, parameters=batching(size))
    run = team.run(looks_up(lambda task: turns[int(task[-1])]), items, Billing=record)
    assert_kept_apart(run, items)
    assert run.count("Billing") == 3
    assert len(run.data["resultData"]["runData"]["Direct"]) == 5


def test_a_repeat_is_judged_by_its_own_items_calls(n8n, version):
    def triage(prompt):
        refund = ask("Billing", "Refund")
        between = ToolCall("Direct", {"task": "x"}) if prompt.task == "customer-0" else refund
        return plan(refund, between, refund)(prompt)

    run = desk(n8n, version).run(triage, customers(2))
    assert run.count("Billing") == 2 + 1


def test_a_tools_expressions_read_the_item_that_called_it(n8n, version):
    rig = Rig(version, settings=CONTINUE)
    guard = rig.guard(maxDelegations=Expression("{{ $('Items').item.json.budget }}"))
    both = "{{ $json.text }} {{ $('Items').item.json.text }}"
    rig.agent_tool("Billing", guard, Expression(both + " {{ $fromAI('task') }}"))
    values = {"task": from_ai("task", "What to do"), "who": Expression(both)}
    rig.workflow_tool("Sales", guard, Node("End", "n8n-nodes-base.noOp", 1), values=values)
    items = [item | {"budget": 2 + n} for n, item in enumerate(customers(3))]
    # An item with no prompt fails before its agent asks for tools.
    sent = [items[0], {"budget": 1}, *items[1:]]
    run = rig.deploy(n8n).run(looks_up(lambda _: ["Billing", "Sales"]), sent, Billing=record)
    assert [named_in(answer) for answer in run.response.json()] == [named_in(i) for i in sent]
    assert {entry["limits"]["maxDelegations"] for entry in run.log()} == {2, 3, 4}


def test_a_specialist_that_is_asked_twice_at_once_keeps_its_tools_arguments(n8n, version):
    rig = Rig(version)
    billing = rig.agent_tool("Billing", rig.guard())
    rig.agent_tool("Orders", billing)
    run = rig.deploy(n8n).run(
        plan([ask("Billing", item["text"]) for item in customers(4)]),
        Billing=looks_up(lambda _: ["Orders"] * 2),
        Orders=record,
    )
    assert [named_in(text) for text in run.texts] == [named_in(i) for i in customers(4)]


def test_agent_2_with_a_batch_size_is_stopped_before_any_model_call(n8n):
    team = desk(n8n, 2.2, parameters=batching(3))
    run = team.run(plan(), customers(3))
    assert run.count() == 0
    assert "Set Batch Size to 1" in run.error
    assert team.run(plan(), customers(1)).response.json() == [{"output": "Done"}]


def test_agent_3_with_an_approval_is_stopped_before_any_model_call(n8n):
    rig = Rig(3.1)
    approval = Node("Approval", f"{AI}.chatHitlTool", 1.2, {"message": "May I?"}, "ai_tool")
    rig.agent_tool("Billing", rig.guard(into=rig.plug(approval, rig.triage)))
    run = rig.deploy(n8n).run(plan(), customers(2))
    assert run.count() == 0
    assert "Loop Over Items" in run.error


def test_agent_1_shares_no_result_between_its_items(n8n):
    rig = Rig(1.9)
    rig.plug(code_tool("Draw", "return String(Math.random());"), rig.guard(maxDelegations=1))
    run = rig.deploy(n8n).run(plan(ToolCall("Draw", {"input": "x"})), customers(3))
    assert run.decisions() == ["passed"] * 3


@pytest.mark.parametrize("budget", [None, {}], ids=["Delegation Guard", "both guards"])
def test_a_run_of_one_item_gets_nothing_from_the_batch_before_it(n8n, budget):
    rig = Rig(3.1, loop=True, budget=budget)
    rig.agent_tool("Billing", rig.guard())
    workflow = rig.canvas.to_json("Two and one")
    (loop,) = (node for node in workflow["nodes"] if node["name"] == "Loop")
    loop["parameters"]["batchSize"] = 2
    items = customers(3)
    run = rig.deploy_json(n8n, workflow).run(
        looks_up(lambda _: ["Billing"] * 2), items, Billing=record
    )
    assert_kept_apart(run, items)


OWN_SESSION, BY_TRAIL = "{{ $json.sessionId }}", "{{ $('Items').item.json.sessionId }}"


def memory(key=None):
    """Without a key it has n8n's default, which is the item's `sessionId`."""
    chosen = {"sessionIdType": "customKey", "sessionKey": Expression(key)} if key else {}
    return Node("Memory", f"{AI}.memoryBufferWindow", 1.3, chosen, "ai_memory")


def in_sessions(*sessions):
    prefix = uuid4().hex
    items = zip(customers(len(sessions)), sessions, strict=True)
    return [item | {"sessionId": f"{prefix}-{session}"} for item, session in items]


def bill(team, items):
    return team.run(looks_up(lambda _: ["Billing"]), items, Billing=record)


def shown(run):
    """The most customers that one prompt holds."""
    return max(len(named_in(call.prompt.messages)) for call in run.recording.calls())


def traced_items(run):
    found = trace_execution(run.team.n8n.last_execution(run.team.workflow)).findings
    return [item for finding in found if finding.rule == "mixed-items" for item in finding.items]


@pytest.mark.parametrize(("version", "budget"), [(2.2, None), (3.1, {})])
def test_a_batch_is_stopped_only_if_its_items_have_different_sessions(n8n, version, budget):
    rig = Rig(version, budget=budget)
    rig.agent_tool("Billing", rig.port(budget is None))
    rig.plug(memory(None if budget is None else BY_TRAIL + " {{ Math.random() }}"), rig.triage)
    team = rig.deploy(n8n)
    run = bill(team, in_sessions(1, 1, 2))
    assert run.count() == 0
    assert 'share the first one\'s session in "Memory". Put Loop Over Items' in run.error
    assert bill(team, in_sessions(1, 1)).count("Billing") == 2


def test_the_parts_of_one_chat_message_share_its_session(n8n, version):
    rig = Rig(version, chat=True)
    rig.agent_tool("Billing", rig.guard())
    parts = "return [$input.first(), {json: {chatInput: 'customer-1'}}];"
    rig.add(javascript_code("Parts", parts))
    workflow = rig.canvas.to_json("Parts")
    redirect_input(Graph(workflow), "Triage", "Parts")
    connect(workflow["connections"], Edge("Parts", "main", 0, "Triage"))
    team = rig.deploy_json(n8n, workflow)
    with n8n.model.play({"Triage": plan()}) as recording:
        n8n.chat(team.workflow, "customer-0")
    assert named_in(recording.calls()[-1].prompt.messages) == {"customer-0", "customer-1"}


def test_an_agent_that_executes_once_has_no_batch(n8n, version):
    rig = Rig(version, settings={"executeOnce": True}, parameters=batching(3))
    rig.agent_tool("Billing", rig.guard())
    rig.plug(memory(), rig.triage)
    items = in_sessions(1, 2)
    assert_kept_apart(bill(rig.deploy(n8n), items), items[:1])


def test_a_specialist_behind_the_guard_has_each_items_own_memory(n8n, version):
    rig, items = Rig(version), in_sessions(1, 2)
    rig.plug(memory(BY_TRAIL), rig.agent_tool("Billing", rig.guard()))
    run = bill(rig.deploy(n8n), items)
    assert_kept_apart(run, items)
    assert traced_items(run) == []


@pytest.mark.parametrize(
    ("version", "reader", "key", "is_mixed"),
    [
        (3.1, "agent's memory", OWN_SESSION, True),
        # AI Agent 3 hands a tool its own item, but not that item's trail.
        (3.1, "specialist's memory", OWN_SESSION, False),
        (3.1, "tool", BY_TRAIL, True),
        (2.2, "specialist's memory", OWN_SESSION, True),
    ],
)
def test_a_first_item_read_for_all_is_traced_or_stopped(n8n, version, reader, key, is_mixed):
    def played(guarded):
        rig = Rig(version)
        read = key.replace("sessionId", "text") if reader == "tool" else ""
        billing = rig.agent_tool("Billing", rig.triage, Expression(read + "{{ $fromAI('task') }}"))
        if reader != "tool":
            rig.plug(memory(key), rig.triage if reader == "agent's memory" else billing)
        if guarded:
            rig.agent_tool("Orders", rig.guard())
        return bill(rig.deploy(n8n), in_sessions(1, 2))

    run = played(guarded=False)
    assert (shown(run), traced_items(run)) == ((2, [2]) if is_mixed else (1, []))
    assert played(guarded=True).count() == (0 if is_mixed else 6)


@pytest.mark.parametrize(
    ("read", "is_stopped"),
    [
        ("$('Items').item.json.shop + $now.toISO() + Math.random() + $json.text", False),
        ("$('Items').item.json['país'].length + $('Items').item.json.país.slice(0, 1)", False),
        ("$('Items').item.json.país.toUpperCase() + Math.random()", True),
        ("['Items'].map(name => $(name).item.json.text)", True),
    ],
    ids=["chance and its own item", "the same result", "a field", "a node named by a variable"],
)
def test_a_batch_is_stopped_only_for_what_a_tool_reads_from_the_first_item(n8n, read, is_stopped):
    rig = Rig(3.1, budget={})
    rig.agent_tool("Billing", rig.triage, Expression(f"{{{{ {read} }}}} {{{{ $fromAI('task') }}}}"))
    items = [c | {"shop": "Lamps", "país": f"E{n}"} for n, c in enumerate(customers(2))]
    run = bill(rig.deploy(n8n), items)
    if is_stopped:
        assert '"Billing" would read the first one\'s data' in run.error
    else:
        assert run.count("Billing") == 2
        assert_kept_apart(run, items)


def test_agent_3_keeps_its_trail_across_an_approval(n8n):
    rig = Rig(3.1, loop=True)
    by_trail = Expression("{{ $('Items').item.json.text }}")
    gated = ToolCall("Billing", {"toolParameters": {}, "hitlParameters": {}})
    scripts = {"Triage": plan(gated, ToolCall("Orders", {})), "Billing": record, "Orders": record}
    with serving() as server, n8n.model.play(scripts) as recording:
        rig.agent_tool("Billing", rig.plug(approval_node(n8n, server), rig.triage), by_trail)
        rig.agent_tool("Orders", rig.guard(mode="plainTools"), by_trail)
        team = rig.deploy(n8n)
        team.post(customers(2))
        for _ in range(2):
            wait_for("a request for approval", lambda: server.messages, n8n.process, 60)
            newest(n8n, "waiting", team.workflow.id)
            approve = server.messages.pop()["reply_markup"]["inline_keyboard"][0][-1]["url"]
            assert approve.startswith(n8n.url)
            assert n8n.http.get(approve, headers=BROWSER, timeout=60).ok
        newest(n8n, "success", team.workflow.id)
    run = team.ran(recording)
    assert run.tasks("Billing") == run.tasks("Orders") == ["customer-0", "customer-1"]
    # The nodes after the agent follow the trail through these.
    assert [each["source"] for each in run.data["resultData"]["runData"]["Triage"]] == [
        [{"previousNode": "Loop", "previousNodeOutput": 1, "previousNodeRun": n}] for n in range(2)
    ]


@pytest.mark.parametrize("guarded", [False, True])
@pytest.mark.parametrize("before", ["loop", "second output"])
def test_agent_3_keeps_the_trail_of_its_one_item(n8n, before, guarded):
    rig = Rig(3.1)
    by_trail = Expression("{{ $('Items').item.json.text }} {{ $fromAI('task') }}")
    rig.agent_tool("Billing", rig.port(guarded), by_trail)
    rig.agent_tool("Orders", rig.triage, by_trail)
    rig.plug(memory(BY_TRAIL), rig.triage)
    if before == "loop":
        first = rig.add(loop_over_items("Loop"))
        rig.add(no_op("One Item"))
        # Straight after a loop, an unguarded agent would find no trail at all, and fail.
        into = [("Loop", 1, "One Item"), ("One Item", 0, "Triage")]
        edges = [("Triage", 0, "Loop"), *([("Loop", 1, "Triage")] if guarded else into)]
    else:
        first = rig.add(if_true("First?", Expression("{{ $json.text === 'customer-0' }}")))
        edges = [("First?", 1, "Triage")]
    workflow = rig.canvas.to_json("Trail")
    redirect_input(Graph(workflow), "Triage", first.name)
    for source, output, target in edges:
        connect(workflow["connections"], Edge(source, "main", output, target))
    script = looks_up(lambda _: ["Billing", "Orders", "Billing"])
    team = rig.deploy_json(n8n, workflow)
    run = team.run(script, in_sessions(1, 2), Billing=record, Orders=record)
    assert (shown(run), run.count("Orders")) == (1 if guarded else 2, 1 + (before == "loop"))


@pytest.mark.parametrize("guarded", [False, True])
@pytest.mark.parametrize("other", ["Sales", "Orders"])
def test_agent_2_s_specialists_that_share_a_tool_keep_their_arguments(n8n, other, guarded):
    """Sales shares Orders with Billing in one message, or Triage asks Orders after Billing has."""
    rig = Rig(2.2)
    port = rig.port(guarded)
    orders = rig.agent_tool("Orders", rig.agent_tool("Billing", port))
    rig.canvas.connect(orders, rig.agent_tool("Sales", port) if other == "Sales" else port)
    calls = [ask("Billing", "customer-0"), ask(other, "customer-1")]
    asks_orders = looks_up(lambda _: ["Orders"])
    run = rig.deploy(n8n).run(
        plan(calls) if other == "Sales" else plan(*calls),
        Billing=asks_orders,
        Sales=asks_orders,
        Orders=record,
    )
    rules = [each.rule for each in trace_execution(n8n.last_execution(run.team.workflow)).findings]
    is_right = [named_in(text) for text in run.texts] == [{"customer-0"}, {"customer-1"}]
    assert (is_right, "mixed-items" in rules) == (guarded, not guarded)


def test_agent_2_s_specialists_run_at_once_if_n8n_cannot_mix_what_they_share(n8n):
    rig, both = Rig(2.2), Barrier(2, timeout=10)
    guard = rig.guard()
    draw = rig.plug(code_tool("Draw"), rig.agent_tool("Billing", guard))
    rig.canvas.connect(draw, rig.agent_tool("Sales", guard))

    def meets(prompt):
        both.wait()
        return looks_up(lambda _: [])(prompt)

    calls = [ask("Billing", "customer-0"), ask("Sales", "customer-1")]
    run = rig.deploy(n8n).run(plan(calls), Billing=meets, Sales=meets)
    assert run.decisions() == ["passed"] * 2


def test_agent_2_s_specialists_that_share_a_tool_each_keep_their_proof(n8n):
    rig = Rig(2.2)
    rows = [{"name": name, "mustCall": "Stock"} for name in ("Billing", "Sales")]
    guard = rig.guard(specialists={"specialist": rows})
    end = Node("End", "n8n-nodes-base.noOp", 1)
    stock = rig.workflow_tool("Stock", rig.agent_tool("Billing", guard), end)
    rig.canvas.connect(stock, rig.agent_tool("Sales", guard))

    both = Barrier(2, timeout=0.5)

    def checks(prompt):
        if not prompt.results:
            return ToolCall("Stock", {"input": "x"})
        # If the two do run at once, n8n has now written both calls to one run.
        with suppress(BrokenBarrierError):
            both.wait()
        return answers("resolved")(prompt)

    calls = [ask("Billing", "Refund"), ask("Sales", "Offer")]
    run = rig.deploy(n8n).run(plan(calls), Billing=checks, Sales=checks)
    assert [each["status"] for each in run.contracts] == ["resolved"] * 2


def test_agent_2_s_specialists_that_call_each_other_wait_for_nobody(n8n):
    rig = Rig(2.2)
    top = rig.guard()
    billing, orders = (rig.agent_tool(name, top) for name in ("Billing", "Orders"))
    rig.canvas.connect(orders, rig.guard("Billing Guard", billing))
    rig.canvas.connect(billing, rig.guard("Orders Guard", orders))

    def passes_on(other):
        return looks_up(lambda task: [] if task.startswith("Step") else [other])

    calls = [ask("Billing", "customer-0"), ask("Orders", "customer-1")]
    run = rig.deploy(n8n).run(plan(calls), Billing=passes_on("Orders"), Orders=passes_on("Billing"))
    assert [named_in(text) for text in run.texts] == [{"customer-0"}, {"customer-1"}]
    assert run.count("Billing", "Orders") == 6
