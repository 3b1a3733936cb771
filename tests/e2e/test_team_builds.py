"""Builds of team files, in real n8n."""

import json
import socket
import threading
from urllib.parse import parse_qs, urlsplit

import pytest

from hardwall.core.tables import MODEL_GUARD_TEXTS
from hardwall.n8n.builders import nodes
from hardwall.n8n.builders.ai_nodes import NEEDS_ATTENTION
from hardwall.n8n.builders.parameters import Expression
from hardwall.n8n.builders.workflow import Workflow
from hardwall.team.wording import WORDINGS
from hardwall.testing import Credential, HttpError, ToolCall
from tests.support.builders import javascript_tool
from tests.support.team_files import AWKWARD, COMBINATIONS, built, team
from tests.support.team_rig import (
    ORDER,
    calls_of,
    contract,
    delegating,
    overlaps,
    scripts,
    serving_shop,
    using,
)

BOTH = [("guard", "agent_tool"), ("guard", "sub_workflow"), ("python", "sub_workflow")]


@pytest.fixture(scope="module")
def shop():
    with serving_shop() as server:
        yield server


@pytest.fixture
def refusing_url():
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"


def chat(n8n, workflow, played, text="Hello", session=None):
    with n8n.model.play(played) as recording:
        response = n8n.chat(workflow, text, session)
    assert response.status_code == 200
    return response.json()["output"], recording


def bouncing(prompt):
    if prompt.results and "needs_human" in prompt.results[-1].text:
        return "Escalated."
    return ToolCall(["Billing", "Orders"][len(prompt.results) % 2], {"task": "A fee.", **ORDER})


def rejecting(_):
    return contract("out_of_scope", "Not mine.")


@pytest.mark.parametrize(("language", "agents"), [("en", 3), ("es", 3), ("en", 2)])
@pytest.mark.parametrize("combination", COMBINATIONS, ids="-".join)
def test_each_combination_serves_two_topics_and_stops(
    hardwall_team, shop, combination, language, agents
):
    enforcement = combination[0]
    workflows = built(team(*combination, shop=shop.url, language=language, agent_version=agents))
    support = hardwall_team(workflows, allow=["Refund", "Track"])

    def play(triage, billing=rejecting, orders=rejecting):
        run = support.run(
            "Hello", models={"Triage Agent": triage, "Billing": billing, "Orders": orders}
        )
        assert run.response.status_code == 200
        return run

    shop.seen.clear()
    run = play(delegating("Billing", "Orders"), using("Refund"), using("Track"))
    assert "Refund is done." in run.answer
    assert "Track is done." in run.answer
    assert [(method, path, body) for method, path, _, body in shop.seen] == [
        ("POST", "/refunds", ORDER),
        ("GET", "/orders/A-1", None),
    ]
    run.assert_no_findings()
    assert len(run.model.calls()) == 7
    task = calls_of(run.model, "Billing")[0].prompt.task
    assert task.startswith("Work for Billing.")
    assert task.endswith("order_id: A-1")

    run = play(lambda _: ToolCall("Billing", {"task": "Again.", **ORDER}))
    assert run.answer == WORDINGS[language].fallback
    assert len(calls_of(run.model, "Billing")) == (8 if enforcement == "prompt" else 1)
    if enforcement != "prompt":
        run = play(bouncing)
        assert run.answer == MODEL_GUARD_TEXTS["needs_attention"][language]
        assert len(run.model.calls()) == 5


@pytest.mark.parametrize("agents", [2, 3])
@pytest.mark.parametrize(("enforcement", "mechanism"), [*BOTH, ("prompt", "agent_tool")])
def test_failures_reach_the_agent_above(n8n, shop, enforcement, mechanism, agents):
    source = team(enforcement, mechanism, mechanism, shop=shop.url, agent_version=agents)
    source["needs_attention"] = None if enforcement == "prompt" else "keep"
    workflow = n8n.deploy(*built(source))
    played = scripts(delegating("Orders"), orders=using("Track", {"order_id": "broken"}))
    _, recording = chat(n8n, workflow, played)
    assert "error" in calls_of(recording, "Orders")[-1].prompt.results[0].text.lower()

    def failing(_):
        return HttpError(400, "No credit.")

    output, _ = chat(n8n, workflow, scripts(delegating("Orders"), orders=failing))
    assert ("error" if enforcement == "prompt" else "needs_human") in output
    for orchestrator in failing, lambda _: " ":
        assert chat(n8n, workflow, scripts(orchestrator))[0] == WORDINGS["en"].fallback


