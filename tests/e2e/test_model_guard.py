"""The Model Guard in real n8n: every run ends in an answer, and a healthy one is unchanged."""

import itertools
import json
import re

import pytest

from hardwall.core.tables import MODEL_GUARD_TEXTS
from hardwall.n8n.builders import ai_nodes
from hardwall.n8n.builders.parameters import Expression
from hardwall.n8n.builders.workflow import Node
from hardwall.testing import HttpError, Reply, ToolCall, Usage
from tests.support.guard_rig import (
    AI,
    SPECIALISTS,
    VERSIONS,
    Rig,
    answers,
    ask,
    code_tool,
    in_turn,
    is_wound_down,
    obeying,
    plan,
    shop,
    thinks_forever,
)

FALLBACK = MODEL_GUARD_TEXTS["fallback_answer"]["en"]
LOOK = ToolCall("Look", {"order": "ML-1042"})
PARSE = "format_final_json_response"
BOUNCING = dict.fromkeys(SPECIALISTS, answers("out_of_scope"))
FORMATS = [
    (version, format, streamed)
    for version in VERSIONS
    for format in ("openai", "responses", "anthropic", "gemini", "ollama")
    for streamed in (False, True)
    # AI Agent 2 refuses the Responses API.
    if (version, format) != (2.2, "responses")
]


@pytest.fixture(scope="module", params=VERSIONS)
def version(request):
    return request.param


@pytest.fixture(scope="module", params=["agent tool", "sub-workflow"])
def team(n8n, version, request):
    return shop(n8n, version, request.param, budget={})


def lone_agent(version, budget=(), **triage):
    rig = Rig(version, budget=None if budget is None else dict(budget), **triage)
    rig.plug(code_tool("Look", "return 'Still packing.';", order={"type": "string"}), rig.triage)
    return rig


@pytest.fixture(scope="module")
def alone(n8n, version):
    return lone_agent(version).end_in_outcome().deploy(n8n)


def looks_anew(prompt):
    return ToolCall("Look", {"order": str(len(prompt.results))})


def stubborn(prompt):
    return ask(SPECIALISTS[len(prompt.results) % 2], f"Explain ({len(prompt.results)})", "fee")


@pytest.mark.parametrize("obeys", [True, False], ids=["obeying", "ignoring the tool choice"])
def test_a_stubborn_ping_pong_ends_in_an_answer_within_6_calls(team, obeys):
    run = team.run(obeying(stubborn) if obeys else stubborn, **BOUNCING)
    assert run.count() == 6
    assert run.recording.calls()[-1].prompt.tool_choice == "none"
    assert run.flagged["output"] == ("Here is what I have." if obeys else FALLBACK)
    report = run.flagged["hardwall"]
    assert report["endedBy"] == "ignored_refusal"
    assert [one["reason"] for one in report["unhandled"]] == ["max_attempts", "ignored_refusal"]
    assert report["usage"]["modelCalls"] == 6


def test_another_topic_after_a_final_refusal_is_no_stubbornness(team):
    steps = ask("Billing", "A", "fee"), ask("Orders", "A", "fee"), ask("Sales", "B", "lamp")
    run = team.run(plan(*steps), **BOUNCING | {"Sales": answers("resolved")})
    assert (run.count(), run.flagged["output"]) == (7, "Done")
    assert run.flagged["hardwall"]["endedBy"] == "answer"


def test_the_310_call_loop_ends_in_an_answer_within_30(team):
    def triage(prompt):
        return [ask(name, f"Look again ({len(prompt.results)})") for name in SPECIALISTS]

    run = team.run(triage, **{name: thinks_forever(name) for name in SPECIALISTS})
    assert run.count() == 24
    assert run.flagged["output"] == FALLBACK
    assert run.decisions() == ["wound_down"] * 4 + ["max_out_of_scope"] * 2


