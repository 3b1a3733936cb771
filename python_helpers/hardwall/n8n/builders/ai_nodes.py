"""Builders for n8n's AI nodes: the chat trigger, agents, and what plugs into an agent."""

import json
import re
from collections.abc import Mapping, Sequence

from hardwall.n8n import Json
from hardwall.n8n.builders.nodes import FieldType
from hardwall.n8n.builders.parameters import Expression
from hardwall.n8n.builders.workflow import Node
from hardwall.n8n.workflows.kinds import GUARD_TYPE, MODEL_GUARD_TYPE, OUTCOME_TYPE

_PACKAGE = "@n8n/n8n-nodes-langchain"
AGENT = f"{_PACKAGE}.agent"
AGENT_TOOL = f"{_PACKAGE}.agentTool"
CHAT_TRIGGER = f"{_PACKAGE}.chatTrigger"
OPENAI_MODEL = f"{_PACKAGE}.lmChatOpenAi"
WORKFLOW_TOOL = f"{_PACKAGE}.toolWorkflow"
NEEDS_ATTENTION = 1
"""The second output of an Outcome."""


def chat_trigger(name: str, webhook_id: str, **parameters: object) -> Node:
    """A chat that opens in the editor only, until its user makes it public."""
    parameters.setdefault("options", {})
    return Node(name, CHAT_TRIGGER, 1.3, parameters, settings={"webhookId": webhook_id})


def chat_message(name: str, message: Expression) -> Node:
    """Writes to a chat whose Response Mode is Using Response Nodes."""
    return Node(name, f"{_PACKAGE}.chat", 1.1, {"message": message, "options": {}})


def agent(
    name: str,
    *,
    prompt: str | Expression,
    system: str,
    max_iterations: int,
    continue_on_error: bool = False,
    return_steps: bool = False,
    has_parser: bool = False,
) -> Node:
    """An AI Agent. With `continue_on_error`, a failure leaves as the item `{"error": ...}`."""
    parameters: Json = {
        "promptType": "define",
        "text": prompt,
        "options": {"systemMessage": system, "maxIterations": max_iterations},
    }
    if return_steps:
        parameters["options"]["returnIntermediateSteps"] = True
    if has_parser:
        parameters["hasOutputParser"] = True
    settings = {"onError": "continueRegularOutput"} if continue_on_error else {}
    return Node(name, AGENT, 3.1, parameters, settings=settings)


def agent_tool(
    name: str, *, description: str, prompt: str | Expression, system: str, max_iterations: int
) -> Node:
    """An AI Agent Tool: a specialist on its orchestrator's own canvas."""
    parameters = {
        "toolDescription": description,
        "text": prompt,
        "options": {"systemMessage": system, "maxIterations": max_iterations},
    }
    return Node(name, AGENT_TOOL, 3, parameters, "ai_tool")


def with_agent_version(workflow: Json, version: float) -> Json:
    """A copy whose AI Agents have this version. Their parameters are the same from 2.2 on."""
    # AI Agent Tool 2.2 goes with AI Agent 2.2, and 3 with every later one.
    versions = {AGENT: version, AGENT_TOOL: min(version, 3)}
    nodes = [
        node | {"typeVersion": versions[node["type"]]} if node["type"] in versions else node
        for node in workflow["nodes"]
    ]
    return workflow | {"nodes": nodes}


def delegation_guard(
    name: str,
    *,
    data_schemas: Mapping[str, Json] | None = None,
    rows: Mapping[str, Json] | None = None,
    **parameters: object,
) -> Node:
    """A Delegation Guard. `rows` are Specialist Settings. Both are keyed by the node's name."""
    settings = dict(rows or {})
    for specialist, schema in (data_schemas or {}).items():
        text = json.dumps(schema, indent=2, ensure_ascii=False)
        settings[specialist] = {"dataSchema": text, **settings.get(specialist, {})}
    if listed := [{"name": _following_renames(key), **row} for key, row in settings.items() if row]:
        parameters["specialists"] = {"specialist": listed}
    return Node(name, GUARD_TYPE, 1, parameters, "ai_tool")


def run_once_guard(name: str, tools: Sequence[str], *, language: str) -> Node:
    """A guard in Plain Tools mode, which lists the nodes `tools` under Run Once."""
    rows = [{"name": _following_renames(tool)} for tool in tools]
    return delegation_guard(name, mode="plainTools", runOnce={"tool": rows}, language=language)


def output_parser(name: str, schema: Json) -> Node:
    text = json.dumps(schema, indent=2, ensure_ascii=False)
    parameters = {"schemaType": "manual", "inputSchema": text}
    return Node(name, f"{_PACKAGE}.outputParserStructured", 1.3, parameters, "ai_outputParser")


def model_guard(name: str, **parameters: object) -> Node:
    return Node(name, MODEL_GUARD_TYPE, 1, parameters, "ai_languageModel")


def outcome(name: str, **parameters: object) -> Node:
    return Node(name, OUTCOME_TYPE, 1, parameters)


def _following_renames(node_name: str) -> str | Expression:
    """The editor rewrites this form with the node. With no braces, n8n evaluates none of it."""
    is_plain = not re.search(r"[{}$'\\]|constructor", node_name)
    return Expression(f"$('{node_name}')") if is_plain else node_name


def openai_model(name: str, model: str) -> Node:
    # Version 1.3 defaults to the Responses API, which most compatible servers lack.
    parameters = {"model": {"__rl": True, "mode": "id", "value": model}, "options": {}}
    return Node(name, OPENAI_MODEL, 1.2, parameters, "ai_languageModel")


def simple_memory(name: str, *, turns: int) -> Node:
    parameters = {"contextWindowLength": turns}
    return Node(name, f"{_PACKAGE}.memoryBufferWindow", 1.3, parameters, "ai_memory")


def workflow_tool(
    name: str,
    *,
    description: str,
    workflow_id: str,
    workflow_name: str,
    fields: Mapping[str, FieldType],
    values: Mapping[str, str | Expression],
) -> Node:
    """A Call n8n Workflow Tool. `fields` are those of the sub-workflow's trigger."""
    schema = [
        {
            "id": field,
            "displayName": field,
            "type": kind,
            "required": False,
            "defaultMatch": False,
            "display": True,
            "canBeUsedToMatch": True,
        }
        for field, kind in fields.items()
    ]
    parameters = {
        "description": description,
        "workflowId": {
            "__rl": True,
            "mode": "list",
            "value": workflow_id,
            "cachedResultName": workflow_name,
        },
        "workflowInputs": {
            "mappingMode": "defineBelow",
            "value": dict(values),
            "matchingColumns": [],
            "schema": schema,
            "attemptToConvertTypes": False,
            "convertFieldsToString": False,
        },
    }
    return Node(name, WORKFLOW_TOOL, 2.2, parameters, "ai_tool")
