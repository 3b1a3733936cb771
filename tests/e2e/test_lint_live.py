"""What lint predicts, against what a real n8n does under a model that never stops."""

import json

import pytest
from click.testing import CliRunner

from hardwall.cli.main import app
from hardwall.lint.catalog import RULES
from hardwall.lint.fixes.fixing import edit
from hardwall.n8n.workflows.graph import Graph
from hardwall.testing import ToolCall
from tests.support.lint_canvas import (
    BASE,
    COUNTER,
    caller,
    ceiling,
    found,
    sub_workflow,
    team,
    walled,
)

RETRY = {"retryOnFail": True, "maxTries": 2, "waitBetweenTries": 1}
generations = pytest.mark.parametrize("generation", [2, 3])


def play(n8n, script, *canvases):
    """Every model call for one message to the first canvas, and the response."""
    nodes = [node for canvas in canvases for node in canvas.json["nodes"]]
    agents = [node["name"] for node in nodes if node["type"].endswith((".agent", ".agentTool"))]
    workflow = n8n.deploy(*(canvas.json for canvas in reversed(canvases)))
    with n8n.model.play(dict.fromkeys(agents, script)) as recording:
        response = n8n.chat(workflow, "Hello")
    return recording.calls(), response


def worst_case(parallel=1):
    """Always calls the last tool by name, which in these teams is the dearest, on a new topic."""

    def script(prompt):
        name = max(prompt.tools, key=lambda tool: (tool != "calculator", tool))
        topics = [
            f"topic {len(prompt.results) + n}"
            for n in range(parallel if "Boss" in prompt.agent else 1)
        ]
        extra = "topic" in prompt.tools[name]["parameters"]["properties"]
        return [
            ToolCall(name, {"task": t, "input": "1+1"} | ({"topic": t} if extra else {}))
            for t in topics
        ]

    return script


def three_levels(generation):
    canvas = team(boss=2, generation=generation)
    canvas.tool("Sum", canvas.specialist("Low", canvas.specialist("Middle", "Boss", 3), 2))
    return [canvas]


def in_a_row(generation):
    canvas = team(2, boss=2, generation=generation, onError="continueRegularOutput")
    canvas.tool("Sum", canvas.agent("Editor", "Boss", 3))
    return [canvas]


SHAPES = {
    "defaults": (lambda g: [team(None, None, generation=g)], 110),
    "own limits": (lambda g: [team(2, 4, boss=3, generation=g)], 15),
    "three levels": (three_levels, 20),
    "agents in a row": (in_a_row, 9),
    "sub-workflow": (lambda g: [caller("a", boss=3, generation=g), sub_workflow("a", 2, g)], 9),
}


@generations
@pytest.mark.parametrize("shape", SHAPES)
def test_n8n_makes_exactly_the_predicted_calls(n8n, shape, generation):
    build, expected = SHAPES[shape]
    calls, _ = play(n8n, worst_case(), *build(generation))
    assert len(calls) == ceiling(*build(generation))[0] == expected


@pytest.mark.parametrize(("generation", "expected"), [(2, 10), (3, 18)])
def test_retries_of_a_workflow_tool(n8n, generation, expected):
    system = caller("a", boss=2, generation=generation, **RETRY), sub_workflow("a", 2)
    assert len(play(n8n, worst_case(), *system)[0]) == ceiling(*system)[0] == expected


@generations
def test_parallel_calls_pass_a_ceiling_that_is_not_bounded(n8n, generation):
    canvas = team(2, boss=2, generation=generation)
    assert (len(play(n8n, worst_case(3), canvas)[0]), ceiling(canvas)) == (14, (6, False))


@generations
def test_parallel_calls_reach_a_walls_ceiling_and_no_more(n8n, generation):
    system = caller("a", boss=3, generation=generation, attempt=COUNTER), walled("a", 5)
    assert (len(play(n8n, worst_case(4), *system)[0]), True) == ceiling(*system) == (13, True)


@generations
def test_healthy_replies_reach_a_guards_ceiling_and_failures_stop_below_it(n8n, generation):
    def answering_at_last(prompt):
        return "Done." if prompt.agent == "S1" and prompt.results else worst_case(10)(prompt)

    canvas = team(2, boss=3, generation=generation, guard={})
    assert (len(play(n8n, answering_at_last, canvas)[0]), True) == ceiling(canvas) == (51, True)
    assert len(play(n8n, worst_case(10), canvas)[0]) == 3 + 4 * 2


def never_right_at_first(prompt):
    """Says nothing until it is corrected, and then calls a tool, even when it may not."""
    is_corrected = "A note from the workflow" in str(prompt.messages[-1]["content"])
    return worst_case()(prompt) if is_corrected else ""


@generations
def test_corrections_and_wind_downs_reach_the_ceiling(n8n, generation):
    canvas = team(2, boss=3, generation=generation).guard_models(maxModelCalls=0)
    calls, response = play(n8n, never_right_at_first, canvas)
    assert (len(calls), response.status_code) == (ceiling(canvas)[0], 200) == (7 + 2 * 5, 200)


