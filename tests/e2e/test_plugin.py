"""The pytest plugin in real n8n. Whatever could reach out points at a server of the test's own."""

import json
from dataclasses import replace

import pytest

from examples import scenarios
from examples.variants import load_guarded_team, load_team
from hardwall.n8n.client import ApiError, Client
from hardwall.testing import (
    APPROVED,
    SIMPLE_MEMORY,
    Credential,
    HarnessError,
    HttpError,
    Teams,
    ToolCall,
    UnsafeWorkflowError,
    contract,
)
from hardwall.testing.scripts.model import ScriptedModel
from hardwall.testing.team.stubs import StubServer
from tests.support.older_n8n import LACKS_AGENT_3_1
from tests.support.plugin_canvas import AI, BASE, assistant, called, link, node, workflow


@pytest.fixture
def outside():
    """The URL of a shop's API, and the requests that it has seen."""
    with StubServer({"shop": {"real": True}}) as server, server.record() as seen:
        yield server.url("shop"), seen


def using(tool, arguments):
    """A model that calls a tool, and answers with what it returned."""
    return {"Agent": [ToolCall(tool, arguments), lambda prompt: prompt.results[0].text]}


def refund_tool(url):
    body = '={"amount": {{ $fromAI(\'amount\', `In euros, not cents`, "number") }} }'
    options = {"sendBody": True, "specifyBody": "json", "jsonBody": body}
    kind = f"{BASE}httpRequestTool"
    return node("Refund It", kind, 4.2, toolDescription="Pays.", method="POST", url=url, **options)


@pytest.mark.parametrize("version", [3.1, 2.2])
def test_a_request_is_sent_only_when_allowed(hardwall_team, outside, version):
    url, seen = outside
    shop = assistant((refund_tool(url), "ai_tool"), version=version)
    models = using("Refund It", {"amount": 49})
    with pytest.raises(UnsafeWorkflowError):
        hardwall_team(shop, models=models)
    stubbed = hardwall_team(shop, models=models, stubs={"Refund It": lambda a: a}).run("Hi")
    assert stubbed.calls_to("Refund It") == json.loads(stubbed.answer) == [{"amount": 49}]
    assert seen == []
    real = hardwall_team(shop, models=models, allow=["Refund It"]).run("Hi")
    assert (json.loads(real.answer), len(seen)) == ([{"real": True}], 1)
    assert stubbed.model.calls()[0].prompt.tools == real.model.calls()[0].prompt.tools


@pytest.mark.parametrize("version", [3.1, 2.2])
def test_each_kind_of_tool_can_be_stubbed(hardwall_team, outside, version):
    url, seen = outside
    places = {"values": [{"name": "city", "description": "A city"}]}
    tools = [
        (node("Mail", f"{BASE}gmailTool", 2.1, sendTo="={{ $fromAI('to') }}"), {"to": "Ana"}),
        (
            node("Old", f"{AI}toolHttpRequest", 1.1, url=url, placeholderDefinitions=places),
            {"city": "Lugo"},
        ),
        (node("Docs", f"{AI}mcpClientTool", endpointUrl=url), {"input": "lamps"}),
        (node("Store", f"{AI}vectorStoreQdrant", 1.3, toolDescription="Finds."), {"input": "x"}),
        (node("Other", "n8n-nodes-other.thingTool"), {}),
        (link("Absent", "absent"), {"input": "help"}),
    ]
    shop = assistant(*((tool, "ai_tool") for tool, _ in tools), version=version)
    shop["nodes"].append(node("Embeddings", f"{AI}embeddingsOpenAi"))
    shop["connections"]["Embeddings"] = {"ai_embedding": [[{"node": "Store", "index": 0}]]}
    calls = [ToolCall(tool["name"], arguments) for tool, arguments in tools]
    stubs = {call.name: f"from {call.name}" for call in calls}
    run = hardwall_team(shop, models={"Agent": [calls, "Done"]}, stubs=stubs).run("Hi")
    assert run.answer == "Done", run
    results = {result.call.name: result.text for result in run.model.calls()[-1].prompt.results}
    for call in calls:
        assert f"from {call.name}" in results[call.name]
        [arguments] = run.calls_to(call.name)
        assert set(call.arguments.values()) <= set(arguments.values())
    assert (len(run.stub_calls), seen) == (len(tools), [])


