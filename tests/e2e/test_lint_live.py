"""What lint predicts, against what a real n8n does under a model that never stops."""

import base64
import json
import struct
from itertools import count

import pytest
from click.testing import CliRunner

from hardwall.cli.main import app
from hardwall.testing import HttpError, ToolCall
from hardwall.testing.server.chat_models import scripted_model, store_credential
from hardwall.testing.server.deploying import publish, rewire, trigger_path
from hardwall.testing.server.instance import Deployed
from hardwall.testing.server.loopback import LoopbackServer
from hardwall.trace import trace_execution
from tests.support import flows, model_nodes
from tests.support.lint_canvas import (
    AI,
    BASE,
    COUNTER,
    Canvas,
    batched,
    caller,
    ceiling,
    cloud_caller,
    cloud_guard,
    fix,
    found,
    sub_workflow,
    team,
    walled,
)
from tests.support.looping_providers import LoopingProvider

RETRY = {"retryOnFail": True, "maxTries": 2, "waitBetweenTries": 1}
generations = pytest.mark.parametrize("generation", [2, 3])


def play(n8n, script, *canvases):
    """Every model call for one message to the first canvas, and the response."""
    nodes = [node for canvas in canvases for node in canvas.json["nodes"]]
    agents = [node["name"] for node in nodes]
    workflow = n8n.deploy(*(canvas.json for canvas in reversed(canvases)))
    with n8n.model.play(dict.fromkeys(agents, script)) as recording:
        response = n8n.chat(workflow, "Hello")
    return recording.calls(), response


def worst_case(parallel=1):
    """Always calls the last tool by name, which in these teams is the dearest, on a new topic."""

    def script(prompt):
        name = max(prompt.tools, key=lambda tool: (tool != "calculator", tool))
        topics = [
            f"topic {len(prompt.results) + n}"
            for n in range(parallel if "Boss" in prompt.agent else 1)
        ]
        extra = "topic" in prompt.tools[name]["parameters"]["properties"]
        return [
            ToolCall(name, {"task": t, "input": "1+1"} | ({"topic": t} if extra else {}))
            for t in topics
        ]

    return script


def three_levels(generation):
    canvas = team(boss=2, generation=generation)
    canvas.tool("Sum", canvas.specialist("Low", canvas.specialist("Middle", "Boss", 3), 2))
    return [canvas]


def in_a_row(generation):
    canvas = team(2, boss=2, generation=generation, onError="continueRegularOutput")
    canvas.tool("Sum", canvas.agent("Editor", "Boss", 3))
    return [canvas]


SHAPES = {
    "defaults": (lambda g: [team(None, None, generation=g)], 110),
    "own limits": (lambda g: [team(2, 4, boss=3, generation=g)], 15),
    "three levels": (three_levels, 20),
    "agents in a row": (in_a_row, 9),
    "sub-workflow": (lambda g: [caller("a", boss=3, generation=g), sub_workflow("a", 2, g)], 9),
}


@generations
@pytest.mark.parametrize("shape", SHAPES)
def test_n8n_makes_exactly_the_predicted_calls(n8n, shape, generation):
    build, expected = SHAPES[shape]
    calls, _ = play(n8n, worst_case(), *build(generation))
    assert len(calls) == ceiling(*build(generation))[0] == expected


@pytest.mark.parametrize(("generation", "expected"), [(2, 10), (3, 18)])
def test_retries_of_a_workflow_tool(n8n, generation, expected):
    system = caller("a", boss=2, generation=generation, **RETRY), sub_workflow("a", 2)
    assert len(play(n8n, worst_case(), *system)[0]) == ceiling(*system)[0] == expected


@generations
def test_parallel_calls_pass_a_ceiling_that_is_not_bounded(n8n, generation):
    canvas = team(2, boss=2, generation=generation)
    assert (len(play(n8n, worst_case(3), canvas)[0]), ceiling(canvas)) == (14, (6, False))


@generations
def test_parallel_calls_reach_a_walls_ceiling_and_no_more(n8n, generation):
    system = caller("a", boss=3, generation=generation, attempt=COUNTER), walled("a", 5)
    assert (len(play(n8n, worst_case(4), *system)[0]), True) == ceiling(*system) == (13, True)


