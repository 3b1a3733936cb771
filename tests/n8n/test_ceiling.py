import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hardwall.n8n.workflows.traversal import cycles, depth_first, reachable
from tests.support import flows, model_nodes
from tests.support.lint_canvas import (
    AI,
    BASE,
    COUNTER,
    Canvas,
    batched,
    caller,
    ceiling,
    found,
    reports,
    sub_workflow,
    team,
    walled,
)

NONE = None, False


@pytest.mark.parametrize(
    ("canvas", "expected"),
    [
        (team(None, None, None), (110, False)),
        (team(10, 10, 6, 3, boss=10), (110, False)),
        (team(6, 6, 6, 3, boss=5), (35, False)),
        (team(6, 5, 4, boss=8), (56, False)),
        (team(), (10, True)),
        (team("=4", boss="={{ 3 }}"), (15, False)),
        (team("={{ $json.limit }}"), NONE),
        (team(None, guard={}), (250, True)),
        (team(4, boss=2, guard={"maxDelegations": 5}), (22, True)),
        (team(4, guard={"maxDelegations": "={{ $json.n }}"}), NONE),
        (team(5, 3, guard={"mode": "plainTools"}), (10 + 30 * 5 + 30 * 3, True)),
        (team(5, 3, guard={"mode": "plainTools", "maxCalls": 3, "maxCallsPerTool": 2}), (23, True)),
        (team(None, generation=2, retryOnFail=True), (330, False)),
        (team(None, generation=2, retryOnFail=True, maxTries=99), (550, False)),
        (team(None, retryOnFail=True, onError="continueErrorOutput"), NONE),
    ],
)
def test_teams(canvas, expected):
    assert ceiling(canvas) == expected


def test_a_third_level_multiplies_and_a_guard_above_it_is_no_bound():
    for guard, expected in (None, 1110), ({}, 10 + 24 * 110):
        canvas = team(None, guard=guard)
        canvas.specialist("Deep", "S1")
        assert ceiling(canvas) == (expected, False)


def test_one_specialist_beside_the_guard_undoes_the_bound():
    canvas = team(6, guard={"maxDelegations": 8})
    canvas.specialist("Free", "Boss", 2)
    assert ceiling(canvas) == (10 + 8 * 6 + 2 * 2, False)


def test_disabled_nodes_do_not_count():
    canvas = team(9, 3)
    canvas["S1"]["disabled"] = True
    canvas.agent("Last", canvas.step("Off", "if", "Boss", disabled=True), 1)
    assert ceiling(canvas) == (41, False)
    canvas["Boss"]["disabled"] = True
    assert ceiling(canvas) == (1, True)


def test_sub_workflows_are_followed_and_a_missing_one_is_not_zero():
    assert ceiling(caller("a", "b"), sub_workflow("a", 3), sub_workflow("b", 5)) == (60, False)
    (report, _) = reports(caller("a", "b"), sub_workflow("a", 3))
    assert report.ceiling.model_calls is None
    assert "id b was not found" in report.ceiling.gap


@pytest.mark.parametrize("target", ["", None, "={{ $json.id }}", [], {"a": 1}])
def test_a_target_that_is_not_an_id_is_unknown(target):
    assert ceiling(caller(target)) == NONE


def test_a_download_without_an_id_is_found_by_name_and_twins_are_not_guessed_at():
    boss, sub = caller("a"), sub_workflow("a", 3)
    assert ceiling(boss, sub, sub_workflow("a", 4)) == NONE
    del sub.json["id"]
    assert ceiling(boss, sub) == NONE
    boss["Ask a"]["parameters"]["workflowId"]["cachedResultName"] = "Sub a"
    assert ceiling(boss, sub) == (40, False)


def test_a_sub_workflow_with_no_model_is_free_and_no_specialist():
    plain = Canvas("Plain", id="a")
    plain.step("Get", "httpRequest", plain.entry())
    assert ceiling(caller("a"), plain) == (10, True)
    assert found("no-delegation-budget", caller("a"), plain) == {}