@generations
def test_parallel_calls_reach_max_model_calls_and_no_more(n8n, generation):
    top = caller("a", generation=generation).guard_models(maxModelCalls=9)
    system = top, sub_workflow("a", 3, generation).guard_models()
    assert (len(play(n8n, worst_case(4), *system)[0]), True) == ceiling(*system) == (9, True)


def fix(canvas, guard=False):
    assert list(edit([Graph(canvas.json)], list(RULES.values()), guard))


def test_retry_on_fail_restarts_an_agent_until_it_is_fixed(n8n):
    canvas = team(boss=2, onError="continueRegularOutput", **RETRY)
    canvas.tool("Sum", "Boss")
    left = iter(range(30))

    def script(prompt):
        return "Enough." if next(left, None) is None else worst_case()(prompt)

    assert found("retry-restarts-agent", canvas) == {"Boss": "error"}
    assert len(play(n8n, script, canvas)[0]) == 31
    fix(canvas)
    assert len(play(n8n, worst_case(), canvas)[0]) == ceiling(canvas)[0] == 2


def first_result(n8n, canvas):
    def script(prompt):
        return "Done." if prompt.results else worst_case()(prompt)

    calls, _ = play(n8n, script, canvas)
    return next(result.text for call in calls for result in call.prompt.results).strip('"')


def test_an_older_agent_loses_a_tool_error_until_it_is_fixed(n8n):
    canvas = team(generation=2)
    canvas.tool("Date", "Boss", BASE + "dateTimeTool", {"operation": "formatDate", "date": "x"}, 2)
    assert (found("tool-error-lost", canvas), first_result(n8n, canvas)) == ({"Date": "hint"}, "")
    fix(canvas)
    assert "Invalid date" in first_result(n8n, canvas)


def test_the_legacy_order_empties_results_until_it_is_fixed(n8n):
    canvas = team(2)
    del canvas.json["settings"]["executionOrder"]
    assert found("no-execution-order", canvas) == {"Boss": "warning"}
    assert first_result(n8n, canvas) == ""
    fix(canvas)
    assert first_result(n8n, canvas) != ""


@pytest.mark.parametrize(
    ("rule", "names", "task"),
    [
        ("tool-name-clash", ["注文", "請求"], "={{ $fromAI('task') }}"),
        ("from-ai-clash", ["A"], "={{ $fromAI('task', 'a') }} {{ $fromAI('task', 'b') }}"),
        ("from-ai-invalid", ["A"], "={{ $fromAI('the task') }}"),
    ],
)
def test_a_tool_that_n8n_cannot_load_fails_the_agent(n8n, rule, names, task):
    canvas = team()
    for name in names:
        canvas.specialist(name, "Boss", task=task)
    calls, response = play(n8n, lambda _: "Hello.", canvas)
    assert (list(found(rule, canvas).values()), calls, response.status_code) == (["error"], [], 500)


@generations
def test_ping_pong_stops_at_five_calls_after_add_guard(n8n, generation, tmp_path):
    def script(prompt):
        if prompt.agent != "Boss":
            return json.dumps(
                {"status": "out_of_scope", "summary": "Not mine.", "data": {}, "missing": []}
            )
        if prompt.results and "needs_human" in prompt.results[-1].text:
            return "A person will take over."
        return ToolCall(f"S{len(prompt.results) % 2 + 1}", {"task": "Shipping was charged twice."})

    canvas, path = team(None, None, generation=generation), tmp_path / "team.json"
    assert len(play(n8n, script, canvas)[0]) == 20
    path.write_text(json.dumps(canvas.json))
    CliRunner().invoke(app, ["lint", str(path), "--add-guard"], catch_exceptions=False)
    canvas.json = json.loads(path.read_bytes())
    calls, response = play(n8n, script, canvas)
    assert (len(calls), response.json()) == (5, {"output": "A person will take over."})


def test_lint_reads_a_live_n8n(n8n):
    workflow = n8n.deploy(sub_workflow("a", 3).json, caller("a").json)
    arguments = ["lint", "--format", "json", "--url"]
    for url in n8n.url, f"{n8n.url}/workflow/{workflow.id}":
        result = CliRunner().invoke(app, [*arguments, url], env={"N8N_API_KEY": n8n.client.api_key})
        ceilings = {w["id"]: w["ceiling"] for w in json.loads(result.stdout)["workflows"]}
        assert ceilings[workflow.id]["model_calls"] == 40
    assert len(list(n8n.client.workflows(page_size=1))) == len(list(n8n.client.workflows())) > 1
    refused = CliRunner().invoke(app, [*arguments, n8n.url], env={"N8N_API_KEY": "wrong"})
    assert (refused.exit_code, "does not accept the API key" in refused.stderr) == (2, True)
