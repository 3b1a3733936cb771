"""What works behind the guard in real n8n, where the guard can stand, and what it turns away."""

import json
import threading
from dataclasses import replace

import pytest

from hardwall.core.tables import GUARD_TEXTS
from hardwall.n8n.builders import nodes
from hardwall.n8n.builders.parameters import Expression, from_ai
from hardwall.n8n.builders.workflow import Node
from hardwall.testing import ToolCall
from hardwall.testing.server.waiting import wait_for
from tests.support.cloud_rig import CLOUD, rig_for, shop_for
from tests.support.guard_rig import (
    AI,
    VERSIONS,
    Rig,
    answers,
    ask,
    code_tool,
    contract,
    in_run_order,
    newest,
    plan,
    shop,
)
from tests.support.guard_server import BROWSER, approval_node, serving
from tests.support.older_n8n import IS_EARLY

INSTRUCTED = "\n\n" + GUARD_TEXTS["instructions"]["en"]
TEXT = {"type": "string"}
ECHO = nodes.javascript_code(
    "Echo", "return [{json: {status: 'resolved', summary: 'Seen.', data: $input.first().json}}];"
)
ECHO_CODE = "return JSON.stringify({status: 'resolved', summary: 'Seen.', data: {query}});"


@pytest.fixture(scope="module", params=VERSIONS)
def version(request):
    return request.param


@pytest.fixture
def server():
    with serving() as server:
        yield server


def mcp_client(server, name="Shop"):
    parameters = {"endpointUrl": f"{server.url}/mcp", "serverTransport": "httpStreamable"}
    return Node(name, f"{AI}.mcpClientTool", 1.2, parameters | {"options": {}}, "ai_tool")


def every_kind_of_tool(rig, into, server):
    values = {
        "task": from_ai("task", "What to do"),
        "subject": Expression("{{ $json.topic }} {{ $json.tool }} {{ $json.text }}"),
        "linked": Expression("{{ $('Items').item.json.text }}"),
        "count": Expression("{{ String($runIndex) }}"),
    }
    rig.workflow_tool("Mapped", into, ECHO, values=values)
    rig.workflow_tool("Bare", into, ECHO)
    rig.plug(code_tool("Typed", ECHO_CODE, order_id=TEXT, size={"enum": ["S", "M"]}), into)
    rig.plug(code_tool("Plain", ECHO_CODE), into)
    url = Expression(server.url + "/orders/{{ $fromAI('order_id') }}")
    parameters = {"toolDescription": "Fetch", "url": url, "options": {}}
    rig.plug(Node("Fetch", "n8n-nodes-base.httpRequestTool", 4.2, parameters, "ai_tool"), into)
    rig.plug(mcp_client(server), into)
    rig.plug(replace(code_tool("Off"), settings={"disabled": True}), into)


CALLS = [
    ToolCall("Mapped", {"task": "Find it"}),
    ToolCall("Mapped", {"task": "Find more"}),
    ToolCall("Bare", {"input": "Find it"}),
    ToolCall("Bare", {"input": "ML-1042"}),
    ToolCall("Typed", {"order_id": "ML-1042", "size": "M"}),
    ToolCall("Plain", {"input": "desk lamp"}),
    ToolCall("Fetch", {"order_id": "ML-1042"}),
    # An early n8n does not put the node's name before an MCP tool's.
    ToolCall("track" if IS_EARLY else "Shop_track", {"order_id": "ML-1042"}),
]
ITEM = {"text": "Help", "topic": "lamps", "tool": "pliers"}


def run_every_kind(n8n, version, server, calls=CALLS, **guard):
    rig = Rig(version)
    every_kind_of_tool(rig, rig.guard(**guard) if guard else rig.triage, server)
    return rig.deploy(n8n).run(plan(*calls), [ITEM])


def closed(server):
    return server.opened if len(server.closed) == len(server.opened) > 0 else None


def offered(run):
    return run.recording.calls("Triage")[0].prompt.tools