@generations
def test_healthy_replies_reach_a_guards_ceiling_and_failures_stop_below_it(n8n, generation):
    def answering_at_last(prompt):
        return "Done." if prompt.agent == "S1" and prompt.results else worst_case(10)(prompt)

    canvas = team(2, boss=3, generation=generation, guard={})
    assert (len(play(n8n, answering_at_last, canvas)[0]), True) == ceiling(canvas) == (51, True)
    assert len(play(n8n, worst_case(10), canvas)[0]) == 3 + 4 * 2


@generations
def test_the_guard_workflows_ceiling_is_reached_and_not_passed(n8n, generation):
    def answering_at_last(prompt):
        return "Done." if prompt.agent == "a" and prompt.results else worst_case(2)(prompt)

    boss = cloud_caller("a", boss=2, generation=generation)
    system = boss, sub_workflow("a", 2), cloud_guard(maxDelegations=3)
    assert (len(play(n8n, answering_at_last, *system)[0]), True) == ceiling(*system) == (8, True)


@pytest.mark.parametrize(
    ("build", "expected"), [(model_nodes.guardrails, 5), (model_nodes.evaluation, 1)]
)
def test_the_calls_of_a_step(n8n, build, expected):
    calls, _ = play(n8n, lambda _: '{"confidenceScore": 0, "flagged": false}', build())
    assert (len(calls), True) == ceiling(build()) == (expected, True)


@pytest.mark.parametrize(
    ("canvas", "expected"),
    [
        (model_nodes.agent_with_fallback(2), 6),
        (model_nodes.agent_with_fallback(3), 6),
        (model_nodes.chain_with_fallback(), 2),
    ],
)
def test_a_fallback_model_repeats_each_failed_call(n8n, canvas, expected):
    numbers = count()

    def script(prompt):
        if next(numbers) % 2 == 0:
            return HttpError(400, "Down.")
        return worst_case()(prompt) if prompt.tools else "Done."

    assert (len(play(n8n, script, canvas)[0]), True) == ceiling(canvas) == (expected, True)


def sign_in(n8n, node, format, origin=None):
    credential = store_credential(n8n.client, origin or n8n.model.origin, format)
    node["credentials"] = scripted_model("", credential, format)["credentials"]


@generations
def test_a_provider_node_as_a_tool(n8n, generation):
    canvas = model_nodes.provider_as_tool(generation)
    sign_in(n8n, canvas["Provider"], "anthropic")
    calls, _ = play(n8n, lambda p: worst_case()(p) if p.tools else "Done.", canvas)
    assert (len(calls), False) == ceiling(canvas) == (6, False)


@pytest.mark.parametrize(
    ("kind", "expected"), [("anthropic", 10), ("googleGemini", 7), ("ollama", 4), ("openAi", 7)]
)
def test_a_provider_node_with_a_specialist(n8n, kind, expected):
    canvas = model_nodes.provider_with_specialist(kind)
    sign_in(n8n, canvas["Provider"], model_nodes.VENDORS[kind][1])

    def script(prompt):
        return ToolCall("S1", {"task": "Go."}) if "S1" in prompt.tools else worst_case()(prompt)

    assert len(play(n8n, script, canvas)[0]) == ceiling(canvas)[0] == expected


ASSISTANT = {
    "resource": "assistant",
    "assistantId": {"__rl": True, "mode": "id", "value": "assistant"},
    "prompt": "define",
    "text": "Hello",
}
RESPONSE = {
    "modelId": {"__rl": True, "mode": "id", "value": "model"},
    "responses": {"values": [{"content": "Hello"}]},
}


