import copy
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hardwall.lint import prose
from hardwall.lint.catalog import RULES
from hardwall.lint.fixes.fixing import edit
from hardwall.lint.reports.documents import as_json
from hardwall.lint.reports.mermaid import flowchart
from hardwall.lint.run import lint
from hardwall.n8n.workflows.graph import Graph
from hardwall.snippets.bundle import build_snippet
from hardwall.snippets.catalog import SNIPPETS
from scripts.generate import ROOT, lint_reference
from tests.support.lint_canvas import (
    AI,
    BASE,
    COUNTER,
    Canvas,
    caller,
    ceiling,
    found,
    guard_tool_parameters,
    reports,
    sub_workflow,
    team,
    walled,
)

HANDWRITTEN_WALL = """
if (($json.attempt ?? 1) > 2) return [{json: {status: 'needs_human', summary: 'Enough.'}}];
return $input.all();
"""
GERMAN = "Du bist der Assistent und beantwortest die Fragen der Kunden mit den Werkzeugen."
FRENCH = "Vous êtes un assistant et vous répondez aux questions des clients pour la boutique."
PORTUGUESE = "Você é um assistente e responde com os dados do cliente em uma frase."
JAPANESE = "あなたは注文についての質問に答えるアシスタントです。"


def one(**specialist):
    canvas = team()
    canvas.tool("Sum", canvas.specialist("Billing Agent", "Boss", **specialist))
    return canvas


def test_the_reference_is_fresh():
    page = ROOT / "docs/lint-rules.md"
    assert page.read_text("utf-8") == lint_reference(), "run `make generate`"


def test_a_spanish_team_with_every_stop_condition_is_clean():
    prompt = """Eres quien atiende a los clientes. Tus especialistas son cobros y envios.
    Delega un mismo tema como máximo dos veces. Tras needs_human o pending_info, responde."""
    canvas = Canvas()
    guard = canvas.guard(canvas.agent("Jefe", canvas.chat(), 8, prompt))
    for name, about in {
        "cobros": "Resuelve los cargos y las facturas. NO lo uses para paquetes.",
        "envios": "Para saber cuándo llega el pedido del cliente. No es para el dinero.",
    }.items():
        rules = "Eres el especialista. Tu trabajo termina cuando tienes el dato."
        canvas.tool(f"{name} tool", canvas.specialist(name, guard, 4, rules, about))
    assert reports(canvas)[0].findings == []


def test_both_cycles_of_one_team():
    canvas = team(None, None, None)
    canvas.wire("S1", "S1", "ai_tool")
    canvas.wire("S2", "S3", "ai_tool")
    canvas.wire("S3", "S2", "ai_tool")
    assert found("delegation-cycle", canvas) == {"S1": "error", "S2": "error"}
    assert '"S2" -> "S3" -> "S2"' in str(reports(canvas)[0].findings)
    assert ceiling(canvas) == (None, False)
    canvas["S3"]["disabled"] = canvas["S1"]["disabled"] = True
    assert found("delegation-cycle", canvas) == {}


def test_a_cycle_across_workflows_is_a_warning_if_a_branch_may_end_it():
    first, second = sub_workflow("a"), sub_workflow("b")
    first.workflow_tool("Ask b", "a", "b")
    second.workflow_tool("Ask a", "b", "a")
    assert found("delegation-cycle", first, second) == {"a": "error", "b": "error"}
    del second.json["connections"]["Called"]
    second.wire(second.step("Deep?", "if", "Called"), "b")
    assert found("delegation-cycle", first, second) == {"a": "warning", "b": "warning"}


def test_a_specialist_as_the_tool_of_another_is_no_leaf_but_a_shared_tool_is_fine():
    canvas = team(None, None)
    canvas.wire("Sum1", "S2", "ai_tool")
    assert found("specialist-not-leaf", canvas) == {}
    canvas.wire("S1", "S2", "ai_tool")
    assert found("specialist-not-leaf", canvas) == {"S2": "warning"}
    assert found("delegation-cycle", canvas) == {}


