"""Where `--add-guard` puts Model Guards, and how lint reads a workflow that has them."""

import copy
from itertools import combinations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hardwall.n8n.workflows import agents, kinds
from hardwall.n8n.workflows.graph import MODEL, Graph
from tests.support.lint_canvas import (
    AI,
    BASE,
    Canvas,
    add_guard,
    caller,
    ceiling,
    found,
    reports,
    sub_workflow,
    team,
)

SPANISH = "Eres el agente de una tienda. Responde a los clientes con los datos de su pedido."


def lone(limit=None, generation=3, **settings):
    canvas = Canvas(generation=generation)
    canvas.tool("Sum", canvas.agent("Boss", canvas.chat(), limit, **settings))
    return canvas


def wires(canvas):
    return {(e.source, e.target, e.input) for e in Graph(canvas.json).edges() if e.port == MODEL}


def parameters(canvas):
    return [node.get() for node in Graph(canvas.json).of_kind([kinds.MODEL_GUARD])]


def test_a_lone_agent_and_its_fallback_model_get_one_each():
    canvas = lone(prompt=SPANISH)
    canvas.fallback("Boss")
    assert add_guard(canvas) == [
        f'Added "{guard}" between "{model}" and "Boss". It allows 200 model calls and 2,000,000 '
        "tokens a turn."
        for guard, model in (("Model Guard", "Boss Model"), ("Model Guard1", "Boss Fallback"))
    ]
    assert wires(canvas) == {
        *(("Boss Model", "Model Guard", 0), ("Model Guard", "Boss", 0)),
        *(("Boss Fallback", "Model Guard1", 0), ("Model Guard1", "Boss", 1)),
    }
    assert parameters(canvas) == [{"language": "es"}] * 2


def test_agents_share_their_models_guard_and_others_keep_the_model():
    canvas = team(3)
    canvas.step("Chain", AI + "chainLlm", "Boss")
    canvas[canvas.agent("Old", "Chain")]["typeVersion"] = 1.9
    for name in "S1", "Chain", "Old":
        canvas.json["connections"].pop(f"{name} Model", None)
        canvas.wire("Boss Model", name, MODEL)
    assert 'Left "Old" without a Model Guard: AI Agent 1 takes' in " ".join(add_guard(canvas))
    assert {wire[:2] for wire in wires(canvas)} == {
        *(("Boss Model", name) for name in ("Model Guard", "Chain", "Old")),
        *(("Model Guard", name) for name in ("Boss", "S1")),
    }


@pytest.mark.parametrize(
    ("guarded", "guards", "words"),
    [([], 1, 'between "Selector" and'), (["A"], 1, "only some of"), (["A", "B"], 2, "")],
)
def test_a_model_selector_gets_one_guard_and_never_a_second(guarded, guards, words):
    canvas = lone()
    del canvas.json["connections"]["Boss Model"]
    canvas.wire(canvas.add("Selector", AI + "modelSelector"), "Boss", MODEL)
    for name in "AB":
        canvas.add(name, AI + "lmChatOpenAi")
        source = canvas.model_guard(name, f"{name} Guard") if name in guarded else name
        canvas.wire(source, "Selector", MODEL)
    assert words in " ".join(add_guard(canvas))
    assert len(parameters(canvas)) == guards


@pytest.mark.parametrize("generation", [2, 3])
@pytest.mark.parametrize("before", ["set", "code"])
def test_a_team_that_the_guard_would_stop_gets_none(generation, before):
    canvas = Canvas(generation=generation)
    canvas.agent("Boss", canvas.step("Before", before, canvas.chat()))
    canvas["Boss"]["parameters"]["options"]["batching"] = {"batchSize": 4}
    canvas.specialist("S1", "Boss")
    canvas.tool("Ask Me", "Boss", BASE + "slackHitlTool")
    add_guard(canvas)
    assert len(parameters(canvas)) == {"set": 2, "code": 0}[before]