def test_an_inline_workflow_counts_and_is_linted():
    boss, sub = caller("a"), sub_workflow("a", 3)
    sub.memory("a")
    boss["Ask a"]["parameters"] |= {"source": "parameter", "workflowJson": json.dumps(sub.json)}
    assert ceiling(boss) == (40, False)
    assert found("specialist-memory", boss) == {"Ask a": "warning"}


@pytest.mark.parametrize("own", ["me", "={{ $workflow.id }}"])
def test_a_workflow_that_calls_itself_is_a_cycle_only_if_the_call_reaches_the_caller(own):
    canvas = caller(own)
    canvas.json["id"] = "me"
    canvas.agent("Worker", canvas.entry(), 3)
    assert (ceiling(canvas), found("delegation-cycle", canvas)) == ((40, False), {})
    canvas.wire("Worker", "Boss")
    assert (ceiling(canvas), found("delegation-cycle", canvas)) == (NONE, {"Boss": "error"})


def test_recursion_without_a_model_is_free():
    canvas = Canvas(id="me")
    canvas.step("Next Page", "executeWorkflow", canvas.entry(), {"workflowId": "me"})
    assert (ceiling(canvas), found("delegation-cycle", canvas)) == ((0, True), {})


def test_a_wall_bounds_only_with_a_branch_and_a_counter_of_n8n():
    assert ceiling(caller("a", attempt=COUNTER), walled("a", 5)) == (20, True)
    assert ceiling(caller("a", attempt=COUNTER), walled("a", 5, branch=False)) == (60, False)
    assert ceiling(caller("a", attempt="={{ $fromAI('n') }}"), walled("a", 5)) == (60, False)


def test_steps_add_up_branches_do_not_and_a_merge_runs_once():
    canvas = Canvas()
    first = canvas.agent("First", canvas.chat(), 1)
    branch = canvas.step("Which", "if", first)
    canvas.agent("Yes", branch, 2)
    canvas.agent("No", branch, 4, output=1)
    assert ceiling(canvas) == (5, True)
    canvas.step("Join", "merge", canvas.agent("Left", first, 8), {"mode": "chooseBranch"})
    canvas.wire(canvas.agent("Right", first, 16), "Join", index=1)
    canvas.step("Chain", AI + "chainLlm", "Join")
    assert ceiling(canvas) == (30, True)


@pytest.mark.parametrize(
    ("canvas", "expected"),
    [
        (model_nodes.guardrails(), (5, True)),
        (model_nodes.alone(AI + "guardrails", {"guardrails": {"keywords": "a"}}, 1), (0, True)),
        (model_nodes.evaluation(), (1, True)),
        (model_nodes.chain_with_fallback(), (2, True)),
        (model_nodes.agent_with_fallback(3), (6, True)),
        (model_nodes.provider_as_tool(3), (6, False)),
        (model_nodes.provider_with_specialist("anthropic"), (10, False)),
        (model_nodes.retrieval(), (1, True)),
        (model_nodes.retrieval("ContextualCompression"), (5, True)),
        (model_nodes.retrieval("ContextualCompression", "MultiQuery"), (14, False)),
    ],
)
def test_nodes_other_than_agents(canvas, expected):
    assert ceiling(canvas) == expected


def test_a_workflow_retriever_is_followed():
    canvas = model_nodes.retrieval()
    canvas["VectorStore"].update(type=AI + "retrieverWorkflow", parameters={"workflowId": "a"})
    assert (ceiling(canvas), ceiling(canvas, sub_workflow("a", 3))) == (NONE, (4, True))


def test_message_an_agent_counts_n8ns_default_and_is_never_bounded():
    step, tool = Canvas(), team(boss=2, guard={"maxDelegations": 3})
    step.step("Ask", "messageAnAgent", step.chat())
    tool.tool("Ask", "Guard", BASE + "messageAnAgentTool")
    assert (ceiling(step), ceiling(tool.guard_models())) == ((30, False), (5 + 90, False))