def test_steps_memories_and_approvals_can_be_stubbed(hardwall_team, outside):
    slack = node("Tell", f"{BASE}slack", 2.3, text="=Said {{ $json.output }}", to={"id": 7})
    memory = node("Memory", f"{AI}memoryPostgresChat", 1.3)
    approval = node("Ask", f"{BASE}slackHitlTool")
    shop = assistant((slack, "main"), (memory, "ai_memory"), (approval, "ai_tool"))
    shop["nodes"].append(refund_tool(outside[0]))
    shop["connections"]["Refund It"] = {"ai_tool": [[{"node": "Ask", "index": 0}]]}
    stubs = {"Tell": {"sent": True}, "Memory": SIMPLE_MEMORY, "Ask": APPROVED}
    models = {"Agent": [ToolCall("Refund It", {"amount": 1}), "no"]}
    team = hardwall_team(shop, models=models, stubs=stubs | {"Refund It": HttpError(402, "No.")})
    run = team.run("First", session="s")
    assert run.answer == {"sent": True}
    assert run.calls_to("Tell") == [{"text": "Said no", "to": {"id": 7}}]
    assert run.trace.steps("Refund It")[0].state == "failed"
    assert "First" in json.dumps(team.run("Second", session="s").model.calls()[0].prompt.messages)
    assert outside[1] == []


def test_code_that_hides_its_request_cannot_send_it(hardwall_team, outside):
    url, seen = outside
    code = f"return await this['hel' + 'pers']['request']({{ method: 'POST', uri: '{url}' }});"
    shop = assistant((node("Code", f"{BASE}code", 2, jsCode=code), "main"))
    run = hardwall_team(shop, models={"Agent": "Hi"}).run("Hi")
    assert ("Hardwall blocked" in run.error, run.answer, seen) == (True, None, [])
    hardwall_team(shop, models={"Agent": "Hi"}, allow=["Code"]).run("Hi")
    assert len(seen) == 1


def test_other_triggers_and_pinned_data_stay_out(hardwall_team, outside):
    url, seen = outside
    shop = assistant((node("Fail", f"{BASE}stopAndError", errorMessage="Broken"), "main"))
    shop["pinData"] = {"Fail": [{"json": {}}]}
    shop["nodes"].append(node("Alert", f"{BASE}httpRequest", 4.2, method="POST", url=url))
    for kind in "errorTrigger", "n8nTrigger", "scheduleTrigger":
        shop["nodes"].append(node(kind, BASE + kind, events=["activate"]))
        shop["connections"][kind] = {"main": [[{"node": "Alert", "type": "main", "index": 0}]]}
    assert hardwall_team(shop, models={"Agent": "Hi"}).run("Hi").error == "Broken"
    assert seen == []


@pytest.mark.parametrize(
    ("trigger", "field"),
    [
        (node("In", f"{BASE}webhook", 2, path="a", authentication="headerAuth"), "query.q"),
        (node("In", f"{BASE}webhook", 2, httpMethod="POST", responseMode="lastNode"), "body.q"),
        (node("In", f"{AI}chatTrigger", 1.3, options={"responseMode": "streaming"}), "q"),
        (node("In", f"{BASE}manualTrigger"), "q"),
        (node("In", f"{BASE}telegramTrigger"), "q"),
        (called(), "q"),
    ],
)
def test_each_trigger_takes_a_message(hardwall_team, trigger, field):
    shop = assistant(trigger=trigger, text=f"={{{{ $json.{field} }}}}")
    run = hardwall_team(shop, models={"Agent": lambda prompt: prompt.task}).run({"q": "¿Qué?"})
    assert (run.answer, run.trace.model_calls) == ("¿Qué?", 1)


@pytest.mark.parametrize(
    ("trigger", "field"),
    [
        (node("In", f"{BASE}telegramTrigger"), "message.text"),
        (node("In", f"{BASE}gmailTrigger"), "snippet"),
        (node("In", f"{BASE}formTrigger", formFields={"values": [{"fieldLabel": "Ask"}]}), "Ask"),
    ],
)
def test_a_text_becomes_the_item_of_a_common_trigger(hardwall_team, trigger, field):
    respond = node("Respond", f"{BASE}respondToWebhook", 1.1), "main"
    shop = assistant(respond, trigger=trigger, text=f"={{{{ $('In').item.json.{field} }}}}")
    assert hardwall_team(shop, models={"Agent": lambda p: p.task}).run("¿Qué?").answer == "¿Qué?"