@pytest.mark.parametrize("agents", [2, 3])
@pytest.mark.parametrize(("enforcement", "mechanism"), BOTH)
def test_a_failed_request_reaches_its_specialist_without_its_key(
    hardwall_team, shop, refusing_url, enforcement, mechanism, agents
):
    source = team(enforcement, mechanism, mechanism, shop=shop.url, agent_version=agents)
    (refund,), (track,) = (member["tools"] for member in source["specialists"])
    refund["http"]["url"] = refusing_url
    refund["http"]["credential"] = track["http"]["credential"] = {"type": "bearer", "name": "Shop"}
    allow = dict.fromkeys(["Refund", "Track"], Credential("httpBearerAuth", token="made-up"))
    models = {
        "Triage Agent": delegating("Billing", "Orders"),
        "Billing": using("Refund"),
        "Orders": using("Track", {"order_id": "broken"}),
    }
    run = hardwall_team(built(source), models=models, allow=allow).run("Hello")
    assert shop.seen[-1][2]["Authorization"] == "Bearer made-up"
    for name in "Billing", "Orders":
        (result,) = calls_of(run.model, name)[-1].prompt.results
        assert "error" in result.text.lower()
        assert "made-up" not in result.text


@pytest.mark.parametrize("enforcement", ["guard", "python"])
def test_a_blank_required_field_never_reaches_a_sub_workflows_agent(n8n, enforcement):
    workflow = n8n.deploy(*built(team(enforcement, "sub_workflow", "sub_workflow")))
    played = scripts(delegating("Billing", arguments={"order_id": ""}))
    output, recording = chat(n8n, workflow, played)
    (result,) = json.loads(output)
    assert (result["status"], result["missing"]) == ("pending_info", ["order_id"])
    assert calls_of(recording, "Billing") == []


@pytest.mark.parametrize(("enforcement", "mechanism"), [*BOTH, ("prompt", "agent_tool")])
def test_users_text_stays_text(n8n, shop, enforcement, mechanism):
    source = team(enforcement, mechanism, mechanism, shop=shop.url, name="={{ 1 }}", about=AWKWARD)
    source["orchestrator"] = {"instructions": AWKWARD, "fallback": AWKWARD}
    source["rulings"][0]["case"] = AWKWARD
    billing = source["specialists"][0]
    billing |= {"scope": AWKWARD, "not_for": AWKWARD, "procedure": [AWKWARD]}
    billing["required"]["order_id"] = billing["data"]["description"] = AWKWARD
    (refund,) = billing["tools"]
    refund["description"] = refund["arguments"]["order_id"] = AWKWARD
    refund["arguments"] |= {"shelf": AWKWARD, "amount": {"description": "Sum", "type": "number"}}
    fixed = {"note": AWKWARD, "tags": [AWKWARD, 1, {"a": {"b": None}}], "final": True}
    refund["http"] |= {"query": {"q": AWKWARD}, "headers": {"X-Note": "={{ 1 }}"}, "body": fixed}
    refund["http"]["url"] += "/a.constructor/$x/{shelf}"
    workflow = n8n.deploy(*built(source))
    shop.seen.clear()
    sent = {"order_id": AWKWARD, "amount": 4.5}
    played = scripts(
        delegating("Billing", arguments={"order_id": AWKWARD}),
        using("Refund", sent | {"shelf": "../b?c"}),
    )
    output, recording = chat(n8n, workflow, played, AWKWARD)
    assert "Refund is done." in output

    triage, specialist = (calls_of(recording, name)[0].prompt for name in ("Triage", "Billing"))
    assert triage.task == AWKWARD
    assert specialist.task.endswith(f"order_id: {AWKWARD}")
    for prompt, name, keys in (
        (triage, "Billing", {"task", "order_id"}),
        (specialist, "Refund", {"order_id", "shelf", "amount"}),
    ):
        assert prompt.messages[0]["content"].count(AWKWARD) == 5
        assert AWKWARD in prompt.tools[name]["description"]
        properties = prompt.tools[name]["parameters"]["properties"]
        assert properties.keys() - {"topic"} == keys
        # Inside $fromAI, only a space may be added between two closing braces.
        described = properties["order_id"]["description"].replace("\u2060", "")
        assert described.replace(" ", "").startswith(AWKWARD.replace(" ", ""))
    ((_, path, headers, body),) = shop.seen
    assert urlsplit(path).path == "/refunds/a.constructor/$x/..%2Fb%3Fc"
    assert parse_qs(urlsplit(path).query) == {"q": [AWKWARD]}
    assert (headers["X-Note"], body) == ("={{ 1 }}", fixed | sent)
    assert chat(n8n, workflow, scripts(lambda _: HttpError(400, "Down.")))[0] == AWKWARD


