"""Builds with other triggers, answers and endings than a help desk's, in real n8n."""

import json
import threading
import uuid
from itertools import takewhile

import pytest
from playwright.sync_api import expect

from hardwall.cloud.steps import split_out
from hardwall.core.tables import MODEL_GUARD_TEXTS
from hardwall.n8n.builders import nodes
from hardwall.n8n.builders.workflow import Node, Workflow
from hardwall.n8n.workflows.connections import Edge, connect
from hardwall.team.starter import starter_text
from hardwall.team.wording import ENGLISH
from hardwall.testing import ToolCall
from hardwall.testing.server.waiting import wait_for
from tests.support.guard_server import BROWSER, serving
from tests.support.recorded_tests import run_file, written
from tests.support.team_files import (
    AWKWARD,
    built,
    copy_of,
    embeddings,
    node,
    pipeline,
    posting,
    store,
    team,
    telegram_team,
    wired,
)
from tests.support.team_rig import ORDER, contract, overlaps, scripts, serving_shop, using

ARTICLE = f"# The pencil\n\n{AWKWARD}\n\n" + "Graphite was found in Borrowdale.\n" * 200
ARTICLE = ARTICLE[:5999] + "."
FACT = "The ferrule holds the eraser."
LEFT_UNDONE = MODEL_GUARD_TEXTS["needs_attention"]["en"]
GUARDS = ["guard", "python"]


@pytest.fixture(scope="module")
def server():
    with serving_shop() as server:
        yield server


@pytest.fixture
def shop(server):
    server.seen.clear()
    return server


def posted(shop, path):
    return [body for _, to, _, body in shop.seen if to == path]


def saying(*turns):
    return lambda prompt: turns[len(prompt.results)]


def ask(name, task="Do it.", **arguments):
    return ToolCall(name, {"task": task, **arguments})


def agents(**named):
    return named | {f"{name} Agent": script for name, script in named.items()}


@pytest.fixture(scope="module")
def archive(n8n, server):
    """Puts one fact in n8n's own vector store."""
    data = {"apiKey": "none", "url": server.url, "header": False}
    n8n.client.create_credential("Embeddings", "openAiApi", data)
    loader = {"type": "@n8n/n8n-nodes-langchain.documentDefaultDataLoader"}
    loader = copy_of("Load", "", 1.1, jsonMode="expressionData", jsonData=FACT) | loader
    hook = copy_of("In", "webhook", 2.1, httpMethod="POST", responseMode="lastNode")
    filling = wired(hook, store("insert"), embeddings(), loader) | {"connections": {}}
    for source, port in ("In", "main"), ("Embeddings", "ai_embedding"), ("Load", "ai_document"):
        connect(filling["connections"], Edge(source, port, 0, "Archive"))
    for each in filling["nodes"]:
        del each["id"]
    node(filling, "Embeddings")["credentials"]["openAiApi"]["id"] = None
    assert n8n.post(n8n.deploy(filling | {"name": "Fill", "settings": {}}), {}).ok


def newsroom(writer=ARTICLE):
    def editor(prompt):
        if len(prompt.results) == 1:
            return ask("Writer", "Write on: pencils.", facts=prompt.results[0].text)
        return "It is written." if prompt.results else ask("Researcher", prompt.task)

    def researcher(prompt):
        return prompt.results[0].text if prompt.results else ToolCall("Archive", {"input": "lead"})

    return agents(Editor=editor, Researcher=researcher, Writer=lambda _: writer)


@pytest.mark.usefixtures("archive")
@pytest.mark.parametrize("enforcement", GUARDS)
def test_a_pipeline_on_a_schedule_delivers_its_article_whole(n8n, shop, enforcement):
    source = pipeline(enforcement, shop.url)
    source["trigger"]["cron"] = "*/3 * * * * *"
    with n8n.model.play(newsroom()) as recording:
        workflow = n8n.deploy(*built(source))
        try:
            wait_for("a run", lambda: recording.calls(), n8n.process, 30)
        finally:
            stored = n8n.client.workflow(workflow.id)
            node(stored, "Schedule")["parameters"]["rule"]["interval"][0]["expression"] = (
                "0 0 1 1 *"
            )
            n8n.client.update_workflow(workflow.id, stored)
            wait_for("its end", lambda: not list(n8n.client.running_executions()), n8n.process, 60)
    assert (len(ARTICLE), posted(shop, "/articles")[0]) == (6000, {"text": ARTICLE})
    writing = next(call for call in recording.calls() if "Write on:" in call.prompt.task)
    assert FACT in writing.prompt.task
    assert "intermediateSteps" not in writing.prompt.task


