"""What is particular to the guard workflow, in real n8n.

It shares the Delegation Guard's scenarios in test_guard*.py, where `CLOUD` is a parameter. The
table here also holds the two to the same words.
"""

import json
from dataclasses import dataclass, field
from functools import cache

import pytest
import requests

from hardwall.cloud.guard import ROWS_SEARCHED, guard_workflow
from hardwall.cloud.steps import code
from hardwall.cloud.tool import specialist_tool
from hardwall.core.tables import GUARD_TEXTS
from hardwall.n8n.builders import nodes
from hardwall.n8n.builders.workflow import Node
from hardwall.n8n.workflows.connections import Edge, connect
from hardwall.n8n.workflows.editing import redirect_input
from hardwall.n8n.workflows.graph import Graph
from hardwall.testing import HttpError, Reply, ToolCall
from tests.support.cloud_rig import (
    CloudRig,
    CloudTeam,
    cloud_team,
    deploy_specialists,
    ledger_table,
    shared_guard,
)
from tests.support.guard_rig import (
    AI,
    BOUNCING,
    SPECIALISTS,
    VERSIONS,
    Rig,
    answers,
    ask,
    bounce,
    code_tool,
    contract,
    in_turn,
    plan,
    thinks_forever,
)
from tests.support.lint_canvas import Canvas, guard_tool_parameters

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
    return shared_guard(n8n)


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


def test_a_retried_agent_keeps_its_counts(n8n, version):
    rig = CloudRig(n8n, version, settings={"retryOnFail": True, "waitBetweenTries": 1})
    rig.agent_tool("Billing", rig.guard(maxDelegations=1))
    errors = [HttpError(400, "Down.")]

    def triage(prompt):
        return errors.pop() if prompt.results and errors else plan(ask("Billing", "Pay"))(prompt)

    run = rig.deploy(n8n).run(triage)
    assert (run.count("Billing"), run.response.json()) == (1, [{"output": "Done"}])
    assert run.contracts[0]["status"] == "resolved"


def test_a_cut_contract_needs_a_person_and_a_cut_article_arrives_as_without_the_guard(teams):
    _, team = teams()
    texts = {"Half": contract("resolved")[:40], "Article": "A long article. And then"}
    texts["Disowned"] = f"{contract('resolved')}\n\nHowever, the refund"
    run = team.run(
        plan(*(ask("Billing", task, task) for task in texts)),
        Billing=lambda prompt: Reply(texts[prompt.task.split("\n")[0]], finish_reason="length"),
    )
    half, article, more = (json.loads(text)[0] for text in run.texts)
    assert (half["status"], half["hardwall"]["reason"]) == ("needs_human", "truncated")
    assert article == {"output": texts["Article"]}
    assert (more["status"], more["hardwall"]["text"]) == ("needs_human", texts["Disowned"])


def test_only_the_orchestrator_streams_to_the_customer(n8n, version):
    rig = CloudRig(n8n, version, chat=True, streaming=True)
    rig.agent_tool("Billing", rig.guard())
    scripts = {"Triage": plan(ask("Billing", "Refund")), "Billing": lambda _: "From Billing."}
    team = rig.deploy(n8n)
    with n8n.model.play(scripts) as recording:
        chunks = map(json.loads, n8n.chat(team.workflow, "Help").text.splitlines())
    assert "From Billing." in team.ran(recording).texts[0]
    assert "".join(chunk["content"] for chunk in chunks if chunk["type"] == "item") == "Done"


def test_a_broken_schema_runs_no_specialist_and_a_sound_one_is_vetted_once(n8n, guard):
    def desk(schema):
        rig = CloudRig(n8n, VERSIONS[0])
        rig.agent_tool("Billing", rig.guard())
        workflow = rig.canvas.to_json("Typed by hand")
        (tool,) = (node for node in workflow["nodes"] if node["name"] == "Billing")
        tool["parameters"]["workflowInputs"]["value"]["data_schema"] = schema
        return rig.deploy_json(n8n, workflow)

    run = desk('{"type": "objet"}').run(plan(*[ask("Billing", "Refund")] * 2))
    assert run.count("Billing") == 0
    assert all("data_schema cannot be used" in text for text in run.texts)
    run = desk('{"not": false}').run(plan(ask("Billing", "One"), ask("Billing", "Two")))
    assert run.decisions() == ["allowed"] * 2
    assert [len(call["Check reply and data"]) for call in run.guard_runs()] == [2, 1]


