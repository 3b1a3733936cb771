import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hardwall.n8n.workflows.graph import Graph
from tests.support.lint_canvas import (
    AI,
    BASE,
    COUNTER,
    Canvas,
    add_guard,
    batched,
    caller,
    fix,
    found,
    reports,
    sub_workflow,
    team,
    walled,
)

LOOP = "Loop Over Items"
ERROR = {"Boss": "error"}


def wires(canvas):
    return {(e.source, e.output, e.target) for e in Graph(canvas.json).edges() if e.port == "main"}


def test_the_fix_loops_the_agent_and_hands_on_from_done():
    canvas = batched(team(3))
    canvas.step("Mail", "gmail", "Boss", {"text": "={{ $('Boss').first().json.output }}"})
    assert found("mixed-items", canvas) == ERROR
    assert fix(canvas) == ['Fixed mixed-items at "Boss".']
    assert wires(canvas) == {
        *[("Chat", 0, "Split"), ("Split", 0, LOOP), (LOOP, 1, "One Item"), ("One Item", 0, "Boss")],
        *[("Boss", 0, LOOP), (LOOP, 0, "Mail")],
    }
    assert canvas["Mail"]["parameters"]["text"] == f"={{{{ $('{LOOP}').first(0).json.output }}}}"


@pytest.mark.parametrize(
    "canvas",
    [
        team(3),
        batched(team()),
        batched(team(3), "httpRequest"),
        batched(team(3, generation=2)),
        batched(team(3, executeOnce=True)),
        batched(team(3, guard={})),
        batched(team(3, guard={"mode": "plainTools"})),
        batched(team(3).guard_models()),
    ],
)
def test_no_finding_where_items_are_one_unseen_or_kept_apart(canvas):
    assert found("mixed-items", canvas) == {}


def test_a_guard_cannot_keep_approvals_apart_so_the_loop_comes_first():
    canvas = batched(team(3))
    canvas.tool("Ask Me", "Boss", BASE + "slackHitlTool")
    notes = fix(canvas, guard=True)
    assert (notes[0], "Delegation Guard" in notes[2]) == ('Fixed mixed-items at "Boss".', True)
    assert "mixed-items" not in str(fix(batched(team(3)), guard=True))


@pytest.mark.parametrize(
    ("before", "expected"), [("splitOut", ERROR), ("code", {"Boss": "warning"}), ("set", {})]
)
def test_an_older_agent_mixes_only_with_a_batch_size(before, expected):
    canvas = batched(team(3, generation=2, guard={}), before)
    options = canvas["Boss"]["parameters"]["options"]
    options["batching"] = {"batchSize": 4}
    assert found("mixed-items", canvas) == expected
    fix(canvas)
    assert options["batching"] == {"batchSize": 1 if expected else 4}


@pytest.mark.parametrize(("mode", "expected"), [("once", {"a": "error"}), ("each", {})])
def test_a_batch_is_followed_into_a_sub_workflow(mode, expected):
    canvas = Canvas()
    split = canvas.step("Split", "splitOut", canvas.chat())
    canvas.step("Run", "executeWorkflow", split, {"workflowId": "a", "mode": mode})
    assert found("mixed-items", canvas, sub_workflow("a")) == expected