@pytest.mark.parametrize(
    ("kind", "version", "parameters", "has_tool", "expected"),
    [
        ("openAi", 2.3, RESPONSE | {"options": {"maxToolsIterations": 3}}, True, 4 + 3),
        ("openAi", 1.8, ASSISTANT, True, 15 + 15),
        ("openAi", 1.8, ASSISTANT, False, 15),
        ("openAiAssistant", 1.1, {"assistantId": "assistant", "text": "Hello"}, True, 15 + 15),
        ("anthropic", 1, model_nodes.message("m", webSearch=True), False, 1 + 3),
        ("anthropic", 1, model_nodes.message("m", webSearch=True, maxToolsIterations=2), True, 8),
    ],
)
def test_a_provider_that_never_finishes(n8n, kind, version, parameters, has_tool, expected):
    canvas = Canvas(generation=2)
    canvas.step("Provider", AI + kind, canvas.chat(), dict(parameters), version)
    if has_tool:
        canvas.specialist("S1", "Provider", 1)
    with LoopingProvider() as provider:
        format = "anthropic" if kind == "anthropic" else "openai"
        sign_in(n8n, canvas["Provider"], format, provider.origin)
        if kind == "openAiAssistant":
            # This node does not read its credential's address.
            canvas["Provider"]["parameters"]["options"] = {"baseURL": f"{provider.origin}/v1"}
        calls, _ = play(n8n, lambda _: "Done.", canvas)
    assert provider.calls + len(calls) == ceiling(canvas)[0] == expected


def test_a_workflow_retriever(n8n):
    canvas = model_nodes.alone(AI + "chainRetrievalQa", {"promptType": "define", "text": "?"}, 1.6)
    retriever = canvas.add("Ask", AI + "retrieverWorkflow", 1, {"workflowId": "a"})
    canvas.wire(retriever, "Step", "ai_retriever")
    system = canvas, sub_workflow("a", 3, generation=2)
    calls, _ = play(n8n, lambda p: worst_case()(p) if p.tools else "Done.", *system)
    assert (len(calls), True) == ceiling(*system) == (4, True)


@pytest.mark.parametrize("name", flows.FLOWS)
def test_the_calls_of_a_flow(n8n, name):
    build, expected, _ = flows.FLOWS[name]
    workflow = n8n.deploy(build().json)
    with n8n.model.play(dict.fromkeys("ABC", lambda _: "One\nTwo\nThree")) as recording:
        n8n.chat(workflow, "Hello")
        n8n.last_execution(workflow)
    assert len(recording.calls()) == expected


@pytest.mark.parametrize("rule", ["wall-without-branch", "attempt-from-model"])
def test_a_wall_that_never_closes_is_a_finding_and_no_bound(n8n, rule):
    system = caller("a", boss=1, generation=2, attempt=COUNTER), walled("a", 1, generation=2)
    assert (found(rule, *system), ceiling(*system)) == ({}, (3, True))
    if rule == "wall-without-branch":
        system[1]["Go?"]["alwaysOutputData"] = True
    else:
        system[1]["Called"]["parameters"]["workflowInputs"]["values"].pop()
    calls, _ = play(n8n, worst_case(3), *system)
    assert (len(calls), len(found(rule, *system)), ceiling(*system)[1]) == (4, 1, False)


