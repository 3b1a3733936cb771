"""Teams in real n8n, each of which must do the same before and after `--add-guard --cloud`."""

import copy
import json
import uuid

import pytest
from click.testing import CliRunner
from playwright.sync_api import expect

from hardwall.cli.main import app
from hardwall.n8n.workflows.editing import called_ids
from hardwall.n8n.workflows.graph import Graph
from hardwall.testing import Deployed, ToolCall, contract
from hardwall.testing.server.deploying import rewire, trigger_path
from hardwall.testing.server.waiting import wait_for
from tests.support.conversion import Converted
from tests.support.editor import field, on_canvas, paste, publish
from tests.support.lint_canvas import TASK, Canvas, sub_workflow, team

generations = pytest.mark.parametrize("generation", [2, 3])
ARTICLE = "# Lamps\n\n" + 'A "warm" bulb {{ suits }} the hall, and costs €3 a year.\n\n' * 100


def asking(*calls):
    """An agent that makes the calls one by one, and answers with what it received."""

    def answer(prompt):
        if len(prompt.results) < len(calls):
            return calls[len(prompt.results)]
        return json.dumps([json.loads(result.text) for result in prompt.results])

    return answer


def offered(prompt):
    """The tools, without the one argument that the guard adds."""
    return {
        name: (tool["description"], tool["parameters"]["properties"].keys() - {"topic"})
        for name, tool in prompt.tools.items()
    }


def without_note(prompt):
    return [
        (message["role"], message["content"].partition("\n\n---\n")[0])
        for message in prompt.messages
        if message["role"] in ("system", "user")
    ]


@generations
def test_prompts_inputs_memory_and_answers_are_the_same(hardwall_team, generation):
    canvas = Canvas(generation=generation)
    fields = {"mode": "raw", "jsonOutput": '{"shop": {"id": 7, "tags": ["a"]}, "topic": "Mine"}'}
    canvas.agent("Boss", canvas.step("Shop", "set", canvas.chat(), fields, 3.4))
    canvas.specialist(
        "Copy desk",
        "Boss",
        prompt="=In a {{ $fromAI('tone', 'How', 'string') }} tone, {{ $json.shop.tags.join() }}.",
        task="=On {{ $json.topic }}: {{ $fromAI('task', 'What') }} in "
        "{{ $fromAI('n', '', 'number') }}",
    )
    canvas.memory("Copy desk")
    canvas.specialist("Clerk", "Copy desk", task="={{ $fromAI('order', 'All of it', 'json') }}")
    shop = "=Shop {{ $('Shop').item.json.shop.id + 1 }}{{ $json.absent.field }}"
    canvas["Clerk"]["parameters"]["options"]["systemMessage"] = shop
    models = {
        "Boss": asking(ToolCall("Copy_desk", {"task": "Write.", "tone": "warm", "n": 3})),
        "Copy desk": lambda prompt: (
            ARTICLE if prompt.results else ToolCall("Clerk", {"order": {"id": [1]}})
        ),
        "Clerk": "Filed.",
    }

    def seen(workflows):
        deployed = hardwall_team(workflows, models=models)
        _, run = (deployed.run(text, session="one") for text in ("First", "Second"))
        prompts = [call.prompt for call in run.model.calls()]
        return run.answer, [(p.agent, offered(p), without_note(p)) for p in prompts]

    before = seen(copy.deepcopy(canvas.json))
    result = Converted(canvas)
    assert result.notes.count("Moved") == 2
    assert seen(result.workflows) == before
    assert json.loads(before[0]) == [[{"output": ARTICLE}]]
    remembered = [("user", "On Mine: Write. in 3")] * 2
    assert before[1][1][2] == [("system", "In a warm tone, a."), *remembered]
    assert before[1][2][2] == [("system", "Shop 8"), ("user", '{"id":[1]}')]