@pytest.mark.parametrize("kind", ["n8n-nodes-other.agent", BASE + "newNode", AI + "code"])
def test_a_node_that_is_not_known_is_never_bounded(kind):
    lone, sub = Canvas(), sub_workflow("a", 3).guard_models()
    lone.step("New", kind, lone.chat())
    assert ceiling(lone) == (0, False)
    assert '"New" calls a model' in reports(lone)[0].ceiling.describe()
    model_nodes.with_model(lone, "New")
    assert ceiling(lone) == NONE
    for canvas in team(3, guard={}), team(3).guard_models():
        canvas.tool("New", "S1", kind)
        assert ceiling(canvas)[1] is False
        canvas["New"]["disabled"] = True
        assert ceiling(canvas)[1] is True
    sub.step("New", kind, "a")
    assert ceiling(caller("a").guard_models(), sub)[1] is False


def test_loops():
    batch = Canvas()
    batch.wire(
        batch.agent("A", batch.step("Each", "splitInBatches", batch.chat()), output=1), "Each"
    )
    assert ceiling(batch) == (10, False)

    redo = Canvas()
    redo.wire(redo.step("Good?", "if", redo.agent("A", redo.chat())), "A", output=1)
    assert ceiling(redo) == NONE

    poll = Canvas()
    ready = poll.step(
        "Ready?", "if", poll.step("Ask", "httpRequest", poll.chat(), flows.AS_TEXT, 4.2)
    )
    poll.wire(ready, "Ask", output=1)
    poll.agent("A", ready)
    assert ceiling(poll) == (10, True)
    poll["Ready?"]["alwaysOutputData"] = True
    assert ceiling(poll) == (10, False)
    poll.agent("Each Time", "Ask")
    assert ceiling(poll) == NONE


def test_a_thousand_levels_and_a_thousand_workflows():
    canvas, above, expected = team(), "Boss", 10
    for level in range(1000):
        above, expected = canvas.specialist(f"L{level}", above), 10 * (1 + expected)
    assert ceiling(canvas) == (expected, False)

    chain = [sub_workflow(f"w{level}", 1) for level in range(1000)]
    for level, sub in enumerate(chain[:-1]):
        sub.workflow_tool("Next", f"w{level}", f"w{level + 1}")
    assert ceiling(*chain) == (1000, False)
    chain[-1].workflow_tool("Next", "w999", "w0")
    assert len(found("delegation-cycle", *chain)) == 1000


def test_shared_specialists_do_not_blow_up():
    canvas, above = team(boss=1), ["Boss"]
    for level in range(300):
        pair = [canvas.specialist(f"{side}{level}", above[0], 1) for side in "LR"]
        for name in pair * (len(above) - 1):
            canvas.wire(name, above[1], "ai_tool")
        above = pair
    (report,) = reports(canvas)
    assert (report.ceiling.model_calls, len(report.tree)) == (301, 1199)


@given(st.lists(st.lists(st.integers(0, 6), max_size=3), min_size=7, max_size=7))
def test_cycles_are_the_vertices_that_reach_each_other(edges):
    following = edges.__getitem__
    beyond = [set(reachable(edges[vertex], following)) for vertex in range(7)]
    groups = {frozenset(o for o in beyond[v] if v in beyond[o]) for v in range(7) if v in beyond[v]}
    order, back_edges = depth_first(range(7), following)
    assert set(map(frozenset, cycles(order, following))) == groups
    assert bool(back_edges) == bool(groups)


@pytest.mark.parametrize(
    ("kind", "parameters", "settings", "is_bounded"),
    [
        ("googleSheets", {"sheetName": "Leads"}, {}, False),
        ("postgres", {"operation": "select"}, {}, False),
        ("rssFeedRead", {"url": "feed"}, {}, False),
        ("code", {"jsCode": "return $json.rows.map(json => ({json}))"}, {}, False),
        ("googleSheets", {"sheetName": "Leads"}, {"executeOnce": True}, True),
        ("postgres", {"operation": "select", "limit": 1}, {}, True),
        ("gmailTrigger", {"filters": {}}, {}, True),
    ],
)
def test_an_agent_that_runs_for_each_row_is_not_bounded(kind, parameters, settings, is_bounded):
    canvas = batched(team(**settings).guard_models(maxModelCalls=1), kind, parameters)
    assert ceiling(canvas) == (1, is_bounded)