def test_a_wound_down_specialist_reaches_its_guard_as_needs_human_with_its_words(team):
    billing = obeying(thinks_forever("Billing"), "I found the charge, and refunded nothing.")
    run = team.run(plan(ask("Billing", "Refund")), Billing=billing)
    (reply,) = run.contracts
    assert (reply["status"], reply["hardwall"]["reason"]) == ("needs_human", "wound_down")
    assert reply["hardwall"]["text"] == "I found the charge, and refunded nothing."
    assert [one["specialist"] for one in run.flagged["hardwall"]["unhandled"]] == ["Billing"]


def test_a_wound_down_specialist_with_no_delegation_guard_still_needs_attention(n8n, version):
    team = shop(n8n, version, "sub-workflow", guarded=False, budget={})
    run = team.run(plan(ask("Billing", "Refund")), Billing=thinks_forever("Billing"))
    (one,) = run.flagged["hardwall"]["unhandled"]
    assert (one["specialist"], one["reason"]) == ("Billing", "repeated_call")


def test_a_lone_agent_that_repeats_a_tool_is_wound_down(alone):
    run = alone.run(obeying(lambda _: LOOK))
    assert (run.count(), len(run.results)) == (5, 3)
    assert run.flagged["hardwall"]["endedBy"] == "repeated_call"


def test_three_topics_with_too_few_iterations_end_in_an_answer(n8n, version):
    rig = Rig(version, budget={}, max_iterations=3)
    for name in SPECIALISTS:
        rig.agent_tool(name, rig.triage)
    team = rig.end_in_outcome().deploy(n8n)
    steps = [ask(name, "Do") for name in SPECIALISTS]
    run = team.run(obeying(plan(*steps), "Two of three are done."))
    assert run.flagged["output"] == "Two of three are done."
    assert run.flagged["hardwall"]["endedBy"] == "last_iteration"
    just_enough = team.run(plan(*steps[:2]))
    assert (just_enough.count("Triage"), just_enough.handled["output"]) == (3, "Done")


def test_a_specialists_iterations_are_counted_by_message_not_by_call(n8n, version):
    rig = Rig(version, budget={})
    rig.plug(code_tool("Look"), rig.agent_tool("Billing", rig.guard()))

    def billing(prompt):
        return [ToolCall("Look", {"input": f"{len(prompt.results)} {n}"}) for n in range(3)]

    run = rig.deploy(n8n).run(plan(ask("Billing", "Find")), Billing=obeying(billing))
    assert [entry["iteration"] for entry in run.budget_log("Billing")] == [*range(1, 11), 10]
    assert run.decisions() == ["wound_down"]


@pytest.mark.parametrize(
    ("faulty", "reason", "told"),
    [
        (ToolCall("Find", {}), "unknown_tool", "Your tools are: Look"),
        (ToolCall("Look", {"order": 7}), "invalid_arguments", "Expected string"),
        ('{"name": "Look", "arguments": {"order": "7"}}', "tool_call_as_text", "as text"),
        ("", "empty_answer", "was empty"),
    ],
    ids=["unknown tool", "invalid arguments", "call as text", "empty"],
)
def test_a_faulty_reply_gets_one_correction(alone, faulty, reason, told):
    run = alone.run(in_turn(faulty, LOOK, "It is packing."))
    assert told in run.recording.calls()[1].prompt.task
    assert run.handled["output"] == "It is packing."
    assert [entry["reason"] for entry in run.budget_log()] == [None, reason, None]
    assert run.recording.calls()[2].prompt.task == "Help"
    assert alone.run(lambda _: faulty).flagged["output"] == FALLBACK


def test_an_answer_that_shows_a_call_to_some_other_tool_is_an_answer(alone):
    sample = '{"name": "get_weather", "arguments": {"city": "Lima"}}'
    assert alone.run(lambda _: sample).handled["output"] == sample


def streamed_text(response):
    chunks = [json.loads(line) for line in response.text.splitlines()]
    return [chunk["content"] for chunk in chunks if chunk["type"] == "item" and chunk["content"]]


def chat(team, triage):
    with team.n8n.model.play({"Triage": triage}) as recording:
        return team.ran(recording, team.n8n.chat(team.workflow, "Help"))