@generations
def test_a_workflow_tools_specialist_gets_the_same_item(hardwall_team, generation):
    canvas, inputs = team(generation=generation), {"request": TASK, "attempt": "3"}
    inputs |= {"who": "=Chat {{ $json.chatInput }}{{ $json.no.such }}"}
    inputs |= {"coupon": "={{ $json.coupon }}", "shop.city": "Lugo", "{{ a }}": "b"}
    canvas.workflow_tool("Billing", "Boss", "a", inputs)
    canvas.workflow_tool("Free", "Boss", "b", {})
    specialists = [sub_workflow(id, generation=generation) for id in "ab"]
    for specialist, id, fields in zip(specialists, "ab", (inputs, ["query"]), strict=True):
        values = [{"name": name, "type": "any"} for name in fields]
        specialist["Called"]["parameters"] = {"workflowInputs": {"values": values}}
        specialist[id]["parameters"]["text"] = "={{ JSON.stringify($json) }}"
    calls = ToolCall("Billing", {"task": "Refund."}), ToolCall("Free", {"input": "Track."})
    models = {"Boss": asking(*calls)} | dict.fromkeys("ab", lambda prompt: prompt.task)
    workflows = [each.json for each in (canvas, *specialists)]
    before = hardwall_team(copy.deepcopy(workflows), models=models).run("Hi").answer
    result = Converted(canvas, *specialists)
    assert result.notes.count("Sent") == 2
    assert hardwall_team(result.workflows, models=models).run("Hi").answer == before
    item = {
        "request": "Refund.",
        "attempt": 3,
        "who": "Chat Hi",
        "shop.city": "Lugo",
        "{{ a }}": "b",
    }
    assert [json.loads(got["output"]) for (got,) in json.loads(before)] == [
        item,
        {"query": "Track."},
    ]


@generations
def test_each_item_of_a_batch_is_served_with_its_own_data(hardwall_team, generation):
    canvas = Canvas(generation=generation)
    code = {"jsCode": "return ['Ada', 'Bo'].map(name => ({ json: { name } }));"}
    canvas.agent("Boss", canvas.step("People", "code", canvas.chat(), code, 2))
    canvas.specialist("S1", "Boss", prompt="={{ $('Chat').item.json.chatInput }} {{ $json.name }}")
    gather = {"jsCode": "return { output: $input.all().map(item => item.json.output).join() };"}
    canvas.step("All", "code", "Boss", gather, 2)
    models = {"Boss": asking(ToolCall("S1", {"task": "Greet."}))}
    models["S1"] = lambda prompt: prompt.messages[0]["content"]
    run = hardwall_team(Converted(canvas).workflows, allow=["People", "All"]).run(
        "Hi", models=models
    )
    assert run.answer == '[[{"output": "Hi Ada"}]],[[{"output": "Hi Bo"}]]'


def test_two_agents_on_one_output_each_get_an_answer_of_their_own(n8n):
    canvas = team(3, generation=2)
    canvas.wire("S1", canvas.agent("Second", "Chat"), "ai_tool")
    top, *called = Converted(canvas).workflows
    scripts = dict.fromkeys(["Boss", "Second"], asking(ToolCall("S1", {"task": "Draw."})))
    with n8n.model.play(scripts | {"S1": lambda _: "Drawn."}) as recording:
        n8n.chat(n8n.deploy(*called, top), "Hi")
    agents = [call.prompt.agent for call in recording.calls()]
    assert agents == ["Boss", "S1", "Boss", "Second", "S1", "Second"]


def test_only_the_orchestrator_streams(n8n):
    canvas = team(3)
    canvas["Chat"]["parameters"]["options"] = {"responseMode": "streaming"}
    top, *called = Converted(canvas).workflows
    deployed = n8n.deploy(*called, top)
    call = ToolCall("S1", {"task": "Write."})
    scripts = {
        "Boss": lambda prompt: "Public." if prompt.results else call,
        "S1": lambda _: "Private.",
    }
    with n8n.model.play(scripts) as recording:
        streamed = n8n.chat(deployed, "Hi").text
    assert len(recording.calls("S1")) == 1
    assert ("Public" in streamed, "Private" in streamed) == (True, False)


@pytest.fixture
def live_team(n8n, tmp_path, request):
    """A published team and its download, with the command that converts and pushes that."""
    canvas = team(3, 3)
    canvas.json["name"] = uuid.uuid4().hex
    canvas.json["settings"] |= getattr(request, "param", {})
    workflow = rewire(canvas.json, n8n.credential_id)
    workflow_id = n8n.client.create_workflow(workflow)
    n8n.client.publish(workflow_id)
    stored, path = n8n.client.workflow(workflow_id), tmp_path / "team.json"
    keys = "id", "name", "nodes", "connections", "settings", "versionId"
    path.write_text(json.dumps({key: stored[key] for key in keys}))

    def push(*options):
        command = ["lint", str(path), "--add-guard", "--cloud", "--fail-on", "never", *options]
        key = {"N8N_API_KEY": n8n.client.api_key}
        result = CliRunner().invoke(app, [*command, "--push", "--url", n8n.url], env=key)
        lines = [line for line in result.stderr.splitlines() if "/workflow/" in line]
        result.actions = [line.split()[0] for line in lines]
        return result

    return Deployed(workflow_id, f"{n8n.url}/{trigger_path(workflow)}"), push