def test_plain_tools_are_offered_called_and_answered_as_without_the_guard(n8n, version, server):
    bare = run_every_kind(n8n, version, server)
    guarded = run_every_kind(n8n, version, server, mode="plainTools")
    assert offered(guarded) == offered(bare)
    assert sorted(offered(guarded)) == sorted({call.name for call in CALLS})
    assert [r.text for r in guarded.results] == [r.text for r in bare.results]
    assert [r.call.name for r in guarded.results] == [call.name for call in CALLS]
    assert all("Seen." in result.text for result in guarded.results)
    assert guarded.decisions() == ["allowed"] * len(CALLS)
    wait_for("the MCP streams to close", lambda: closed(server), n8n.process, 30)


def test_specialists_gain_a_topic_and_only_a_task_gains_instructions(n8n, version, server):
    bare = run_every_kind(n8n, version, server)
    calls = [replace(call, arguments=call.arguments | {"topic": "fee"}) for call in CALLS]
    run = run_every_kind(n8n, version, server, calls, contract="required")
    tools = offered(run)
    for tool in tools.values():
        topic = tool["parameters"]["properties"].pop("topic")
        assert topic == {"type": "string", "description": GUARD_TEXTS["topic_argument"]["en"]}
    assert tools == offered(bare)
    mapped = {"subject": "lamps pliers Help", "linked": "Help"}
    assert [reply["data"] for reply in run.contracts] == [
        {"task": "Find it" + INSTRUCTED, **mapped, "count": "0"},
        {"task": "Find more" + INSTRUCTED, **mapped, "count": "1"},
        {"query": "Find it" + INSTRUCTED},
        {"query": "ML-1042"},
        {"query": {"order_id": "ML-1042", "size": "M"}},
        {"query": "desk lamp"},
        {"path": "/orders/ML-1042"},
        {"order_id": "ML-1042"},
    ]
    assert {entry["topic"] for entry in run.log()} == {"fee"}


def test_a_field_is_no_argument_and_an_argument_is_no_setting(n8n, version):
    team = shop(n8n, version, "agent tool", maxDelegations=Expression("{{ $json.budget }}"))
    calls = [ToolCall("Billing", {"task": f"Do {n}", "budget": 9}) for n in range(3)]
    item = {"text": "Help", "topic": "one for all", "budget": 2}
    run = team.run(plan(*calls), [item], Billing=answers("pending_info", missing=["id"]))
    assert run.decisions() == ["allowed", "allowed", "max_delegations"]


def test_the_task_is_found_among_an_agent_tools_arguments(n8n, version):
    rig = Rig(version)
    row = {"name": "Chosen", "taskArgument": "note"}
    guard = rig.guard(contract="required", specialists={"specialist": [row]})
    prompts = {
        "Several": "{{ $fromAI('order_id') }}|{{ $fromAI('problem') }}|{{ $fromAI('tone') }}",
        "Own": "{{ $fromAI('topic') }}|{{ $fromAI('task') }}",
        "Chosen": "{{ $fromAI('note') }}|{{ $fromAI('task') }}",
        "Fixed": "{{ $json.text }}",
    }
    for name, prompt in prompts.items():
        rig.agent_tool(name, guard, Expression(prompt))
    steps = plan(
        ToolCall("Several", {"order_id": "ML 1042 bis", "problem": "It broke", "tone": "kind"}),
        ToolCall("Own", {"topic": "lamps", "task": "Write"}),
        ToolCall("Own", {"topic": "shades", "task": "Write"}),
        ToolCall("Chosen", {"note": "Hurry", "task": "Write"}),
        ToolCall("Fixed", {"topic": None}),
    )
    run = rig.deploy(n8n).run(steps, **dict.fromkeys(prompts, answers("resolved")))
    assert run.tasks("Several") == [f"ML 1042 bis|It broke{INSTRUCTED}|kind"]
    assert run.tasks("Own") == [f"lamps|Write{INSTRUCTED}", f"shades|Write{INSTRUCTED}"]
    assert run.tasks("Chosen") == [f"Hurry{INSTRUCTED}|Write"]
    assert run.tasks("Fixed") == ["Help"]
    assert [entry["taskArgument"] for entry in run.log()] == [
        "problem",
        "task",
        "task",
        "note",
        None,
    ]