def test_a_script_calls_a_specialist_by_its_accented_name(hardwall_team):
    source = team("python", language="es")
    source["specialists"][1]["name"] = "Envíos y cambios"
    support = hardwall_team(built(source), stubs={"Refund": {}, "Track": {}})
    models = {"Triage Agent": delegating("Envíos y cambios"), "Envíos y cambios": using("Track")}
    support.run("Hola", models=models).assert_delegated("Envíos y cambios")
    with pytest.raises(LookupError, match=r"'Triage Agent'.*which has \['Triage'\]"):
        support.run("Hola", models={"Triage": "Hola."})


def test_every_delegation_that_the_guard_allows_can_be_answered(hardwall_team):
    source = built(team(needs_attention="keep"))
    calls = [ToolCall("Orders", {"task": f"Parcel {n}.", **ORDER}) for n in range(25)]
    models = {"Triage Agent": [*calls, "Most found."], "Orders": contract("resolved", "Found.")}
    run = hardwall_team(source, models=models, stubs={"Refund": {}, "Track": {}}).run("Hi")
    assert run.answer == "Most found."
    run.assert_delegated("Orders", times=24)


def outcome_of(run):
    """The output by which the item left the Outcome, and its report."""
    (judged,) = run.execution["data"]["resultData"]["runData"]["Outcome"]
    return next(
        (output, item["json"]["hardwall"])
        for output, items in enumerate(judged["data"]["main"])
        for item in items
    )


@pytest.mark.parametrize(
    ("slow", "mechanism", "agents"),
    [("Triage Agent", "agent_tool", 3), ("Orders", "sub_workflow", 2)],
)
def test_a_time_out_ends_in_an_answer(hardwall_team, slow, mechanism, agents):
    source = team("guard", mechanism, mechanism, timeout=4, agent_version=agents, trigger="webhook")
    source["orchestrator"] = {"fallback": AWKWARD}
    source["needs_attention"] = "keep"
    support = hardwall_team(built(source), stubs={"Refund": {}, "Track": {}})
    answered = threading.Event()
    models = {"Triage Agent": delegating("Orders"), slow: lambda _: str(answered.wait(30))}
    run = support.run({"message": "Hi"}, models=models)
    answered.set()
    assert (run.execution["status"], list(run.response.json())) == ("success", ["output"])
    assert run.answer == AWKWARD if slow == "Triage Agent" else "wound_down" in run.answer
    assert outcome_of(run)[0] == NEEDS_ATTENTION


@pytest.mark.parametrize("mechanism", ["agent_tool", "sub_workflow"])
def test_the_plugin_keeps_both_guards_and_the_outcome(hardwall_team, mechanism):
    source = team("guard", mechanism, mechanism)
    example = {"refund_id": "RF-1", "note_id": "N-1"}
    source["specialists"][0] |= {
        "data": None,
        "data_example": example,
        "fields_without_proof": ["note_id"],
    }
    support = hardwall_team(built(source), stubs={"Refund": {"id": "RF-7001"}, "Track": {}})
    for refund, output, reasons in ("RF-7001", 0, []), ("RF-4242", 1, ["unproven_id"]):
        claim = contract("resolved", "Refunded.", {"refund_id": refund, "note_id": "N-9000"})
        models = {
            "Triage Agent": [ToolCall("Billing", {"task": "Refund it.", **ORDER}), "All done."],
            "Billing": [ToolCall("Refund", ORDER), claim],
        }
        run = support.run("Hi", models=models)
        left_by, report = outcome_of(run)
        assert (run.response.json() == {"output": "All done."}) == (not reasons)
        assert (left_by, [case["reason"] for case in report["unhandled"]]) == (output, reasons)
        assert report["usage"]["modelCalls"] == len(run.model.calls()) == 4


