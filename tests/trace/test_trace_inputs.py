"""Input that is stored, cut down, very deep, or fetched."""

import json
import subprocess
import sys
import threading
import weakref
from http.server import BaseHTTPRequestHandler, HTTPServer
from itertools import islice

import pytest

from hardwall.files import json_stream
from hardwall.n8n.executions.execution import Execution
from hardwall.n8n.executions.family import StoredExecutions
from hardwall.trace import trace_execution
from tests.support.recorded_runs import SCENARIOS, executions, recordings, traced
from tests.support.trace_command import RUN, counts, lines, trace


def flatted(data):
    table, places = [], {}

    def place(value):
        if not isinstance(value, str | dict | list):
            return value
        if (key := value if isinstance(value, str) else id(value)) not in places:
            places[key] = len(table)
            table.append(value)
        return str(places[key])

    place(data)
    for index, entry in enumerate(table):
        if isinstance(entry, dict):
            table[index] = {key: place(member) for key, member in entry.items()}
        elif isinstance(entry, list):
            table[index] = list(map(place, entry))
    return json.dumps(table)


def row(execution):
    workflow = json.dumps(execution["workflowData"])
    return execution | {"data": flatted(execution["data"]), "workflowData": workflow}


STORED = {
    "joined rows": lambda: json.dumps(list(map(row, RUN))),
    "the editor's answers": lambda: lines({"data": row(execution)} for execution in RUN),
    "rows of execution_data": lambda: lines(
        {"executionId": e["id"], "data": e["data"], "workflowData": e["workflowData"]}
        for e in map(row, RUN)
    ),
}


@pytest.mark.parametrize("form", STORED)
def test_stored_rows_give_the_same_run(form):
    result = trace("--format", "json", stdin=STORED[form]())
    assert (counts(result), result.exit_code) == ([(RUN[0]["id"], 5, 748)], 1)


@pytest.mark.parametrize("whole_bytes", [json_stream.WHOLE_BYTES, 1000])
def test_the_data_column_alone_is_a_run(monkeypatch, whole_bytes):
    monkeypatch.setattr(json_stream, "WHOLE_BYTES", whole_bytes)
    data = executions("two-topics")[0]["data"]
    data["resultData"]["cycle"] = data
    assert counts(trace("--format", "json", stdin=flatted(data))) == [(None, 7, 1050)]


@pytest.mark.parametrize(
    ("stored", "cause"),
    [
        (row(RUN[0])["data"][:900], "cut short or damaged"),
        ('[{"resultData": "7"}]', "cut short or damaged"),
        (json.dumps([{"resultData": "1"}, *([str(n)] * 2 for n in range(2, 60)), "x"]), "unfolds"),
    ],
    ids=range(3),
)
def test_bad_stored_data_is_refused(stored, cause):
    result = trace(stdin=json.dumps({"id": 1, "data": stored}))
    assert result.exit_code == 2
    assert cause in result.stderr


def with_result(written):
    run = executions("two-topics")
    run[0]["data"]["resultData"]["runData"]["Billing Lookup"][0]["data"]["ai_tool"][0][0] = "@@"
    return json.dumps(run).replace('"@@"', f'{{"json": {written}}}')


@pytest.mark.parametrize("written", ['{"n": 100000000000000000000}', r'{"cut": "\ude00 \ud83d"}'])
def test_a_streamed_list_takes_all_that_javascript_writes(monkeypatch, written):
    monkeypatch.setattr(json_stream, "WHOLE_BYTES", 1000)
    assert trace(stdin=with_result(written)).exit_code == 0


@pytest.mark.parametrize("end", [-1, -2, -3, -5000])
def test_a_streamed_page_that_is_cut_short_is_refused(monkeypatch, end):
    monkeypatch.setattr(json_stream, "WHOLE_BYTES", 1000)
    result = trace(stdin=json.dumps({"data": RUN})[:end])
    assert result.exit_code == 2
    assert "its JSON is broken" in result.stderr


@pytest.mark.parametrize("depth", [99, 252, 254, 700])
def test_a_deep_result_is_traced_and_leaks_nothing(depth):
    written = '{"a":' + "[" * depth + '{"password": "hunter2"}' + "]" * depth + "}"
    step = {"action": {"tool": "Get"}, "observation": written}
    for text in with_result(written), json.dumps({"output": "Hi", "intermediateSteps": [step]}):
        result = trace("--format", "json", stdin=text)
        assert result.exit_code == 0
        assert "hunter2" not in result.stdout