def calling(n8n, source):
    """Gives a function that hands tasks to a team behind a sub-workflow trigger."""
    workflow = n8n.deploy(*built(source))
    canvas = Workflow()
    link = {"workflowId": {"__rl": True, "mode": "id", "value": workflow.id}}
    steps = (
        nodes.webhook("In", "in"),
        split_out("Items", "body.items"),
        Node("Call", "n8n-nodes-base.executeWorkflow", 1.1, link),
    )
    canvas.chain(*(canvas.add(step, (224 * n, 0)) for n, step in enumerate(steps)))
    caller = n8n.deploy(canvas.to_json("Caller"))
    return workflow, lambda *tasks: n8n.post(caller, {"items": [{"task": task} for task in tasks]})


@pytest.mark.parametrize(("enforcement", "version"), [("guard", 2), ("python", 3), ("prompt", 3)])
def test_each_item_of_a_batch_gets_its_own_work(n8n, shop, enforcement, version):
    def editor(prompt):
        again = len(prompt.results) < 2 and prompt.task != "Hello"
        return ask("Writer", prompt.task, facts=FACT) if again else "Fine."

    source = pipeline(enforcement, shop.url, trigger="sub_workflow", agent_version=version)
    source["specialists"][0] |= {"tools": [], "must_call": None}
    source["orchestrator"]["must_call"] = []
    _, call = calling(n8n, source)
    with n8n.model.play(agents(Editor=editor, Writer=lambda p: p.task[:3] + ARTICLE)):
        answers = call("One", "Hello", "Two").json()
    articles = [f"One{ARTICLE}", "Fine.", f"Two{ARTICLE}"]
    assert answers == [{"output": text} for text in articles]
    assert posted(shop, "/articles") == [{"text": text} for text in articles]


@pytest.mark.parametrize("enforcement", GUARDS)
def test_stop_publishes_no_apology_and_loses_no_other_item(n8n, shop, enforcement):
    def editor(prompt):
        is_lazy = prompt.results or prompt.task == "Lazy"
        return "It is written." if is_lazy else ask("Writer", prompt.task, facts=FACT)

    def writer(prompt):
        return contract("needs_human", "No ink.") if "Bad" in prompt.task else ARTICLE

    notify = posting(f"{shop.url}/alerts", value="={{ $('Message').item.json.chatInput }}")
    attention = {"answer": "stop", "notify": notify}
    source = pipeline(enforcement, shop.url, trigger="sub_workflow", needs_attention=attention)
    source["specialists"][0] |= {"tools": [], "must_call": None}
    source["orchestrator"]["must_call"] = []
    workflow, call = calling(n8n, source)
    with n8n.model.play(agents(Editor=editor, Writer=writer)):
        assert call("Bad", "Lazy", "Good").status_code == 500
    assert posted(shop, "/articles") == [{"text": ARTICLE}]
    assert posted(shop, "/alerts") == [{"text": "Bad"}, {"text": "Lazy"}]
    error = n8n.last_execution(workflow)["data"]["resultData"]["error"]
    assert error["message"] == "Needs attention: No ink."


def test_a_stopped_run_starts_the_error_workflow(n8n, shop):
    tell = posting(f"{shop.url}/errors", value="={{ $json.execution.error.message }}")
    handler = wired(copy_of("Failed", "errorTrigger"), tell | {"id": "1"})
    handler = n8n.deploy(handler | {"name": "On error", "settings": {}})
    source = team(trigger="webhook", needs_attention="stop", error_workflow=handler.id)
    workflow = n8n.deploy(*built(source))
    declining = saying(contract("needs_human", "The bank declined."))
    with n8n.model.play(scripts(saying(ask("Billing", **ORDER), "All done!"), declining)):
        assert n8n.post(workflow, {"message": "Hi"}).status_code == 500
    told = wait_for("the error workflow", lambda: posted(shop, "/errors"), n8n.process, 20)
    assert told == [{"text": "Needs attention: The bank declined."}]


