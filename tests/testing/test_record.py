"""What `hardwall record` writes and refuses, without n8n."""

import ast
import json
import runpy
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hardwall.n8n.workflows.graph import Graph
from hardwall.testing import Prompt, ToolCall, each_task
from hardwall.testing.recording.hiding import hidden_parameters, hidden_recording
from hardwall.testing.recording.python_text import literal
from hardwall.testing.recording.replay import Replay
from hardwall.testing.team.items import SampleItems
from tests.support.plugin_canvas import AI, BASE, assistant, node, workflow
from tests.support.recorded_runs import SCENARIOS, executions, recordings
from tests.support.recorded_tests import record, written

HOSTILE = '"""\'\'\'\\\n{0}\x1b[2J\u202e"); import os; ("'
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False),
    lambda inner: st.lists(inner | st.text()) | st.dictionaries(st.text(), inner | st.text()),
    max_leaves=20,
)


def everything_in(folder):
    return "".join(path.read_text() for path in folder.glob("tests/**/*.*"))


def recording_in(folder):
    [data] = folder.glob("tests/*/recording.json")
    return json.loads(data.read_bytes())


def prompt(task, *tools):
    offered = [{"function": {"name": name, "parameters": {}}} for name in tools]
    return Prompt({"model": "A", "messages": [{"role": "user", "content": task}], "tools": offered})


@given(VALUES | st.text() | st.just(HOSTILE))
def test_a_value_is_written_as_itself(value):
    text = literal(value)
    assert ast.literal_eval(text) == value
    assert text.replace("\n", "").isprintable()


def test_names_stay_text_in_both_kinds_of_test(tmp_path):
    [execution] = executions("two-topics")
    renamed = json.dumps(execution)
    for name in "Billing", "Support", "In":
        renamed = renamed.replace(f'"{name}"', json.dumps(f"../{name}{HOSTILE}"))
    for kind, source in enumerate([json.loads(renamed), json.loads(renamed)["workflowData"]]):
        (folder := tmp_path / str(kind)).mkdir()
        tree = list(ast.walk(ast.parse(written(folder, source).read_text())))
        assert f"../Billing{HOSTILE}" in [n.value for n in tree if isinstance(n, ast.Constant)]
        assert "os" not in [each.name for each in tree if isinstance(each, ast.alias)]
        assert sorted(path.name for path in folder.iterdir()) == ["source.json", "tests"]


@pytest.mark.parametrize(
    "scenario", [name for name in SCENARIOS if "-calls" not in name and name != "time-out"]
)
def test_a_recording_has_a_turn_for_each_call_that_the_model_counted(tmp_path, scenario):
    *_, last = recordings(scenario).values()
    written(tmp_path, last["executions"])
    tasks = [task for tasks in recording_in(tmp_path)["agents"].values() for task in tasks]
    count = sum(len(task["turns"]) for task in tasks)
    assert count == (3 if scenario == "pruned" else last["model_calls"])


def test_model_calls_of_one_millisecond_keep_their_own_texts(tmp_path):
    written(tmp_path, executions("guarded/parallel", "v2-workflow-guard"))
    tasks = recording_in(tmp_path)["agents"]["Billing/Billing"]
    said = {task["task"][:7]: json.loads(task["turns"][-1]["text"])["summary"] for task in tasks}
    assert said == {f"Check {n}": f"Checked {n}." for n in (1, 2, 3)}


@pytest.mark.parametrize("shape", recordings("secrets"))
def test_no_secret_is_written(tmp_path, shape):
    written(tmp_path, executions("secrets", shape))
    assert "PLANTED" not in everything_in(tmp_path)
    assert "PRIVATE-message" in everything_in(tmp_path)


def test_a_saved_workflow_loses_its_secrets_and_keeps_its_code(tmp_path):
    [execution] = executions("greeting")
    code = "const token = read($json.token);\nconst password = 'PLANTED-1';\n"
    code += "// key: sk-PLANTED0123456789abcdefghij\nreturn `https://a.example/?api_key=PLANTED-2`;"
    code += "\nconst pem = `-----BEGIN PRIVATE KEY-----\nPLANTED7\n-----END PRIVATE KEY-----`;"
    code += "\n/* Password: PLANTED-8 */ send('It\\'s\\nmy password: PLANTED-9');"
    rows = {"assignments": [{"name": "token", "value": "={{ $json.body.token }}"}]}
    execution["workflowData"]["nodes"] += [
        node("Code", f"{BASE}code", jsCode=code),
        node("Set", f"{BASE}set", assignments=rows),
        node("Login", f"{BASE}ftp", password="PLANT", text="=Password: PLANTED-3 {{ $json.a }}"),
        node("Shape", f"{BASE}set", jsonOutput='{"headers": {"api-key": "PLANTED-6"}, "n": 1}'),
        node("Note", f"{BASE}stickyNote", content="PLANTED-4"),
    ]
    execution["workflowData"]["pinData"] = {"In": [{"json": {"a": "PLANTED-5"}}]}
    written(tmp_path, execution)
    assert "PLANT" not in everything_in(tmp_path)
    for kept in "const token = read($json.token);", "={{ $json.body.token }}", "{{ $json.a }}":
        assert kept in everything_in(tmp_path)
    [saved] = tmp_path.glob("tests/*/workflows/*")
    shape = Graph(json.loads(saved.read_bytes())).node("Shape").text("jsonOutput")
    assert json.loads(shape) == {"headers": {"api-key": "[hidden]"}, "n": 1}