@pytest.mark.parametrize(
    ("node", "text"),
    [
        ("Boss", "={{ $('Split').all()[$itemIndex].json.text }}"),
        ("Boss", "={{ $node['Split'].json.text }}"),
        ("Sum1", "={{ $node['Split'].json.text }}"),
        ("Next", "={{ $node['Boss'].json.output }}"),
        ("Next", "={{ $items('Boss').length }}"),
    ],
)
def test_no_loop_is_added_where_it_would_change_what_an_expression_reads(node, text):
    canvas = batched(team(3))
    canvas.step("Next", "set", "Boss")
    canvas[node]["parameters"]["text"] = text
    assert fix(canvas) == []
    assert "--fix cannot, because" in reports(canvas)[0].findings[0].fix


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 9), st.booleans(), st.booleans()), min_size=1, max_size=6))
def test_after_the_fix_nothing_mixes_and_each_step_still_follows_its_own(steps):
    canvas = Canvas()
    names = [canvas.step("Split", "splitOut", canvas.chat())]
    for number, (parent, is_agent, fails_aside) in enumerate(steps):
        name, after = f"N{number}", names[parent % len(names)]
        aside = {"onError": "continueErrorOutput"} if fails_aside else {}
        if is_agent:
            canvas.tool(f"Sum{number}", canvas.agent(name, after, **aside))
        else:
            canvas.step(name, "set", after)
        names.append(name)

    def followers():
        graph = Graph(canvas.json)
        return [{node.name for node in graph.after(graph.node(n))} & {*names} for n in names]

    before = followers()
    fix(canvas)
    assert (found("mixed-items", canvas), followers()) == ({}, before)
    places = [tuple(node["position"]) for node in canvas.json["nodes"]]
    assert len(set(places)) == len(places)


def test_the_loop_is_drawn_from_left_to_right_and_the_canvas_makes_room():
    canvas = batched(team())
    canvas.tool("Sum", "Boss")
    canvas.add("Note", BASE + "stickyNote", 1, {"width": 600})
    places = {"Chat": 0, "Split": 224, "Note": 200, "Boss": 448, "Boss Model": 400, "Sum": 560}
    for name, x in places.items():
        canvas[name]["position"] = [x, 224 if name in ("Boss Model", "Sum") else 0]
    assert fix(canvas)
    after = {node["name"]: node["position"][0] for node in canvas.json["nodes"]}
    assert after == places | {"Chat": -448, "Split": -224, "Note": -248, LOOP: 0, "One Item": 224}
    assert canvas["Note"]["parameters"]["width"] == 600 + 448


def test_a_new_specialist_needs_a_new_caller_only_if_it_has_tools():
    canvas = team(generation=2)
    canvas.generation = 3
    canvas.specialist("Bare", "Boss")
    canvas.tool("Sum", canvas.specialist("Equipped", "Boss"))
    assert found("specialist-too-new", canvas) == {"Equipped": "error"}


def test_an_mcp_server_cannot_run_the_tools_of_a_new_specialist():
    canvas = Canvas()
    canvas.specialist("S1", canvas.add("Server", AI + "mcpTrigger", 2))
    assert found("specialist-too-new", canvas) == {}
    canvas.tool("Sum", "S1")
    assert found("specialist-too-new", canvas) == {"S1": "error"}


def test_a_wall_on_the_run_index_is_an_error_only_in_a_batch_or_a_loop():
    def finding(canvas, wall=None):
        return found("wall-counts-all-items", canvas, wall or walled("a"))

    assert finding(caller("a", attempt=COUNTER)) == {}
    canvas = batched(caller("a", attempt=COUNTER))
    assert (finding(canvas), finding(canvas, sub_workflow("a"))) == ({"Ask a": "error"}, {})
    assert fix(canvas)
    assert finding(canvas) == {"Ask a": "error"}
    redo = caller("a", attempt=COUNTER)
    redo.wire(redo.step("Good?", "if", "Boss"), "Boss", output=1)
    assert finding(redo) == {"Ask a": "error"}


@pytest.mark.parametrize(
    ("generation", "version", "parameters", "is_found", "is_fixed"),
    [
        (2, 1.3, {}, True, True),
        (2, 1.3, {"builtInTools": {"webSearch": {}}}, True, False),
        (2, 1.3, {"model": "gpt-5-pro"}, True, False),
        (2, 1.3, {"responsesApiEnabled": False}, False, False),
        (2, 1.2, {}, False, False),
        (3, 1.3, {}, False, False),
    ],
)
def test_the_responses_api(generation, version, parameters, is_found, is_fixed):
    canvas = team(generation=generation)
    canvas["Boss Model"].update(typeVersion=version, parameters=dict(parameters))
    expected = {"Boss Model": "error"} if is_found else {}
    assert found("responses-api-refused", canvas.guard_models()) == expected
    assert bool(fix(canvas)) == is_fixed


