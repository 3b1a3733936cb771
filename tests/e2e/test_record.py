"""The tests that `hardwall record` writes, run in real n8n."""

import json

import pytest
from click.testing import CliRunner

from hardwall.cli.main import app
from hardwall.testing import HttpError, ToolCall, contract
from tests.support.plugin_canvas import AI, BASE, assistant, behind_the_guard, node, workflow
from tests.support.recorded_runs import executions
from tests.support.recorded_tests import run_file, written
from tests.support.team_files import built, telegram_team


def replayed(teams, folder):
    [data] = folder.glob("tests/*/recording.json")
    return teams.replay(json.loads(data.read_bytes()), data.with_name("workflows"))


@pytest.mark.parametrize(
    ("scenario", "shape"),
    [
        ("two-topics", "v2-workflow"),
        ("parallel", "v3-tool"),
        ("items", "v3-tool"),
        ("tool-recovers", "v2-tool"),
        ("parser", "v3-tool"),
        ("chain", "v2-tool"),
        ("fallback-model", "v3-tool"),
        ("pruned", "v3-workflow"),
        ("waiting", "v2-tool"),
        ("markup", "v3-tool"),
        ("guarded/gap-filled", "v3-tool-guard"),
        ("budgeted/corrected", "v2-tool-guard"),
    ],
)
def test_a_healthy_run_replays_green(hardwall_team, tmp_path, scenario, shape):
    run_file(written(tmp_path, executions(scenario, shape)), hardwall_team)


@pytest.mark.parametrize("shape", ["v3-tool", "v2-workflow"])
def test_a_ping_pong_is_reproduced_and_then_stopped_by_the_guards(hardwall_team, tmp_path, shape):
    test = written(tmp_path, executions("ping-pong", shape))
    assert 'run.findings == ["cut-off", "ping-pong"]' in test.read_text()
    run_file(test, hardwall_team)
    [copies] = tmp_path.glob("tests/*/workflows")
    CliRunner().invoke(app, ["lint", "--add-guard", str(copies)], catch_exceptions=False)
    run = replayed(hardwall_team, tmp_path)
    assert (run.status, len(run.trace.delegations())) == ("success", 2), run
    run.assert_model_calls(at_most=7)
    with pytest.raises(AssertionError, match=r"'Triage' took \d of its 10 recorded turns"):
        run.assert_replayed()


def test_a_changed_workflow_fails_where_it_changed(hardwall_team, tmp_path):
    [execution] = executions("two-topics")
    current = tmp_path / "current.json"
    current.write_text(text := json.dumps(execution["workflowData"]))
    test = written(tmp_path, execution, "--workflows", current)
    for old, new, said in [
        ('"Orders"', '"Parcels"', r"in turn 2, 'Triage' called the tool 'Orders'.*'Parcels'"),
        ('\\"task\\"', '\\"job\\"', r"in turn 1, 'Triage' called 'Billing'.*needs \['job'\]"),
    ]:
        assert old in text
        current.write_text(text.replace(old, new))
        with pytest.raises(AssertionError, match=said):
            run_file(test, hardwall_team)


def test_an_edit_that_no_recorded_turn_shows_is_found_too(hardwall_team, tmp_path):
    shop = built(telegram_team("guard"))
    message = {"message": {"text": "Where is my parcel?", "chat": {"id": 42}}}
    team = hardwall_team(shop, models={"Triage Agent": "On Friday."}, stub_unsafe=True)
    current = tmp_path / "current.json"
    current.write_text(text := json.dumps(shop))
    test = written(tmp_path, team.run(message).execution, "--workflows", current)
    assert 'assert run.input_of("Send") == "On Friday."' in test.read_text()
    run_file(test, hardwall_team)
    for old, new, said in [
        ("$json.message.text", "$json.message.chat.id", 'no longer told "Where is my parcel'),
        ('"={{ $json.output }}"', '"={{ $json.text }}"', r"'Send' was edited at \['text'\]"),
        ("{ output: $json.output }", "{ output: 'Hello' }", None),
    ]:
        assert old in text
        current.write_text(text.replace(old, new))
        with pytest.raises(AssertionError, match=said):
            run_file(test, hardwall_team)


def test_a_later_message_of_a_chat_replays_green(hardwall_team, tmp_path):
    memory = node("Memory", f"{AI}memoryBufferWindow", 1.3)
    clock = node("Clock", f"{AI}toolCode", 1.3, description="Tells the time.", jsCode="return '9'")
    team = hardwall_team(assistant((memory, "ai_memory"), (clock, "ai_tool")))
    for text in "What time is it?", "And what time is it now?":
        turns = [ToolCall("Clock", {"input": text}), f"Nine. {text}"]
        run = team.run(text, models={"Agent": turns}, session="same")
    assert "Nine. What" in json.dumps(run.model.calls()[0].prompt.messages)
    test = written(tmp_path, run.execution)
    assert 'run.output == "Nine. And what time is it now?"' in test.read_text()
    run_file(test, hardwall_team)


@pytest.mark.parametrize("shape", ["v3-tool-guard", "v3-workflow-guard"])
@pytest.mark.parametrize("scenario", ["items", "batches"])
def test_items_that_0_1_0_mixed_up_are_kept_apart_today(hardwall_team, tmp_path, scenario, shape):
    test = written(tmp_path, executions(scenario, shape))
    assert 'run.findings == ["mixed-items"]' in test.read_text()
    run = replayed(hardwall_team, tmp_path)
    run.assert_replayed()
    run.assert_no_findings()