SCHEMA = '{"properties": {"headers": {"type": "array"}, "token": {"type": "string"}}}'


@pytest.mark.parametrize(
    ("key", "written", "saved"),
    [
        (
            "jsonOutput",
            '={"headers": {"X-Shop": "PLANTED", "Accept": "a/b", "Id": "{{ $json["a"] }}"}}',
            '={"headers": {"X-Shop": "[hidden]", "Accept": "a/b", "Id": "{{ $json["a"] }}"}}',
        ),
        (
            "jsonOutput",
            '={ "headers": { "Authorization": "Key PLANTED{{ $json.a }}" }, "n": {{ 1 }} }',
            '={ "headers": { "Authorization": "[hidden]{{ $json.a }}" }, "n": {{ 1 }} }',
        ),
        (
            "jsCode",
            """read('{"headers": {"X-Shop": "PLANTED"}}'); f({headers: {'X-A': `PLANTED`}})""",
            """read('{"headers": {"X-Shop": "[hidden]"}}'); f({headers: {'X-A': `[hidden]`}})""",
        ),
        ("text", "=Send headers: { X-Shop: PLANTED } {{ 1 }}", "=Send headers: [hidden] {{ 1 }}"),
        (
            "authorization",
            "=Basic {{ Buffer.from('ana:PLANTED').toString('base64') }}",
            "=Basic {{ Buffer.from('[hidden]').toString('base64') }}",
        ),
        ("apiKey", "={{ $env.KEY || 'PLANTED123' }}", "={{ $env.KEY || '[hidden]' }}"),
        ("apiKey", "={{ $('Configuration').item.json['shop_account'] }}", None),
        ("jsCode", "const headers = { title: 'Title', day: 'Day' };", None),
        ("inputSchema", SCHEMA, None),
    ],
)
def test_a_parameter_loses_its_secret_and_keeps_its_form(key, written, saved):
    graph = Graph(workflow("W", [node("N", f"{BASE}set", **{key: written})]))
    assert hidden_parameters(graph.node("N"), ()) == {key: saved or written}


def test_an_inline_sub_workflow_loses_its_secrets(tmp_path):
    [execution] = executions("greeting")
    rows = {"parameters": [{"name": "X-Shop", "value": "PLANTED-1"}]}
    inner = workflow("Inner", [node("Get", f"{BASE}httpRequest", headerParameters=rows)])
    inner["pinData"] = {"Get": [{"json": {"a": "PLANTED-2"}}]}
    inline = node("Run", f"{BASE}executeWorkflow", workflowJson=json.dumps(inner))
    execution["workflowData"]["nodes"].append(inline)
    written(tmp_path, execution)
    assert "PLANTED" not in everything_in(tmp_path)
    assert "X-Shop" in everything_in(tmp_path)


def test_a_hidden_value_keeps_its_type_for_the_parser_and_the_code_that_read_it():
    item = {"headers": ["Why", "How"], "token": {"id": 7, "is_new": True}}
    hidden = hidden_recording({"items": [item], "agents": {}, "results": {}}, ())
    assert hidden["items"] == [{"headers": ["[hidden]"] * 2, "token": {"id": 0, "is_new": True}}]


def test_nothing_is_overwritten_unasked(tmp_path):
    test = written(tmp_path, runs := executions("greeting"))
    test.write_text("mine")
    refused = record(tmp_path, runs)
    assert (refused.exit_code, test.read_text()) == (2, "mine")
    assert "--force" in refused.output
    assert "def test_support" in written(tmp_path, runs, "--force").read_text()


def test_each_run_of_a_file_gets_a_test_and_a_sub_execution_none(tmp_path):
    runs = [*executions("two-topics", "v3-workflow"), *executions("two-topics", "v2-workflow")]
    assert record(tmp_path, {"data": runs[::-1]}).exit_code == 0
    assert len(list(tmp_path.glob("tests/*.py"))) == 2


def changed(**keys):
    return executions("greeting")[0] | keys