@pytest.mark.parametrize(("kind", "severity"), [("agentTool", "error"), ("agent", "warning")])
def test_a_specialist_wired_on_main(kind, severity):
    canvas = team()
    canvas.tool("Sum", canvas.wire(canvas.add("refund_specialist", AI + kind, 3), "Boss"))
    assert found("specialist-on-main", canvas) == {"refund_specialist": severity}


def test_a_pipeline_of_agents_is_no_miswired_specialist_but_an_agent_as_a_tool_is():
    canvas = team()
    canvas.agent("Editor", "Boss")
    assert found("specialist-on-main", canvas) == {}
    canvas.wire(canvas.agent("Helper"), "Boss", "ai_tool")
    assert found("specialist-on-main", canvas) == {"Helper": "error"}


def test_memory_belongs_on_the_orchestrator_under_either_mechanism():
    canvas, sub = caller("a"), sub_workflow("a")
    canvas.memory("Boss")
    canvas.memory(canvas.specialist("Near", "Boss"))
    sub.memory("a")
    assert found("specialist-memory", canvas, sub) == {"Near": "warning", "a": "warning"}
    assert found("specialist-memory", sub) == {}


@pytest.mark.parametrize(
    ("prompt", "fires"),
    [
        ("", True),
        ("You help the customers of the shop.", True),
        ("Eres el asistente de los clientes.", True),
        ("Send refunds to billing_agent.", False),
        ("Use the BillingAgent tool.", False),
        ("={{ $json.prompt }}", False),
        (GERMAN, False),
    ],
)
def test_the_roster(prompt, fires):
    canvas = one()
    canvas["Boss"]["parameters"]["options"]["systemMessage"] = prompt
    assert bool(found("specialist-not-in-prompt", canvas)) == fires


@pytest.mark.parametrize(
    ("task", "expected"),
    [
        ("", {"task-not-from-ai": "error"}),
        ("Do the thing.", {"task-not-from-ai": "warning"}),
        ("={{ $json.chatInput }}", {"task-not-from-ai": "warning"}),
        ("={{ $fromAI('task') }}", {"task-undescribed": "warning"}),
        ("={{ $fromAi('Prompt__User_Message_', ``, 'string') }}", {"task-undescribed": "warning"}),
        ("={{ $fromAI('task', 'The message from the user') }}", {"task-is-raw-message": "hint"}),
        ("={{ $fromAI('task', 'El mensaje del cliente') }}", {"task-is-raw-message": "hint"}),
        ("""={{ $fromAI('task', "A full task (not the user's message), with ids") }}""", {}),
        ("={{ $fromAI('task', 'Encargo autocontenido') }} {{ $fromAI('order_id') }}", {}),
    ],
)
def test_the_task(task, expected):
    findings = reports(one(task=task))[0].findings
    assert {f.rule: f.severity for f in findings if f.rule.startswith("task-")} == expected


def test_a_workflow_tool_with_no_inputs_gets_the_models_text():
    for inputs, expected in ({}, {}), ({"task": "fixed"}, {"Ask": "warning"}):
        canvas = team()
        canvas.workflow_tool("Ask", "Boss", "a", inputs)
        assert found("task-not-from-ai", canvas, sub_workflow("a")) == expected


@pytest.mark.parametrize("about", ["", " ", "=", "AI Agent that can call other tools"])
def test_a_missing_description(about):
    assert found("description-missing", one(about=about)) == {"Billing Agent": "warning"}


@pytest.mark.parametrize(
    ("about", "fires"),
    [
        ("Handles the faults of products under warranty.", True),
        ("Resuelve los reclamos de garantía.", True),
        ("Maneja los paquetes. Los cargos repetidos NO son tuyos: van a cobros.", False),
        ("Handles warranties. Don’t use it for returns.", False),
        ("Resuelve los reclamos. NO lo uses para devoluciones.", False),
        *((text, False) for text in (GERMAN, FRENCH, PORTUGUESE, JAPANESE)),
    ],
)
def test_a_boundary(about, fires):
    canvas = one(about=about)
    assert found("description-no-boundary", canvas) == {}
    canvas.specialist("Returns", "Boss")
    assert bool(found("description-no-boundary", canvas)) == fires


