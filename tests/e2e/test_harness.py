from dataclasses import replace

import pytest

from hardwall.n8n.builders import ai_nodes, nodes
from hardwall.n8n.builders.parameters import Expression
from hardwall.n8n.builders.workflow import Workflow
from hardwall.n8n.client import ApiError
from hardwall.snippets.sandbox import run_code
from hardwall.testing import ToolCall
from tests.support.builders import javascript_tool

ITEMS = [{"json": {"n": 1}}, {"json": {"n": 2}}, {"json": {"n": 3}}]


@pytest.mark.parametrize(
    "code",
    ["return [{'a': 1.0}] * 2", "return {'big': 2**53 + 1, 'error': 'x'}", "return _items[::-1]"],
)
def test_the_sandbox_model_emits_what_n8n_does(run_node, code):
    run = run_node(nodes.python_code("Code", code), ITEMS)
    assert run["data"]["main"] == [run_code(code, ITEMS)]


@pytest.mark.parametrize(
    ("code", "said"), [("import json", "Security violations detected"), ("type(1)", "'type'")]
)
def test_the_stand_in_runner_fails_the_node(run_node, code, said):
    assert said in run_node(nodes.python_code("Code", code), ITEMS)["error"]["message"]


def test_a_run_time_error_can_be_continued(run_node):
    node = replace(
        nodes.python_code("Code", "{}['x']"), settings={"onError": "continueRegularOutput"}
    )
    assert [item["json"] for item in run_node(node, ITEMS)["data"]["main"][0]] == [{"error": "'x'"}]


def test_text_that_looks_like_an_expression_stays_text(run_node):
    texts = {"a": '={{ 1 + 1 }} "ñ" \\ $json\n}}', "b": "{{ 1 + 1 }}"}
    assert run_node(nodes.set_text("Set", texts), ITEMS[:1])["data"]["main"][0][0]["json"] == texts


@pytest.mark.parametrize("version", [3.1, 2.2])
def test_parallel_calls_to_a_python_tool_and_their_tokens(n8n, version):
    canvas = Workflow()
    agent = ai_nodes.agent("Agent", prompt=Expression("Go"), system="Double.", max_iterations=3)
    agent = canvas.add(replace(agent, version=version), (200, 0))
    schema = {"type": "object", "properties": {"n": {"type": "number"}}}
    tool = javascript_tool("Double", description="Doubles n.", schema=schema, code="")
    python = {**tool.parameters, "language": "python", "pythonCode": "return _query['n'] * 2"}
    for source in (
        nodes.webhook("In", "in"),
        ai_nodes.openai_model("Model", "any"),
        replace(tool, parameters=python),
    ):
        canvas.connect(canvas.add(source, (0, 0)), agent)
    workflow = n8n.deploy(canvas.to_json("Doubling"))

    def script(prompt):
        return "done" if prompt.results else [ToolCall("Double", {"n": n}) for n in (21, 400)]

    with n8n.model.play({"Agent": script}) as recording:
        assert n8n.post(workflow, {}).json() == [{"output": "done"}]
    first, second = recording.calls()[-1].prompt.results
    assert "42" in first.text
    assert "800" in second.text
    runs = n8n.last_execution(workflow)["data"]["resultData"]["runData"]["Model"]
    counted = [run["data"]["ai_languageModel"][0][0]["json"]["tokenUsage"] for run in runs]
    assert [tokens["promptTokens"] for tokens in counted] == [
        call.usage.prompt_tokens for call in recording.calls()
    ]


def test_executions_are_fetched_across_pages(n8n):
    canvas = Workflow()
    canvas.add(nodes.webhook("In", "in"), (0, 0))
    workflow = n8n.deploy(canvas.to_json("Paging"))
    for _ in range(3):
        n8n.post(workflow, {})
        newest = n8n.last_execution(workflow)
    executions = list(n8n.client.executions(workflow.id, page_size=2))
    assert len({execution["id"] for execution in executions}) == 3
    assert executions[0]["data"] == n8n.client.execution(newest["id"])["data"]


def test_a_refused_request_says_why(n8n):
    with pytest.raises(ApiError, match="HTTP 404"):
        n8n.client.workflow("absent")


def test_an_endless_task_is_ended_and_leaves_the_runner_working(n8n, run_node):
    canvas = Workflow()
    steps = nodes.webhook("In", "in"), nodes.python_code("Code", "while True: pass")
    canvas.chain(*(canvas.add(step, (200 * n, 0)) for n, step in enumerate(steps)))
    endless = canvas.to_json("Endless")
    endless["settings"]["executionTimeout"] = 1
    assert not n8n.post(n8n.deploy(endless), {}).ok
    assert run_node(nodes.python_code("Code", "return {'a': 1}"), ITEMS)["data"]["main"][0]
