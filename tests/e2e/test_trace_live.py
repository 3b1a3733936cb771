"""`hardwall trace` and `calibrate` against a running n8n."""

import json
import threading

import pytest
from click.testing import CliRunner

from examples import demo
from hardwall.cli.main import app
from hardwall.lint.system import System
from hardwall.n8n.workflows.graph import Graph
from hardwall.testing.server.waiting import wait_for
from hardwall.trace import trace_execution
from tests.support.runs.recording import Recorder
from tests.support.runs.scenarios import FAULTY, HEALTHY, ask, contract, look, steps
from tests.support.runs.teams import SPECIALISTS, Shape, team

SCENARIOS = {scenario.name: scenario for scenario in (*HEALTHY, *FAULTY)}
# How many look-ups each specialist makes. A limit is lowered only on 20 runs of its agent.
MESSAGES = [f"Case {number}: {number % 3}" for number in range(20)]


@pytest.fixture
def hardwall(n8n):
    def run(*arguments):
        key = n8n.client.api_key
        result = CliRunner().invoke(app, list(map(str, arguments)), env={"N8N_API_KEY": key})
        assert key not in result.output
        return result

    return run


def traced(result):
    return json.loads(result.stdout)["executions"]


@pytest.mark.parametrize("version", [2, 3])
@pytest.mark.parametrize("name", ["parallel", "specialist-cut", "specialist-fails"])
def test_sub_executions_are_fetched_even_when_they_failed(n8n, hardwall, name, version):
    recorded = Recorder(n8n).record(SCENARIOS[name], Shape(version, "workflow"))
    root = recorded["executions"][0]
    editor = f"{n8n.url}/workflow/{root['workflowId']}"
    for source in (
        [root["id"], "--url", n8n.url],
        [f"{editor}/executions/{root['id']}"],
        [editor],
        ["--url", n8n.url],
    ):
        (run,) = traced(hardwall("trace", *source, "--format", "json"))
        assert (run["id"], run["complete"]) == (root["id"], True)
        assert (run["model_calls"], run["tokens"]) == (recorded["model_calls"], recorded["tokens"])
        assert [finding["rule"] for finding in run["findings"]] == recorded["rules"]
    assert trace_execution(root, n8n.client).model_calls == recorded["model_calls"]


def test_an_unknown_execution_is_unusable_input(n8n, hardwall):
    result = hardwall("trace", "999999", "--url", n8n.url)
    assert result.exit_code == 2
    assert "HTTP 404" in result.stderr


def test_a_run_that_is_under_way_at_one_check_is_reported_by_a_later_one(n8n, hardwall, tmp_path):
    deployed = n8n.deploy(*team(Shape(3, "tool")))
    has_begun, may_end = threading.Event(), threading.Event()

    def answer(prompt):
        if prompt.task == "Slow":
            has_begun.set()
            may_end.wait(30)
        return "" if prompt.task == "Slow" else "Hello."

    def check():
        source = "--url", n8n.url, "--workflow", deployed.id, "--since", tmp_path / "checked.json"
        result = hardwall("trace", *source, "--format", "json")
        return [run["tree"][0]["task"] for run in traced(result)], result.exit_code

    def send(text):
        n8n.post(deployed, {"items": [{"text": text}]})

    with n8n.model.play({"Triage": answer}):
        slow = threading.Thread(target=send, args=["Slow"])
        slow.start()
        assert has_begun.wait(30)
        send("Quick")
        wait_for(
            "one run to end", lambda: len(n8n.client.running_executions()) == 1, n8n.process, 10
        )
        assert [check(), check()] == [(["Quick"], 0), ([], 0)]
        may_end.set()
        slow.join()
    wait_for("both to end", lambda: not n8n.client.running_executions(), n8n.process, 10)
    assert [check(), check()] == [(["Slow"], 1), ([], 0)]


def test_the_demos_runs_are_explained(n8n):
    traces = {}
    demo.compare(n8n, traces)
    found = [" ".join(finding.rule for finding in trace.findings) for trace in traces.values()]
    assert [found[row : row + 3] for row in (0, 6, 9, 15)] == [
        ["ping-pong cut-off", "", ""],
        ["contract-violation"] * 3,
        # With no helper, nothing in the execution holds the schema that the reply breaks.
        ["", "contract-violation", "contract-violation"],
        [""] * 3,
    ]
    assert found[3:5] == ["ping-pong cut-off"] * 2
    assert "ping-pong" in "".join(text.plain for text in demo.explain(traces))


def triage(prompt):
    calls = [ask(name, f"{name} needs {prompt.task.split()[-1]}") for name in SPECIALISTS]
    return steps(*calls, "Done.")(prompt)