def test_descriptions_alike():
    text = "Handles the questions of customers about their orders and the state of a parcel"
    canvas = one(about=text)
    canvas.specialist("Copy", "Boss", about=f"{text} too.")
    canvas.specialist("Other", "Boss", about="Handles the questions about invoices.")
    assert found("description-alike", canvas) == {"Copy": "hint"}


@pytest.mark.parametrize("code", [None, HANDWRITTEN_WALL])
def test_a_wall_needs_a_branch(code):
    assert found("wall-without-branch", walled("a", code=code, branch=False)) == {"Wall": "error"}
    sound = walled("a", code=code)
    assert found("wall-without-branch", sound) == {}
    sound["Go?"]["disabled"] = True
    assert found("wall-without-branch", sound) == {"Wall": "error"}


def test_the_wall_node_and_code_that_is_no_wall():
    assert found("wall-without-branch", walled("a", code="return items", branch=False)) == {}
    canvas = Canvas()
    canvas.agent("A", canvas.step("Wall", "n8n-nodes-hardwall.hardWall", canvas.entry()))
    assert found("wall-without-branch", canvas) == {}
    canvas.wire("Wall", "A", output=1)
    assert found("wall-without-branch", canvas) == {"Wall": "error"}


@pytest.mark.parametrize(
    ("attempt", "fires"),
    [
        ("={{ $fromAI('attempt', 'Which try', 'number') }}", True),
        (None, True),
        (1, True),
        (COUNTER, False),
    ],
)
def test_who_counts_the_attempts(attempt, fires):
    system = caller("a", attempt=attempt), walled("a")
    assert found("attempt-from-model", *system) == ({"Ask a": "warning"} if fires else {})
    assert found("no-delegation-budget", *system) == ({"Boss": "warning"} if fires else {})


@pytest.mark.parametrize(
    ("prompt", "fires"),
    [
        ("Answer in at most two sentences. Call the specialists when you need to.", True),
        ("Never delegate a topic more than twice.", False),
        ("Puedes delegar como máximo DOS veces por tema.", False),
    ],
)
def test_a_budget_in_the_prompt(prompt, fires):
    assert bool(found("no-delegation-budget", team(3, prompt=prompt))) == fires


def test_what_is_true_of_every_workflow_is_only_a_hint_without_delegation():
    alone, many = team(), team(*[None] * 50, 10)
    alone.tool("Sum", "Boss")
    for canvas, severity in (alone, "hint"), (many, "warning"):
        canvas.json["settings"]["executionTimeout"] = -1
        findings = [
            f
            for f in reports(canvas)[0].findings
            if f.rule in ("default-max-iterations", "no-timeout")
        ]
        assert [f.severity for f in findings] == [severity] * 2
    assert len(found("default-max-iterations", many)) == 51


def test_copied_nodes_have_no_settings_to_fault():
    canvas = team(3)
    del canvas.json["settings"]
    assert found("no-timeout,no-execution-order", canvas) == {"Boss": "warning"}
    del canvas.json["name"]
    rules = {finding.rule for finding in lint([Graph(canvas.json)])[0].findings}
    assert rules.isdisjoint({"no-timeout", "no-execution-order"})


@pytest.mark.parametrize(
    ("prompt", "rules"),
    [
        ("You answer the customer.", {"no-exit-criterion", "no-terminal-states"}),
        ("Eres el asistente de los clientes.", {"no-exit-criterion", "no-terminal-states"}),
        ("Stop as soon as you know. The status needs_human is final.", set()),
        *((text, set()) for text in (GERMAN, FRENCH, PORTUGUESE, JAPANESE)),
    ],
)
def test_stop_conditions_in_prompts(prompt, rules):
    canvas = one(prompt=prompt)
    canvas["Boss"]["parameters"]["options"]["systemMessage"] = prompt
    assert {n for n in ("no-exit-criterion", "no-terminal-states") if found(n, canvas)} == rules


