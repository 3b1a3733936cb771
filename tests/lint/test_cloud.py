"""What `--add-guard --cloud` moves, and what it leaves."""

import copy
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hardwall.lint.fixes.cloud.moving import MOST_NODES
from hardwall.lint.fixes.cloud.new_workflows import GUARD_ID
from hardwall.n8n.workflows import agents
from hardwall.n8n.workflows.editing import called_ids
from hardwall.n8n.workflows.from_ai import arguments_under
from hardwall.n8n.workflows.graph import MODEL, TOOL, Graph
from tests.support.conversion import Converted
from tests.support.lint_canvas import AI, BASE, TASK, caller, sub_workflow, team

HTTP = BASE + "httpRequestTool"


def names(graph):
    return {node.name for node in graph.all_nodes}


def keys(node):
    return {argument.key for argument in arguments_under(node.get())}


@pytest.mark.parametrize(("generation", "version"), [(2, 2.2), (3, 3.1)])
def test_a_specialist_moves_with_all_that_is_plugged_into_it(generation, version):
    canvas = team(7, generation=generation)
    canvas.fallback("S1")
    canvas.tool("Off", "S1", disabled=True)
    canvas["S1"].update(id="one", retryOnFail=True, notes="Mine")
    shared = {"timezone": "Europe/Madrid", "credentialResolverId": "staff"}
    canvas.json["settings"] |= shared | {"errorWorkflow": "alarm"}
    result = Converted(canvas)
    assert names(result.team) == {"Chat", "Boss", "Boss Model", "S1"}
    assert canvas.json["connections"].keys() == {"Chat", "Boss Model", "S1"}
    tool, moved = result.team.node("S1"), result.specialist("S1")
    assert (tool.kind, tool.raw["id"], tool.raw["notes"]) == ("toolWorkflow", "one", "Mine")
    assert (result.values("S1")["task"], keys(tool), tool.tries) == (TASK, {"task", "topic"}, 1)
    assert agents.description(tool) == "For S1 cases. Not for anything else."
    assert names(moved) == {"Task", "S1", "S1 Model", "S1 Fallback", "Sum1", "Off"}
    agent = moved.node("S1")
    assert (agent.kind, agent.version, agent.tries) == ("agent", version, 3)
    assert (agents.max_iterations(agent), agent.get("options", "enableStreaming")) == (7, False)
    models = {edge.source: edge.input for edge in moved.edges() if edge.port == MODEL}
    assert models == {"S1 Model": 0, "S1 Fallback": 1}
    assert moved.settings == {"executionOrder": "v1", **shared}


def test_a_shared_sub_node_is_copied_and_stays_while_it_is_used():
    canvas = team(3, 3)
    canvas.wire("Sum1", "S2", TOOL)
    for agent in "Boss", "S1":
        canvas.wire("Sum2", agent, TOOL)
    canvas.json["pinData"] = {"Sum1": [], "Chat": []}
    canvas["Sum1"]["id"] = "sum"
    canvas.json["nodeGroups"] = [{"nodeIds": ["sum", "other"]}]
    result = Converted(canvas)
    assert {"Sum1", "Sum2"} <= names(result.specialist("S1")) & names(result.specialist("S2"))
    assert names(result.team) & {"Sum1", "Sum2"} == {"Sum2"}
    assert [edge.target for edge in result.team.edges() if edge.source == "Sum2"] == ["Boss"]
    assert canvas.json["pinData"] == {"Chat": []}
    assert result.specialist("S1").raw["pinData"] == {"Sum1": []}
    assert canvas.json["nodeGroups"] == [{"nodeIds": ["other"]}]


def test_each_level_gets_the_guard_and_a_shared_specialist_one_workflow():
    canvas = team(3, 3)
    canvas.specialist("Deep", "S1")
    for agent in "S2", "Boss":
        canvas.wire("Deep", agent, TOOL)
    result = Converted(canvas)
    holders = result.team, result.specialist("S1"), result.specialist("S2")
    assert {result.specialist("Deep", graph).name for graph in holders} == {"Team: Deep"}
    assert (len(result.workflows), "Loop" in result.notes) == (5, False)