def test_plain_tools_have_their_four_limits(n8n, version):
    rig = Rig(version, max_iterations=20)
    guard = rig.guard(mode="plainTools", maxCalls=8, maxCallsPerTool=3, maxSameResults=2)
    rig.plug(code_tool("Same"), guard)
    rig.plug(code_tool("Broken", "throw new Error('No database.');"), guard)
    rig.plug(code_tool("Changing", "return String(Math.random());"), guard)
    same, broken, changing = (ToolCall(n, {"input": "x"}) for n in ("Same", "Broken", "Changing"))
    others = [ToolCall("Same", {"input": "y"}), ToolCall("Broken", {"input": "y"})]
    run = rig.deploy(n8n).run(plan(*[same] * 3, *[broken] * 3, *[changing] * 4, *others))
    assert run.decisions() == [
        *["allowed", "allowed", "max_same_results"],
        *["allowed", "allowed", "max_retries"],
        *["allowed", "allowed", "allowed", "max_calls_per_tool"],
        *["allowed", "max_calls"],
    ]
    assert "No database." in run.results[4].text
    assert "8 of 8 tool calls (Max Calls)" in run.results[-1].text


def test_a_guard_under_a_specialist_starts_afresh_for_each_task(n8n, version):
    rig = Rig(version)
    billing = rig.agent_tool("Billing", rig.guard())
    inner = rig.guard("Inner", billing, mode="plainTools", maxCalls=2)
    rig.plug(code_tool("Look"), inner)

    def looks_until_refused(prompt):
        if prompt.results and "max_calls" in prompt.results[-1].text:
            return contract("resolved", prompt.task.split("\n")[0])
        return ToolCall("Look", {"input": str(len(prompt.results))})

    run = rig.deploy(n8n).run(
        plan(ask("Billing", "First"), ask("Billing", "Second")), Billing=looks_until_refused
    )
    assert [reply["summary"] for reply in run.contracts] == ["First", "Second"]
    assert run.decisions("Inner") == ["allowed", "allowed", "max_calls"] * 2
    assert [entry["turn"] for entry in run.log("Inner")] == [0, 0, 0, 3, 3, 3]


def test_guards_side_by_side_and_a_guard_shared_by_two_agents_count_apart(n8n, version):
    rig = Rig(version)
    rig.plug(code_tool("Free"), rig.triage)
    shared = rig.guard(maxDelegations=1)
    rig.agent_tool("Billing", shared)
    rig.agent_tool("Orders", rig.guard("Second", maxDelegations=1))
    later = rig.agent("Later", "Check")
    rig.canvas.connect(rig.triage, later)
    rig.canvas.connect(shared, later)
    both = [ask("Billing", "A"), ToolCall("Free", {"input": "x"}), ask("Orders", "A")]
    run = rig.deploy(n8n).run(
        plan(both, ask("Orders", "B"), ask("Billing", "B")), Later=plan(ask("Billing", "A"))
    )
    assert run.decisions() == ["allowed", "max_delegations", "allowed"]
    assert run.decisions("Second") == ["allowed", "max_delegations"]
    assert run.count("Billing") == 2


def test_a_failed_specialists_input_is_never_taken_for_its_reply(n8n):
    rig = Rig(3.1)
    broken = code_tool("Broken", "throw new Error('No database.');", task=TEXT)
    rig.plug(replace(broken, settings={"onError": "continueRegularOutput"}), rig.guard())
    item = json.loads(contract("resolved", "An earlier step went well.", text="Help"))
    run = rig.deploy(n8n).run(plan(ask("Broken", "Refund")), [item])
    assert run.decisions() == ["unusable_reply"]
    assert "earlier step" not in run.results[0].text