def test_only_an_unusual_reply_goes_on_to_the_whole_check(n8n):
    rig = CloudRig(n8n, VERSIONS[0])
    row = {"name": "Billing", "dataSchema": '{"type": "object"}'}
    rig.agent_tool("Billing", rig.guard({"specialist": [row]}))
    team, usual = rig.deploy(n8n), contract("resolved")
    team.run(plan(ask("Billing", "Vet the schema")))
    for reply, decision in (usual, "allowed"), (f"Here it is: {usual}", "repaired"):
        run = team.run(plan(ask("Billing", "Refund")), Billing=lambda _, reply=reply: reply)
        assert run.decisions() == [decision]
        (nodes,) = run.guard_runs()
        assert "Check usual reply" in nodes
        assert ("Check reply and data" in nodes) == (reply != usual)


@pytest.mark.parametrize(
    ("broken", "schema"),
    [("Check reply", None), ("Check usual reply", SCHEMA), ("Check reply and data", SCHEMA)],
)
def test_a_check_that_cannot_run_fails_the_call_and_reruns_nothing(n8n, guard, broken, schema):
    specialists = deploy_specialists(n8n, VERSIONS[0])
    once = plan(ask("Billing", "Refund"))
    # A sound guard vets the schema first, so that the broken one gets as far as the specialist.
    cloud_team(n8n, Rig(VERSIONS[0]), guard, specialists, data_schema=schema).run(once)
    workflow = guard_workflow()
    # A disabled node passes its item on, as a Python node does whose runner is gone.
    Graph(workflow).node(broken).raw["disabled"] = True
    guard = n8n.deploy(workflow).id
    team = cloud_team(n8n, Rig(VERSIONS[0]), guard, specialists, data_schema=schema)
    run = team.run(once, Billing=lambda _: f"Here it is: {contract('resolved')}")
    assert run.count("Billing") == 1
    assert "A Python node did not run" in run.texts[0]


def test_a_batch_runs_nothing_and_is_told_to_loop(reported):
    run = reported.run(plan(ask("Billing", "Refund")), [{"text": "One"}, {"text": "Two"}])
    assert run.count("Billing") == 0
    assert "Put a Loop Over Items node before the agent" in run.texts[0]
    assert [item["hardwall"]["ok"] for item in run.response.json()] == [False, False]


def test_only_the_output_that_feeds_the_agent_makes_a_batch(n8n, version, guard, specialists):
    rig = Rig(version)
    rig.add(nodes.if_true("Spam?", code("$json.text === 'Spam'")))
    for name, workflow in specialists.items():
        rig.plug(
            specialist_tool(name, description=name, specialist=workflow, guard_id=guard), rig.triage
        )
    workflow = rig.canvas.to_json("Sorted")
    redirect_input(Graph(workflow), "Triage", "Spam?")
    connect(workflow["connections"], Edge("Spam?", "main", nodes.FALSE, "Triage"))
    team, twice = (
        CloudTeam(n8n, n8n.deploy(workflow), guard),
        plan(*asks(("Billing", "Pay"), ("Billing", "Ship"))),
    )
    spam, help = {"text": "Spam"}, {"text": "Help"}
    assert team.run(twice, [spam, spam, help]).count("Billing") == 2
    assert team.run(twice, [help, help]).count("Billing") == 0


def sorting_team(n8n, guard, *outputs):
    """AI Agent 3 after these outputs of an If, which sends "Spam" to its first."""
    rig = Rig(3.1)
    rig.add(nodes.if_true("Spam?", code("$json.text === 'Spam'")))
    inputs = {"order": "$fromAI('order', 'Its number', 'string', '')"}
    billing = n8n.deploy(Rig(3.1, name="Billing").canvas.to_json("Billing")).id
    about = {"specialist": billing, "guard_id": guard, "inputs": inputs}
    rig.plug(specialist_tool("Billing", description="Billing", **about), rig.triage)
    rig.plug(code_tool("Direct"), rig.triage)
    workflow = rig.canvas.to_json("Sorted")
    redirect_input(Graph(workflow), "Triage", "Spam?")
    for output in outputs:
        connect(workflow["connections"], Edge("Spam?", "main", output, "Triage"))
    return CloudTeam(n8n, n8n.deploy(workflow), guard)


def test_agent_3_s_items_are_counted_after_a_call_to_another_tool(n8n, guard):
    team = sorting_team(n8n, guard, nodes.FALSE)
    script = plan(ToolCall("Direct", {"input": "x"}), ask("Billing", "Pay"))
    spam, help = {"text": "Spam"}, {"text": "Help", "Order no.": 7, "task": "Its own"}
    assert team.run(script, [spam, spam, help]).count("Billing") == 1
    assert team.run(script, [spam, help, help]).count("Billing") == 0