def without_ids(run):
    requests = json.dumps([call.prompt.request for call in run.recording.calls()])
    return re.sub(r"[0-9a-f-]{24,}", "", requests)


@pytest.mark.parametrize(("version", "format", "streamed"), FORMATS)
def test_every_format(n8n, version, format, streamed):
    """With memory, since each is a chat."""
    usage = Usage(900, 40, reasoning_tokens=30, cached_tokens=600)
    bare, team = (
        lone_agent(version, budget, chat=True, streaming=streamed).deploy(n8n, format)
        for budget in (None, {})
    )

    def answer_of(run):
        return streamed_text(run.response) if streamed else [run.response.json()["output"]]

    def healthy(prompt):
        if len(prompt.results) < 3:
            calls = [LOOK] if prompt.results else [LOOK, looks_anew(prompt)]
            return Reply(tool_calls=calls, usage=usage)
        return Reply("It is still being packed, and leaves tomorrow.", usage=usage)

    before, after = chat(bare, healthy), chat(team, healthy)
    assert without_ids(after) == without_ids(before)
    assert answer_of(after) == answer_of(before)
    exact = {"inputTokens": 900, "outputTokens": 40, "exact": True}
    assert [entry["usage"] for entry in after.budget_log()] == [exact] * 3

    for script, expected in (obeying(looks_anew), "Here is what I have."), (looks_anew, FALLBACK):
        run = chat(team, script)
        last = run.recording.calls()[-1].prompt
        assert is_wound_down(last)
        assert last.tool_choice == "none" or not last.tools
        assert "".join(answer_of(run)) == expected

    written = '{"name": "Look", "arguments": {"order": "7"}}'
    assert "".join(answer_of(chat(team, in_turn(written, "Sorry.")))) == "Sorry."
    (cut,) = chat(team, lambda _: Reply("It is", finish_reason="length")).budget_log()
    assert cut["stop"] == "token_limit"


def with_parser(rig):
    fields = {"answer": {"type": "string"}, "refunded": {"type": "boolean"}}
    fields |= {"status": {"enum": ["done", "needs_human", "open"]}, "items": {"type": "array"}}
    schema = {"type": "object", "properties": fields, "required": list(fields)}
    parameters = {"schemaType": "manual", "inputSchema": json.dumps(schema)}
    parser = Node("Parser", f"{AI}.outputParserStructured", 1.3, parameters, "ai_outputParser")
    rig.plug(parser, rig.triage)
    return rig


@pytest.mark.parametrize("memory", [False, True], ids=["no memory", "memory"])
def test_a_wound_down_agent_does_not_fail_its_parser(n8n, version, memory):
    rig = lone_agent(version, chat=memory, parameters={"hasOutputParser": True})
    team = with_parser(rig).end_in_outcome().deploy(n8n)
    own = {"answer": "Packing.", "refunded": False, "status": "open", "items": [1]}
    empty = {"refunded": False, "status": "needs_human", "items": []}
    for last_words, expected in [
        (ToolCall(PARSE, {"output": own}), own),
        ("In prose.", empty | {"answer": "In prose."}),
        (ToolCall(PARSE, {"output": {"answer": 1}}), empty | {"answer": FALLBACK}),
    ]:
        script = obeying(lambda _: LOOK, last_words)
        run = chat(team, script) if memory else team.run(script)
        assert run.flagged["output"] == expected
    healthy = plan(LOOK, ToolCall(PARSE, {"output": own}))
    run = chat(team, healthy) if memory else team.run(healthy)
    assert (run.count(), run.handled["output"]) == (2, own)


def test_memory_keeps_the_answer_and_none_of_the_guards_notes(n8n, version):
    team = lone_agent(version, chat=True).deploy(n8n)
    with n8n.model.play({"Triage": obeying(lambda _: LOOK)}) as recording:
        for _ in range(2):
            n8n.chat(team.workflow, "Help", session=team.workflow.id)
    recalled = str(recording.calls()[5].prompt.messages)
    assert len(recording.calls()) == 10
    assert "Here is what I have." in recalled
    assert "A note from the workflow" not in recalled


