"""`hardwall trace --since`, against a server that lists executions as n8n does."""

import json
import random
import threading
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlsplit

import pytest

from tests.support.recorded_runs import executions
from tests.support.trace_command import trace

(HEALTHY,), (FAULTY,) = executions("greeting"), executions("empty-answer")


class Api(BaseHTTPRequestHandler):
    def do_GET(self):
        server, address = self.server, urlsplit(self.path)
        server.before_request()
        wanted, query = address.path.rpartition("/")[2], dict(parse_qsl(address.query))
        answer = server.runs.get(wanted)
        if "/workflows/" in address.path:
            answer = server.workflows.get(wanted)
        elif wanted == "executions":
            status = query.get("status")
            newest = [run | {"data": None, "workflowData": None} for run in server.runs.values()][
                ::-1
            ]
            is_listed = (lambda s: s == status) if status else (lambda s: s != "running")
            answer = {"data": [run for run in newest if is_listed(run["status"])]}
        elif answer and wanted in server.large and "ignoreDataSizeLimit" not in query:
            answer = answer | {"data": None, "dataTooLargeToDisplay": True}
        self.send_response(401 if wanted == server.refused else 200 if answer else 404)
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())

    def log_message(self, *_):
        pass


class Server(HTTPServer):
    def __init__(self, file):
        super().__init__(("127.0.0.1", 0), Api)
        self.runs, self.large, self.refused, self.count = {}, set(), None, 0
        self.before_request, self.workflows = lambda: None, {}
        self.time = datetime(2026, 1, 1, tzinfo=UTC)
        self.url, self.file = f"http://127.0.0.1:{self.server_port}", file

    def add(self, run=HEALTHY, **changes):
        self.count += 1
        start = None if changes.get("status") == "new" else self.now()
        self.runs[str(self.count)] = run | {"id": str(self.count), "startedAt": start} | changes
        return self.runs[str(self.count)]

    def now(self):
        self.time += timedelta(seconds=1)
        return self.time.isoformat()

    def restore(self, count):
        """Back to a database that had so many runs."""
        self.runs, self.count = {k: run for k, run in self.runs.items() if int(k) <= count}, count

    def check(self, *more):
        result = trace("--url", self.url, "--since", self.file, "--format", "json", *more)
        return [int(run["id"]) for run in json.loads(result.stdout)["executions"]], result.exit_code


@pytest.fixture
def api(monkeypatch, tmp_path):
    monkeypatch.setenv("N8N_API_KEY", "key")
    with Server(tmp_path / "checked.json") as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def test_a_fault_raises_one_alert(api):
    for _ in range(3):
        api.add()
    assert api.check("--last", 2) == ([2, 3], 0)
    api.add(FAULTY)
    api.add(mode="integrated")
    assert [api.check(), api.check()] == [([4], 1), ([], 0)]
    assert trace(api.url, "--since", api.file).stdout == "No new runs.\n"


@pytest.mark.parametrize("status", ["new", "running", "waiting"])
@pytest.mark.parametrize("is_first", [True, False])
def test_a_run_under_way_is_checked_when_it_has_ended(api, status, is_first):
    assert is_first or api.check() == ([], 0)
    slow = api.add(FAULTY, status=status)
    api.add()
    assert [api.check(), api.check()] == [([2], 0), ([], 0)]
    slow["status"] = "success"
    assert [api.check(), api.check()] == [([1], 1), ([], 0)]


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("in_old_database", [0, 3, 30])
def test_runs_that_begin_and_end_between_any_two_requests_are_each_seen_once(
    api, seed, in_old_database
):
    for number in range(in_old_database):
        api.add(status="waiting" if number == 1 else "success")
    api.check()
    api.restore(0)
    chance, seen = random.Random(seed), []

    def move_on():
        for run in api.runs.values():
            if run["status"] != "success" and chance.random() < 0.4:
                ends = ["running"] if run["status"] == "new" else ["success", "success", "waiting"]
                run.update(status=chance.choice(ends), startedAt=run["startedAt"] or api.now())
        if api.count < 25:
            api.add(status=chance.choice(["new", "running", "running", "success"]))

    api.before_request = move_on
    while api.count < 25 or any(run["status"] != "success" for run in api.runs.values()):
        seen += api.check()[0]
    assert sorted(seen + api.check()[0]) == list(range(1, 26))


@pytest.mark.parametrize("kept", [0, 2], ids=["new", "restored"])
@pytest.mark.parametrize("added", [1, 3, 7])
def test_the_runs_of_a_database_that_gives_out_the_same_ids_are_new(api, kept, added):
    for _ in range(5):
        api.add()
    api.check()
    api.restore(kept)
    assert api.check() == ([], 0)
    numbers = [int(api.add(FAULTY)["id"]) for _ in range(added)]
    assert [api.check(), api.check()] == [(numbers, 1), ([], 0)]
    api.add()
    assert api.check() == ([kept + added + 1], 0)


def test_deleting_the_newest_runs_brings_back_none_of_the_others(api):
    api.check()
    queued = api.add(FAULTY, status="new")
    api.add()
    assert api.check() == ([2], 0)
    queued.update(status="success", startedAt=api.now())
    assert api.check() == ([1], 1)
    del api.runs["2"]
    assert api.check() == ([], 0)


def test_a_workflow_that_is_gone_is_not_taken_for_an_idle_one(api):
    api.workflows["shop"] = {"id": "shop"}
    assert api.check("--workflow", "shop") == ([], 0)
    api.workflows.clear()
    result = trace("--url", api.url, "--since", api.file, "--workflow", "shop")
    assert (result.exit_code, result.stdout) == (2, "")
    assert "has no workflow shop" in result.stderr
    api.refused = "shop"
    assert api.check("--workflow", "shop") == ([], 0)


def test_a_check_that_breaks_off_is_completed_by_the_next(api):
    api.check()
    for _ in range(3):
        api.add(FAULTY)
    api.refused = "2"
    assert api.check() == ([1], 2)
    api.refused = None
    assert api.check() == ([2, 3], 1)


def test_a_run_that_n8n_does_not_keep_is_no_alert(api):
    api.add(status="running")
    api.add()
    api.check()
    del api.runs["1"]
    assert api.check() == ([], 0)
    assert json.loads(api.file.read_text())["open"] == []


def test_a_run_over_n8n_s_size_limit_is_fetched_whole(api):
    api.large.add(api.add(FAULTY)["id"])
    assert api.check() == ([1], 1)
    assert "empty-result" in trace(1, "--url", api.url).stdout


@pytest.mark.parametrize("text", ["", "[]", '{"nodes": []}', "notes"])
def test_a_file_of_another_kind_is_not_overwritten(api, text):
    api.file.write_text(text)
    result = trace("--url", api.url, "--since", api.file)
    assert (result.exit_code, api.file.read_text()) == (2, text)
    assert "is not a file that --since wrote" in result.stderr


def test_bad_arguments_name_their_cause(api):
    api.check()
    for arguments, cause in (
        (["--url", api.url, "--workflow", "other"], "is for another n8n or workflow"),
        (["7", "--url", api.url], "no file or execution id"),
        ([], "needs the address of one n8n"),
    ):
        result = trace(*arguments, "--since", api.file)
        assert (result.exit_code, cause in result.stderr) == (2, True)