@pytest.mark.parametrize(
    ("source", "said"),
    [
        (changed(data=None), "no run data"),
        (changed(workflowData=None), "no workflowData"),
        (changed(retryOf="7"), "record execution 7"),
        (changed(status="running"), "still running"),
        (executions("time-out")[0], "stopped from outside"),
        (changed(data={"resultData": {"runData": {"Triage": 7}}}), "not laid out"),
        ({"output": "Hi", "intermediateSteps": []}, "copied output"),
        (workflow("W", [node("In", f"{BASE}webhook")]), "leads to an AI Agent"),
        ({"a": 1}, "not an n8n workflow"),
    ],
)
def test_unusable_input_is_named_and_nothing_is_written(tmp_path, source, said):
    result = record(tmp_path, source)
    assert (result.exit_code, said in result.output) == (2, True), result.output
    assert not (tmp_path / "tests").exists()


def test_a_replay_gives_each_task_its_own_turns_in_any_order():
    tasks = [{"task": f"Find order {n} at 09:30", "turns": [{"text": str(n)}]} for n in range(3)]
    replay = Replay({"items": [], "agents": {"A": tasks}, "results": {}})
    script = replay.scripts({"A": ["A"]})["A"]
    assert [script(prompt(f"Find order {n} at 17:45")).text for n in (2, 0)] == ["2", "0"]
    assert [*replay.differences()] == [
        "'A' took 0 of its 1 recorded turns for the task \"Find order 1 at 09:30\"."
    ]
    script(prompt("Find order 1"))
    with pytest.raises(AssertionError, match=r"'A' called its model .*More.* all its 3"):
        script(prompt("More"))


@pytest.mark.parametrize(
    ("asked", "is_lost"),
    [("Sunday 2027-01-03, answer: Where is my lamp?", False), ("Answer:", True)],
)
def test_a_prompt_may_be_reworded_but_must_keep_its_data(asked, is_lost):
    item = {"text": "Where is my lamp?", "date": "2027-01-02", "day": "Saturday"}
    task = {"task": "Saturday 2027-01-02. Reply to: Where is my lamp?", "turns": [{"text": "Hi"}]}
    replay = Replay({"items": [item], "agents": {"A": [task]}, "results": {}})
    replay.scripts({"A": ["A"]})["A"](prompt(asked))
    lost = """'A' is no longer told "Where is my lamp?", only "Answer:"."""
    assert [*replay.differences()] == [lost] * is_lost


def test_a_new_note_does_not_make_one_task_look_like_another():
    tasks = [{"task": f"Close ticket {n}", "turns": [{"text": n}]} for n in "AB"]
    script = Replay({"items": [], "agents": {"A": tasks}, "results": {}}).scripts({"A": ["A"]})["A"]
    assert script(prompt("Close ticket B (A note)")).text == "B"


def test_each_task_starts_again():
    script = each_task(ToolCall("Look up"), "Done.")
    assert [script(prompt(task, "Look_up")) for task in "ab"] == [ToolCall("Look_up")] * 2


def test_an_item_has_the_fields_that_later_nodes_read():
    rows = [{"name": "who", "value": "={{ $json.body.customer }}", "type": "object"}]
    test = {"leftValue": "={{ $json.who.age }}", "operator": {"type": "number"}}
    steps = [
        node("In", f"{BASE}webhook"),
        node("Set", f"{BASE}set", assignments={"assignments": rows}),
        node("If", f"{BASE}if", conditions={"conditions": [test]}),
        node("Get", f"{BASE}slack", text="={{ $('In').first().json.body['e-mail'] }}"),
        node("Split", f"{BASE}splitOut", fieldToSplitOut="data.rows"),
        node("Put", f"{BASE}slack", text="={{ $json.tags.join() }} {{ $json.id.trim() }}"),
    ]
    names = [step["name"] for step in steps]
    graph = Graph(workflow("W", steps, *pairwise(names)))
    items = SampleItems(graph)
    body = {"customer": {"age": 3}, "e-mail": "ada@example.com"}
    assert items.item(graph.node("In")) == {"body": body}
    row = {"tags": ["sample tags"], "id": "sample id"}
    assert items.item(graph.node("Get")) == {"data": {"rows": [row]}}


def test_a_first_test_ends_a_polling_loop_and_stubs_what_holds_the_embeddings(tmp_path):
    shop = assistant((node("Poll", f"{BASE}httpRequest"), "main"))
    shop["nodes"] += [
        node("Busy?", f"{BASE}if"),
        node("Docs", f"{AI}toolVectorStore"),
        node("Store", f"{AI}vectorStoreInMemory"),
        node("Embeddings", f"{AI}embeddingsOpenAi"),
    ]
    wires = [("Poll", "Busy?"), ("Busy?", "Poll"), ("Docs", "Agent", "ai_tool")]
    wires += [("Store", "Docs", "ai_vectorStore"), ("Embeddings", "Store", "ai_embedding")]
    shop["connections"] |= workflow("", [], *wires)["connections"]
    stubs = runpy.run_path(str(written(tmp_path, shop)))["STUBS"]
    assert (sorted(stubs), stubs["Busy?"].output) == (["Busy?", "Docs", "Poll"], 1)