def test_a_run_without_data_is_not_called_clean():
    bare = {key: value for key, value in RUN[0].items() if key != "data"}
    alone, beside = trace(stdin=lines([bare])), trace(stdin=lines([bare, *executions("greeting")]))
    assert (alone.exit_code, beside.exit_code) == (2, 0)
    assert "no findings" not in alone.stdout
    assert "includeData=true" in alone.stderr
    assert "1 without run data could not be checked" in beside.stdout


@pytest.mark.parametrize("shape", ["v2-workflow", "v3-workflow"])
@pytest.mark.parametrize(
    "scenario", ["empty-reply", "prose-reply", "truncated-reply", "specialist-fails", "prose-team"]
)
def test_a_bad_reply_shows_without_its_sub_execution(scenario, shape):
    alone = trace_execution(executions(scenario, shape)[0])
    assert [f.rule for f in alone.findings] == [f.rule for f in traced(scenario, shape).findings]


@pytest.mark.parametrize("scenario", sorted(set(SCENARIOS) - {"pruned"}))
def test_without_the_workflow_a_count_is_right_or_marked(scenario):
    for shape, recorded in recordings(scenario).items():
        root, *subs = (e | {"workflowData": None} for e in recorded["executions"])
        run = trace_execution(root, subs)
        assert run.model_calls == recorded["model_calls"] or not run.is_complete, shape


class Api(BaseHTTPRequestHandler):
    def do_GET(self):
        wanted = self.path.partition("?")[0].rpartition("/")[2]
        found = next((execution for execution in RUN if execution["id"] == wanted), None)
        found = {"data": RUN[::-1]} if wanted == "executions" else found
        self.send_response(200 if found else 404)
        self.end_headers()
        self.wfile.write(json.dumps(found).encode())

    def log_message(self, *_):
        pass


def test_an_unknown_id_does_not_hide_the_others(monkeypatch):
    monkeypatch.setenv("N8N_API_KEY", "key")
    with HTTPServer(("127.0.0.1", 0), Api) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        result = trace(0, RUN[0]["id"], "--url", url, "--format", "json")
        server.shutdown()
    assert (counts(result), result.exit_code) == ([(RUN[0]["id"], 5, 748)], 2)
    assert json.loads(result.stdout)["skipped"][0]["path"] == "execution 0"


def test_a_reader_that_stops_early_causes_no_message():
    command, pipe = [sys.executable, "-m", "hardwall", "trace"], subprocess.PIPE
    process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe)
    process.stdout.close()
    assert process.communicate(lines(RUN).encode())[1] == b""


@pytest.mark.parametrize("order", [1, -1])
def test_runs_that_wait_on_disk_are_joined_all_the_same(monkeypatch, order):
    names = "specialist-cut", "two-topics", "parallel", "specialist-fails"
    runs = [executions(name, "v3-workflow") for name in names]
    stdin = lines(
        [*(run[0] for run in runs), *(sub for run in runs[1:] for sub in run[1:])][::order]
    )
    expected = trace("-", "--format", "json", stdin=stdin)
    assert len(counts(expected)) == len(names)
    monkeypatch.setattr("hardwall.n8n.executions.family._MOST_IN_MEMORY", 1)
    assert trace("-", "--format", "json", stdin=stdin).stdout == expected.stdout


def test_runs_that_wait_for_their_sub_executions_do_not_fill_the_memory():
    stored, text = StoredExecutions(), json.dumps(RUN[0])
    waiting = []
    for number in range(1000):
        execution = Execution(json.loads(text) | {"id": f"9{number}99"})
        waiting.append(weakref.ref(execution))
        assert stored.add(execution) is None
    assert sum(each() is not None for each in waiting) == 200
    assert sum(run.runs == execution.runs for run in islice(stored.rest(), 1000)) == 1000
    stored.close()


@pytest.mark.parametrize("stump", ["{", "{\n", "[", "[ {\n"])
def test_a_last_line_that_was_only_begun_is_damage(stump):
    result = trace("--fail-on", "never", stdin=lines(RUN) + stump)
    assert (result.exit_code, "Triage" in result.stdout) == (2, True)
    assert f"line {len(RUN) + 1}" in result.stderr or "Nothing after" in result.stderr