def streaming(canvas, **parameters):
    canvas["Chat"]["parameters"] |= parameters or {"options": {"responseMode": "streaming"}}
    return canvas


@pytest.mark.parametrize(
    ("canvas", "expected"),
    [
        (team(3), {}),
        (streaming(team(3)), {"S1": "warning"}),
        (streaming(team(3), availableInChat=True), {"S1": "warning"}),
        (streaming(team(3, guard={})), {}),
    ],
)
def test_streaming_specialists(canvas, expected):
    assert found("specialist-streams", canvas) == expected
    fix(canvas)
    assert found("specialist-streams", canvas) == {}


def test_message_an_agent_is_a_specialist():
    canvas = streaming(team())
    canvas.tool("Legal", "Boss", BASE + "messageAnAgentTool", {"message": "={{ $fromAI('m') }}"}, 3)
    (report,) = reports(canvas)
    assert [(branch.node, branch.limit) for branch in report.tree] == [("Boss", 10), ("Legal", 30)]
    rules = {finding.rule for finding in report.findings}
    assert rules >= {"no-delegation-budget", "description-missing", "task-undescribed"}
    assert found("specialist-streams", canvas) == {"Legal": "warning"}
    fix(canvas)
    assert canvas["Legal"]["parameters"]["advanced"] == {"enableStreaming": False}
    assert 'Moved "Legal" behind "Delegation Guard"' in str(add_guard(canvas))


def test_a_sub_workflow_that_messages_an_agent_is_a_specialist():
    sub = Canvas("Sub", id="a")
    sub.step("Legal", "messageAnAgent", sub.entry())
    assert found("no-delegation-budget", caller("a"), sub) == {"Boss": "warning"}
    sub["Legal"]["type"] = AI + "chainLlm"
    assert found("no-delegation-budget", caller("a"), sub) == {}


def test_a_row_of_a_thousand_agents_is_one_finding():
    canvas = Canvas()
    last = canvas.step("Split", "splitOut", canvas.chat())
    for number in range(1000):
        canvas.tool(f"Sum{number}", last := canvas.agent(f"A{number}", last))
    (finding,) = [each for each in reports(canvas)[0].findings if each.rule == "mixed-items"]
    assert len(finding.nodes) == 1000


@pytest.mark.parametrize(
    ("earlier", "after"),
    [("Chat", "$('Chat').item"), ("Tidy", "$('One Item').first(0)"), ("Split", None)],
)
def test_a_tool_in_the_loop_never_reads_another_items_data(earlier, after):
    canvas = batched(team(3))
    del canvas.json["connections"]["Split"]
    canvas.wire(canvas.step("Tidy", "set", "Split"), "Boss")
    canvas["Sum1"]["parameters"]["text"] = before = f"={{{{ $('{earlier}').item.json.id }}}}"
    assert bool(fix(canvas)) == bool(after)
    assert canvas["Sum1"]["parameters"]["text"] == (
        f"={{{{ {after}.json.id }}}}" if after else before
    )


OWN, TRAIL = "={{ $json.from }}", "={{ $('Split').item.json.from }}"


def remembering(canvas, key, agent="Boss"):
    memory = canvas[canvas.memory(agent)]
    memory["parameters"] = {"sessionIdType": "customKey", "sessionKey": key} if key else {}
    return canvas


