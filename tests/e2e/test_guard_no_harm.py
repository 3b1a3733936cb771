"""Healthy teams in real n8n, run behind each guard with nothing set, and without one."""

import itertools
import json
import threading

import pytest

from hardwall.n8n.builders import nodes
from hardwall.n8n.builders.parameters import Expression, from_ai
from hardwall.n8n.builders.workflow import Node
from hardwall.testing import HttpError, ToolCall
from tests.support.cloud_rig import CLOUD, rig_for
from tests.support.guard_rig import (
    AI,
    SPECIALISTS,
    VERSIONS,
    Rig,
    answers,
    ask,
    code_tool,
    contract,
    in_turn,
    plan,
)

ARTICLE = "# Lamps\n\n" + 'A lamp {with braces} cannot fail, says "status" [1].\n\n' * 120 + "FIN"


@pytest.fixture(scope="module", params=VERSIONS)
def version(request):
    return request.param


@pytest.fixture(scope="module", params=[True, False, CLOUD], ids=["guarded", "unguarded", CLOUD])
def guarded(request):
    return request.param


node_only = pytest.mark.parametrize(
    "guarded", [True, False], indirect=True, ids=["guarded", "unguarded"]
)


def without_note(guarded):
    """The guard workflow takes every tool for an agent that reads prose, unless it is told."""
    return {"note": False} if guarded == CLOUD else {}


def build(n8n, version, guarded):
    rig = rig_for(n8n, version, guarded, max_iterations=30)
    into = rig.port(guarded)
    rig.agent_tool("Billing", into)
    rig.agent_tool("Orders", into)
    rig.specialist("sub-workflow", "Sales", into)
    rig.plug(code_tool("Book"), rig.triage)
    return rig.deploy(n8n)


@pytest.fixture(scope="module")
def team(n8n, version, guarded):
    return build(n8n, version, guarded)


def first_lines(run, agent):
    return [task.split("\n")[0] for task in run.tasks(agent)]


def test_any_answer_arrives_exactly_as_without_the_guard(n8n, version):
    replies = [
        ARTICLE,
        "```python\ndef f():\n    return {'status': 'ok'\n```",
        '{"status": "success", "summary": "Three lamps", "id": 12345678901234567891}',
        "<html><body><p>Error: 404 pages, and how to design them</p></body></html>",
    ]
    steps = [
        ask(name, f"Write part {n}", "post") for name in ("Billing", "Sales") for n in range(4)
    ]
    bare, node, workflow = (
        build(n8n, version, guarded).run(
            plan(*steps), Billing=in_turn(*replies), Sales=in_turn(*replies)
        )
        for guarded in (False, True, CLOUD)
    )
    assert node.texts == bare.texts
    # AI Agent 2 indents the result of a sub-workflow, which Billing has become.
    assert [*map(json.loads, workflow.texts)] == [*map(json.loads, bare.texts)]
    for run in node, workflow:
        assert "FIN" in run.texts[0]
        assert run.decisions() == ["passed"] * 8


def test_an_article_before_a_contract_arrives(team):
    reply = f"{ARTICLE}\n\n{contract('resolved', 'See above.')}"
    run = team.run(plan(ask("Billing", "Write")), Billing=lambda _: reply)
    assert json.dumps(ARTICLE)[1:-1] in run.texts[0]


@pytest.mark.parametrize(
    "write",
    [ask("Billing", "Book lunch"), ask("Orders", "Book lunch"), ToolCall("Book", {"input": "x"})],
    ids=["same specialist", "another", "a tool on the agent"],
)
def test_a_read_after_a_write_is_fresh(team, guarded, write):
    lists = iter(["No events.", "Lunch at one."])
    read = ask("Billing", "List the events")
    run = team.run(
        plan(read, write, read), Billing=lambda p: next(lists) if "List" in p.task else "Booked."
    )
    if guarded == CLOUD and write.name == "Book":
        # It cannot see that call, so it says that nothing ran and how to have it run.
        assert "want a second run" in run.texts[2]
    else:
        assert "Lunch at one." in run.texts[2]