def test_an_argument_cannot_lead_to_another_path(n8n, shop):
    source = team(shop=shop.url)
    source["specialists"][1]["tools"][0]["http"]["url"] += "?q={order_id}"
    workflow = n8n.deploy(*built(source))
    shop.seen.clear()
    for order in "..", "":
        played = scripts(delegating("Orders"), orders=using("Track", {"order_id": order}))
        chat(n8n, workflow, played)
    assert [path for _, path, *_ in shop.seen] == ["/orders/_?q=..", "/orders/_?q="]


def test_a_webhook_remembers_by_session_only(n8n):
    workflow = n8n.deploy(*built(team(trigger="webhook")))

    def counting(prompt):
        return str([message["role"] for message in prompt.messages].count("user"))

    bodies = [{"message": "Hi", "sessionId": 7}] * 2 + [{"message": "Hi"}] * 2
    with n8n.model.play(scripts(counting)):
        answers = [n8n.post(workflow, body).json() for body in [*bodies, {}]]
    assert answers == [{"output": text} for text in [*"1211", WORDINGS["en"].fallback]]


@pytest.mark.parametrize(("enforcement", "mechanism"), BOTH)
def test_a_workflow_and_a_copied_node_work_as_tools(n8n, enforcement, mechanism):
    canvas = Workflow()
    trigger = canvas.add(nodes.sub_workflow_trigger("In", {"count": "number"}), (0, 0))
    double = nodes.set_text("Double", {"twice": Expression("{{ $json.count * 2 }}")})
    canvas.chain(trigger, canvas.add(double, (224, 0)))
    doubler = n8n.deploy(canvas.to_json("Doubler"))
    canvas = Workflow()
    schema = {"type": "object", "properties": {"count": {"type": "number"}}}
    code = "return String(query.count * 3);"
    canvas.add(javascript_tool("Triple", description="x3", schema=schema, code=code), (0, 0))
    source = team(enforcement, mechanism, mechanism)
    arguments = {"count": {"description": "A number.", "type": "number"}}
    source["specialists"][1]["tools"] = [
        {"name": "Double", "description": "x2", "workflow": doubler.id, "arguments": arguments},
        {"node": canvas.to_clipboard()},
    ]

    def orders(prompt):
        calls = [ToolCall(name, {"count": 111}) for name in ("Double", "Triple")]
        return contract("resolved", "Done.") if prompt.results else calls

    played = scripts(delegating("Orders"), orders=orders)
    _, recording = chat(n8n, n8n.deploy(*built(source)), played)
    doubled, tripled = calls_of(recording, "Orders")[-1].prompt.results
    assert "222" in doubled.text
    assert "333" in tripled.text


def crowded(enforcement, *mechanisms):
    source = team(enforcement, *mechanisms, trigger="webhook")
    billing, orders = source["specialists"]
    names = [f"Look up the customer's {what}".replace("'", "") for what in ("plan", "card", "tax")]
    billing["tools"] += [billing["tools"][0] | {"name": name} for name in names]
    source["specialists"] += [orders | {"name": "Devoluciones y garantías", "tools": []}]
    return built(source)


@pytest.mark.parametrize(
    "combination", [COMBINATIONS[2], COMBINATIONS[3], COMBINATIONS[4]], ids="-".join
)
def test_nothing_overlaps_on_the_canvas(n8n, page, tmp_path, combination):
    workflows = crowded(*combination)
    for number, workflow in enumerate(workflows[:-1][:1] + workflows[-1:]):
        assert overlaps(n8n, page, workflow, tmp_path / f"canvas-{number}.png") == []