@pytest.mark.parametrize("generation", [2, 3])
@pytest.mark.parametrize("limits", [(), (3,)], ids=["no tools", "guarded"])
@pytest.mark.parametrize(
    ("key", "expected"),
    [
        *((key, ERROR) for key in (OWN, TRAIL, "=user-{{ $json['a b'].id.trim() }}")),
        *((key, {}) for key in (None, "all", "$json.id", "={{ $execution.id }}")),
        ("={{ $('Chat').item.json.sessionId }}", {}),
        ("={{ $('Split').first().json.from }}", {}),
    ],
)
def test_a_memory_that_is_keyed_by_the_item_needs_a_loop(generation, limits, key, expected):
    canvas = team(*limits, generation=generation, guard={} if limits else None)
    remembering(batched(canvas), key)
    assert found("mixed-items", canvas) == expected
    assert ('Fixed mixed-items at "Boss".' in fix(canvas)) == bool(expected)
    assert found("mixed-items", canvas) == {}


def test_the_default_session_is_the_items_own_where_no_chat_gives_one():
    canvas = remembering(batched(team()), None)
    canvas["Chat"]["type"] = BASE + "webhook"
    assert 'session in "Boss Memory"' in reports(canvas)[0].findings[0].message
    canvas["Boss"]["executeOnce"] = True
    assert found("mixed-items", canvas) == {}


def test_a_key_from_the_outer_loop_is_one_session():
    canvas = Canvas()
    loop = canvas.step(
        "Loop", "splitInBatches", canvas.step("Split", "splitOut", canvas.chat()), version=3
    )
    canvas.wire(canvas.agent("Boss", canvas.step("Lines", "splitOut", loop, output=1)), loop)
    assert found("mixed-items", remembering(canvas, TRAIL)) == {}


@pytest.mark.parametrize("is_memory", [True, False])
@pytest.mark.parametrize(
    ("generation", "guard", "text", "expected"),
    [
        *((2, None, OWN, ERROR), (2, None, TRAIL, ERROR), (3, None, OWN, {})),
        *((3, None, TRAIL, ERROR), (2, {}, OWN, {}), (3, {}, TRAIL, {})),
        (3, {}, "={{ $node['Split'].json.from }}", ERROR),
    ],
)
def test_a_specialist_reads_its_own_item_only_behind_the_guard(
    generation, guard, text, expected, is_memory
):
    canvas = batched(team(3, generation=generation, guard=guard)).guard_models()
    if is_memory:
        remembering(canvas, text, "S1")
    else:
        canvas["Sum1"]["parameters"]["text"] = text
    assert found("mixed-items", canvas) == expected


def test_add_guard_says_what_a_batch_would_do_to_a_memory():
    def notes(before, **options):
        canvas = remembering(batched(team(3), before), OWN)
        return " ".join(fix(canvas, **options) if options else add_guard(canvas))

    shared = 'they all share the first one\'s session in "Boss Memory"'
    assert (shared in notes("splitOut"), "Added" in notes("splitOut")) == (True, False)
    assert (shared in notes("code"), "Added" in notes("code")) == (True, True)
    looped = notes("splitOut", guard=True)
    assert (shared in looped, "Fixed mixed-items" in looped, "Added" in looped) == (
        False,
        True,
        True,
    )
    assert shared not in notes("set")


@pytest.mark.parametrize(
    ("generation", "source", "expected"),
    [(3, "Split", ERROR), (3, "Loop", ERROR), (3, "Chat", {}), (2, "Split", {})],
)
def test_a_tool_in_a_loop_reads_the_first_pass_unless_guarded(generation, source, expected):
    canvas = Canvas(generation=generation)
    split = canvas.step("Split", "splitOut", canvas.chat())
    loop = canvas.step("Loop", "splitInBatches", split, version=3)
    canvas.wire(canvas.agent("Boss", canvas.step("One", "noOp", loop, output=1)), loop)
    canvas.tool("Mail", "Boss", BASE + "gmailTool", {"to": TRAIL.replace("Split", source)})
    assert found("mixed-items", canvas) == expected
    assert found("mixed-items", canvas.guard_models()) == {}
