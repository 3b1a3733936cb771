"""One script, played through each provider's own node in a real n8n."""

import json

import pytest

from hardwall.testing import Reply, ToolCall, Usage
from hardwall.testing.scripts.formats import FORMATS
from tests.support.guard_rig import AI, Rig, code_tool, plan

FIRST = [ToolCall("Look", {"key": "a"}), ToolCall("Look", {"key": "é"})]
SECOND = ToolCall("Look", {"key": "c"})


@pytest.mark.parametrize("streaming", [False, True], ids=["whole", "streamed"])
@pytest.mark.parametrize("format", FORMATS)
def test_parallel_calls_and_a_second_round(n8n, format, streaming):
    rig = Rig(3.1, chat=True, streaming=streaming)
    rig.plug(code_tool("Look", "return 'found ' + query.key;", key={"type": "string"}), rig.triage)
    team = rig.deploy(n8n, format=format)
    with n8n.model.play({"Triage": plan(FIRST, SECOND)}) as recording:
        response = n8n.chat(team.workflow, "Find it")

    if streaming:
        events = map(json.loads, response.text.splitlines())
        assert "".join(e["content"] for e in events if e["type"] == "item") == "Done", response.text
    else:
        assert response.json() == {"output": "Done"}
    prompts = [call.prompt for call in recording.calls()]
    assert [len(prompt.results) for prompt in prompts] == [0, 2, 3]
    last = prompts[-1]
    assert (last.format, last.task, last.system) == (format, "Find it", "Help.")
    assert (list(last.tools), last.tool_choice) == (["Look"], "auto")
    assert "key" in last.tools["Look"]["parameters"]["properties"]
    assert sorted(result.call.arguments["key"] for result in last.results) == ["a", "c", "é"]
    assert all(f"found {r.call.arguments['key']}" in r.text for r in last.results)
    # n8n's Ollama node always asks for a stream.
    assert bool(last.body.get("stream")) == (streaming or format == "ollama")


def test_a_model_selector_stays_between_an_agent_and_its_script(n8n):
    rig = Rig(3.1)
    workflow = rig.canvas.to_json("Selected")
    same = {
        "leftValue": "a",
        "rightValue": "a",
        "operator": {"type": "string", "operation": "equals"},
    }
    options = {"caseSensitive": True, "typeValidation": "strict", "version": 2}
    rule = {
        "modelIndex": 1,
        "conditions": {"conditions": [same], "combinator": "and", "options": options},
    }
    parameters = {"numberInputs": 2, "rules": {"rule": [rule]}}
    selector = {"type": f"{AI}.modelSelector", "typeVersion": 1, "parameters": parameters}
    workflow["nodes"].append({"name": "Selector", "position": [0, 0], **selector})
    links = workflow["connections"]
    (model,) = (node for node in workflow["nodes"] if node["name"] == "Triage Model")
    workflow["nodes"].append(model | {"name": "Other Model", "id": "other"})
    links["Selector"] = links["Triage Model"]
    for index, name in enumerate(["Triage Model", "Other Model"]):
        into_selector = {"node": "Selector", "type": "ai_languageModel", "index": index}
        links[name] = {"ai_languageModel": [[into_selector]]}
    deployed = n8n.deploy(workflow, format="anthropic")
    with n8n.model.play({"Triage": lambda _: Reply("Hi", usage=Usage(90, 9, cached_tokens=60))}):
        assert n8n.post(deployed, {"items": [{"text": "Hello"}]}).json() == [{"output": "Hi"}]

    runs = n8n.last_execution(deployed)["data"]["resultData"]["runData"]
    assert "Selector" in runs
    logged = runs["Triage Model"][0]["data"]["ai_languageModel"][0][0]["json"]
    assert logged["tokenUsage"] == {"promptTokens": 90, "completionTokens": 9, "totalTokens": 99}