@pytest.mark.parametrize("shape", ["v2-tool-guard", "v2-workflow-guard"])
def test_a_batch_that_agent_2_mixed_up_is_refused_today(hardwall_team, tmp_path, shape):
    test = written(tmp_path, executions("batches", shape))
    # The run only looks healthy: n8n gave Billing the task of ticket A in place of B's.
    [data] = tmp_path.glob("tests/*/recording.json")
    agents = json.loads(data.read_bytes())["agents"]
    tasks = agents.get("Billing") or agents["Billing/Billing"]
    assert [task["task"].split()[4] for task in tasks] == [*"AAAC"]
    with pytest.raises(AssertionError, match="Set Batch Size to 1"):
        run_file(test, hardwall_team)


def test_a_run_on_the_cloud_path_is_recorded_from_a_live_n8n(
    n8n, hardwall_team, tmp_path, monkeypatch
):
    models = {
        "Agent": [ToolCall("Billing", {"task": "Refund it.", "topic": "fee"}), "Refunded."],
        "Billing": contract("resolved", "Done."),
    }
    run = hardwall_team(behind_the_guard(), models=models).run("Why the fee?")
    monkeypatch.setenv("N8N_API_KEY", n8n.client.api_key)
    address = f"{n8n.url}/workflow/{run.execution['workflowId']}/executions/{run.execution['id']}"
    result = CliRunner().invoke(app, ["record", address, "--out", str(tmp_path)])
    assert result.exit_code == 0, result.output
    [test] = tmp_path.glob("*.py")
    assert 'run.assert_delegated("Billing", times=1)' in test.read_text()
    run_file(test, hardwall_team)


def test_a_sub_workflow_that_is_not_at_hand_gives_its_recorded_results(hardwall_team, tmp_path):
    root, *_ = executions("execute-workflow", "v3-workflow")
    test = written(tmp_path, root)
    run_file(test, hardwall_team)
    assert len(replayed(hardwall_team, tmp_path).calls_to("Hand Over")) == 2


def test_each_item_of_a_step_gets_its_own_recorded_result(hardwall_team, tmp_path):
    find = node("Find", f"{BASE}postgres", query="={{ $json.n }}")
    find["onError"] = "continueErrorOutput"
    pair = "={{ ({ row: $json.row, n: $('In').item.json.n }) }}"
    steps = [node("In", f"{BASE}manualTrigger"), find]
    steps.append(node("Pair", f"{BASE}set", 3.4, mode="raw", jsonOutput=pair))
    shop = workflow("Rows", steps, ("In", "Find"), ("Find", "Pair"))
    rows = [[{"row": "a"}, {"row": "b"}], [], HttpError(400, "Locked."), [{"row": "c"}]]
    team = hardwall_team(shop, stubs={"Find": lambda asked: rows[asked["query"]]})
    run = team.run([{"n": n} for n in range(4)])
    assert run.output == [{"row": "a", "n": 0}, {"row": "b", "n": 0}, {"row": "c", "n": 3}]
    test = written(tmp_path, run.execution)
    assert f"run.output == {json.dumps(run.output)}" in test.read_text()
    run_file(test, hardwall_team)


@pytest.mark.parametrize("version", [3.1, 2.2])
def test_the_first_test_of_a_team_behind_telegram_passes(hardwall_team, tmp_path, version):
    ask = "={{ $fromAI('brief', 'What to write') }} {{ $fromAI('words', '', 'number') }}"
    writer = node("Writer", f"{AI}agentTool", 3 if version > 3 else 2.2, text=ask)
    send = node("Send", f"{BASE}telegram", chatId="={{ $('In').item.json.message.chat.id }}")
    trigger, text = node("In", f"{BASE}telegramTrigger"), "={{ $json.message.text }}"
    shop = assistant(
        (writer, "ai_tool"), (send, "main"), trigger=trigger, text=text, version=version
    )
    shop["nodes"] += [
        node("Voice?", f"{BASE}if", 2.2),
        node("Store", f"{AI}vectorStorePinecone", 1.3, mode="retrieve-as-tool"),
        node("Gemini", f"{AI}lmChatGoogleGemini"),
    ]
    wires = (
        ("In", "Voice?"),
        ("Store", "Writer", "ai_tool"),
        ("Gemini", "Writer", "ai_languageModel"),
    )
    shop["connections"] |= workflow("", [], *wires)["connections"]
    shop["connections"]["Voice?"] = {"main": [[], [{"node": "Agent", "type": "main", "index": 0}]]}
    test = written(tmp_path, shop)
    assert 'ToolCall("Writer", {"brief": "sample brief", "words": 3})' in test.read_text()
    assert 'run.assert_reached("Writer")' in test.read_text()
    run_file(test, hardwall_team)
    # The test is no formality: it fails when the specialist does.
    writer["parameters"]["text"] = ask + "{{ $('Gone').item.json.id }}"
    (tmp_path / "source.json").write_text(json.dumps(shop))
    with pytest.raises(AssertionError, match="'Writer' ended as failed"):
        run_file(test, hardwall_team)


def test_the_first_test_of_a_team_on_the_cloud_path_passes(hardwall_team, tmp_path):
    test = written(tmp_path, behind_the_guard())
    assert "STUBS = {}" in test.read_text()
    assert 'run.assert_reached("Billing", "Orders")' in test.read_text()
    run_file(test, hardwall_team)