def test_a_batch_in_agent_3_s_second_run_is_refused_from_its_second_item(n8n, guard):
    team = sorting_team(n8n, guard, 0, nodes.FALSE)

    def script(prompt):
        calls = [
            ToolCall("Billing", {"task": f"{prompt.task} {n}", "order": str(n)} | more)
            for n, more in enumerate([{"topic": "fee"}, {"note": "a"}, {"note": "b"}])
        ]
        return plan(*calls)(prompt) if prompt.task == "Spam" else "Done"

    help, spam = {"text": "Help"}, {"text": "Spam", "topic": "Its own"}
    assert team.run(script, [help, spam]).count("Billing") == 3
    run = team.run(script, [help, spam | {"from": "Ana"}, spam | {"from": "Luis"}])
    assert run.count("Billing") == 1
    assert "Put a Loop Over Items node before the agent" in run.texts[-1]


def test_an_older_specialist_that_is_asked_twice_has_no_batch(n8n, guard):
    """Its arguments stand in `$json`, and it passes one of them on word for word."""
    rig = Rig(3.1)
    rig.version = 2.2
    desk = rig.agent_tool("Desk", rig.triage, code("$fromAI('task') + '/' + $fromAI('order')"))
    billing = n8n.deploy(Rig(3.1, name="Billing").canvas.to_json("Billing")).id
    rig.plug(
        specialist_tool("Billing", description="Pays", specialist=billing, guard_id=guard), desk
    )
    team = CloudTeam(n8n, n8n.deploy(rig.canvas.to_json("Desk")), guard)
    calls = [ToolCall("Desk", {"task": f"Refund {n}", "order": n}) for n in "12"]
    run = team.run(plan(*calls), Desk=lambda p: plan(ask("Billing", p.task.partition("/")[0]))(p))
    assert run.count("Billing") == 2


def test_two_unnamed_tools_may_run_one_workflow(n8n, version, guard, specialists):
    rig = Rig(version)
    for role in "Billing", "Orders":
        about = {"specialist": specialists["Billing"], "guard_id": guard}
        tool = specialist_tool(role, description=role, inputs={"role": repr(role)}, **about)
        del tool.parameters["workflowInputs"]["value"]["name"]
        rig.plug(tool, rig.triage)
    team = CloudTeam(n8n, n8n.deploy(rig.canvas.to_json("Roles")), guard)
    calls = asks(("Billing", "Track", "parcel"), ("Orders", "Track", "parcel"))
    run = team.run(plan(*calls), Billing=in_turn(contract("out_of_scope"), "In Lugo."))
    assert run.decisions() == ["allowed", "passed"]


def test_an_item_with_a_field_tool_call_id_still_has_parallel_calls(n8n, guard):
    team = cloud_team(n8n, Rig(2.2), guard, deploy_specialists(n8n, 2.2))
    calls = [ask("Billing", "Refund", "refund")] * 2
    run = team.run(plan(calls), [{"text": "Help", "toolCallId": "from-a-voice-call"}])
    assert [result["status"] for result in run.contracts] == ["resolved"] * 2
    assert run.count("Billing") == 1


def test_an_agent_2_shares_no_turn_with_the_agent_3_before_it(n8n, guard):
    canvas = Canvas(generation=3)
    canvas.agent("Boss", canvas.chat())
    canvas.generation = 2
    canvas.agent("Second", "Boss")
    parameters = guard_tool_parameters("Billing", deploy_specialists(n8n, 3.1)["Billing"])
    parameters["workflowId"]["value"] = guard
    canvas.wire(
        canvas.tool("Billing", "Boss", f"{AI}.toolWorkflow", parameters, 2.2), "Second", "ai_tool"
    )
    scripts = dict.fromkeys(["Boss", "Second"], plan(ask("Billing", "Read the balance")))
    with n8n.model.play(scripts | {"Billing": answers("resolved")}) as recording:
        n8n.chat(n8n.deploy(canvas.json), "Hi")
    assert len(recording.calls("Billing")) == 2