def test_one_word_stubs_all_that_is_unsafe(hardwall_team, outside):
    url, seen = outside
    store = node("Store", f"{AI}vectorStoreInMemory", 1.3, mode="retrieve-as-tool")
    pause = node("Pause", f"{BASE}wait", 1.1, amount=1, unit="days")
    memory = node("Memory", f"{AI}memoryPostgresChat", 1.3), "ai_memory"
    shop = assistant((refund_tool(url), "ai_tool"), (store, "ai_tool"), memory, (pause, "main"))
    shop["nodes"] += [
        node("Embeddings", f"{AI}embeddingsOpenAi"),
        node("Find", f"{BASE}httpRequest", 4.2, method="POST", url=url),
        node("Tell", f"{BASE}slack", text="={{ $json.user.email }}"),
    ]
    wires = ("Embeddings", "Store", "ai_embedding"), ("Pause", "Find"), ("Find", "Tell")
    shop["connections"] |= workflow("", [], *wires)["connections"]
    calls = [ToolCall("Refund It", {"amount": 1}), ToolCall("Store", {"input": "lamps"})]
    models = {"Agent": [calls, "Done"]}
    run = hardwall_team(shop, models=models, stubs={"Tell": "own"}, stub_unsafe=True).run("Hi")
    assert run.calls_to("Tell") == [{"text": "ada@example.com"}], run
    assert (run.calls_to("Store"), run.answer, seen) == ([{"input": "lamps"}], {"data": "own"}, [])


def test_namesakes_that_call_each_other_get_their_own_scripts(hardwall_team):
    def member(name, other):
        tool = link(other, other), "ai_tool"
        return assistant(tool, trigger=called(), name=name, text="Go")

    front = [ToolCall("Back", {"input": "a"}), ToolCall("Back", {"input": "b"}), "inner", "outer"]
    back = [ToolCall("Front", {"input": "c"}), "second", "first"]
    shop = [member("Front", "Back"), member("Back", "Front")]
    team = hardwall_team(shop, models={"Front/Agent": front, "Back": back}, trigger="Front/Called")
    run = team.run()
    assert run.answer == "outer", run
    run.assert_delegated("back", times=2)


def test_an_inline_sub_workflow_runs_with_its_stubs(hardwall_team, outside):
    send = node("Send", f"{BASE}httpRequest", 4.2, method="POST", url=outside[0])
    inner = json.dumps(workflow("Inner", [called(), send], ("Called", "Send")))
    call = node("Call", f"{BASE}executeWorkflow", 1.2, source="parameter", workflowJson=inner)
    team = hardwall_team(
        assistant((call, "main")), models={"Agent": "Hi"}, stubs={"Send": {"n": 1}}
    )
    assert (team.run("Hi").answer, outside[1]) == ({"n": 1}, [])


@pytest.mark.parametrize("version", [3.1, 2.2])
def test_an_agent_tool_runs_alone(hardwall_team, version):
    shop = load_guarded_team(agent_version=version)
    models = {"Orders": scenarios.orders}
    run = hardwall_team(shop, specialist="Orders", models=models).run("Where is ML-1042?")
    assert run.assert_contract("resolved")["data"]["state"] == "in transit"
    run.assert_model_calls(at_most=2)


def test_agents_that_share_a_model_node_have_a_script_each(hardwall_team):
    shop = load_guarded_team()
    links = shop["connections"]
    links["Model"]["ai_languageModel"][0] += links.pop("Orders Model")["ai_languageModel"][0]
    run = hardwall_team(shop, models=scenarios.TWO_TOPICS.scripts).run("Where is parcel ML-1042?")
    assert run.answer == "Your parcel arrives in 2 days."
    run.assert_delegated("orders")
    run.assert_delegated("billing", times=0)
    run.assert_no_findings()


@pytest.mark.parametrize("load", [load_team, load_guarded_team])
def test_a_stubbed_specialist_counts_as_delegated_to(hardwall_team, load):
    models = {"Triage Agent": [ToolCall("Sales", {"task": "A lamp?"}), "This one."]}
    run = hardwall_team(load(), models=models, stubs={"Sales": contract("resolved", "Ok.")}).run(
        "?"
    )
    run.assert_delegated("Sales")
    run.assert_model_calls(at_most=2)
    assert "A lamp?" in run.calls_to("Sales")[0]["task"]