def specialist(prompt):
    name, _, lookups = prompt.task.split()[:3]
    return steps(*(look(name, str(n)) for n in range(int(lookups))), contract("resolved"))(prompt)


@pytest.mark.parametrize(
    "shape", [Shape(3, "workflow"), Shape(2, "tool", guarded=True)], ids=lambda s: s.label
)
def test_calibrated_limits_serve_the_same_20_runs_under_a_lower_ceiling(
    n8n, hardwall, tmp_path, shape
):
    paths = [tmp_path / f"{workflow['name']}.json" for workflow in team(shape)]
    for path, workflow in zip(paths, team(shape), strict=True):
        path.write_text(json.dumps(workflow, indent=2))

    def serve():
        workflows = [json.loads(path.read_text()) for path in paths]
        deployed = n8n.deploy(*workflows)
        with n8n.model.play(dict.fromkeys(SPECIALISTS, specialist) | {"Triage": triage}) as played:
            for text in MESSAGES:
                assert n8n.post(deployed, {"items": [{"text": text}]}).json() == [
                    {"output": "Done."}
                ]
        n8n.last_execution(deployed)
        source = "--url", n8n.url, "--workflow", deployed.id, "--last", 25, "--format", "json"
        runs = traced(hardwall("trace", *source))
        assert [run["findings"] for run in runs] == [[]] * 20
        assert sum(run["model_calls"] for run in runs) == len(played.calls())
        *subs, root = map(Graph, workflows)
        return source, System([root, *subs]).ceilings.of_workflow(root).calls, len(played.calls())

    source, before, calls = serve()
    report = json.loads(hardwall("calibrate", *source, "--apply", tmp_path).stdout)
    assert [agent["recommended"] for agent in report["agents"]] == [6, 5, 5, 5]
    _, after, calls_after = serve()
    assert (before, after) == ((250, 31) if shape.guarded else (110, 36))
    assert [report["ceilings"][0][when]["model_calls"] for when in ("before", "after")] == [
        before,
        after,
    ]
    assert calls_after == calls


def test_a_calibrated_guard_workflow_serves_the_same_and_stops_a_runaway(n8n, hardwall, tmp_path):
    workflows = team(Shape(3, "cloud"))
    paths = [tmp_path / f"{workflow['name']}.json" for workflow in workflows]
    for path, workflow in zip(paths, workflows, strict=True):
        path.write_text(json.dumps(workflow, indent=2))

    def refunding(prompt):
        orders = [ask("Billing", f"Refund order {n}") for n in range(int(prompt.task))]
        return steps(orders, "Done.")(prompt)

    def refunds(*messages):
        deployed = n8n.deploy(*(json.loads(path.read_text()) for path in paths))
        with n8n.model.play(
            {"Triage": refunding, "Billing": steps(contract("resolved"))}
        ) as played:
            for text in messages:
                assert n8n.post(deployed, {"items": [{"text": text}]}).json() == [
                    {"output": "Done."}
                ]
        n8n.last_execution(deployed)
        return deployed, len(played.calls("Billing"))

    deployed, _ = refunds(*"1" * 20)
    done = hardwall("calibrate", "--url", n8n.url, "--workflow", deployed.id, "--apply", tmp_path)
    assert "Settings: Max Delegations 24 → 3" in done.stderr
    assert refunds("1", "5")[1] == 1 + 3


def test_calibrated_budgets_serve_the_same_runs_and_stop_a_runaway(n8n, hardwall, tmp_path):
    shape = Shape(2, "tool", budget=(("inputPrice", 10), ("outputPrice", 100)))
    (path := tmp_path / "support.json").write_text(json.dumps(team(shape)[0]))

    def serve(scripts, messages):
        deployed = n8n.deploy(json.loads(path.read_text()))
        with n8n.model.play(scripts):
            posted = (n8n.post(deployed, {"items": [{"text": text}]}) for text in messages)
            reports = [response.json()[0]["hardwall"] for response in posted]
        n8n.last_execution(deployed)
        return deployed, reports

    healthy = {"Triage": steps(ask("Billing", "Billing needs 1"), "Done."), "Billing": specialist}
    deployed, _ = serve(healthy, MESSAGES)
    done = hardwall("calibrate", "--url", n8n.url, "--workflow", deployed.id, "--apply", path)
    assert "Triage Budget: Max Model Calls 200 → 12" in done.stderr
    assert "Triage Budget: Max Cost 0 → " in done.stderr
    assert serve(healthy, MESSAGES[:1])[1][0]["ok"]
    wide = steps([ask("Billing", f"Billing needs 1 ({n})") for n in range(20)], "Done.")
    _, (report,) = serve(healthy | {"Triage": wide}, MESSAGES[:1])
    assert not report["ok"]
    assert report["usage"]["modelCalls"] <= 12