@pytest.mark.parametrize(("mode", "fires"), [("specialists", False), ("plainTools", True)])
@pytest.mark.parametrize(
    "rule",
    [
        *("default-max-iterations", "description-no-boundary", "no-exit-criterion"),
        *("no-terminal-states", "reply-unchecked", "specialist-not-leaf"),
    ],
)
def test_what_a_guard_that_reads_replies_makes_moot(rule, mode, fires):
    canvas = team(None, None, guard={"mode": mode}, prompt="You answer the customer.")
    canvas["S1"]["parameters"]["toolDescription"] = "Handles the refunds."
    canvas.specialist("Deep", canvas.guard("S2", "Inner Guard", mode=mode))
    assert bool(found(rule, canvas)) == fires


def test_repeats_are_folded_and_what_costs_an_answer_comes_first():
    canvas = team(None, None)
    canvas.json["settings"]["executionTimeout"] = -1
    for name in "S1", "S2":
        canvas.memory(name)
        canvas[name]["parameters"]["toolDescription"] = ""
    assert [(f.rule, f.nodes) for f in reports(canvas)[0].findings] == [
        ("description-missing", ["S1", "S2"]),
        ("no-delegation-budget", ["Boss"]),
        ("default-max-iterations", ["Boss", "S1", "S2"]),
        ("no-timeout", ["Boss"]),
        ("specialist-memory", ["S1", "S2"]),
        ("no-exit-criterion", ["S1", "S2"]),
        ("no-terminal-states", ["Boss"]),
        ("reply-unchecked", ["S1", "S2"]),
        ("specialist-not-in-prompt", ["S1", "S2"]),
    ]


def test_no_advice_teaches_counting_with_the_run_index():
    assert not [r.name for r in RULES.values() if "runIndex" in r.fix + r.repairs + r.examples[1]]


@pytest.mark.parametrize(("model", "fires"), [("gpt-5", True), ("gpt-5-mini", False)])
def test_one_model(model, fires):
    canvas = team(3, 3)
    assert found("one-model-everywhere", canvas) == {}
    for name in "Boss", "S1", "S2":
        canvas[f"{name} Model"]["parameters"]["model"] = {"__rl": True, "value": model}
    assert bool(found("one-model-everywhere", canvas)) == fires


@pytest.mark.parametrize(("before", "fires"), [(AI + "chainLlm", True), ("set", False)])
def test_a_switch_on_language_and_not_on_data(before, fires):
    canvas = Canvas()
    switch = canvas.step("Route", "switch", canvas.step("Label", before, canvas.chat()))
    for output, name in enumerate(["Billing", "Orders"]):
        canvas.agent(name, switch, output=output)
    assert bool(found("switch-as-delegation", canvas)) == fires


def test_an_unchecked_reply():
    sub = sub_workflow("a")
    assert found("reply-unchecked", caller("a"), sub) == {"Ask a": "hint"}
    sub.step("Gate", "n8n-nodes-hardwall.contractGate", "a")
    assert found("reply-unchecked", caller("a"), sub) == {}
    assert found("reply-unchecked", team(3, guard={})) == {}
    assert found("reply-unchecked", team(3, guard={"mode": "plainTools"})) == {"S1": "hint"}


@pytest.mark.parametrize(
    ("generation", "on_error", "fires"),
    [
        (2, None, True),
        (2, "continueRegularOutput", False),
        (3, None, False),
        (3, "stopWorkflow", True),
    ],
)
def test_a_lost_tool_error(generation, on_error, fires):
    canvas = team(generation=generation)
    canvas.tool("Mail", "Boss", BASE + "gmailTool", **({"onError": on_error} if on_error else {}))
    assert bool(found("tool-error-lost", canvas)) == fires