@pytest.mark.parametrize("at_once", [False, True], ids=["in turn", "at once"])
def test_hold_ship_hold_runs_three_times(team, version, guarded, at_once):
    steps = [ask("Billing", f"Set {state}", "order") for state in ("hold", "ship", "hold")]
    run = team.run(plan(steps) if at_once else plan(*steps))
    ran = sorted(first_lines(run, "Billing"))
    if at_once and (version, guarded) == (2.2, CLOUD):
        # Parallel calls arrive in any order, and two identical ones in a row run once.
        ran += ["Set hold"] * run.decisions().count("identical_call")
    assert sorted(ran) == ["Set hold", "Set hold", "Set ship"]


@pytest.mark.parametrize(
    "finder",
    [ask("Orders", "Find the order", "refund"), ToolCall("Book", {"input": "x"})],
    ids=["a specialist", "a tool on the agent"],
)
def test_a_specialist_is_asked_again_once_its_question_has_an_answer(team, guarded, finder):
    is_unseen = guarded == CLOUD and finder.name == "Book"
    refund = ask("Billing", "Refund the order", "refund")
    billing = in_turn(contract("pending_info", missing=["order id"]), "Refunded.")
    run = team.run(plan(refund, finder, refund), Billing=billing)
    assert ("want a second run" if is_unseen else "Refunded.") in run.texts[2]


def test_a_second_parcel_under_the_same_topic_is_traced(team):
    steps = [ask("Orders", f"Trace {parcel}", "support") for parcel in ("PK-1001", "PK-1002")]
    orders = in_turn(contract("needs_human", "Lost.", data={"parcel": "PK-1001"}), "In Lyon.")
    run = team.run(plan(*steps), Orders=orders)
    assert "In Lyon." in run.texts[1]
    assert "PK-1001" not in run.texts[1]


def test_a_specialist_that_rejected_one_question_gets_the_next(team):
    steps = plan(
        ask("Billing", "Where is it?", "order"),
        ask("Orders", "Where is it?", "order"),
        ask("Billing", "Refund the fee", "order"),
    )
    run = team.run(steps, Billing=in_turn(contract("out_of_scope"), "Refunded."))
    assert "Refunded." in run.texts[2]


def test_a_call_that_met_an_error_can_be_repeated(team):
    billing = in_turn(HttpError(400, "Busy."), "Written.")
    run = team.run(plan(*[ask("Billing", "Write")] * 2), Billing=billing)
    assert "Written." in run.texts[1]


def test_twelve_posts_in_one_message_are_all_written(team):
    posts = [ask("Billing", f"A post on {subject}", "posts") for subject in "abcdefghijkl"]
    run = team.run(plan(posts), Billing=lambda p: "Text: " + p.task.split("\n")[0])
    for call, text in zip(posts, run.texts, strict=True):
        assert f"Text: {call.arguments['task']}" in text


def test_twenty_delegations_are_all_served(team):
    steps = [ask(SPECIALISTS[n % 3], f"Step {n}", "work") for n in range(20)]
    run = team.run(plan(*steps), Billing=lambda _: "Done it.", Orders=answers("resolved"))
    assert run.count(*SPECIALISTS) == 20
    assert not any("needs_human" in text for text in run.texts)


def test_parallel_calls_still_overlap_on_agent_2(n8n, guarded):
    together = threading.Barrier(3, timeout=30)
    posts = [ask("Billing", f"A post on {subject}", "posts") for subject in "abc"]
    run = build(n8n, 2.2, guarded).run(plan(posts), Billing=lambda _: str(together.wait()))
    assert run.count("Billing") == 3