def test_the_clients_of_an_mcp_server_share_no_ledger(n8n, guard):
    rig, path = Rig(3.1), "cloud-guarded"
    server = rig.add(
        Node("Server", f"{AI}.mcpTrigger", 2, {"path": path}, settings={"webhookId": path})
    )
    about = {"specialist": deploy_specialists(n8n, 3.1)["Billing"], "guard_id": guard}
    rig.plug(specialist_tool("Billing", description="Bills.", **about), server)
    rig.deploy(n8n)

    def ask_as_a_new_client():
        headers = {"Accept": "application/json, text/event-stream"}

        def send(method, params):
            request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
            # n8n answers 400 to the request that follows an MCP reply on the same connection.
            with requests.Session() as http:
                http.trust_env = False
                return http.post(f"{n8n.url}/mcp/{path}", json=request, headers=headers, timeout=20)

        hello = {"protocolVersion": "2025-03-26", "capabilities": {}}
        opened = send("initialize", hello | {"clientInfo": {"name": "Test", "version": "1"}})
        headers["mcp-session-id"] = opened.headers["mcp-session-id"]
        return send("tools/call", {"name": "Billing", "arguments": {"task": "Open a ticket"}}).text

    with n8n.model.play({"Billing": in_turn("Ticket one.", "Ticket two.")}):
        first, second = ask_as_a_new_client(), ask_as_a_new_client()
    assert "Ticket one." in first, first
    assert "Ticket two." in second, second


def test_each_customer_of_a_loop_gets_an_outcome_of_their_own(n8n, version, guard, specialists):
    team = cloud_team(n8n, Rig(version, loop=True), guard, specialists, outcome=True)
    run = team.run(
        plan(ask("Billing", "Refund", "refund")),
        [{"text": name} for name in ("Ada", "Bo", "Cy")],
        Billing=in_turn(*map(contract, ["resolved", "needs_human", "resolved"])),
    )
    assert [item["hardwall"]["ok"] for item in run.response.json()] == [True, False, True]


def test_the_outcome_reports_a_turn_and_takes_its_rows(reported, table):
    run = reported.run(plan(ask("Billing", "Refund", "refund")), Billing=answers("needs_human"))
    (item,) = run.response.json()
    assert (item["output"], item["hardwall"]["ok"]) == ("Done", False)
    assert [(w["topic"], w["specialist"]) for w in item["hardwall"]["unhandled"]] == [
        ("refund", "Billing")
    ]
    assert rows_of(run, table) == []
    assert reported.run(plan()).response.json()[0]["hardwall"]["ok"] is True


def test_the_outcome_lists_an_answer_that_proof_doubts(n8n, guard):
    specialists = deploy_specialists(n8n, VERSIONS[0], steps=True)
    options = {"mustCall": "Pay", "hideSteps": True}
    team = cloud_team(n8n, Rig(VERSIONS[0]), guard, specialists, outcome=True, options=options)
    run = team.run(plan(ask("Billing", "Refund")), Billing=lambda _: "All done.")
    answer, warning = json.loads(run.texts[0])
    assert (answer, list(warning["hardwall"])) == ({"output": "All done."}, ["warning"])
    report = run.response.json()[0]["hardwall"]
    assert (report["ok"], report["unhandled"][0]["reason"]) == (False, "call_missing")


def test_expired_rows_and_rows_past_the_latest_are_deleted(n8n, guard, table):
    specialists = deploy_specialists(n8n, VERSIONS[0])
    team = cloud_team(n8n, Rig(VERSIONS[0]), guard, specialists)
    once = plan(ask("Billing", "Refund"))
    team.run(once)
    rows = [{"turn": "other", "state": "done"}] * (ROWS_SEARCHED + 1000)
    table("POST", "/insert", {"returnType": "count", "data": rows})
    team.run(once)
    assert table("GET", "/rows?take=1")["count"] == ROWS_SEARCHED

    # No API can age a row, so this guard keeps none.
    forgetful = json.loads(json.dumps(guard_workflow()).replace("$now.minus", "$now.plus"))
    run = cloud_team(n8n, Rig(VERSIONS[0]), n8n.deploy(forgetful).id, specialists).run(once)
    assert len(rows_of(run, table)) == table("GET", "/rows?take=1")["count"] == 1


def test_a_table_that_cannot_be_used_runs_no_specialist_and_is_made_anew(reported, table):
    once = plan(ask("Billing", "Refund"))
    reported.run(once)
    (state,) = [column["id"] for column in table("GET", "/columns") if column["name"] == "state"]
    table("DELETE", f"/columns/{state}")
    run = reported.run(once)
    table("DELETE")
    assert (run.count("Billing"), run.response.status_code) == (0, 500)
    assert "unknown column name 'state'" in run.texts[0]
    assert reported.run(once).response.json()[0]["hardwall"]["ok"] is True