@pytest.mark.parametrize(
    ("written", "rewritten", "inputs"),
    [
        ("{{ $json.a.b.trim() }}", "{{ @b.trim() }}", "$json?.a?.b"),
        ("{{ $('Chat').item.json['x y'][0] }}", "{{ @0 }}", "$('Chat').item.json?.['x y']?.[0]"),
        ("{{ $json.a[$fromAI('k', 'In $USD')] }}", "{{ @a[$fromAI('k', 'In $USD')] }}", "$json?.a"),
        ("{{ `${$execution.id}` }}", "{{ `${@id}` }}", "$execution.id"),
        ("{{ $('Gone').isExecuted }}", "{{ @isExecuted }}", "$('Gone').isExecuted"),
        ("$json.a at {{ $now }} \\{{ $json.b }}", None, None),
    ],
)
def test_what_a_tool_reads_becomes_an_input(written, rewritten, inputs):
    canvas = team(3)
    canvas.tool("Call", "S1", HTTP, {"url": f"={written}"})
    result = Converted(canvas)
    expected = (rewritten or written).replace("@", "$('Task').first().json.parent_")
    assert result.specialist("S1").node("Call").text("url") == f"={expected}"
    given = result.values("S1").get("inputs")
    assert given.endswith(f": {inputs} }}) }}}}") if inputs else given is None


def reading(expression):
    return lambda canvas: canvas.tool("Call", "S1", HTTP, {"url": f"={{{{ {expression} }}}}"})


def on_one_branch(canvas):
    canvas.wire(canvas.add("Hook", BASE + "webhook"), "Boss")
    reading("$('Hook').item.json.id")(canvas)


def in_a_cycle(canvas):
    canvas.wire("S1", canvas.specialist("Deep", "S1"), TOOL)


def in_a_batch_that_cannot_loop(canvas):
    canvas.wire(canvas.add("Mail", BASE + "gmailTrigger"), "Boss")
    canvas["Boss"]["executeOnce"] = True


def behind(kind):
    def change(canvas):
        del canvas.json["connections"]["S1"]
        canvas.wire("S1", canvas.tool("Between", "Boss", kind), TOOL)

    return change


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (reading("$binary.data"), '"Call" reads $binary.data, which cannot be an input'),
        (reading("$('Chat').item.binary.data0"), "which cannot be an input"),
        (reading("$runIndex"), "reads $runIndex"),
        (reading("$fromAI('a', 'b', 'string', $json.c)"), "a $fromAI of"),
        (reading("$fromAI('a"), "n8n cannot read a $fromAI"),
        (reading("$('Boss').item.json.x"), 'reads "Boss", which may not have run'),
        (on_one_branch, 'reads "Hook", which may not have run'),
        (lambda c: c.tool("Do", "S1", AI + "toolCode", {"jsCode": "$('Chat')"}), 'code of "Do"'),
        (lambda c: c.tool("Do", "S1", AI + "toolCode", {"pythonCode": "_json"}), 'code of "Do"'),
        (lambda c: c.step("Log", "set", "Boss", {"a": "={{ $('Sum1').all() }}"}), '"Log" reads'),
        (lambda c: c.tool("Ask", "S1", HTTP, {"operation": "sendAndWait"}), "waits for a person"),
        (lambda c: c.tool("Ok", "S1", BASE + "slackHitlTool"), "waits for a person"),
        (lambda c: c.tool("Docs", "S1", AI + "vectorStoreInMemory"), "for one workflow only"),
        (lambda c: [c.memory("S1"), c.memory("Boss")], 'history in "S1 Memory" with "Boss"'),
        (lambda c: c.wire(c.memory("S1"), "Boss", "ai_memory"), "shares the history"),
        (lambda c: c["S1"]["parameters"].pop("text"), "it has no prompt"),
        (lambda c: c["Boss"].update(typeVersion=1.3), "under a Tools Agent only"),
        (lambda c: [c.tool(f"T{n}", "S1") for n in range(MOST_NODES)], "more than 200 nodes"),
        (lambda c: c.workflow_tool("Me", "S1", "={{ $workflow.id }}"), "calls this workflow"),
        (in_a_cycle, "in a cycle of agents"),
        (in_a_batch_that_cannot_loop, "needs a loop, but"),
        (behind("n8n-nodes-hardwall.delegationGuard"), 'it is behind "Between"'),
        (behind(BASE + "slackHitlTool"), "an approval cannot pause"),
    ],
)
def test_what_cannot_move_is_named_and_left_as_it_is(change, reason):
    canvas = team(3)
    change(canvas)
    before = copy.deepcopy(canvas.json)
    result = Converted(canvas)
    assert ('Left "S1" unguarded' in result.notes, reason in result.notes) == (True, True)
    assert result.workflows == [before]