def test_a_fallback_model_takes_over_and_shares_the_budget(n8n, version):
    rig = lone_agent(version, {"maxModelCalls": 5}, parameters={"needsFallback": True})
    spare = rig.add(ai_nodes.model_guard("Spare Budget"))
    rig.plug(ai_nodes.openai_model("Spare Model", "any"), spare)
    workflow = rig.end_in_outcome().canvas.to_json("Fallback")
    port = {"node": "Triage", "type": "ai_languageModel", "index": 1}
    workflow["connections"]["Spare Budget"] = {"ai_languageModel": [[port]]}
    team = rig.deploy_json(n8n, workflow)
    turns = itertools.count()

    def first_fails(script):
        return lambda prompt: script(prompt) if next(turns) % 2 else HttpError(400, "Down.")

    assert team.run(first_fails(plan(LOOK))).handled["output"] == "Done"
    run = team.run(first_fails(looks_anew))
    assert (run.count(), run.flagged["hardwall"]["endedBy"]) == (5, "max_model_calls")


@pytest.mark.parametrize("place", ["before", "behind"])
def test_a_model_selector_may_stand_on_either_side(n8n, version, place):
    rig = lone_agent(version, None)
    always = {"leftValue": "a", "operator": {"type": "string", "operation": "exists"}}
    conditions = {"conditions": [always], "combinator": "and", "options": {"version": 2}}
    rule = {"modelIndex": 1, "conditions": conditions}
    parameters = {"numberInputs": 2, "rules": {"rule": [rule]}}
    selector = rig.add(Node("Pick", f"{AI}.modelSelector", 1, parameters, "ai_languageModel"))
    budget = rig.add(ai_nodes.model_guard("Triage Budget"))
    near, far = (selector, budget) if place == "before" else (budget, selector)
    rig.canvas.connect(near, rig.triage)
    rig.canvas.connect(far, near)
    rig.plug(ai_nodes.openai_model("Other Model", "any"), selector)
    workflow = rig.end_in_outcome().canvas.to_json("Selector")
    workflow["connections"]["Other Model"]["ai_languageModel"][0][0]["index"] = 1
    workflow["connections"]["Triage Model"]["ai_languageModel"][0][0]["node"] = far.name
    run = rig.deploy_json(n8n, workflow).run(obeying(lambda _: LOOK))
    assert run.flagged["hardwall"]["usage"]["modelCalls"] == run.count() == 5
    assert [(entry["model"], entry["run"]) for entry in run.budget_log()][4] == ("Triage Model", 4)


def test_force_tool_call_is_passed_on_but_not_to_a_wind_down(n8n):
    options = {"options": {"forceToolCallOnFirstIteration": True, "maxIterations": 2}}
    bare, team = (lone_agent(3.1, b, parameters=options).deploy(n8n) for b in (None, {}))
    assert without_ids(team.run(plan(LOOK))) == without_ids(bare.run(plan(LOOK)))
    choices = [call.prompt.tool_choice for call in team.run(looks_anew).recording.calls()]
    assert choices == ["required", "auto", "none"]


def test_retry_on_fail_goes_on_with_the_same_budget(n8n, version):
    retry = {"retryOnFail": True, "maxTries": 3, "waitBetweenTries": 1}
    team = lone_agent(version, settings=retry).end_in_outcome().deploy(n8n)
    run = team.run(in_turn(HttpError(400, "Down."), LOOK, "Done"))
    assert run.handled["hardwall"]["usage"]["modelCalls"] == 3
    assert [entry["stop"] for entry in run.budget_log()] == ["error", "tool_call", "answer"]


