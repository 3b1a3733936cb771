"""Every import and command in the docs of 0.1.0, on files that 0.1.0 wrote."""

import json
import shlex
import shutil
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
from click.testing import CliRunner

from hardwall.cli.main import app
from tests.support.recorded_runs import executions

WRITTEN_BY_0_1_0 = Path(__file__).parents[1] / "released/0.1.0"
(RUN,) = executions("two-topics")
REPLY = json.dumps({"status": "resolved", "summary": "Done.", "data": {"id": 7}, "missing": []})

IMPORTS = """
from hardwall import check_attempt, compile_schema, extract, normalize, validate
from hardwall.n8n.client import Client
from hardwall.snippets.sandbox import SandboxError, find_violations, run_code
from hardwall.testing import APPROVED, SIMPLE_MEMORY, Credential, UnsafeWorkflowError
from hardwall.testing import HttpError, Prompt, Reply, ToolCall, Usage
from hardwall.testing import assert_contract, contract, run_code, start_n8n
from hardwall.trace import trace_execution, trace_output
"""
# `build --push` needs a real n8n, so the end-to-end tests run it.
COMMANDS = """
--help
init new
init new --language es --enforcement guard
build
build team.yaml --out other
build --check
check replies.jsonl
check --data-schema schema.json --field body.reply replies/
check --schema schema.json --format json --check-formats --input text -
snippet hard_wall --clipboard
snippet hard_wall --max-attempts 3 --required order_id --language es
snippet normalize --schema schema.json --check-formats --field reply
snippet normalize --no-schema --per-item
snippet validate --schema schema.json
snippet extract --schema schema.json
lint workflows/triage.json
lint workflows/ --fix
lint workflows/ --add-guard --diff
lint workflows/ --format mermaid
lint workflows/ --format sarif --no-hints --fail-on never
lint workflows/ --format json --select no-timeout,reply-unchecked --ignore no-timeout
lint --skip-other-files schema.json
lint --explain specialist-memory
lint --url {url}
lint --url {url} --workflow {workflow}
lint --url {url}/workflow/{workflow}
trace run.json runs/
trace run.json --price my-model=2.50/10 --full
trace run.json --redact --html run.html
trace {execution} --url {url}
trace {url}/workflow/{workflow}/executions/{execution}
trace --url {url} --workflow {workflow} --last 50 --brief
calibrate runs/
calibrate --url {url} --workflow {workflow} --apply team/
calibrate --url {url} --workflow {workflow} --apply team/ --diff
calibrate --url {url} --workflow {workflow} --html limits.html
"""


class Api(BaseHTTPRequestHandler):
    def do_GET(self):
        resource, *wanted = self.path.partition("?")[0].removeprefix("/api/v1/").split("/")
        entry = RUN if resource == "executions" else RUN["workflowData"]
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(entry if wanted else {"data": [entry]}).encode())

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def url():
    with HTTPServer(("127.0.0.1", 0), Api) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(WRITTEN_BY_0_1_0, tmp_path / "user"))
    monkeypatch.setenv("N8N_API_KEY", "made-up-key")
    files = {
        "schema.json": '{"type": "object"}',
        "replies.jsonl": REPLY,
        "replies/one.json": json.dumps({"body": {"reply": REPLY}}),
        "run.json": json.dumps(RUN),
        "runs/run.json": json.dumps(RUN),
        "team/team.json": json.dumps(RUN["workflowData"]),
    }
    for name, text in files.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text)


def hardwall(command):
    return CliRunner().invoke(app, shlex.split(command), input=REPLY, catch_exceptions=False)


@pytest.mark.parametrize("line", IMPORTS.strip().splitlines())
def test_an_import_works(line):
    names = {}
    exec(line, names)
    assert names.keys() >= set(line.partition(" import ")[2].split(", "))


@pytest.mark.parametrize("command", COMMANDS.strip().splitlines())
def test_a_command_works(command, url):
    result = hardwall(command.format(url=url, workflow=RUN["workflowId"], execution=RUN["id"]))
    # Exit 1 is for findings, which a later rule may add. Exit 2 is a refusal.
    assert result.exit_code in (0, 1), result.output
    assert result.output.strip()


def test_a_build_of_0_1_0_is_replaced_and_nothing_in_it_is_lost():
    built = Path("workflows/triage.json")
    built.write_text(edited := built.read_text().replace("An online shop", "My shop"))
    assert hardwall("build").exit_code == hardwall("build --check").exit_code == 0
    assert Path("workflows/triage.json.bak").read_text() == edited
