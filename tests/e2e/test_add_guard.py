"""Workflows in real n8n, each of which must do the same with and without `--add-guard`."""

import json

import pytest
from click.testing import CliRunner

from hardwall.cli.main import app
from hardwall.testing import HttpError, ToolCall
from tests.support.lint_canvas import AI, TASK, Canvas, team

generations = pytest.mark.parametrize("generation", [2, 3])
ARTICLE = "# Lamps\n\n" + 'A "warm" bulb suits the hall, and costs €3 a year.\n\n' * 100


@pytest.fixture(params=[False, True], ids=["as it is", "after add-guard"])
def guarded(request):
    return request.param


@pytest.fixture
def deploy(hardwall_team, tmp_path, guarded):
    """Deploys the canvases. `behind` is what the command must have put behind a guard."""

    def deployed(*canvases, behind, **options):
        for number, canvas in enumerate(canvases):
            (tmp_path / f"{number}.json").write_text(json.dumps(canvas.json))
        if guarded:
            CliRunner().invoke(app, ["lint", str(tmp_path), "--add-guard"], catch_exceptions=False)
            connections = json.loads((tmp_path / "0.json").read_bytes())["connections"]
            assert [n for n in connections if "Delegation Guard" in str(connections[n])] == behind
        return hardwall_team(tmp_path, **options)

    return deployed


def asking(tool, /, **arguments):
    """An orchestrator that makes one call, and answers with what it received."""
    return lambda prompt: prompt.results[0].text if prompt.results else ToolCall(tool, arguments)


def output_in(answer):
    (item,) = json.loads(answer)
    return item["output"]


@generations
def test_an_article_json_and_a_parsers_output_arrive_whole(deploy, generation):
    canvas, review = team(3, 3, generation=generation), {"status": "rejected", "score": 2}
    shape = {"jsonSchemaExample": json.dumps(review)}
    canvas.wire(
        canvas.add("Shape", AI + "outputParserStructured", 1.3, shape), "S2", "ai_outputParser"
    )
    canvas["S2"]["parameters"]["hasOutputParser"] = True
    support = deploy(canvas, behind=["S1", "S2"])
    parsed = ToolCall("format_final_json_response", {"output": review})
    for name, reply, expected in (
        ("S1", ARTICLE, ARTICLE),
        ("S1", json.dumps(review), json.dumps(review)),
        ("S2", parsed, review),
    ):
        run = support.run("Go", models={"Boss": asking(name, task="Write."), name: reply})
        assert output_in(run.answer) == expected


@generations
@pytest.mark.parametrize("sub_workflow", ["absent", "plain", "with an agent"])
def test_a_todo_is_saved_under_its_own_title(deploy, generation, sub_workflow):
    canvas = team(3, generation=generation)
    canvas.workflow_tool("Create Todo", "Boss", "todo", {"task": TASK})
    todo = Canvas("Todo", id="todo", generation=generation)
    todo.step("Save", "todoist", todo.entry(), {"task": "={{ $json.task }}"})
    behind, stub, canvases = ["S1"], "Save", [canvas, todo]
    if sub_workflow == "absent":
        stub, canvases = "Create Todo", [canvas]
    if sub_workflow == "with an agent":
        todo.agent("Confirm", "Save")
        behind.append("Create Todo")
    support = deploy(*canvases, behind=behind, stubs={stub: {"output": "Saved."}})
    models = {"Boss": asking("Create Todo", task="Buy milk"), "Confirm": "Saved."}
    run = support.run("Go", models=models)
    titles = [call["task"] for call in run.calls_to(stub)]
    assert (titles, output_in(run.answer)) == (["Buy milk"], "Saved.")


@generations
def test_a_file_with_no_settings_runs(deploy, generation, guarded):
    canvas = team(3, generation=generation)
    del canvas.json["settings"], canvas.json["name"]
    models = {"Boss": asking("S1", task="Write."), "S1": "Written."}
    run = deploy(canvas, behind=["S1"]).run("Go", models=models)
    assert run.error is None
    run.assert_delegated("S1")
    # Under the older order, AI Agent 3 answers before its specialist has run.
    if generation == 2 or guarded:
        assert output_in(run.answer) == "Written."