def test_one_node_serves_several_agents_and_a_chain(n8n, version):
    rig = Rig(version, budget={})
    rig.budget = None
    rig.agent_tool("Billing", rig.guard())
    parameters = {"promptType": "define", "text": "Sum up"}
    rig.canvas.connect(rig.triage, rig.add(Node("Sum", f"{AI}.chainLlm", 1.7, parameters)))
    workflow = rig.canvas.to_json("Shared")
    workflow["nodes"] = [node for node in workflow["nodes"] if node["name"] != "Billing Model"]
    del workflow["connections"]["Billing Model"]
    ports = workflow["connections"]["Triage Budget"]["ai_languageModel"][0]
    ports += [ports[0] | {"node": name} for name in ("Billing", "Sum")]

    def model(prompt):
        return plan(ask("Billing", "Refund"))(prompt) if prompt.tools else prompt.task[:6]

    run = rig.deploy_json(n8n, workflow).run(None, **{"Triage Model": model})
    assert run.response.json() == [{"text": "Sum up"}]
    log = run.budget_log()
    assert [(entry["agent"], entry["spent"]["modelCalls"]) for entry in log] == [
        ("Triage", 1),
        ("Billing", 2),
        ("Triage", 3),
    ]


def test_the_log_has_the_documented_form(n8n, version):
    team = lone_agent(version, {"inputPrice": 2, "outputPrice": 10}).deploy(n8n)
    run = team.run(in_turn(LOOK, Reply("Done", usage=Usage(900, 40))))
    first, last = run.budget_log()
    used = first["usage"]
    assert last["spent"].pop("seconds") > 0
    assert last == {
        "format": 1,
        "agent": "Triage",
        "top": {"agent": "Triage", "run": 0, "item": 0},
        "iteration": 2,
        "purpose": "request",
        "reason": None,
        "model": "Triage Model",
        "run": 1,
        "stop": "answer",
        "finishReason": "stop",
        "usage": {"inputTokens": 900, "outputTokens": 40, "exact": True},
        "spent": {
            "modelCalls": 2,
            "inputTokens": 900 + used["inputTokens"],
            "outputTokens": 40 + used["outputTokens"],
            "exact": True,
            "cost": pytest.approx(first["spent"]["cost"] + 0.0022),
            "costIsGuessed": False,
        },
        "limits": {"maxModelCalls": 200, "maxTokens": 2000000, "maxSeconds": 0, "maxCost": 0},
        "woundDown": [],
    }
    sources = [one["source"][0] for one in run.data["resultData"]["runData"]["Triage Model"]]
    assert [source["previousNodeRun"] for source in sources] == [0, 1]


@pytest.mark.parametrize(
    ("budget", "message"),
    [({"maxCost": 1}, "needs both prices"), ({"maxTokens": -1}, '"Max Tokens" cannot be used')],
)
def test_a_wrong_setting_stops_the_run_with_its_message_on_the_guard(n8n, budget, message):
    run = lone_agent(3.1, budget).deploy(n8n).run(plan())
    assert run.count() == 0
    assert message in run.data["resultData"]["runData"]["Triage Budget"][0]["error"]["message"]


def test_an_answer_that_would_fail_its_parser_is_corrected(n8n, version):
    rig = with_parser(lone_agent(version, parameters={"hasOutputParser": True}))
    unwatched, watched = rig.deploy(n8n), rig.end_in_outcome().deploy(n8n)
    own = {"answer": "Packing.", "refunded": False, "status": "open", "items": []}
    for healthy in json.dumps(own), f"Here:\n```json\n{json.dumps({'output': own})}\n```":
        assert watched.run(in_turn(healthy)).handled["output"] == own
    assert (
        watched.run(in_turn("Packing.", ToolCall(PARSE, {"output": own}))).handled["output"] == own
    )
    assert watched.run(lambda _: "Packing.").flagged["hardwall"]["endedBy"] == "wrong_format"
    assert "required format" in unwatched.run(lambda _: "Packing.").error


def test_a_number_sent_as_text_costs_no_correction_where_n8n_takes_it(n8n):
    rig = Rig(3.1, budget={})
    rig.agent_tool("Billing", rig.triage, Expression("Pay {{ $fromAI('sum', '', 'number') }}"))
    run = rig.deploy(n8n).run(plan(ToolCall("Billing", {"sum": "3"})))
    assert (run.count("Triage"), run.tasks("Billing")) == (2, ["Pay 3"])