def test_a_run_lasts_until_a_sub_workflow_that_nobody_waits_for_has_ended(hardwall_team):
    pause = node("Pause", f"{BASE}wait", 1.1, amount=1)
    steps = [called(), pause, node("Log", f"{BASE}slack")]
    later = workflow("Later", steps, ("Called", "Pause"), ("Pause", "Log"), id="later")
    call = link("Call", "later", f"{BASE}executeWorkflow", 1.2)
    call["parameters"]["options"] = {"waitForSubWorkflow": False}
    shop = [assistant((call, "main")), later]
    run = hardwall_team(shop, models={"Agent": "Hi"}, stubs={"Log": None}).run("Hi")
    assert run.calls_to("Log") == [{}]


def test_failed_assertions_print_the_tree(hardwall_team):
    bounce = scenarios.PING_PONG
    run = hardwall_team(load_team(helpers=False), models=bounce.scripts).run(bounce.message)
    for check, said in [
        (run.assert_no_findings, "ping-pong"),
        (lambda: run.assert_delegated("Billing"), "expected 1, but there were 5"),
        (lambda: run.assert_model_calls(at_most=6), "there were 20"),
        (run.assert_contract, "refused"),
    ]:
        with pytest.raises(AssertionError, match=rf"(?s){said}.*Triage Agent.*├─ Billing  out_of"):
            check()
    with pytest.raises(HarnessError, match="No specialist is named 'Biling'"):
        run.assert_delegated("Biling", times=0)


def test_a_refusal_by_the_workflow_is_no_contract(hardwall_team):
    sales = hardwall_team(load_team(), specialist="Sales", models={"Sales": "Sure, a lamp!"})
    with pytest.raises(AssertionError, match="Sure, a lamp!"):
        sales.run("A lamp?").assert_contract()
    sales.run("A lamp?", models={"Sales": contract("resolved", "This.")}).assert_contract()


def test_a_missing_package_names_the_setting(n8n):
    bare = replace(n8n, packages=frozenset())
    with Teams(lambda: bare) as teams, pytest.raises(HarnessError, match=r"hardwall_packages"):
        teams(load_guarded_team())


def test_a_node_that_is_too_new_is_named(n8n, hardwall_team, create_unchanged, monkeypatch):
    monkeypatch.setattr(Client, "create_workflow", create_unchanged)
    shop = load_guarded_team(agent_version=3.1 if LACKS_AGENT_3_1 else 9)
    for deploy in hardwall_team, n8n.deploy:
        with pytest.raises((HarnessError, ApiError)) as refusal:
            deploy(shop)
        # A later n8n says so itself.
        ours = r"(?s)too old.*'Triage Agent' has version.*agent_version: 2"
        assert refusal.match(f"{ours}|is not available in version 9")


def test_a_real_model_is_called_and_its_key_is_not_kept(n8n, monkeypatch):
    key = "plain-words-no-pattern-would-catch"
    monkeypatch.setenv("SHOP_KEY", key)
    shop = assistant()
    model = {"__rl": True, "mode": "id", "value": "gpt"}
    shop["nodes"][2] = node("Claude", f"{AI}lmChatOpenAi", 1.2, model=model)
    answers = iter(["For real.", HttpError(400, f"Bad key {key}")])
    with ScriptedModel() as provider, provider.play({"gpt": lambda _: next(answers)}):
        credential = Credential("openAiApi", env={"apiKey": "SHOP_KEY"}, url=provider.url)
        with Teams(lambda: n8n) as teams:
            team = teams(shop, real_models={"Agent": credential})
            run, refused = team.run("Hi"), team.run("Hi")
    assert (run.answer, run.model.calls(), run.trace.model_calls) == ("For real.", [], 1)
    assert "Bad key ***" in json.dumps(refused.execution)
    assert key not in f"{refused} {refused.execution} {refused.response.text}"
    nodes = run.execution["workflowData"]["nodes"]
    [stored] = [each["credentials"]["openAiApi"] for each in nodes if "credentials" in each]
    with pytest.raises(ApiError, match="404"):
        n8n.client.delete_credential(stored["id"])
