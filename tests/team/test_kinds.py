"""Teams that are no help desk: other triggers, models, answers and endings."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

from hardwall.cli.main import app
from hardwall.n8n.workflows.graph import Graph
from hardwall.team.document import TeamFileError
from hardwall.team.starter import starter_text
from tests.support.team_files import (
    AWKWARD,
    built,
    copy_of,
    node,
    pipeline,
    posting,
    read,
    team,
    telegram_team,
    wired,
)

MODEL = {"provider": "openai", "name": "small"}
PRICE = {"input": 0.25, "output": 2}
GROQ = copy_of("Groq", "lmChatGroq", options={"maxTokensToSample": 4096})
MAIL = copy_of("Mail", "gmailTrigger", 1.2)
INBOX = {"node": MAIL, "message": "{{ $json.text }}"}
WEEKLY = {"type": "schedule", "cron": "0 9 * * 1", "message": "Write."}
SLACK = copy_of("Ask", "slackHitlTool", 2.3)
URL = "http://127.0.0.1:1/"


def shop(enforcement="guard", *, billing=None, refund=None, **keys):
    source = team(enforcement, **keys)
    source["specialists"][0] |= billing or {}
    for tool in source["specialists"][0]["tools"]:
        tool |= refund or {}
    return source


def after(workflow, name, port="main"):
    return [e.target for e in Graph(workflow).edges() if (e.source, e.port) == (name, port)]


def prompt_of(workflow, name):
    return node(workflow, name)["parameters"]["options"]["systemMessage"]


@pytest.mark.parametrize("enforcement", ["guard", "python"])
@pytest.mark.parametrize(
    "source",
    [
        pipeline,
        telegram_team,
        lambda enforcement: team(enforcement, trigger="sub_workflow"),
        lambda enforcement: starter_text("en", enforcement, "support"),
        lambda enforcement: starter_text("es", enforcement, "content"),
    ],
    ids=["pipeline", "telegram", "sub-workflow", "support", "contenido"],
)
def test_each_kind_lints_clean(source, enforcement, tmp_path):
    for number, workflow in enumerate(built(source(enforcement))):
        (tmp_path / f"{number}.json").write_text(json.dumps(workflow))
    report = CliRunner().invoke(app, ["lint", str(tmp_path), "--format=json"]).stdout
    assert [f["rule"] for w in json.loads(report)["workflows"] for f in w["findings"]] == []


@pytest.mark.parametrize("language", ["en", "es"])
@pytest.mark.parametrize("enforcement", ["guard", "prompt"])
@pytest.mark.parametrize("kind", ["support", "content"])
def test_every_starter_builds(kind, enforcement, language, tmp_path):
    options = ["--team", kind, "--enforcement", enforcement, "--language", language]
    for command in ["init", str(tmp_path), *options], ["build", str(tmp_path)]:
        assert CliRunner().invoke(app, command).exit_code == 0
    written = "".join(path.read_text("utf-8") for path in Path(tmp_path, "workflows").iterdir())
    assert ("scheduleTrigger" in written) == (kind == "content")
    assert kind == "support" or not any(word in written for word in ("customer", "cliente"))


@pytest.mark.parametrize(
    ("source", "place", "cause"),
    [
        (shop("python", budget={"tokens": 9}), "budget.tokens", "Only a Model Guard"),
        (shop("python", model=MODEL | {"price": PRICE}), "model.price", "Only a Model Guard"),
        (shop("python", refund={"once": True}), "once", "Only the guard nodes"),
        (shop("prompt", max_delegations=3), "max_delegations", "A prompt cannot"),
        (shop("prompt", needs_attention="keep"), "needs_attention", "nothing knows"),
        (shop("prompt", billing={"must_call": "Refund"}), "must_call", "A prompt cannot"),
        (shop("prompt", billing={"fields_without_proof": ["id"]}), "proof", "Only the guard"),
        (shop("python", billing={"name": "Hardwall Guard"}, rulings=[]), "name", "cannot be told"),
        (shop(budget={"cost": 1}), "model", 'needs its "price"'),
        (shop(billing={"must_call": ["Refnud"]}), "must_call", "its tools: Refund."),
        (shop(billing={"must_call": "Refund"}, refund={"approval": SLACK}), "call", "declined"),
        (shop(refund={"approval": SLACK}, agent_version=2), "approval", "cannot pause"),
        (shop(refund={"approval": SLACK}, trigger="webhook"), "approval", '"deliver"'),
        (shop(refund={"approval": posting(URL)}), "approval", "Human Review"),
        (shop("python", refund={"approval": copy_of("A", "chatHitlTool")}), "approval", "has none"),
        (shop(trigger="telegram"), "trigger.type", 'under "node"'),
        (shop(trigger={"message": "Hi"}), "trigger", "either"),
        (shop(trigger={"node": MAIL}), "trigger", 'needs a "message"'),
        (shop(trigger=INBOX | {"node": GROQ}), "trigger.node", "plugs into an agent"),
        (shop(trigger=INBOX | {"node": posting(URL)}), "trigger.node", "is not a trigger"),
        (shop(trigger=INBOX | {"node": MAIL | {"name": "Orders"}}), "trigger.node", "Rename"),
        (shop(trigger=INBOX | {"message": "$json.text"}), "message", "in braces"),
        (shop(trigger=INBOX | {"message": "{{ $json.text }"}), "message", "in braces"),
        (shop(trigger=INBOX | {"message": "{{ $('Old').item }}"}), "message", '"Old"'),
        (shop(trigger=INBOX | {"session": "chat.id"}), "session", "shares one memory"),
        (shop(trigger=INBOX, orchestrator={"memory": "simple"}), "memory", '"session"'),
        (shop(trigger={"type": "chat", "message": "Hi"}), "message", "Only a webhook"),
        (shop(trigger=WEEKLY | {"cron": "0 25 * * 1"}), "cron", "minute, hour"),
        (shop(trigger=WEEKLY | {"cron": "every day"}), "cron", "minute, hour"),
        (shop(trigger=WEEKLY | {"timezone": "Madrid time"}), "timezone", "Europe/Madrid"),
        (shop(trigger=WEEKLY, needs_attention={"message": "Oh."}), "message", "not sent"),
        (shop(deliver=MAIL), "deliver", "is a trigger"),
        (shop(deliver=posting(URL, value="={{ $('AI Agent').item }}")), "deliver", "$('Reply')"),
        (shop(deliver={"nodes": [posting(URL), posting(URL, "B")]}), "deliver", "starts at 2"),
        (shop(deliver=copy_of("A", "slack", token="hunter22")), "token", "looks like a key"),
        (shop(model={"node": posting(URL)}), "model.node", "not a chat model"),
        (shop(model={"node": GROQ, "temperature": 1}), "temperature", "brings its own"),
        (shop(model={"provider": "openai"}), "model", '"name"'),
        (shop(model=MODEL | {"temperature": "0,5"}), "temperature", "a point"),
        (shop(orchestrator={"must_call": ["Sales"]}), "must_call[0]", "Billing, Orders"),
        (shop(orchestrator={"pass_on": "Sales"}), "pass_on", "Billing, Orders"),
        (shop(orchestrator={"pass_on": "Billing"}), "data", "answers in text"),
        (shop(orchestrator={"pass_on": "Orders", "output_example": {"a": 1}}), "pass_on", "both"),
        (shop(orchestrator={"output": {"title": 1, "body": "x"}}), "output", "output_example"),
        (shop(wording={"rol": "You sing."}), "rol", '"role"?'),
        (shop(needs_attention={"notfy": "a.json"}), "notfy", '"notify"?'),
        (shop(error_workflow="http://n8n/workflow/abc"), "error_workflow", "last part"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_honoured_is_refused_with_the_reason(source, place, cause):
    with pytest.raises(TeamFileError) as caught:
        read(source)
    ((_, message),) = caught.value.mistakes
    where, _, why = message.partition(": ")
    assert where.endswith(place)
    assert cause in why


def test_a_trigger_that_streams_is_refused():
    chat = copy_of("Chat", "chatTrigger", 1.3, options={"responseMode": "streaming"})
    with pytest.raises(TeamFileError, match="before it can be checked"):
        read(shop(trigger=INBOX | {"node": chat}))


@pytest.mark.parametrize("cron", ["*/15 8-18 * * MON-fri", "0 0 9 1,15 * *", "05  9 * Jan 7"])
def test_usual_schedules_are_built(cron):
    (workflow,) = built(shop(trigger=WEEKLY | {"cron": cron, "timezone": "Europe/Madrid"}))
    (rule,) = node(workflow, "Schedule")["parameters"]["rule"]["interval"]
    assert rule["expression"].split() == cron.split()
    assert workflow["settings"]["timezone"] == "Europe/Madrid"


@pytest.mark.parametrize(
    ("trigger", "remembers", "loops"),
    [
        ("chat", True, False),
        (WEEKLY, False, False),
        ("sub_workflow", True, True),
        (INBOX, False, True),
        (INBOX | {"session": "={{ $json.threadId }}"}, True, True),
    ],
)
def test_memory_needs_sessions_and_a_batch_needs_a_loop(trigger, remembers, loops):
    names = {each["name"] for each in built(shop(trigger=trigger))[0]["nodes"]}
    assert ("Memory" in names, "Loop Over Items" in names) == (remembers, loops)


def test_a_copied_model_serves_every_agent_behind_its_guard():
    files = {"groq.json": json.dumps({"nodes": [GROQ], "connections": {"Groq": {}}})}
    assert read(shop(model={"node": "groq.json"}), files) == read(shop(model={"node": GROQ}))
    (workflow,) = built(shop(model={"node": GROQ, "price": PRICE}, budget={"cost": 0.5}))
    for name in "Model", "Billing Model", "Orders Model":
        assert node(workflow, name)["parameters"] == GROQ["parameters"]
        assert after(workflow, name, "ai_languageModel") == [f"{name} Guard"]
        assert node(workflow, f"{name} Guard")["parameters"]["outputPrice"] == 2
    assert node(workflow, "Model Guard")["parameters"]["maxCost"] == 0.5


def test_a_temperature_of_zero_is_kept():
    (workflow,) = built(shop(model=MODEL | {"temperature": 0, "max_tokens": 900}))
    assert node(workflow, "Model")["parameters"]["options"] == {"temperature": 0, "maxTokens": 900}


@pytest.mark.parametrize(
    ("tool", "holder"),
    [
        ({"http": {"url": URL, "method": "delete"}}, "Run Once"),
        ({"http": {"url": URL, "method": "POST"}, "once": False}, "Billing"),
        ({"http": {"url": URL}}, "Billing"),
        ({"workflow": "abc"}, "Billing"),
        ({"workflow": "abc", "once": True}, "Run Once"),
        ({"node": copy_of("A", "httpRequestTool", method="PUT"), "description": None}, "Run Once"),
        ({"node": copy_of("A", "httpRequestTool"), "description": None}, "Billing"),
    ],
)
def test_a_request_that_writes_runs_once_by_default(tool, holder):
    tool = {"name": "Act", "description": "Acts.", **tool}
    assert after(built(shop(billing={"tools": [tool]}))[0], "Act", "ai_tool") == [holder]


@pytest.mark.parametrize(
    ("enforcement", "once", "is_warned"),
    [
        ("python", None, True),
        ("prompt", None, True),
        ("python", False, False),
        ("guard", None, False),
    ],
)
def test_a_build_names_the_requests_that_can_repeat(enforcement, once, is_warned, tmp_path):
    source = team(enforcement)
    source["specialists"][0]["tools"][0]["once"] = once
    (tmp_path / "team.yaml").write_text(json.dumps(source))
    result = CliRunner().invoke(app, ["build", str(tmp_path)])
    assert (result.exit_code, 'twice with "Refund". ' in result.stderr) == (0, is_warned)


def test_copied_steps_that_get_a_number_still_read_each_other():
    steps = wired(posting(URL, "Orders"), posting(URL, value="={{ $('Orders').item.json.id }}"))
    steps["nodes"][0]["onError"] = "continueRegularOutput"
    (workflow,) = built(shop(deliver=steps))
    assert after(workflow, "Reply") == ["Orders1", "Response"]
    assert node(workflow, "Orders1")["onError"] == "continueRegularOutput"
    assert "$('Orders1')" in json.dumps(node(workflow, "Publish"))


def test_a_delivery_never_reads_a_tool_in_place_of_the_answer():
    source = team(deliver=posting(URL, value="={{ $('Reply').item.json.output }}"))
    source["specialists"][0]["tools"][0]["name"] = "Reply"
    with pytest.raises(TeamFileError, match='It reads "Reply", the name of a specialist or a tool'):
        built(source)
    (workflow,) = built(source | {"deliver": posting(URL)})
    assert after(workflow, "Reply1") == ["Publish", "Response"]


def test_a_specialist_may_be_named_like_a_node_of_the_cloud_outcome():
    *_, workflow = built(shop("python", billing={"name": "Take the calls"}, rulings=[]))
    assert "$('Take the calls1')" in json.dumps(node(workflow, "Calls"))


def test_a_copied_trigger_gets_a_url_of_its_own_that_lasts():
    def ids(name):
        (workflow,) = built(telegram_team("guard", name=name))
        return {each["webhookId"] for each in workflow["nodes"] if "webhookId" in each}

    assert ids("One") == ids("One")
    assert len(ids("One") | ids("Other") | {"f00d"}) == 7


def test_the_note_says_what_an_import_drops():
    *others, workflow = built(pipeline("python", error_workflow="Xk3"))
    assert [each["settings"].get("errorWorkflow") for each in others] == [None] * 3
    assert workflow["settings"]["errorWorkflow"] == "Xk3"
    note = node(workflow, "About")["parameters"]["content"]
    assert "**Timeout Workflow** to 900 seconds, and **Error Workflow** to `Xk3`" in note


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.lists(st.sampled_from(AWKWARD.split()), min_size=1).map(" ".join))
def test_the_users_own_words_stay_as_written(text):
    words = dict.fromkeys(["role", "delegating", "results", "answering"], f"A {text}")
    source = shop(wording=words | {"stopping": f"B {text}"}, answer_language=f"C {text}")
    source["needs_attention"] = {"message": text}
    (workflow,) = built(source)
    lead = prompt_of(workflow, "Triage Agent")
    assert (lead.count(f"A {text}"), "You lead" in lead, f"in C {text}," in lead) == (
        4,
        False,
        True,
    )
    assert node(workflow, "Needs Attention")["parameters"]["jsonOutput"].count("}}") == 1