class Embeddings(LoopbackServer):
    """Puts a text on one of three axes by its number, so that each query finds four facts."""

    def respond(self, path, body):
        given = json.loads(body)["input"]
        data = []
        for text in given if isinstance(given, list) else [given]:
            number = int("0" + "".join(filter(str.isdigit, text)))
            vector = struct.pack("3f", *(number // 4 == axis for axis in range(3)))
            data.append({"embedding": base64.b64encode(vector).decode()})
        return 200, "application/json", json.dumps({"data": data})


@pytest.mark.parametrize(
    ("kinds", "expected"),
    [
        (["MultiQuery"], (2, True)),
        (["ContextualCompression"], (5, True)),
        (["ContextualCompression", "MultiQuery"], (14, False)),
        (["MultiQuery", "ContextualCompression"], (14, False)),
    ],
)
def test_retrievers(n8n, kinds, expected):
    canvas = model_nodes.retrieval(*kinds)
    with Embeddings() as server:
        sign_in(n8n, canvas["Embeddings"], "openai", server.origin)
        calls, _ = play(n8n, lambda _: "Near 0\nNear 4\nNear 8", canvas)
    assert (len(calls), ceiling(canvas)) == (expected[0], expected)


def never_right_at_first(prompt):
    """Says nothing until it is corrected, and then calls a tool, even when it may not."""
    is_corrected = "A note from the workflow" in str(prompt.messages[-1]["content"])
    return worst_case()(prompt) if is_corrected else ""


@generations
def test_corrections_and_wind_downs_reach_the_ceiling(n8n, generation):
    canvas = team(2, boss=3, generation=generation).guard_models(maxModelCalls=0)
    calls, response = play(n8n, never_right_at_first, canvas)
    assert (len(calls), response.status_code) == (ceiling(canvas)[0], 200) == (7 + 2 * 5, 200)


@generations
def test_parallel_calls_reach_max_model_calls_and_no_more(n8n, generation):
    top = caller("a", generation=generation).guard_models(maxModelCalls=9)
    system = top, sub_workflow("a", 3, generation).guard_models()
    assert (len(play(n8n, worst_case(4), *system)[0]), True) == ceiling(*system) == (9, True)


def test_retry_on_fail_restarts_an_agent_until_it_is_fixed(n8n):
    canvas = team(boss=2, onError="continueRegularOutput", **RETRY)
    canvas.tool("Sum", "Boss")
    left = iter(range(30))

    def script(prompt):
        return "Enough." if next(left, None) is None else worst_case()(prompt)

    assert found("retry-restarts-agent", canvas) == {"Boss": "error"}
    assert len(play(n8n, script, canvas)[0]) == 31
    assert fix(canvas)
    assert len(play(n8n, worst_case(), canvas)[0]) == ceiling(canvas)[0] == 2


def first_result(n8n, canvas):
    def script(prompt):
        return "Done." if prompt.results else worst_case()(prompt)

    calls, _ = play(n8n, script, canvas)
    return next(result.text for call in calls for result in call.prompt.results).strip('"')


def test_an_older_agent_loses_a_tool_error_until_it_is_fixed(n8n):
    canvas = team(generation=2)
    canvas.tool("Date", "Boss", BASE + "dateTimeTool", {"operation": "formatDate", "date": "x"}, 2)
    assert (found("tool-error-lost", canvas), first_result(n8n, canvas)) == ({"Date": "hint"}, "")
    assert fix(canvas)
    assert "Invalid date" in first_result(n8n, canvas)


def test_the_legacy_order_empties_results_until_it_is_fixed(n8n):
    canvas = team(2)
    del canvas.json["settings"]["executionOrder"]
    assert found("no-execution-order", canvas) == {"Boss": "warning"}
    assert first_result(n8n, canvas) == ""
    assert fix(canvas)
    assert first_result(n8n, canvas) != ""


@pytest.mark.parametrize(
    ("rule", "names", "task"),
    [
        ("tool-name-clash", ["注文", "請求"], "={{ $fromAI('task') }}"),
        ("from-ai-clash", ["A"], "={{ $fromAI('task', 'a') }} {{ $fromAI('task', 'b') }}"),
        ("from-ai-invalid", ["A"], "={{ $fromAI('the task') }}"),
    ],
)
def test_a_tool_that_n8n_cannot_load_fails_the_agent(n8n, rule, names, task):
    canvas = team()
    for name in names:
        canvas.specialist(name, "Boss", task=task)
    calls, response = play(n8n, lambda _: "Hello.", canvas)
    assert (list(found(rule, canvas).values()), calls, response.status_code) == (["error"], [], 500)


@generations
def test_ping_pong_stops_at_five_calls_after_add_guard(n8n, generation, tmp_path):
    def script(prompt):
        if prompt.agent != "Boss":
            return json.dumps(
                {"status": "out_of_scope", "summary": "Not mine.", "data": {}, "missing": []}
            )
        if prompt.results and "needs_human" in prompt.results[-1].text:
            return "A person will take over."
        return ToolCall(f"S{len(prompt.results) % 2 + 1}", {"task": "Shipping was charged twice."})

    canvas, path = team(None, None, generation=generation), tmp_path / "team.json"
    assert len(play(n8n, script, canvas)[0]) == 20
    path.write_text(json.dumps(canvas.json))
    CliRunner().invoke(app, ["lint", str(path), "--add-guard"], catch_exceptions=False)
    canvas.json = json.loads(path.read_bytes())
    calls, response = play(n8n, script, canvas)
    assert (len(calls), response.json()) == (5, {"output": "A person will take over."})


def customers(generation=3, **settings):
    """Three customers into one agent. Report lists what followed it, and counts its own runs."""
    canvas = team(generation=generation, **settings)
    code = "return [{json: {chatInput: 'A'}}, {json: {chatInput: 'B'}}, {json: {chatInput: 'C'}}];"
    batched(canvas, "code", {"jsCode": code})["Split"]["typeVersion"] = 2
    look = {"description": "Looks.", "jsCode": "return query"}
    canvas.tool("Look", "Boss", AI + "toolCode", look, 1.3)
    pair = "={{ $('Split').item.json.chatInput }} {{ $('Boss').item.json.output }}"
    assignments = {"assignments": [{"id": "1", "name": "line", "value": pair, "type": "string"}]}
    canvas.step("Pair", "set", "Boss", {"assignments": assignments}, 3.4)
    lines = "$input.all().map(item => item.json.line)"
    code = f"return [{{json: {{lines: {lines}, all: $('Boss').all().length, run: $runIndex}}}}];"
    canvas.step("Report", "code", "Pair", {"jsCode": code}, 2)
    return canvas


def looks_twice(prompt):
    if len(prompt.results) < 2:
        return ToolCall("Look", {"input": prompt.task})
    return "".join(filter(str.isupper, "".join(result.text for result in prompt.results)))


def test_a_batch_is_mixed_until_it_is_fixed_and_what_follows_gets_all_items(n8n):
    canvas, right = customers(), {"lines": ["A AA", "B BB", "C CC"], "all": 3, "run": 0}
    assert found("mixed-items", canvas) == {"Boss": "error"}
    assert play(n8n, looks_twice, canvas)[1].json()["lines"] == ["A AA", "B AB", "C AC"]
    assert fix(canvas)
    assert (play(n8n, looks_twice, canvas)[1].json(), found("mixed-items", canvas)) == (right, {})
    guarded = customers().guard_models()
    assert (play(n8n, looks_twice, guarded)[1].json(), found("mixed-items", guarded)) == (right, {})


@generations
def test_a_batch_shares_a_memory_until_it_is_fixed(n8n, generation):
    canvas = customers(generation)
    key = "={{ $execution.id }} {{ $('Split').item.json.chatInput }}"
    canvas[canvas.memory("Boss")]["parameters"] = {"sessionIdType": "customKey", "sessionKey": key}

    def script(prompt):
        if not prompt.results:
            return ToolCall("Look", {"input": "x"})
        return "".join(letter for letter in "ABC" if f"'{letter}'" in str(prompt.messages))

    def verdicts():
        lines = play(n8n, script, canvas)[1].json()["lines"]
        return lines, bool(found("mixed-items", canvas)), "mixed-items" in traced_rules(n8n)

    assert verdicts() == (["A A", "B AB", "C ABC"], True, True)
    fix(canvas, guard=True)
    assert verdicts() == (["A A", "B B", "C C"], False, False)


def traced_rules(n8n):
    run = next(each for each in n8n.client.executions() if each["mode"] == "webhook")
    return [finding.rule for finding in trace_execution(run, n8n.client).findings]


@pytest.mark.parametrize("tool", ["Look", "S1"])
def test_agent_2_mixes_a_batch_only_through_from_ai(n8n, tool):
    canvas = customers(2)
    canvas["Boss"]["parameters"]["options"]["batching"] = {"batchSize": 3}
    if is_mixed := tool == "S1":
        canvas.specialist("S1", "Boss")

    def script(prompt):
        if prompt.agent == "S1":
            return prompt.task
        if prompt.results:
            return "".join(filter(str.isupper, prompt.results[0].text))
        return ToolCall(tool, {"task" if is_mixed else "input": prompt.task})

    def verdicts():
        is_wrong = play(n8n, script, canvas)[1].json()["lines"] != ["A A", "B B", "C C"]
        return is_wrong, bool(found("mixed-items", canvas)), "mixed-items" in traced_rules(n8n)

    assert verdicts() == (is_mixed,) * 3
    fix(canvas)
    assert verdicts() == (False,) * 3


@generations
def test_trace_names_a_specialist_that_mixed_two_tasks(n8n, generation):
    canvas = team(generation=generation)
    canvas.specialist("Low", canvas.specialist("Middle", "Boss"))

    def script(prompt):
        if prompt.results or prompt.agent == "Low":
            return "Done."
        if prompt.agent == "Middle":
            return ToolCall("Low", {"task": prompt.task})
        return [ToolCall("Middle", {"task": task}) for task in "AB"]

    calls, _ = play(n8n, script, canvas)
    tasks = {call.prompt.task for call in calls if call.prompt.agent == "Low"}
    assert (len(tasks), traced_rules(n8n)) == ((1, ["mixed-items"]) if generation == 2 else (2, []))


@pytest.mark.parametrize("guard", [None, {}])
@pytest.mark.parametrize("version", [2.2, 3.1])
def test_the_specialists_that_cannot_call_their_tools_are_those_that_lint_names(
    n8n, version, guard
):
    canvas = team(2, guard=guard)
    canvas["Boss"]["typeVersion"] = version
    calls, _ = play(n8n, lambda p: "Done." if p.results else worst_case()(p), canvas)
    has_result = any(call.prompt.results for call in calls if call.prompt.agent == "S1")
    expected = (False, {"S1": "error"}) if version < 3 else (True, {})
    assert (has_result, found("specialist-too-new", canvas)) == expected


def test_in_the_loop_an_agent_and_its_tools_still_read_their_own_earlier_item(n8n):
    canvas, own = customers(), "{{ $('Split').item.json.chatInput }}"
    canvas["Boss"]["parameters"]["text"] = f"={own}"
    canvas.specialist("S1", "Boss", task=f"={{{{ $fromAI('task', 'All') }}}} {own}")
    assert fix(canvas)

    def script(prompt):
        is_done = prompt.agent == "S1" or len(prompt.results) == 2
        return "Done." if is_done else ToolCall("S1", {"task": prompt.task})

    calls, _ = play(n8n, script, canvas)
    tasks = [call.prompt.task for call in calls if call.prompt.agent == "S1"]
    assert tasks == ["A A", "A A", "B B", "B B", "C C", "C C"]


def test_the_loop_serves_a_second_batch(n8n):
    canvas = customers()
    canvas.wire(canvas.step("Again", "noOp", "Split"), "Boss")
    assert fix(canvas)
    calls, response = play(n8n, looks_twice, canvas)
    assert (len(calls), response.json()["lines"]) == (18, ["A AA", "B BB", "C CC"])


def test_the_loop_goes_on_after_an_item_fails_and_keeps_it_on_the_error_output(n8n):
    canvas = customers(onError="continueErrorOutput")
    canvas.step("Failed", "noOp", "Boss", output=1)
    assert fix(canvas)
    workflow = n8n.deploy(canvas.json)
    with n8n.model.play({"Boss": lambda p: HttpError(400, "No.") if p.task == "B" else "Fine"}):
        n8n.chat(workflow, "Hello")
    runs = n8n.last_execution(workflow)["data"]["resultData"]["runData"]
    (report,), (failed,) = (runs[name][0]["data"]["main"][0] for name in ("Report", "Failed"))
    assert report["json"] == {"lines": ["A Fine", "C Fine"], "all": 2, "run": 0}
    assert failed["json"]["chatInput"] == "B"


@generations
def test_the_guard_workflow_serves_a_batch_once_it_is_fixed(n8n, generation):
    boss = batched(cloud_caller("a", generation=generation), "code")
    boss["Split"].update(typeVersion=2, parameters={"jsCode": "return [{json: {}}, {json: {}}];"})
    assert fix(boss)

    def script(prompt):
        return "Done." if prompt.results or prompt.agent == "a" else worst_case()(prompt)

    calls, _ = play(n8n, script, boss, sub_workflow("a"), cloud_guard())
    assert [call.prompt.agent for call in calls] == ["Boss", "a", "Boss"] * 2


def test_a_wall_on_the_run_index_refuses_the_third_customer(n8n):
    boss = batched(caller("a", generation=2, attempt=COUNTER), "code")
    boss["Split"].update(typeVersion=2, parameters=customers()["Split"]["parameters"])
    assert found("wall-counts-all-items", boss, walled("a")) == {"Ask a": "error"}

    def script(prompt):
        return "Done." if prompt.results or prompt.agent == "a" else worst_case()(prompt)

    calls, _ = play(n8n, script, boss, walled("a"))
    assert [call.prompt.agent for call in calls].count("a") == 2


def test_an_older_agent_refuses_the_responses_api_until_it_is_fixed(n8n):
    canvas = team(generation=2)
    canvas["Boss Model"].update(scripted_model("Boss", n8n.credential_id, "responses"))

    def answer():
        # `deploy` would replace the model, and with it the setting.
        workflow = rewire(canvas.json, n8n.credential_id)
        workflow["nodes"][-1] = canvas["Boss Model"]
        deployed = Deployed(*publish(n8n.client, [workflow]), f"{n8n.url}/{trigger_path(workflow)}")
        with n8n.model.play({"Boss": lambda _: "Hello."}):
            return n8n.chat(deployed, "Hello").status_code

    assert (found("responses-api-refused", canvas), answer()) == ({"Boss Model": "error"}, 500)
    assert fix(canvas)
    assert (found("responses-api-refused", canvas), answer()) == ({}, 200)


@pytest.mark.parametrize("boss_streams", [True, False])
@pytest.mark.parametrize("version", [2.2, 3.1])
def test_the_specialists_that_stream_are_those_that_lint_names(n8n, version, boss_streams):
    canvas, far = caller("far"), sub_workflow("far")
    canvas["Chat"]["parameters"]["options"]["responseMode"] = "streaming"
    canvas["Boss"]["typeVersion"] = version
    canvas["Boss"]["parameters"]["options"]["enableStreaming"] = boss_streams
    holders = {"New": "Boss", "Old": "Boss", "Quiet": "Boss", "Deep": "Quiet", "Low": "Old"}
    if version < 3:
        del holders["Deep"]  # Under AI Agent 2, an AI Agent Tool 3 can call no tool.
    for name, holder in holders.items():
        canvas.specialist(name, holder)
    canvas["Old"]["typeVersion"] = 2.2
    canvas["Quiet"]["parameters"]["options"]["enableStreaming"] = False

    def script(prompt):
        tools = [name for name in prompt.tools if name != "calculator"][len(prompt.results) :]
        return ToolCall(tools[0], {"task": "Go."}) if tools else f"<{prompt.agent}>"

    def streamed():
        calls, response = play(n8n, script, canvas, far)
        assert {call.prompt.agent for call in calls} == {*holders, "Boss", "far"}
        text = streamed_text(response)
        return {name for name in [*holders, "Ask far"] if f"<{name.split()[-1]}>" in text}

    assert streamed() == found("specialist-streams", canvas, far).keys()
    if boss_streams:
        assert fix(canvas, far)
        assert streamed() == found("specialist-streams", canvas, far).keys() <= {"Old", "Ask far"}


def streamed_text(response):
    chunks = map(json.loads, response.text.splitlines())
    return "".join(chunk["content"] for chunk in chunks if chunk["type"] == "item")


@generations
def test_no_specialist_streams_from_behind_the_guard_workflow(n8n, generation):
    boss = cloud_caller("a", generation=generation)
    boss["Chat"]["parameters"]["options"]["responseMode"] = "streaming"

    def script(prompt):
        return (
            f"<{prompt.agent}>" if prompt.results or prompt.agent == "a" else worst_case()(prompt)
        )

    _, response = play(n8n, script, boss, sub_workflow("a"), cloud_guard())
    assert (streamed_text(response), found("specialist-streams", boss)) == ("<Boss>", {})


def test_lint_reads_a_live_n8n(n8n):
    workflow = n8n.deploy(sub_workflow("a", 3).json, caller("a").json)
    arguments = ["lint", "--format", "json", "--url"]
    for url in n8n.url, f"{n8n.url}/workflow/{workflow.id}":
        result = CliRunner().invoke(app, [*arguments, url], env={"N8N_API_KEY": n8n.client.api_key})
        ceilings = {w["id"]: w["ceiling"] for w in json.loads(result.stdout)["workflows"]}
        assert ceilings[workflow.id]["model_calls"] == 40
    assert len(list(n8n.client.workflows(page_size=1))) == len(list(n8n.client.workflows())) > 1
    refused = CliRunner().invoke(app, [*arguments, n8n.url], env={"N8N_API_KEY": "wrong"})
    assert (refused.exit_code, "does not accept the API key" in refused.stderr) == (2, True)