@pytest.mark.parametrize(
    ("first", "second", "rules"),
    [
        ("'to', 'Who'", '"to", `Who`, "String"', set()),
        ("'to', 'Who, (and \\'why\\''", "'cc'", set()),
        ("'to', 'Who'", "'to', 'Whom'", {"from-ai-clash"}),
        ("'to'", "'to', ''", {"from-ai-clash"}),
        ("'to', 'the buyer's address'", "'cc'", {"from-ai-invalid"}),
        ("'send to'", "'cc'", {"from-ai-invalid"}),
        ("", "'cc'", {"from-ai-invalid"}),
        ("'to', '', 'object'", "'cc'", {"from-ai-invalid"}),
    ],
)
def test_from_ai(first, second, rules):
    canvas = team()
    values = [f"={{{{ $fromAI({arguments}) }}}}" for arguments in (first, second)]
    canvas.tool("Mail", "Boss", BASE + "gmailTool", {"to": values[0], "more": [{"cc": values[1]}]})
    assert {f.rule for f in reports(canvas)[0].findings if f.severity == "error"} == rules


def test_names_in_another_script_clash():
    canvas = team()
    for name in "注文", "請求":
        canvas.specialist(name, "Boss")
    assert found("tool-name-clash", canvas) == {"請求": "error"}


def test_a_disabled_model():
    canvas = team(3)
    canvas["S1 Model"]["disabled"] = True
    assert found("agent-without-model", canvas) == {"S1": "error"}


def test_retries():
    retry, goes_on = {"retryOnFail": True}, {"onError": "continueRegularOutput"}
    assert found("retry-restarts-agent", team(3, **retry, **goes_on)) == {"Boss": "error"}
    assert found("retry-restarts-agent", team(3, **retry)) == {"Boss": "warning"}
    assert found("retry-restarts-agent", team(3, generation=2, **retry, **goes_on)) == {}


def test_an_approval_needs_the_engine():
    for generation, expected in (3, {}), (2, {"Ask Me": "warning"}):
        canvas = team(generation=generation)
        canvas.tool("Sum", canvas.tool("Ask Me", "Boss", BASE + "slackHitlTool"))
        assert found("approval-out-of-reach", canvas) == expected


def python(code, **parameters):
    canvas = Canvas()
    parameters |= {"language": "pythonNative", "pythonCode": code}
    canvas.step("Code", "code", canvas.chat(), parameters)
    return canvas


@pytest.mark.parametrize(
    ("code", "severity"),
    [
        ("import json\nreturn []", "error"),
        ("return [{'obj': 1}]", "error"),
        ("return [", "error"),
        ("return [i for i in _input.all()]", "error"),
        ("return [{'t': str(type(1))}]", "error"),
        ("class A: pass\nreturn []", "error"),
        ("return [_item]", "error"),
        ("if not _items:\n    getattr(1, 'a')\nreturn []", "warning"),
        ("type = 1\nitems = _items\nreturn [{'import': type} for item in items]", None),
        ("  x = '\\d'\n  return _items", None),
        ('return [{"a": f"{_items[0]["json"]}"}]', None),
    ],
)
def test_the_sandbox(code, severity):
    assert found("python-sandbox", python(code)).get("Code") == severity


@pytest.mark.parametrize("name", SNIPPETS)
def test_our_snippets_pass_until_they_are_outdated(name):
    code = build_snippet(name, per_item=True)
    assert reports(python(code, mode="runOnceForEachItem"))[0].findings == []
    older = "# Hardwall 0.0.9 " + code.split(" ", 3)[3]
    assert found("outdated-snippet", python(older)) == {"Code": "warning"}


@pytest.mark.parametrize(
    ("notes", "left"),
    [
        ("Needs its own thread.\nhardwall-ignore: no-timeout, specialist-memory", {"S2"}),
        ("hardwall-ignore", {"S2"}),
        ("hardwall-ignore: specialist-memory-not", {"S1", "S2"}),
    ],
)
def test_suppression(notes, left):
    canvas = team(3, 3)
    canvas.memory("S1")
    canvas.memory("S2")
    canvas["S1"]["notes"] = notes
    assert set(found("specialist-memory", canvas)) == left


def test_expressions_are_no_prose():
    assert prose.folded("=Él {{ $json.stop }}  DICE {{ {{") == "el dice {{ {{"


