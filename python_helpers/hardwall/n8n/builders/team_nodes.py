"""Builders for the ends of a team's workflows: how a message or task enters, and what leaves."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from hardwall.n8n.builders import ai_nodes, nodes
from hardwall.n8n.builders.parameters import Expression
from hardwall.n8n.builders.providers import with_credential
from hardwall.n8n.builders.workflow import Node
from hardwall.n8n.workflows import kinds

# An agent would send null to its model. On undefined it fails, which gives the fallback answer.
MESSAGE = Expression("{{ $json.chatInput ?? undefined }}")
ANSWER = Expression("{{ $json.output }}")
# At its limit AI Agent 3 fails, but AI Agent 2 gives this sentence as if it were the answer.
ANSWERED = Expression(
    "{{ !!$json.output?.trim() && $json.output !== 'Agent stopped due to max iterations.' }}"
)


def chat(name: str, webhook_id: str, *, public: bool) -> Node:
    node = ai_nodes.chat_trigger(name, webhook_id)
    return replace(node, parameters={"public": True, **node.parameters}) if public else node


def message_webhook(name: str, webhook_id: str, path: str, *, credential: str | None) -> Node:
    """A webhook that answers with one object, as a chat does."""
    node = nodes.webhook(name, path)
    parameters = node.parameters | {"responseData": "firstEntryJson"}
    if credential:
        parameters["authentication"] = "headerAuth"
    node = replace(node, parameters=parameters, settings={"webhookId": webhook_id})
    return with_credential(node, "httpHeaderAuth", credential)


def as_chat_message(name: str) -> Node:
    """Gives a webhook's body the fields of a chat message."""
    # The prefixes keep a caller from naming the session of a message that gave none.
    session = "$json.body.sessionId ? 'id-' + $json.body.sessionId : 'once-' + $execution.id"
    fields = {
        "chatInput": Expression("{{ $json.body.message ?? $json.body.chatInput }}"),
        "sessionId": Expression(f"{{{{ {session} }}}}"),
    }
    return nodes.set_text(name, fields)


def task_text(values: Mapping[str, Expression]) -> Expression:
    """A specialist's prompt: its `task`, then a line for each other field."""
    lines = [f"{key}: {value.template}" for key, value in values.items() if key != "task"]
    return Expression("\n\n".join(filter(None, [values["task"].template, "\n".join(lines)])))


def returning_errors(tool: Node) -> Node:
    """AI Agent 2 shows its model an empty result when an app, HTTP or agent tool throws."""
    if not kinds.is_node_tool(kinds.kind_of(tool.type)):
        return tool
    return replace(tool, settings={**tool.settings, "onError": "continueRegularOutput"})


def hard_wall(name: str, *, max_attempts: int, required: Sequence[str], language: str) -> Node:
    """Hardwall's own node. A task leaves by output 0, and a refusal by output 1."""
    parameters = {
        "maxAttempts": max_attempts,
        "requiredFields": ", ".join(required),
        "language": language,
    }
    return Node(name, f"n8n-nodes-hardwall.{kinds.WALL}", 1, parameters)