@pytest.mark.parametrize("guard", ["node", CLOUD])
def test_a_specialist_can_read_an_earlier_node_on_every_call(n8n, guard):
    rig = rig_for(n8n, 3.1, guard)
    prompt = Expression("{{ $('Items').item.json.text }}|{{ $fromAI('task') }}")
    rig.agent_tool("Billing", rig.guard(contract="required"), prompt)
    run = rig.deploy(n8n).run(plan(ask("Billing", "A"), ask("Billing", "B")))
    assert run.tasks("Billing") == [f"Help|{task}{INSTRUCTED}" for task in "AB"]


@pytest.mark.parametrize("way", ["node", CLOUD])
def test_the_ledger_and_the_contract_outlast_a_specialists_wait(n8n, way):
    rig = rig_for(n8n, 3.1, way)
    guard = rig.guard(maxDelegations=2)
    rig.agent_tool("Billing", guard)
    pause = Node("Wait", "n8n-nodes-base.wait", 1.1, {"resume": "webhook", "options": {}})
    link = nodes.set_text("Link", {"url": Expression("{{ $execution.resumeUrl }}")})
    reply = nodes.set_text("Reply", {"output": f"```json\n{contract('resolved', 'Yes.')}\n```"})
    rig.workflow_tool("Approve", guard, link, pause, reply)
    team = rig.deploy(n8n)
    refund = ask("Billing", "Refund")
    may_i = ToolCall("Approve", {"input": "May I?"})
    # After a wait, n8n skips the message's other calls to that tool unless the node stands between.
    twice = [may_i, may_i] if way == CLOUD else [[may_i, may_i]]
    triage = plan(refund, *twice, ask("Billing", "B"))

    with n8n.model.play({"Triage": triage, "Billing": answers("resolved")}) as recording:
        team.post()
        newest(n8n, "waiting", team.workflow.id)
        (link_run,) = newest(n8n, "waiting")["data"]["resultData"]["runData"]["Link"]
        assert n8n.http.get(link_run["data"]["main"][0][0]["json"]["url"], timeout=60).ok
        newest(n8n, "success", team.workflow.id)
    run = team.ran(recording)
    assert run.decisions() == ["allowed", "repaired", "identical_call", "max_delegations"]
    assert [reply["summary"] for reply in run.contracts[1:3]] == ["Yes.", "Yes."]


@pytest.mark.parametrize("place", ["in front of the guard", "under a specialist"])
def test_an_approval_works_on_agent_3(n8n, server, place):
    approval = approval_node(n8n, server)
    gated = {"toolParameters": {"task": "Refund"}, "hitlParameters": {}}
    rig = Rig(3.1)
    if place == "in front of the guard":
        rig.agent_tool("Billing", rig.guard(into=rig.plug(approval, rig.triage)))
        scripts = {"Triage": plan(ToolCall("Billing", gated)), "Billing": answers("resolved")}
    else:
        billing = rig.agent_tool("Billing", rig.guard())
        rig.plug(code_tool("Pay", task=TEXT), rig.plug(approval, billing))
        scripts = {
            "Triage": plan(ask("Billing", "Refund")),
            "Billing": lambda p: contract("resolved") if p.results else ToolCall("Pay", gated),
        }
    team = rig.deploy(n8n)
    with n8n.model.play(scripts) as recording:
        team.post()
        newest(n8n, "waiting", team.workflow.id)
        approve = server.messages[0]["reply_markup"]["inline_keyboard"][0][-1]["url"]
        assert approve.startswith(n8n.url)
        assert n8n.http.get(approve, headers=BROWSER, timeout=60).ok
        newest(n8n, "success", team.workflow.id)
    run = team.ran(recording)
    assert (run.decisions(), run.contracts[0]["status"]) == (["allowed"], "resolved")