@pytest.mark.parametrize("enforcement", GUARDS)
def test_a_team_behind_telegram_runs_with_stubs(hardwall_team, enforcement):
    stubs = {"Refund": {}, "Track": {}, "Send": {"ok": True}, "Send1": {"ok": True}}
    bot = hardwall_team(built(telegram_team(enforcement)), stubs=stubs)
    message = {"message": {"text": "Where is A-1?", "chat": {"id": 42}}}
    models = {"Triage Agent": [ask("Orders", **ORDER), "On Friday."], "Orders": using("Track")}
    run = bot.run(message, models=models)
    assert run.model.calls()[0].prompt.task == "Where is A-1?"
    assert (run.calls_to("Send"), run.calls_to("Send1")) == (
        [{"chatId": 42, "text": "On Friday."}],
        [],
    )
    models = {
        "Triage Agent": lambda p: "Done!" if p.results else ask("Orders", **ORDER),
        "Orders": contract("needs_human", "It is lost."),
    }
    run = bot.run(message, models=models)
    assert "On Friday." in json.dumps(run.model.calls()[0].prompt.messages)
    assert run.calls_to("Send") == [{"chatId": 42, "text": LEFT_UNDONE}]
    assert run.calls_to("Send1") == [{"chatId": "staff", "text": "It is lost."}]


@pytest.mark.parametrize(("enforcement", "version"), [("guard", 3), ("guard", 2), ("python", 2)])
def test_the_starter_takes_prose_and_withholds_a_false_all_done(n8n, shop, enforcement, version):
    text = starter_text("en", enforcement).replace("https://shop.example.com", shop.url)
    text = text.replace("credential: OpenAI account", "")
    notify = json.dumps({"notify": posting(f"{shop.url}/alerts", value="={{ $json.answer }}")})
    workflow = n8n.deploy(*built(f"{text}agent_version: {version}\nneeds_attention: {notify}\n"))
    tracking = saying(ToolCall("Track_Order", ORDER), "It comes on Friday.")
    both = saying(ask("Orders", **ORDER), ask("Billing", **ORDER), "All done!")
    for billing, told in (
        (saying(ToolCall("List_Charges", ORDER), "One charge only."), "All done!"),
        (saying("I refunded it."), f"It comes on Friday.\n\n{LEFT_UNDONE}"),
    ):
        with n8n.model.play(scripts(both, billing, tracking)):
            assert n8n.chat(workflow, "Hi").json() == {"output": told}
    assert posted(shop, "/alerts") == [{"text": "All done!"}]


@pytest.mark.parametrize("version", [3, 2])
@pytest.mark.parametrize("enforcement", GUARDS)
def test_the_starter_asks_for_a_number_and_lets_not_found_stand(n8n, shop, enforcement, version):
    text = starter_text("en", enforcement).replace("credential: OpenAI account", "")
    with serving() as empty:
        text = text.replace("https://shop.example.com", f"{empty.url}/missing")
        workflow = n8n.deploy(*built(f"{text}agent_version: {version}\n"))
        with n8n.model.play(scripts(saying(ask("Orders", order_id=" "), "Which order?"))) as asked:
            assert n8n.chat(workflow, "Hi").json() == {"output": "Which order?"}
        tracking = saying(ToolCall("Track_Order", ORDER), "There is no such order.")
        with n8n.model.play(scripts(saying(ask("Orders", **ORDER), "Not found."), None, tracking)):
            assert n8n.chat(workflow, "Hi").json() == {"output": "Not found."}
    _, answering = asked.calls()
    told = json.loads(answering.prompt.results[0].text)
    (told,) = told if isinstance(told, list) else [told]
    assert (told["status"], told["missing"]) == ("pending_info", ["order_id"])


@pytest.mark.parametrize("enforcement", [*GUARDS, "prompt"])
def test_work_that_skipped_a_specialist_is_not_passed_on(n8n, enforcement):
    source = team(enforcement)
    source["orchestrator"] = {"pass_on": "Billing", "must_call": "Orders"}
    for member in source["specialists"]:
        member.pop("data", None)
        member["answer"] = "text"
    workflow = n8n.deploy(*built(source))
    research, write = ask("Orders", **ORDER), ask("Billing", **ORDER)
    runs = [([research, write], "Facts.", "The article."), ([write], "Facts.", LEFT_UNDONE)]
    if enforcement in GUARDS:  # Only a guard reads what a specialist says.
        runs.append(([research, write], contract("needs_human", "No source."), LEFT_UNDONE))
    for steps, facts, told in runs:
        playing = scripts(saying(*steps, "Done."), saying("The article."), saying(facts))
        with n8n.model.play(playing):
            answer = n8n.chat(workflow, "Hi").json()["output"]
        assert answer.endswith(told)
        assert ("The article." in answer) == (told != LEFT_UNDONE)