def _places(value):
    for key in list(value) if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from _places(value[key])


def _everything():
    canvas = caller("a", "me", attempt=COUNTER, generation=2)
    canvas.json |= {"id": "me", "settings": {}}
    canvas.memory(canvas.specialist("Bare", "Boss", task="={{ $fromAI('task') }}"))
    canvas.specialist("Kept", canvas.guard("Boss"))
    canvas.agent("Worker", canvas.step("Route", "switch", canvas.entry()))
    canvas.agent("Each", canvas.step("Split", "splitOut", "Chat"), onError="continueErrorOutput")
    canvas.step("After", "set", "Each", {"text": "={{ $('Each').first().json }}"})
    cloud = guard_tool_parameters("Cloud", "a", options={"maxDelegations": 3})
    canvas.tool("Cloud", "Each", AI + "toolWorkflow", cloud, 2.2)
    canvas["Chat"]["parameters"]["options"]["responseMode"] = "streaming"
    canvas["Bare Model"]["typeVersion"] = 1.3
    return [canvas.json, walled("a", code=HANDWRITTEN_WALL).json]


ODD = [
    None,
    True,
    -1,
    1e308,
    10**400,
    "",
    "=",
    "Boss",
    "$fromAI(",
    [],
    [None],
    [[1]],
    {},
    {"a": {}},
]


@settings(max_examples=400)
@given(st.lists(st.tuples(st.integers(0, 10_000), st.sampled_from([*ODD, ...])), max_size=12))
def test_no_damage_to_a_workflow_crashes_lint_or_its_edits(damage):
    workflows = _everything()
    places = [place for workflow in workflows for place in _places(workflow)]
    for index, value in damage:
        holder, key = places[index % len(places)]
        if value is ... and isinstance(holder, dict):
            holder.pop(key, None)
        elif value is not ...:
            holder[key] = copy.deepcopy(value)
    results = lint(Graph(workflow) for workflow in workflows)
    assert len(json.loads(json.dumps(as_json(results, [])))["workflows"]) == 2
    assert flowchart(results).startswith("flowchart")
    list(edit([Graph(workflow) for workflow in workflows], list(RULES.values()), guard=True))
    once = copy.deepcopy(workflows)
    list(edit([Graph(workflow) for workflow in workflows], list(RULES.values()), guard=True))
    assert workflows == once


def test_a_cycle_that_no_agent_enters_has_no_ceiling():
    canvas = Canvas()
    canvas.specialist("A", "B")
    canvas.specialist("B", "A")
    assert found("delegation-cycle", canvas) == {"A": "error"}
    assert ceiling(canvas) == (None, False)


def test_a_call_back_into_a_workflow_with_no_trigger_for_it():
    main, sub = caller("a"), sub_workflow("a")
    main.json["id"] = "main"
    sub.workflow_tool("Back", "a", "main")
    assert found("delegation-cycle", main, sub) == {"Back": "warning"}
    main["Ask a"]["disabled"] = True
    assert found("delegation-cycle", main, sub) == {}
    [unknown] = [f for f in reports(main, sub)[1].findings if f.rule == "sub-workflow-unknown"]
    assert "trigger" in unknown.fix


@pytest.mark.parametrize(("between", "severity"), [("set", "error"), ("code", "warning")])
def test_agents_that_hand_over_to_each_other_on_main(between, severity):
    canvases = sub_workflow("a"), sub_workflow("b")
    for canvas, own, other in zip(canvases, "ab", "ba", strict=True):
        step = canvas.step("Step", between, own)
        canvas.step(f"To {other}", "executeWorkflow", step, {"workflowId": other})
    assert found("delegation-cycle", *canvases) == {"To a": severity, "To b": severity}
    for canvas, own in zip(canvases, "ab", strict=True):
        canvas[own]["disabled"] = True
    assert found("delegation-cycle", *canvases) == {}