@generations
def test_the_branches_of_a_file_with_no_settings_keep_their_order(deploy, generation):
    canvas = team(3, generation=generation)
    del canvas.json["settings"]
    # Under v1 the upper branch would send the receipt before the charge was made.
    canvas.step("Receipt", "gmail", canvas.step("Prepare", "noOp", "Chat"))
    canvas.step("Charge", "stripe", "Chat")
    canvas["Prepare"]["position"] = [0, -900]
    stubs = {"Receipt": {}, "Charge": {}}
    support = deploy(canvas, behind=["S1"] if generation == 2 else [], stubs=stubs)
    run = support.run("Go", models={"Boss": "Hello."})
    assert (run.error, [call.name for call in run.stub_calls]) == (None, ["Charge", "Receipt"])


@generations
def test_an_argument_named_tool_arrives(deploy, generation):
    canvas = team(3, generation=generation)
    canvas.specialist("Hire", "Boss", task="=Find a {{ $fromAI('tool') }}")
    support = deploy(canvas, behind=["S1", "Hire"] if generation == 2 else ["S1"])
    run = support.run("Go", models={"Boss": asking("Hire", tool="drill"), "Hire": lambda p: p.task})
    assert output_in(run.answer) == "Find a drill"


def for_two_items(generation):
    canvas = Canvas(generation=generation)
    code = {"jsCode": "return [{ chatInput: 'One' }, { chatInput: 'Two' }];"}
    canvas.agent("Boss", canvas.step("Items", "code", canvas.chat(), code, 2))
    canvas.specialist("S1", "Boss")
    return canvas


def assert_two_delegations(support):
    run = support.run("Go", models={"Boss": asking("S1", task="Write."), "S1": "Written."})
    assert (run.error, len(run.model.calls("S1"))) == (None, 2)


@generations
def test_an_agent_with_a_batch_size_runs(deploy, generation):
    canvas = for_two_items(generation)
    canvas["Boss"]["parameters"]["options"]["batching"] = {"batchSize": 2}
    assert_two_delegations(deploy(canvas, behind=[] if generation == 2 else ["S1"]))


def add_approval(canvas, holder):
    """One that asks in the workflow's own chat, and so reaches nothing outside."""
    parameters = {"message": "May I?", "options": {}}
    canvas.tool("Sum", canvas.tool("Approval", holder, AI + "chatHitlTool", parameters, 1.3))


@generations
def test_a_batch_runs_beside_an_approval(deploy, generation):
    canvas = for_two_items(generation)
    add_approval(canvas, "Boss")
    behind = ["S1"] if generation == 2 else []
    assert_two_delegations(deploy(canvas, behind=behind, allow=["Approval"]))


@generations
@pytest.mark.parametrize("holder", ["Boss", "S2"])
def test_a_team_with_an_approval_runs(deploy, generation, holder):
    canvas = team(3, 3, generation=generation)
    add_approval(canvas, holder)
    support = deploy(canvas, behind=["S1"] if holder == "S2" else ["S1", "S2"], allow=["Approval"])
    run = support.run("Go", models={"Boss": asking("S1", task="Write."), "S1": "Written."})
    assert output_in(run.answer) == "Written."


@generations
def test_a_shared_model_and_a_fallback_model_keep_their_parts(deploy, generation):
    canvas = team(3, generation=generation)
    del canvas.json["connections"]["S1 Model"]
    canvas.wire("Boss Model", "S1", "ai_languageModel")
    canvas.fallback("S1")
    models = {"Boss": asking("S1", task="Write."), "S1": [HttpError(400, "Down."), "Written."]}
    assert output_in(deploy(canvas, behind=["S1"]).run("Go", models=models).answer) == "Written."


@generations
def test_a_lone_agent_that_loops_ends_in_an_answer(deploy, generation, guarded):
    canvas = Canvas(generation=generation)
    canvas.tool("Sum", canvas.agent("Boss", canvas.chat(), 5))

    def looping(prompt):
        return "I gave up." if prompt.tool_choice == "none" else ToolCall("Sum", {"input": "1+1"})

    run = deploy(canvas, behind=[]).run("Go", models={"Boss": looping})
    assert (run.answer == "I gave up.") == guarded


@generations
def test_an_agent_with_a_raised_limit_is_served_throughout(deploy, generation):
    calls = [ToolCall("S1", {"task": f"Write post {n}."}) for n in range(26)]
    support = deploy(team(3, boss=30, generation=generation), behind=["S1"])
    run = support.run("Go", models={"Boss": [calls, "Done."], "S1": "Written."})
    run.assert_delegated("S1", times=26)