@pytest.mark.parametrize("version", [3, 2])
@pytest.mark.parametrize("enforcement", GUARDS)
def test_work_is_passed_on_when_the_orchestrator_then_says_nothing(n8n, enforcement, version):
    source = team(enforcement, orchestrator={"pass_on": "Orders"}, agent_version=version)
    source["specialists"][1]["answer"] = "text"
    workflow = n8n.deploy(*built(source))
    with n8n.model.play(scripts(saying(ask("Orders", **ORDER), ""), None, saying(ARTICLE))):
        answer = n8n.chat(workflow, "Hi").json()["output"]
    # A Model Guard winds the silent agent down, which needs attention.
    assert answer == (ARTICLE if enforcement == "python" else f"{ARTICLE}\n\n{LEFT_UNDONE}")


def test_the_users_sentence_can_be_appended(n8n):
    workflow = n8n.deploy(*built(team(needs_attention={"answer": "append", "message": AWKWARD})))
    declining = saying(contract("needs_human", "No."))
    with n8n.model.play(scripts(saying(ask("Billing", **ORDER), "Sorry."), declining)):
        assert n8n.chat(workflow, "Hi").json() == {"output": f"Sorry.\n\n{AWKWARD}"}


@pytest.mark.parametrize(("mechanism", "version"), [("agent_tool", 2), ("sub_workflow", 3)])
def test_a_post_runs_once_whichever_task_asks(n8n, shop, mechanism, version):
    source = team("guard", mechanism, shop=shop.url, agent_version=version)
    source["specialists"][0] |= {"must_call": "Devolución"}
    source["specialists"][0]["tools"][0]["name"] = "Devolución"
    twice = saying(ask("Billing", "Refund.", **ORDER), ask("Billing", "Again!", **ORDER), "Done.")
    with n8n.model.play(scripts(twice, using("Devoluci_n"))):
        assert n8n.chat(n8n.deploy(*built(source)), "Hi").json() == {"output": "Done."}
    assert posted(shop, "/refunds") == [ORDER]


@pytest.mark.parametrize("enforcement", GUARDS)
def test_an_orchestrator_has_tools_an_output_and_no_memory(n8n, shop, enforcement):
    source = team(enforcement, shop=shop.url)
    tools = source["specialists"][0].pop("tools")
    source["orchestrator"] = {"tools": tools, "memory": "none", "output_example": {"sum": 1}}
    workflow = n8n.deploy(*built(source))
    final = ToolCall("format_final_json_response", {"output": {"sum": 49}})
    with n8n.model.play(scripts(saying(ToolCall("Refund", ORDER), final))) as recording:
        for text in "First", "Second":
            assert n8n.chat(workflow, text, "same").json() == {"output": {"sum": 49}}
    assert "First" not in json.dumps(recording.calls()[-1].prompt.messages)
    assert posted(shop, "/refunds") == [ORDER] * 2


def test_the_budget_ends_a_run(n8n):
    workflow = n8n.deploy(*built(team(budget={"model_calls": 4})))
    endless = scripts(
        lambda p: ask("Orders", f"Parcel {len(p.results)}.", **ORDER),
        orders=saying(contract("resolved", "Found.")),
    )
    with n8n.model.play(endless) as recording:
        assert n8n.chat(workflow, "Hi").json() == {"output": ENGLISH.fallback}
    assert len(recording.calls()) == 4


def with_approval(source, approval):
    source["specialists"][0]["tools"][0]["approval"] = approval
    gated = {"toolParameters": ORDER, "hitlParameters": {}}
    return scripts(saying(ask("Billing", **ORDER), "Refunded."), using("Refund", gated))


@pytest.mark.parametrize(
    ("enforcement", "mechanism", "is_approved"),
    [
        ("guard", "agent_tool", True),
        ("guard", "sub_workflow", True),
        ("python", "sub_workflow", True),
        ("prompt", "agent_tool", False),
    ],
)
def test_a_tool_waits_for_its_approval_and_the_run_replays(
    n8n, shop, hardwall_team, tmp_path, enforcement, mechanism, is_approved
):
    ends = {"trigger": "webhook", "deliver": posting(f"{shop.url}/out")}
    source = team(enforcement, mechanism, shop=shop.url, **ends)
    with serving() as telegram:
        bot = {"accessToken": "none", "baseUrl": telegram.url}
        n8n.client.create_credential(name := uuid.uuid4().hex[:8], "telegramApi", bot)
        approval = copy_of("Ask", "telegramHitlTool", 1.2, chatId="1", message="May I?")
        approval["parameters"]["approvalOptions"] = {"values": {"approvalType": "double"}}
        approval |= {"credentials": {"telegramApi": {"name": name}}, "webhookId": "f00d"}
        with n8n.model.play(with_approval(source, approval)):
            workflow = n8n.deploy(*built(source))
            assert n8n.post(workflow, {"message": "Hi"}).ok

            def is_waiting():
                return any(run["status"] == "waiting" for run in n8n.client.executions(workflow.id))

            wait_for("the pause", is_waiting, n8n.process, 20)
            assert shop.seen == []
            button = telegram.messages[0]["reply_markup"]["inline_keyboard"][0][is_approved]
            assert n8n.http.get(button["url"], headers=BROWSER, timeout=60).ok
            answers = wait_for("the answer", lambda: posted(shop, "/out"), n8n.process, 20)
    assert (posted(shop, "/refunds"), answers) == ([ORDER] * is_approved, [{"text": "Refunded."}])
    wait_for("its end", lambda: n8n.last_execution(workflow)["finished"], n8n.process, 20)
    first = int(n8n.last_execution(workflow)["id"])
    runs = takewhile(lambda run: int(run["id"]) >= first, n8n.client.executions(page_size=5))
    test, seen = written(tmp_path, list(runs)), len(shop.seen)
    assert 'run.assert_delegated("Billing", times=1)' in test.read_text()
    run_file(test, hardwall_team)
    assert len(shop.seen) == seen