def test_nothing_is_added_to_a_workflow_tools_task(n8n, version, guarded):
    rig = rig_for(n8n, version, guarded)
    save = nodes.javascript_code("Save", "return [{json: {title: $json.task}}];")
    rig.workflow_tool(
        "Todo",
        rig.port(guarded, **without_note(guarded)),
        save,
        values={"task": from_ai("task", "Title")},
    )
    run = rig.deploy(n8n).run(plan(ask("Todo", "Buy milk")))
    assert json.loads(run.texts[0]) == [{"title": "Buy milk"}]


def test_the_fields_beside_a_contract_arrive(n8n, version, guarded):
    rig = rig_for(n8n, version, guarded)
    reply = nodes.set_text("Reply", {"output": contract("resolved"), "link": "/files/7"})
    rig.workflow_tool("Make", rig.port(guarded), reply)
    assert "/files/7" in rig.deploy(n8n).run(plan(ToolCall("Make", {"input": "x"}))).texts[0]


def test_a_specialist_with_an_output_parser_gives_its_output(n8n, version, guarded):
    rig = rig_for(n8n, version, guarded)
    writer = rig.agent_tool(
        "Billing", rig.port(guarded, **without_note(guarded)), hasOutputParser=True
    )
    example = {"jsonSchemaExample": '{"title": "text"}'}
    rig.plug(
        Node("Parser", f"{AI}.outputParserStructured", 1.3, example, "ai_outputParser"), writer
    )
    answer = {"output": {"title": "Lamps"}}
    run = rig.deploy(n8n).run(
        plan(ask("Billing", "Name it")),
        Billing=lambda _: ToolCall("format_final_json_response", answer),
    )
    assert json.loads(run.texts[0]) == [answer]
    assert run.tasks("Billing") == ["Name it"]


def test_a_writer_whose_note_is_turned_off_gets_its_task_alone(n8n, version, guarded):
    rig = rig_for(n8n, version, guarded)
    rows = {"specialist": [{"name": "Billing", "note": False}]}
    rig.agent_tool("Billing", rig.port(guarded, specialists=rows))
    run = rig.deploy(n8n).run(plan(ask("Billing", "Write it")), Billing=lambda _: "An article.")
    assert run.tasks("Billing") == ["Write it"]


def test_a_specialist_whose_prompt_takes_nothing_from_the_model_works(n8n, version, guarded):
    rig = rig_for(n8n, version, guarded)
    rig.agent_tool(
        "Billing", rig.port(guarded, **without_note(guarded)), Expression("{{ $json.text }}")
    )
    run = rig.deploy(n8n).run(plan(ToolCall("Billing")), Billing=lambda _: "Gladly.")
    assert (run.tasks("Billing"), json.loads(run.texts[0])) == (["Help"], [{"output": "Gladly."}])


@node_only
def test_plain_tools_serve_a_dozen_writes_and_a_read_after_each(n8n, version, guarded):
    rig = Rig(version, max_iterations=30)
    into = rig.port(guarded, mode="plainTools")
    rig.plug(code_tool("Write"), into)
    rig.plug(code_tool("Check", "return 'fine';"), into)
    pairs = (
        [ToolCall("Write", {"input": c}), ToolCall("Check", {"input": ""})] for c in "aAbcdefghijk"
    )
    run = rig.deploy(n8n).run(plan(*itertools.chain(*pairs)))
    assert len(run.texts) == 24
    assert not any("hardwall" in text for text in run.texts)


@node_only
def test_a_node_tool_that_hands_on_its_input_has_answered(n8n, guarded):
    rig = Rig(3.1)
    parameters = {"toolDescription": "Stamp", "operation": "getCurrentDate"}
    parameters["options"] = {"includeInputFields": True}
    stamp = Node("Stamp", "n8n-nodes-base.dateTimeTool", 2, parameters, "ai_tool")
    rig.plug(stamp, rig.port(guarded))
    assert "currentDate" in rig.deploy(n8n).run(plan(ToolCall("Stamp"))).texts[0]