@pytest.mark.parametrize("way", ["agent tool", CLOUD])
def test_a_stopped_execution_starts_no_further_specialist(n8n, version, way):
    team = shop_for(n8n, version, way)
    account = {"emailOrLdapLoginId": n8n.owner.email, "password": n8n.owner.password}
    stopped = threading.Event()

    def billing(_):
        cookies = n8n.http.post(f"{n8n.url}/rest/login", json=account, timeout=30).cookies
        mine = {"filter": json.dumps({"workflowId": team.workflow.id})}
        found = n8n.http.get(f"{n8n.url}/rest/executions", params=mine, cookies=cookies, timeout=30)
        url = f"{n8n.url}/rest/executions/{found.json()['data']['results'][0]['id']}/stop"
        assert n8n.http.post(url, cookies=cookies, timeout=30).ok
        stopped.set()
        return contract("resolved")

    calls = in_run_order(version, [ask("Billing", "A", "t"), ask("Orders", "B", "t")])
    run = team.run(plan(calls), Billing=billing)
    assert stopped.wait(60)
    assert n8n.last_execution(team.workflow)["status"] == "canceled"
    assert run.count("Triage") == 1
    # n8n stops no sub-workflow, and AI Agent 2 has already called the guard workflow for both.
    assert run.count("Orders") == 0 or (version, way) == (2.2, CLOUD)


def behind_approval(rig):
    approval = Node("Approval", f"{AI}.chatHitlTool", 1.2, {"message": "May I?"}, "ai_tool")
    rig.plug(code_tool("Refund"), rig.plug(approval, rig.guard()))


def with_settings(**row):
    return lambda rig: rig.agent_tool("Billing", rig.guard(specialists={"specialist": [row]}))


def with_once(name):
    once = {"tool": [{"name": name}]}
    return lambda rig: rig.agent_tool("Billing", rig.guard(mode="plainTools", runOnce=once))


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (behind_approval, 'Connect "Approval" straight to the agent'),
        (lambda rig: rig.guard("Inner", rig.guard()), 'Connect "Inner" straight to the agent'),
        (with_settings(name=""), "a row with no name under Specialist Settings"),
        (with_once("Biling"), 'settings for "Biling", which is not connected'),
        (with_settings(name="Billing", dataSchema='{"id": "RF-1"}'), "set Schema Type to Example"),
        (with_settings(name="Biling"), 'settings for "Biling", which is not connected'),
        (with_settings(name="Billing", dataSchema="{"), '"Data Schema of Billing" cannot be used'),
        (with_settings(name="Billing", taskArgument="job"), '"job" in "Guard" is not a text'),
        (lambda rig: rig.guard(maxDelegations=0), '"Max Delegations" cannot be used'),
    ],
    ids=[
        "approval",
        "guard",
        "blank row",
        "run once",
        "example",
        "name",
        "schema",
        "task argument",
        "limit",
    ],
)
def test_what_cannot_work_stops_the_run_before_any_model_call(n8n, version, build, message):
    rig = Rig(version)
    build(rig)
    run = rig.deploy(n8n).run(plan())
    assert run.count() == 0
    assert message in run.error
    (own_run,) = run.data["resultData"]["runData"]["Guard"]
    assert message in own_run["error"]["message"]


def test_agent_3_is_also_stopped_by_the_old_order_and_by_an_argument_named_tool(n8n):
    rig = Rig(3.1)
    rig.plug(code_tool("Hire", tool=TEXT), rig.guard())
    for order, message in [("v0", "Execution Order"), ("v1", 'argument named "tool"')]:
        run = rig.deploy(n8n, executionOrder=order).run(plan())
        assert run.count() == 0
        assert message in run.error


def test_an_mcp_server_trigger_is_told_where_the_guard_belongs(n8n):
    rig = Rig(3.1)
    parameters, settings = {"path": "guarded"}, {"webhookId": "guarded"}
    trigger = rig.add(Node("Server", f"{AI}.mcpTrigger", 2, parameters, settings=settings))
    rig.plug(code_tool("Look"), rig.guard(into=trigger))
    team = rig.deploy(n8n)
    request = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
    assert not n8n.http.post(f"{n8n.url}/mcp/guarded", json=request, timeout=60).ok
    assert 'Connect the tools straight to "Server"' in team.ran(None).error