def test_a_chat_asks_for_its_approval_and_then_answers(n8n, shop, page):
    source = team(shop=shop.url)
    approval = copy_of("Ask", "chatHitlTool", 1.2, message="May I?") | {"webhookId": "f00d"}
    with n8n.model.play(with_approval(source, approval)):
        workflow = n8n.deploy(*built(source))
        page.set_extra_http_headers(BROWSER)
        page.goto(f"/workflow/{workflow.id}")
        page.get_by_test_id("workflow-chat-button").click(timeout=30_000)
        page.get_by_test_id("chat-input").fill("Hi")
        page.keyboard.press("Enter")
        chat = page.get_by_test_id("canvas-chat")
        chat.get_by_role("button", name="Approve").click(timeout=20_000)
        expect(chat.get_by_text("Refunded.")).to_be_visible(timeout=10_000)
    assert posted(shop, "/refunds") == [ORDER]


@pytest.mark.parametrize(
    "source",
    [
        pipeline("python"),
        telegram_team("guard"),
        pipeline("guard", trigger="sub_workflow", needs_attention="stop"),
    ],
    ids=["schedule", "telegram", "loop"],
)
def test_nothing_overlaps_on_the_canvas(n8n, page, tmp_path, source):
    page.set_viewport_size({"width": 2000, "height": 1000})
    assert overlaps(n8n, page, built(source)[-1], tmp_path / "canvas.png") == []


def test_the_guard_keeps_the_time_out_that_an_import_drops(n8n):
    (workflow,) = built(team(timeout=1))
    del workflow["settings"]["executionTimeout"]
    answered = threading.Event()
    with n8n.model.play(scripts(lambda _: str(answered.wait(30)))):
        response = n8n.chat(n8n.deploy(workflow), "Hi")
        answered.set()
    assert response.json() == {"output": ENGLISH.fallback}


def test_an_import_lists_the_guard_once_and_says_what_it_dropped(n8n, page, tmp_path):
    name = uuid.uuid4().hex[:8]
    *_, guard, triage = built(team("python", name=name))
    guard_id = n8n.deploy(guard).id
    (file := tmp_path / "triage.json").write_text(json.dumps(triage))
    empty = {"name": "Imported", "nodes": [], "connections": {}, "settings": {}}
    page.goto(f"/workflow/{(imported := n8n.client.create_workflow(empty))}")
    expect(page.get_by_text("Add first step")).to_be_visible(timeout=60_000)
    page.get_by_test_id("workflow-import-input").set_input_files(file)
    expect(page.get_by_text("to 300 seconds")).to_be_visible()
    page.locator('[data-node-name="Billing"][data-test-id="canvas-node"]').dblclick()
    page.get_by_test_id("resource-locator-workflowId").get_by_test_id("rlc-input").click()
    entry = page.get_by_test_id("rlc-item").filter(has_text=name).filter(has_text="guard")
    expect(entry).to_have_count(1)
    page.screenshot(path=tmp_path / "list.png")
    entry.click()
    page.keyboard.press("Escape")

    def relinked():
        tools = (
            each for each in n8n.client.workflow(imported)["nodes"] if each["name"] == "Billing"
        )
        return next((t for t in tools if t["parameters"]["workflowId"]["value"] == guard_id), None)

    fields = wait_for("the save", relinked, n8n.process, 15)["parameters"]["workflowInputs"][
        "value"
    ]
    assert fields == node(triage, "Billing")["parameters"]["workflowInputs"]["value"]