def test_a_push_puts_a_live_team_behind_the_guard_and_stops_its_ping_pong(n8n, live_team):
    deployed, push = live_team
    result = push()
    assert (result.exit_code, result.actions[1:]) == (0, ["Created", "Created", "Updated"])
    assert push().actions[1:] == ["Unchanged"] * 3

    def passing_on(prompt):
        if prompt.results and "needs_human" in prompt.results[-1].text:
            return "A person will answer."
        return ToolCall(f"S{len(prompt.results) % 2 + 1}", {"task": "The fee?", "topic": "fee"})

    declining = dict.fromkeys(["S1", "S2"], lambda _: json.dumps(contract("out_of_scope", "No.")))
    with n8n.model.play({"Boss": passing_on, **declining}) as recording:
        assert n8n.chat(deployed, "Hi").json() == {"output": "A person will answer."}
    assert len(recording.calls()) == 5


@pytest.mark.parametrize("live_team", [{"saveDataSuccessExecution": "none"}], indirect=True)
def test_a_team_that_saves_no_runs_leaves_none_in_its_guard(n8n, live_team):
    deployed, push = live_team
    assert push().actions == ["Created"] * 3 + ["Updated"]
    scripts = {"Boss": asking(ToolCall("S1", {"task": "Go."})), "S1": lambda _: "Private."}
    with n8n.model.play(scripts):
        assert "Private." in n8n.chat(deployed, "Hi").text
    called = set(called_ids(n8n.client.workflow(deployed.id)))

    def none_kept():
        return not any(next(n8n.client.executions(each), None) for each in called)

    assert len(called) == 3
    wait_for("n8n to drop the runs", none_kept, n8n.process, 5)


def test_a_team_that_was_edited_since_its_download_needs_force(n8n, live_team):
    deployed, push = live_team
    edited = n8n.client.workflow(deployed.id)
    edited["nodes"][0]["notes"] = "Mine"
    n8n.client.update_workflow(deployed.id, edited)
    refused = push()
    assert (refused.exit_code, refused.actions) == (1, [])
    assert "was edited in n8n since it was downloaded" in refused.stderr
    assert Graph(n8n.client.workflow(deployed.id)).of_kind(["agentTool"])
    assert push("--force").actions[-1] == "Updated"


def test_the_printed_steps_link_a_team_without_an_api_key(n8n, page):
    page.set_default_timeout(15_000)
    canvas = team(3)
    canvas["S1"]["parameters"]["options"]["systemMessage"] = "=On {{ $json.chatInput }}"
    top, specialist, guard = Converted(canvas).workflows
    specialist_id = n8n.deploy(specialist).id
    n8n.deploy(guard | {"name": (name := f"Guard {uuid.uuid4().hex[:8]}")})
    deployed = n8n.deploy(top)
    page.goto(f"/workflow/{deployed.id}")
    on_canvas(page, "S1").dblclick(timeout=40_000)
    page.get_by_test_id("rlc-input").click()
    page.get_by_test_id("rlc-item").filter(has_text=name).click()
    expect(page.get_by_test_id("rlc-input")).to_have_value(name)
    expect(field(page, "inputs")).to_contain_text("chatInput")
    field(page, "specialist").locator("input, textarea").first.click()
    page.keyboard.press("ControlOrMeta+a")
    paste(page, f"{n8n.url}/workflow/{specialist_id}")
    page.get_by_test_id("ndv-close-button").click()
    publish(page)
    scripts = {"Boss": asking(ToolCall("S1", {"task": "Go."})), "S1": lambda prompt: prompt.system}
    with n8n.model.play(scripts):
        assert n8n.chat(deployed, "lamps").json() == {"output": '[[{"output": "On lamps"}]]'}