def test_only_the_top_guard_follows_a_raised_max_iterations():
    system = caller("a", boss=4), sub_workflow("a", 300)
    add_guard(*system)
    assert list(map(parameters, system)) == [[{"maxModelCalls": 4 * 301 + 1}], [{}]]


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 3), st.booleans()), min_size=4, max_size=4))
def test_each_agent_keeps_its_models_and_no_node_lies_on_another(choices):
    canvas, names = team(3, 3, 3), ["Boss", "S1", "S2", "S3"]
    for name in names:
        del canvas.json["connections"][f"{name} Model"]
    for name, (number, has_fallback) in zip(names, choices, strict=True):
        canvas.wire(f"{names[number]} Model", name, MODEL)
        if has_fallback:
            canvas.fallback(name)
    before = Graph(copy.deepcopy(canvas.json))
    add_guard(canvas)
    after = Graph(canvas.json)
    for name in names:
        old, new = ({m.name for m in agents.models_of(g, g.node(name))} for g in (before, after))
        assert old == new
        assert agents.is_model_guarded(after, after.node(name))
    for (x, y), (u, v) in combinations((node["position"] for node in canvas.json["nodes"]), 2):
        assert abs(x - u) >= 112 or abs(y - v) >= 128


def test_rules_see_through_a_guard():
    canvas = team(None, None)
    for name in "Boss", "S1", "S2":
        canvas[f"{name} Model"]["parameters"]["model"] = "gpt-5"
    assert len(found("default-max-iterations", canvas)) == 3
    add_guard(canvas)
    assert found("default-max-iterations", canvas) == found("agent-without-model", canvas) == {}
    assert found("one-model-everywhere", canvas) == {"Boss": "hint"}
    assert reports(canvas)[0].tree[0].detail == "limit 10 (default), Model Guard"
    canvas["S1 Model"]["disabled"] = True
    assert found("agent-without-model", canvas) == {"S1": "error"}


def test_the_ceiling_of_a_lone_agent_counts_corrections_and_the_wind_down():
    bare, with_fallback = Canvas(), lone(4)
    bare.agent("Boss", bare.chat())
    with_fallback.fallback("Boss")
    for canvas, calls in (lone(4), 9), (bare, 3), (with_fallback, 13):
        add_guard(canvas)
        assert ceiling(canvas) == (calls, True)


@pytest.mark.parametrize(
    ("limit", "expected"),
    [(30, (30, True)), (500, (500, True)), (0, (21, False)), ("={{ $vars.calls }}", (21, False))],
)
def test_max_model_calls_caps_a_team_whose_agents_all_have_a_guard(limit, expected):
    system = caller("a", boss=3), sub_workflow("a", 3)
    system[0].guard_models(maxModelCalls=limit)
    system[1].guard_models()
    assert ceiling(*system) == expected


def test_a_sub_workflows_default_does_not_cap_its_caller():
    system = caller("a", boss=2), sub_workflow("a", 300)
    system[0].guard_models(maxModelCalls=0)
    system[1].guard_models()
    assert (ceiling(*system), ceiling(system[1])) == ((5 + 601, False), (200, True))


def test_each_step_has_a_budget_of_its_own():
    canvas, called = lone(300), sub_workflow("a", 300)
    canvas.step("Run", "executeWorkflow", "Boss", {"workflowId": "a"})
    canvas.guard_models(maxModelCalls=20)
    called.guard_models()
    assert ceiling(canvas, called) == (220, True)


@pytest.mark.parametrize("leak", ["specialist", "fallback", "chain", "unknown"])
def test_a_call_that_passes_no_guard_lifts_the_cap(leak):
    canvas, called = caller("a", boss=3), sub_workflow("a", 3)
    canvas.guard_models(maxModelCalls=5)
    if leak != "specialist":
        called.guard_models()
    if leak == "fallback":
        called.fallback("a")
    if leak == "chain":
        called.step("Chain", AI + "chainLlm", "a")
    calls, bounded = ceiling(canvas) if leak == "unknown" else ceiling(canvas, called)
    assert (calls is None or calls > 5, bounded) == (True, False)