@pytest.mark.parametrize(
    ("boss", "own", "moves"),
    [
        ({"typeVersion": 1.4}, {"typeVersion": 1.4}, True),
        ({}, {"type": AI + "memoryPostgresChat"}, True),
        ({}, "=billing-{{ $json.sessionId }}", True),
        ({}, "notes", True),
        ({}, "={{ $json.user }}", False),
        ("notes", "=notes", False),
    ],
)
def test_a_memory_moves_unless_its_history_may_be_anothers(boss, own, moves):
    canvas = team(3)
    for agent, change in ("Boss", boss), ("S1", own):
        keyed = {"parameters": {"sessionIdType": "customKey", "sessionKey": change}}
        canvas[canvas.memory(agent)].update(keyed if isinstance(change, str) else change)
    assert ('Moved "S1"' in Converted(canvas).notes) == moves


@pytest.mark.parametrize(
    ("prompt", "arguments"),
    [
        ("={{ $fromAI('topic', 'Of the article') }}", [("topic", "Of the article")]),
        ("=Write on {{ $json.topic }}", []),
    ],
)
def test_the_guards_topic_gives_way_to_the_teams_own(prompt, arguments):
    canvas = team(3)
    canvas["S1"]["parameters"]["text"] = prompt
    tool = Converted(canvas).team.node("S1")
    assert [each[:2] for each in arguments_under(tool.get())] == arguments


def test_a_raised_limit_and_spanish_carry_over_and_a_parser_gets_no_note():
    canvas = team(3, 3, boss=50)
    canvas["Boss"]["parameters"]["options"]["systemMessage"] = (
        "Eres el jefe de una tienda y sus agentes."
    )
    canvas.wire(canvas.add("Shape", AI + "outputParserStructured"), "S2", "ai_outputParser")
    canvas["S2"]["parameters"]["hasOutputParser"] = True
    result = Converted(canvas)
    assert result.options("S1").items() >= {"maxDelegations": 50, "language": "es"}.items()
    assert [result.options(tool)["note"] for tool in ("S1", "S2")] == [True, False]


@pytest.mark.parametrize(
    "private",
    [
        {"saveDataSuccessExecution": "none", "saveDataErrorExecution": "none"},
        {"saveManualExecutions": False},
        {"redactionPolicy": "all"},
    ],
)
def test_no_new_workflow_keeps_runs_that_its_team_does_not(private):
    canvas, usual = team(3), team(3)
    canvas.specialist("Deep", "S1")
    canvas.json["settings"] |= private
    usual.json |= {"name": "Usual", "settings": {"saveDataSuccessExecution": "all"}}
    result = Converted(canvas, usual)
    by_id = {workflow.get("id"): workflow for workflow in result.workflows}
    own = {key: by_id[key] for key in by_id if by_id[key]["name"].startswith("Team: ")}
    assert all(workflow["settings"].items() >= private.items() for workflow in own.values())
    called = {key for each in (canvas.json, *own.values()) for key in called_ids(each)}
    assert (len(own), called & by_id.keys()) == (3, own.keys())
    assert GUARD_ID in called_ids(usual.json)
    assert result.notes.count('a guard of its own, "Team: Hardwall guard"') == 1