@pytest.mark.parametrize(
    ("prompt", "missing"),
    [
        ("Use billing_specialist when they ask about the charge for an order.", True),
        ("=Today is {{ $now.toISO() }}. Use billing_specialist.", True),
        ("=Use billing_specialist and {{ $json.others }}.", False),
        ("Use the Billing Specialist or the order agent.", False),
        ("Usa billing_specialist o el especialista de order.", False),
        ("Your specialists are: billing, order.", False),
    ],
)
def test_what_counts_as_a_mention_of_a_specialist(prompt, missing):
    canvas = team(prompt=prompt)
    canvas.specialist("billing_specialist", "Boss")
    canvas.specialist("order_specialist", "Boss")
    assert list(found("specialist-not-in-prompt", canvas)) == ["order_specialist"] * missing


def test_from_ai_in_a_fixed_value_is_no_task():
    canvas = one(task="{{ $fromAI('task', 'All of it') }}")
    assert found("task-not-from-ai", canvas) == {"Billing Agent": "warning"}
    assert "Fixed to Expression" in str(reports(canvas)[0].findings)


def test_a_fixed_input_is_no_task_even_without_its_schema():
    canvas = caller()
    inputs = canvas[canvas.workflow_tool("Ask", "Boss", "a", {"task": "Help."})]["parameters"]
    del inputs["workflowInputs"]["schema"]
    assert found("task-not-from-ai", canvas, sub_workflow("a")) == {"Ask": "warning"}
    inputs["workflowInputs"]["value"] = {}
    assert found("task-not-from-ai", canvas, sub_workflow("a")) == {}


def test_a_skipped_description_is_none():
    canvas = one(task="={{ $fromAI('task', undefined, 'string') }}")
    assert found("task-undescribed", canvas) == {"Billing Agent": "warning"}


@pytest.mark.parametrize(("key", "faults"), [("attempt", 1), ("attemptNumber", 1), ("tempt", 0)])
def test_an_attempt_that_the_model_writes_into_the_prompt(key, faults):
    canvas = one(task=f"={{{{ $fromAI('task', 'All') }}}} {{{{ $fromAI('{key}', 'Which') }}}}")
    assert len(found("attempt-from-model", canvas)) == faults


@pytest.mark.parametrize(
    ("code", "settings", "leaks"),
    [
        ("if ($json.attempt > 2) throw new Error('needs_human'); return items;", {}, False),
        ("if ($json.attempt > 2) return []; /* needs_human */ return items;", {}, False),
        (
            "if ($json.attempt > 2) throw new Error('needs_human'); return items;",
            {"onError": "continueRegularOutput"},
            True,
        ),
        ("if ($json.attempt <= 2) return items; return [{status: 'needs_human'}];", {}, True),
    ],
)
def test_a_wall_that_stops_the_item_itself_needs_no_branch(code, settings, leaks):
    sub = walled("a", code=code, branch=False)
    sub["Wall"].update(settings)
    assert found("wall-without-branch", sub) == ({"Wall": "error"} if leaks else {})
    assert found("no-delegation-budget", caller("a", attempt=COUNTER), sub) == {}


def test_a_retry_loop_is_no_wall():
    code = "for (let attempt = 0; attempt < 3; attempt++) {} return [{status: 'needs_human'}];"
    assert found("wall-without-branch", walled("a", code=code, branch=False)) == {}


def test_a_specialist_with_no_tool_keeps_the_default_that_the_ceiling_counts():
    canvas = team(boss=5)
    canvas.specialist("Writer", "Boss")
    assert found("default-max-iterations", canvas) == {"Writer": "warning"}
    assert ceiling(canvas) == (55, False)


def test_a_workflow_with_no_entry_is_not_called_missing_or_fetched_again():
    other = team()
    other.json["id"] = "a"
    first, _ = reports(caller("a"), other, fetch=lambda _: pytest.fail("It is at hand."))
    assert "has no trigger" in first.ceiling.gap


def test_a_guarded_specialist_may_have_an_approval_of_its_own():
    canvas = team(3, guard={})
    canvas.tool("Ask Me", "S1", BASE + "slackHitlTool")
    assert found("approval-out-of-reach", canvas) == {}
