"""No output holds a header or credential, and a redacted one holds nothing that anyone wrote."""

import json

import pytest
from click.testing import CliRunner

from hardwall.cli.main import app
from hardwall.trace import trace_execution, trace_output
from hardwall.trace.reports.document import trace_json
from tests.support.recorded_runs import executions, recordings, saved, text_of, traced

COMMANDS = [
    "trace --full",
    "trace --brief",
    "trace --format json",
    "calibrate",
    "calibrate --format json",
]


def everything_printed(folder, *options):
    """Of each command: both streams and the page."""
    page = folder / "page.html"
    for command in COMMANDS:
        result = CliRunner().invoke(
            app, [*command.split(), str(folder), "--html", str(page), *options]
        )
        assert result.exit_code in (0, 1), result.output
        yield result.output + page.read_text()


def test_the_recording_holds_a_secret_in_every_place():
    planted = "webhook-header cookie node-header query bearer-token password stack"
    written = "message task topic argument summary error answer"
    assert all(f"PLANTED-{place}" in text_of("secrets") for place in planted.split())
    assert all(f"PRIVATE-{place}" in text_of("secrets") for place in written.split())


@pytest.mark.parametrize("shape", recordings("secrets"))
def test_no_output_holds_a_secret(tmp_path, shape):
    saved(tmp_path, executions("secrets", shape))
    for output in everything_printed(tmp_path):
        assert "PLANTED" not in output
        assert "PRIVATE-task" in output
    assert "PLANTED" not in repr(traced("secrets", shape).steps())


@pytest.mark.parametrize("shape", recordings("secrets"))
def test_redacting_removes_all_content_and_changes_no_result(tmp_path, shape):
    saved(tmp_path, executions("secrets", shape), executions("both-reject", shape))
    for output in everything_printed(tmp_path, "--redact"):
        assert not any(words in output for words in ("PLANTED", "PRIVATE", "4521", "a matter for"))
    whole, redacted = (trace_json(traced("secrets", shape, redact=r), {}) for r in (False, True))
    assert whole | {"tree": None} == redacted | {"tree": None}


@pytest.mark.parametrize(
    "text",
    [
        "Authorization: Basic PLANTED==",
        "curl -H 'x-api-key: PLANTED'",
        "Set-Cookie: a=PLANTED; b=PLANTED",
        '{"headers": {"x-anything": "PLANTED"}}',
        json.dumps(json.dumps({"headers": {"x-anything": "PLANTED"}})),
        json.dumps(json.dumps({"client_secret": "two PLANTED words"})),
        "{'accessToken': 'PLANTED'}",
        "postgres://shop:PLANTED@db/orders",
        "GET /v1/models?key=PLANTED",
        "use Bearer PLANTED123",
        "eyJhbGciOiPLANTED.eyJzdWIiOiJ9.PLANTED",
        "-----BEGIN RSA PRIVATE KEY-----\nPLANTED\n-----END",
        "TypeError: x\n    at run (/PLANTED/code.js:1:2)\n    at /PLANTED/b.js",
    ],
)
def test_text_that_is_written_as_a_credential_is_hidden_everywhere(text):
    arguments = {"task": text, "deep": [{"note": text}], "password": "PLANTED"}
    arguments["rows"] = [{"name": "X-Api-Key", "value": "PLANTED"}]
    steps = [
        {"action": {"tool": "T", "toolInput": arguments}, "observation": json.dumps([result])}
        for result in ({"error": text}, {"output": text}, {text: 1})
    ]
    trace = trace_output({"output": text, "intermediateSteps": steps})
    assert "PLANTED" not in json.dumps(trace_json(trace, {}))


def test_ordinary_text_is_left_alone():
    text = "I forgot my password and lost my keys. The token of thanks is at https://a.test/b?c=1."
    assert trace_output({"output": text, "intermediateSteps": []}).answer == text


@pytest.mark.parametrize(
    "parameters",
    [
        {"jsCode": "const apiKey = 'a9f PLANTED';"},
        {"jsonHeaders": '{"X-Shop": "a9f PLANTED"}'},
        {"queryParameters": {"parameters": [{"name": "access_token", "value": "a9f PLANTED"}]}},
        {"options": {"password": "a9f PLANTED"}},
    ],
)
def test_a_key_typed_into_a_node_is_hidden_where_it_is_quoted(parameters):
    text = json.dumps(executions("tool-error-ignored")[0])
    execution = json.loads(text.replace("The records are offline", "Refused a9f PLANTED"))
    nodes = execution["workflowData"]["nodes"]
    next(node for node in nodes if node["name"] == "Billing Lookup")["parameters"] = parameters
    (lookup,) = trace_execution(execution).steps("Billing Lookup")
    assert lookup.error.startswith("Refused [hidden]")


def test_the_terminal_gets_no_control_character(tmp_path):
    text = json.dumps(executions("markup")).replace("Triage", "Tri\\u001b[31m\\u009b\\ud83dage")
    saved(tmp_path, json.loads(text))
    for command in COMMANDS:
        output = CliRunner().invoke(app, [*command.split(), str(tmp_path)], color=True).stdout
        assert "age" in output
        assert output.replace("\n", "").isprintable()