@pytest.mark.parametrize(
    ("generation", "prompt", "before"),
    [(2, "", "Own Turn1"), (3, "", "Chat"), (2, "=From {{ $prevNode.name }}", "Chat")],
)
def test_agents_on_one_output_get_a_turn_each_where_that_is_harmless(generation, prompt, before):
    canvas = team(3, generation=generation)
    canvas.wire("S1", canvas.agent("Second", "Chat", prompt=prompt), TOOL)
    result = Converted(canvas)
    (source,) = result.team.sources(result.team.node("Second"))
    assert (source.name, "share the guard's limits" in result.notes) == (before, bool(prompt))


def test_only_an_agent_that_may_get_several_items_gets_a_loop():
    canvas = team(3)
    canvas.specialist("Late", canvas.agent("Second", canvas.step("Each", "splitOut", "Boss")))
    result = Converted(canvas)
    before = {
        a: [n.name for n in result.team.sources(result.team.node(a))] for a in ("Boss", "Second")
    }
    assert before == {"Boss": ["Chat"], "Second": ["One Item"]}


def test_a_workflow_tool_is_routed_with_its_name_and_fields():
    canvas = caller("a", attempt=1)
    canvas["Ask a"]["typeVersion"] = 2.1
    canvas["Ask a"]["parameters"]["name"] = "billing"
    specialist = sub_workflow("a")
    before = copy.deepcopy(specialist.json)
    result = Converted(canvas, specialist)
    assert (agents.tool_name(result.team.node("Ask a")), specialist.json) == ("billing", before)
    assert (result.values("Ask a")["specialist"], result.values("Ask a")["task"]) == ("a", TASK)
    assert result.options("Ask a").items() >= {"note": False, "taskFields": ["task"]}.items()


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda tool, sub: sub.json.update(id="b"), "is not at hand"),
        (lambda tool, sub: sub.step("Pause", "wait", "a"), '"Pause" pauses its sub-workflow'),
        (lambda tool, sub: sub.json["settings"].update(callerPolicy="none"), "who may call it"),
        (lambda tool, sub: tool.update(retryOnFail=True), "Retry On Fail"),
        (lambda tool, sub: tool.update(typeVersion=1.3), "old version"),
        (lambda tool, sub: sub["a"].update(type=BASE + "noOp"), ""),
    ],
)
def test_a_workflow_tool_that_the_guard_would_change_is_left(change, reason):
    canvas, specialist = caller("a"), sub_workflow("a")
    change(canvas["Ask a"], specialist)
    before = copy.deepcopy([canvas.json, specialist.json])
    result = Converted(canvas, specialist)
    assert (reason in result.notes, result.workflows) == (True, before)


def tools_by_agent(workflows):
    return {
        (agent.name, tool.name)
        for graph in map(Graph, workflows)
        for agent in graph.of_kind(["agent", "agentTool"])
        for tool in graph.sub_nodes(agent)
    }


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.lists(st.tuples(st.integers(0, 4), st.integers(1, 4), st.sampled_from("SUM")), max_size=7)
)
def test_every_agent_keeps_its_sub_nodes_however_they_are_shared(wires):
    canvas = team(3, 3, 3, 3)
    # An existing guard saves building one for each example.
    guard = sub_workflow("guard")
    guard.json["name"] = "Hardwall guard"
    for user, number, kind in wires:
        holder = f"S{user}" if user else "Boss"
        if kind != "M":
            canvas.wire(f"S{number}" if kind == "S" else f"Sum{number}", holder, TOOL)
        elif f'"{holder} Memory"' not in json.dumps(canvas.json):
            canvas.memory(holder)
    before = tools_by_agent([canvas.json, guard.json])
    result = Converted(canvas, guard)
    assert tools_by_agent(result.workflows) == before
    for graph in map(Graph, result.workflows):
        assert graph.raw["connections"].keys() <= names(graph)
        assert len(graph.edges()) == json.dumps(graph.raw["connections"]).count('"node"')
