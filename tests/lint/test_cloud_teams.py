import copy
import json

import pytest

from hardwall.cloud.outcome import outcome_clipboard
from hardwall.cloud.tool import call_text, tool_clipboard
from hardwall.n8n.builders.parameters import from_ai
from tests.support.lint_canvas import (
    AI,
    Canvas,
    add_guard,
    batched,
    ceiling,
    cloud_caller,
    cloud_guard,
    fix,
    found,
    guard_tool_parameters,
    reports,
    sub_workflow,
)


def shop(**options):
    return cloud_caller("a", "b", **options), sub_workflow("a", 5), sub_workflow("b", 3)


def fields(canvas, tool="Ask a"):
    return canvas[tool]["parameters"]["workflowInputs"]["value"]


def with_outcome(canvas):
    outcome = outcome_clipboard()
    canvas.json["nodes"] += outcome["nodes"]
    canvas.json["connections"] |= outcome["connections"]
    canvas.wire("Boss", "Agent's answer")
    return canvas


@pytest.mark.parametrize("generation", [2, 3])
def test_a_correct_team_is_clean_and_its_tree_shows_the_specialists(generation):
    boss, *specialists = shop(generation=generation)
    boss["Ask b"]["parameters"]["description"] = "Finds a parcel."
    fields(boss)["specialist"] = "https://example.com/workflow/a?tab=1"
    every = reports(with_outcome(boss), *specialists, cloud_guard())
    assert [report.findings for report in every] == [[]] * 4
    assert [(b.node, b.parent, b.limit) for b in every[0].tree] == [
        *[("Boss", None, 10), ("Ask a", 0, 24), ("a", 1, 5), ("Ask b", 0, 24), ("b", 3, 3)]
    ]
    assert every[0].ceiling[:2] == (10 + 24 * 5, True)


def test_the_tools_share_one_count_and_each_may_have_its_own_limit():
    boss, *specialists = shop()
    assert ceiling(boss, *specialists, cloud_guard(maxDelegations=4)) == (10 + 4 * 5, True)
    fields(boss)["options"] = json.dumps({"maxDelegations": 1})
    assert ceiling(boss, *specialists, cloud_guard(maxDelegations=4)) == (10 + 5 + 3 * 3, True)
    fields(boss)["options"] = "={{ $json.options }}"
    assert ceiling(boss, *specialists, cloud_guard()) == (None, False)


def test_without_the_guard_at_hand_the_default_is_assumed_and_said():
    report, *_ = reports(*shop())
    assert report.ceiling[:2] == (130, False)
    assert "Settings of the guard workflow are not at hand" in report.ceiling.describe()
    assert found("no-delegation-budget,guard-tool-unfinished", *shop()) == {}


def test_model_guards_do_not_count_across_the_guard_workflow():
    canvases = [canvas.guard_models(maxModelCalls=9) for canvas in shop()]
    assert ceiling(*canvases, cloud_guard()) == (21 + 24 * 11, True)


def test_rules_and_cycles_reach_the_real_specialist():
    boss, first, second = shop()
    first.memory("a")
    assert found("specialist-memory", boss, first, second, cloud_guard()) == {"a": "warning"}
    for canvas, own, other in (first, "a", "b"), (second, "b", "a"):
        canvas.tool("Other", own, AI + "toolWorkflow", guard_tool_parameters("Other", other), 2.2)
    assert found("delegation-cycle", boss, first, second, cloud_guard()) == dict.fromkeys(
        "ab", "error"
    )
    assert found("sub-workflow-unknown", boss, second, cloud_guard()).keys() == {"Ask a", "Other"}


@pytest.mark.parametrize(
    ("field", "value", "words"),
    [
        ("specialist", "", "names no workflow"),
        ("specialist", None, "names no workflow"),
        ("specialist", "The billing one", "names no workflow"),
        ("specialist", "g", "the guard itself"),
        ("task", "", "task is empty"),
        ("task", "Refund it.", "has no $fromAI"),
        ("call", "", "lacks the guard's expression"),
        ("call", "{{ JSON.stringify({ turn: 1, items: 1 }) }}", "lacks the guard's expression"),
        ("data_schema", "{type: object}", "not JSON"),
        ("options", '{"maxDelegation": 3}', "no setting 'maxDelegation'"),
        ("options", '{"taskFields": "prompt"}', "none of the taskFields"),
    ],
)
def test_a_mistake_in_a_tool_is_one_finding(field, value, words):
    boss = cloud_caller("a")
    fields(boss)[field] = value
    if value is None:
        del fields(boss)[field]
    (finding,) = reports(boss, sub_workflow("a"), cloud_guard())[0].findings
    assert (finding.nodes, words in finding.message) == (["Ask a"], True)


def test_a_tool_filled_in_by_hand_has_its_task_in_call():
    boss = cloud_caller("a")
    del fields(boss)["task"]
    fields(boss)["call"] = "=" + call_text(with_task=True).template
    assert not reports(boss, sub_workflow("a"), cloud_guard())[0].findings


def test_a_tool_that_skips_the_guard_or_has_chosen_none():
    boss = cloud_caller("a")
    boss["Ask a"]["parameters"]["workflowId"]["value"] = "a"
    assert found("guard-tool-unfinished", boss, sub_workflow("a")) == {"Ask a": "error"}
    boss["Ask a"]["parameters"] = tool_clipboard()["nodes"][0]["parameters"]
    assert "It calls no workflow yet." in str(reports(boss)[0].findings)


def test_the_topic_does_not_pass_for_a_described_task():
    boss = cloud_caller("a", task=from_ai("task", ""))
    assert found("task-undescribed", boss) == {"Ask a": "warning"}


@pytest.mark.parametrize("generation", [2, 3])
def test_a_batch_straight_into_the_agent_gets_a_loop(generation):
    boss = batched(cloud_caller("a", generation=generation))
    assert found("mixed-items", boss) == {"Boss": "error"}
    assert fix(boss) == ['Fixed mixed-items at "Boss".']
    assert reports(boss, sub_workflow("a"), cloud_guard())[0].findings == []


def test_no_loop_is_added_that_would_leave_the_outcome_outside():
    boss = with_outcome(batched(cloud_caller("a")))
    assert (fix(boss), "must go inside the loop" in reports(boss)[0].findings[0].fix) == ([], True)


def test_add_guard_adds_no_second_guard():
    canvases = shop()
    assert not [note for note in add_guard(*canvases) if "Delegation Guard" in note]


def test_an_older_guard_is_reported_once():
    older = Canvas()
    older.json = copy.deepcopy(cloud_guard().json)
    for parameters in (node["parameters"] for node in older.json["nodes"]):
        if "pythonCode" in parameters:
            parameters["pythonCode"] = "# Hardwall 0.0.9 guard workflow.\nreturn []"
    assert [finding.rule for finding in reports(older)[0].findings] == ["outdated-snippet"]
