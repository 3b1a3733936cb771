"""`hardwall trace` on files, folders and standard input."""

import json
import random
import weakref

import pytest
from click.testing import CliRunner

from hardwall.cli.main import app
from hardwall.files import json_stream
from hardwall.trace import sources
from tests.support.recorded_runs import executions, recordings, saved
from tests.support.trace_command import RUN, counts, lines, trace

FORMS = {
    "list": lambda: json.dumps(RUN).encode(),
    "page of the API": lambda: json.dumps({"data": RUN[::-1], "nextCursor": None}).encode(),
    "indented page": lambda: json.dumps({"data": RUN}, indent=2).encode(),
    "lines": lambda: lines(RUN).encode(),
    "lines from Windows": lambda: lines(RUN, "\r\n\r\n").encode("utf-8-sig"),
    "lines ended by CR": lambda: lines(RUN, "\r").encode(),
    "output of jq": lambda: "".join(json.dumps(e, indent=2) + "\n" for e in RUN).encode(),
    "items of the n8n node": lambda: json.dumps([{"json": e} for e in RUN]).encode(),
    "PowerShell": lambda: json.dumps(RUN).encode("utf-16"),
    "given twice": lambda: json.dumps(RUN + RUN).encode(),
}


@pytest.mark.parametrize("whole_bytes", [json_stream.WHOLE_BYTES, 40_000, 1000])
@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_run(monkeypatch, form, whole_bytes):
    monkeypatch.setattr(json_stream, "WHOLE_BYTES", whole_bytes)
    result = trace("-", "--format", "json", stdin=FORMS[form]())
    assert (counts(result), result.exit_code) == ([(RUN[0]["id"], 5, 748)], 1)


@pytest.mark.parametrize("seed", range(3))
def test_sub_executions_are_matched_in_any_order(seed):
    names = "parallel", "310-calls", "specialist-fails"
    runs = [run for name in names for run in recordings(name).values()]
    shuffled = [execution for run in runs for execution in run["executions"]]
    random.Random(seed).shuffle(shuffled)
    expected = [(run["executions"][0]["id"], run["model_calls"], run["tokens"]) for run in runs]
    assert counts(trace("--format", "json", stdin=lines(shuffled))) == sorted(expected)


def test_a_sub_execution_without_its_caller_is_a_run():
    assert counts(trace("--format", "json", stdin=lines(RUN[1:])))[0][:2] == (RUN[1]["id"], 3)


def test_the_text_shows_the_tree_the_totals_and_the_fix(tmp_path):
    result = trace(saved(tmp_path, executions("ping-pong-ends", "v2-tool")), "--price", "*=1/2")
    assert result.exit_code == 1
    for words in (
        "success · 7 model calls · 1,219 tokens · cost 0.001",
        "├─ Orders  out_of_scope  1 of 10 iterations · 88 tokens",
        "│  │ task: Check order 4521 for a duplicate shipping charge.",
        "(Billing → Orders → Billing)",
        "Stop condition: the delegation budget.",
        "1 run: 1 warning.",
    ):
        assert words in result.stdout


def test_long_runs_are_folded_unless_full(tmp_path):
    folder = saved(tmp_path, executions("110-calls"))
    assert "more steps" in trace(folder).stdout
    assert trace(folder, "--full").stdout.count("─ model") == 110
    assert len(trace(folder, "--brief").stdout.splitlines()) < 12


def test_the_json_points_at_its_evidence(tmp_path):
    result = trace(saved(tmp_path, executions("ping-pong-ends")), "--format", "json")
    (run,) = json.loads(result.stdout)["executions"]
    (finding,) = run["findings"]
    assert {"rule", "severity", "node", "message", "fix"} <= finding.keys()
    names = {step["id"]: step["name"] for step in run["tree"][0]["children"]}
    assert [names[step] for step in finding["evidence"]] == ["Billing", "Orders", "Billing"]
    assert run["cost"] is None


@pytest.mark.parametrize("scenario", ["two-topics", "echoed-task"])
def test_no_finding_or_only_a_hint_exits_0(tmp_path, scenario):
    (tmp_path / "package.json").write_text("{}")
    assert trace(saved(tmp_path, executions(scenario))).exit_code == 0


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "it is empty"),
        ("hello", "it is not JSON"),
        ("[1]", "holds no n8n execution"),
        (json.dumps(RUN)[:5000], "its JSON is broken at line 1"),
        (json.dumps(RUN[0]["workflowData"]), "it is a workflow"),
        ('[{"output": "Hi"}]', "without intermediateSteps"),
        ('{"intermediateSteps": [1]}', "not laid out as n8n writes them"),
        ('{"id": 4, "resultData": {"runData": {"A": [7]}}}', "execution 4: its runs are not laid"),
        (json.dumps(RUN[0]).replace('"Billing": [', '"Billing": [7, '), "its runs are not laid"),
        (lines(RUN)[: len(lines(RUN[:1])) + 500], "broken at line 2"),
    ],
    ids=range(10),
)
def test_unusable_input_names_its_cause(text, cause):
    result = trace(stdin=text)
    assert result.exit_code == 2
    assert cause in result.stderr


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("12", "give --url"),
        ("--last 3", "need --url"),
        ("- --price model=1", "is not MODEL=INPUT/OUTPUT"),
        ("- --price model=nan/1", "is not MODEL=INPUT/OUTPUT"),
    ],
)
def test_bad_arguments_name_their_cause(arguments, cause):
    result = trace(*arguments.split())
    assert result.exit_code == 2
    assert cause in result.stderr


def test_a_broken_file_does_not_hide_the_others(tmp_path):
    (tmp_path / "a.json").write_text(json.dumps(RUN[0])[:3000])
    result = trace(saved(tmp_path, RUN), "--format", "json")
    assert (len(counts(result)), result.exit_code) == (1, 2)
    assert json.loads(result.stdout)["skipped"][0]["path"].endswith("a.json")


def test_an_echoed_task_is_quoted_as_the_evidence():
    given = json.dumps(executions("echoed-task", "v3-tool"))
    evidence = trace("-", stdin=given).stdout.partition("echoed-task")[2].splitlines()[1]
    assert "charged twice" in evidence
    assert "charged twice" not in trace("-", "--redact", stdin=given).stdout


@pytest.mark.parametrize("command", ["trace", "trace --format json", "calibrate"])
def test_a_run_is_dropped_before_the_next_is_read(monkeypatch, command):
    made, held = [], []

    def watched(execution, *arguments, make=sources.trace_family, **options):
        held.append(sum(each() is not None for each in made))
        found = make(execution, *arguments, **options)
        made.extend(map(weakref.ref, (execution, found)))
        return found

    monkeypatch.setattr(sources, "trace_family", watched)
    (run,) = executions("two-topics", "v3-tool")
    CliRunner().invoke(app, command.split(), lines([run | {"id": str(n)} for n in range(1, 4)]))
    assert held == [0, 0, 0]