@pytest.mark.parametrize(("between", "is_bounded"), [("set", False), ("aggregate", True)])
def test_a_list_is_followed_until_it_is_gathered(between, is_bounded):
    canvas = Canvas()
    rows = canvas.step("Rows", "airtable", canvas.chat(), {"operation": "search"})
    canvas.step("Run", "executeWorkflow", canvas.step("Next", between, rows), {"workflowId": "a"})
    assert ceiling(canvas, sub_workflow("a", 3)) == (3, is_bounded)


@pytest.mark.parametrize("name", flows.FLOWS)
def test_a_flow_is_bounded_only_if_its_run_stays_within_the_number(name):
    build, real, expected = flows.FLOWS[name]
    assert ceiling(build()) == expected
    assert expected[1] == (real == expected[0])


@pytest.mark.parametrize(
    ("kind", "parameters", "doubt"),
    [
        ("splitOut", {"fieldToSplitOut": "list"}, '"Split" can give several items'),
        ("httpRequest", {"url": "api"}, 'lint cannot count the items of "Split"'),
        ("code", {"jsCode": "return JSON.parse(text)"}, 'lint cannot count the items of "Split"'),
        ("supabase", {"operation": "get"}, 'lint cannot count the items of "Split"'),
        ("gmail", {"resource": "thread"}, 'lint cannot count the items of "Split"'),
        ("telegram", {"resource": "file"}, None),
        ("code", {"jsCode": "return [{json: {}}]"}, None),
    ],
)
def test_the_reason_names_the_node_whose_items_undo_the_bound(kind, parameters, doubt):
    canvas = batched(team(), kind, parameters)
    canvas["Split"]["typeVersion"] = 4
    assert reports(canvas)[0].ceiling == (10, doubt is None, None, doubt)
    canvas["Boss"]["executeOnce"] = True
    assert ceiling(canvas) == (10, True)


def test_a_wire_that_is_stored_twice_runs_a_merge_twice():
    canvas = flows.merged(flows.BY_POSITION)
    canvas.wire("A", "Merge")
    assert '"Merge" runs again' in reports(canvas)[0].ceiling.doubt


def test_a_node_that_never_runs_sends_no_list():
    canvas = team()
    canvas.wire(canvas.add("Left Over", BASE + "splitOut"), "Boss")
    assert ceiling(canvas) == (10, True)


def test_a_list_in_a_nested_sub_workflow_undoes_the_bound_of_a_guard():
    boss, middle = team(boss=2, guard={"maxDelegations": 3}), Canvas("Middle", id="m")
    boss.workflow_tool("Ask", "Guard", "m")
    rows = middle.step("Rows", "httpRequest", middle.entry(), {"url": "api"}, 4.2)
    middle.step("Run", "executeWorkflow", rows, {"workflowId": "a"})
    assert ceiling(boss, middle, sub_workflow("a", 2)) == (8, False)
    middle["Rows"]["parameters"] = flows.AS_TEXT
    assert ceiling(boss, middle, sub_workflow("a", 2)) == (8, True)


@pytest.mark.parametrize(
    ("kind", "parameters", "expected"),
    [
        ("moonshot", {"options": {}}, (1, True)),
        ("moonshot", {"options": {"webSearch": True}}, (16, True)),
        ("moonshot", {"options": {"webSearch": True, "maxToolsIterations": 0}}, NONE),
        ("openAi", {"resource": "assistant", "operation": "create"}, (0, True)),
    ],
)
def test_a_provider_node_without_tools(kind, parameters, expected):
    canvas = Canvas()
    canvas.step("Ask", AI + kind, canvas.chat(), parameters)
    assert ceiling(canvas) == expected


def test_a_thousand_merges_in_a_row():
    canvas = Canvas()
    last = canvas.chat()
    for number in range(1000):
        merge = canvas.step(f"M{number}", "merge", last, flows.BY_POSITION, 3.2)
        canvas.wire(canvas.step(f"N{number}", "noOp", last), last := merge, index=1)
    canvas.agent("A", last)
    assert ceiling(canvas) == (10, True)
