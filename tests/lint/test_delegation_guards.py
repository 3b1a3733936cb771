"""What `--add-guard` moves, what it leaves, and what it says."""

import copy

import pytest

from hardwall.lint.catalog import RULES
from tests.support.lint_canvas import AI, BASE, Canvas, add_guard, sub_workflow, team

GUARD = "Delegation Guard"


def holder(canvas, tool):
    return canvas.json["connections"][tool]["ai_tool"][0][0]["node"]


def test_each_tool_gets_a_sentence():
    canvas, plain = team(3, guard={}), Canvas(id="plain")
    plain.entry()
    canvas.tool("Plain", "Boss")
    canvas.specialist("New", "Boss")
    for name, target in ("Near", "a"), ("Save", "plain"), ("Create Todo", "x"), ("Mail Agent", "y"):
        canvas.workflow_tool(name, "Boss", target)
    canvas.tool("Ask Me", canvas.specialist("Careful", "Boss"), BASE + "slackHitlTool")
    canvas.guard_models()
    nodes = copy.deepcopy(canvas.json["nodes"])
    assert add_guard(canvas, sub_workflow("a").guard_models(), plain) == [
        'Left "Plain" unguarded: it is not a specialist.',
        'Left "Save" unguarded: its sub-workflow runs no agent.',
        'Left "Create Todo" unguarded: its sub-workflow is not at hand. If that runs an agent, '
        "name its file too.",
        'Left "Careful" unguarded: an approval cannot pause behind a guard.',
        'Moved "New" behind "Guard". A short note on how to decline will follow its "task".',
        'Moved "Near" behind "Guard". Its arguments pass unchanged.',
        'Moved "Mail Agent" behind "Guard", going by its name, since its sub-workflow is not at '
        "hand. Its arguments pass unchanged.",
    ]
    moved = [
        n for n in canvas.json["connections"] if "'Guard'" in str(canvas.json["connections"][n])
    ]
    assert moved == ["S1", "New", "Near", "Mail Agent"]
    assert canvas.json["nodes"] == nodes


def test_an_output_parser_changes_nothing_about_the_guard():
    canvas = team(3).guard_models()
    canvas.add("Shape", AI + "outputParserStructured", 1.2, {"jsonSchemaExample": '{"score": 1}'})
    canvas.wire("Shape", "S1", "ai_outputParser")
    canvas["S1"]["parameters"]["hasOutputParser"] = True
    assert add_guard(canvas)[1].endswith("Its arguments pass unchanged.")
    assert canvas.json["nodes"][-1]["parameters"] == {}


@pytest.mark.parametrize("guard", [{"contract": "required"}, {"mode": "plainTools"}, "shared"])
def test_a_guard_that_would_change_the_newcomer_is_not_reused(guard):
    canvas = team(3, guard={} if guard == "shared" else guard)
    if guard == "shared":
        canvas.wire("Guard", canvas.agent("Other", "Boss"), "ai_tool")
    canvas.specialist("New", "Boss")
    add_guard(canvas)
    assert (holder(canvas, "S1"), holder(canvas, "New")) == ("Guard", GUARD)


def test_the_budget_follows_a_raised_max_iterations():
    canvas = team(3, boss=60).guard_models()
    assert add_guard(canvas)[0] == f'Added "{GUARD}" under "Boss". It allows 60 delegations a turn.'
    assert canvas.json["nodes"][-1]["parameters"] == {"maxDelegations": 60}


@pytest.mark.parametrize(
    ("version", "kind", "expected"),
    [
        (1.5, None, "Boss"),
        (1.5, "toolsAgent", GUARD),
        (1.6, None, GUARD),
        (1.7, "reActAgent", "Boss"),
    ],
)
def test_only_a_tools_agent_gets_a_guard(version, kind, expected):
    canvas = team(3, generation=2)
    canvas["Boss"]["typeVersion"] = version
    canvas["Boss"]["parameters"]["agent"] = kind
    add_guard(canvas)
    assert holder(canvas, "S1") == expected


@pytest.mark.parametrize(
    ("kind", "parameters", "output", "expected"),
    [
        ("set", {}, 0, GUARD),
        ("code", {}, 0, "Boss"),
        ("splitInBatches", {}, 1, GUARD),
        ("splitInBatches", {}, 0, "Boss"),
        ("splitInBatches", {"batchSize": 5}, 1, "Boss"),
    ],
)
def test_a_batch_size_matters_only_where_several_items_can_arrive(
    kind, parameters, output, expected
):
    canvas = Canvas(generation=2)
    canvas.agent("Boss", canvas.step("Before", kind, canvas.chat(), parameters, 3), output=output)
    canvas["Boss"]["parameters"]["options"]["batching"] = {"batchSize": 4}
    canvas.specialist("S1", "Boss")
    add_guard(canvas)
    assert holder(canvas, "S1") == expected


def test_fix_sets_the_order_that_add_guard_alone_leaves():
    canvas = team(3)
    canvas.step("Log", "noOp", "Chat")
    del canvas.json["settings"]["executionOrder"]
    assert "would reorder this workflow's branches" in add_guard(canvas)[0]
    assert "executionOrder" not in canvas.json["settings"]
    add_guard(canvas, fixes=list(RULES.values()))
    assert (holder(canvas, "S1"), canvas.json["settings"]["executionOrder"]) == (GUARD, "v1")
