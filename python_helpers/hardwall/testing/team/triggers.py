"""How a test starts a workflow: what its trigger becomes, and what is sent to it."""

import json
import uuid
from typing import Any

from hardwall.n8n import Json
from hardwall.n8n.builders import nodes
from hardwall.n8n.builders.ai_nodes import CHAT_TRIGGER
from hardwall.n8n.builders.workflow import Node, Workflow
from hardwall.n8n.workflows import kinds
from hardwall.n8n.workflows.graph import GraphNode, embedded
from hardwall.testing.errors import HarnessError
from hardwall.testing.team.items import usual_item

_SUB_WORKFLOW_TRIGGER = f"n8n-nodes-base.{kinds.SUB_WORKFLOW_TRIGGER}"
PASS_THROUGH: Json = {
    "type": _SUB_WORKFLOW_TRIGGER,
    "typeVersion": 1.1,
    "parameters": {"inputSource": "passthrough"},
}


def is_chat(trigger: GraphNode) -> bool:
    return trigger.raw.get("type") == CHAT_TRIGGER or trigger.kind == "manualChatTrigger"


def is_webhook(trigger: GraphNode) -> bool:
    return trigger.raw.get("type") == nodes.WEBHOOK


def method_of(webhook: GraphNode) -> str:
    method = webhook.get("httpMethod") or "GET"
    return str(method[0] if isinstance(method, list) else method)


def answers_its_caller(trigger: GraphNode) -> bool:
    if is_webhook(trigger):
        return trigger.text("responseMode") in ("lastNode", "responseNode")
    return trigger.raw.get("type") == CHAT_TRIGGER


def called(trigger: GraphNode) -> Json:
    """The keys that make it the trigger of a sub-workflow, which a `driver` can call."""
    return {} if trigger.raw.get("type") == _SUB_WORKFLOW_TRIGGER else PASS_THROUGH


def opened(trigger: GraphNode, *, has_reply_nodes: bool) -> Json:
    """The keys to change so that a chat or a webhook asks for no login and answers at the end."""
    address = str(uuid.uuid4())
    options = dict(embedded(trigger.get("options"), dict))
    options.pop("ipWhitelist", None)
    parameters = embedded(trigger.raw.get("parameters"), dict) | {
        "authentication": "none",
        "options": options,
        **({"path": address} if is_webhook(trigger) else {"public": True}),
    }
    unheard = ["streaming"] if has_reply_nodes else ["streaming", "responseNodes"]
    for holder in parameters, options:
        if holder.get("responseMode") in unheard:
            holder["responseMode"] = "lastNode"
    return {"parameters": parameters, "webhookId": address}


def driver(workflow_id: str) -> Json:
    """A workflow that hands the items posted to it on to a sub-workflow."""
    link = {"workflowId": {"__rl": True, "mode": "id", "value": workflow_id}, "options": {}}
    hook = nodes.webhook("In", "in")
    # A workflow that waits for a day would hold the response for as long.
    hook.parameters["responseMode"] = "onReceived"
    steps = (
        hook,
        nodes.javascript_code("Items", "return $json.body.items.map((json) => ({ json }));"),
        Node("Call", f"n8n-nodes-base.{kinds.EXECUTE_WORKFLOW}", 1.1, link),
    )
    canvas = Workflow()
    canvas.chain(*(canvas.add(step, (200 * n, 0)) for n, step in enumerate(steps)))
    return canvas.to_json("Test driver")


def request(trigger: GraphNode, message: Any, session: str | None) -> Json:
    """The arguments of the HTTP request that starts a run with `message`."""
    if is_chat(trigger):
        fields = message if isinstance(message, dict) else {"chatInput": message or ""}
        message = {"action": "sendMessage", "sessionId": session or uuid.uuid4().hex, **fields}
        if answers_its_caller(trigger):
            return {"method": "POST", "json": message}
    elif session is not None:
        raise HarnessError(f"{trigger.name!r} is no chat trigger. Put the session in the message.")
    if is_webhook(trigger):
        if (method := method_of(trigger)) in ("GET", "HEAD"):
            return {"method": method, "params": message}
        if isinstance(message, str):
            raise _needs_fields(trigger)
        return {"method": method, "json": {} if message is None else message}
    items = message if isinstance(message, list) else [message]
    return driver_request([_item(trigger, item) for item in items])


def driver_request(items: list[Json]) -> Json:
    return {"method": "POST", "json": {"items": items}}


def _item(trigger: GraphNode, message: Any) -> Any:
    declared = declared_fields(trigger)
    if not isinstance(message, dict) and (usual := usual_item(trigger, message)):
        return usual
    if isinstance(message, str):
        texts = [name for name, kind in declared.items() if kind == "string"]
        if "task" not in texts and len(texts) != 1:
            raise _needs_fields(trigger)
        return {"task" if "task" in texts else texts[0]: message}
    # n8n would drop undeclared fields without a word.
    if declared and (unknown := sorted(set(message or ()) - set(declared))):
        raise HarnessError(f"{trigger.name!r} takes the fields {list(declared)}, not {unknown}.")
    return message or {}


def declared_fields(trigger: GraphNode) -> dict[str, str]:
    """The type of each field that a sub-workflow trigger lets in."""
    if trigger.kind != kinds.SUB_WORKFLOW_TRIGGER:
        return {}
    source = trigger.text("inputSource") or "workflowInputs"
    if source == "jsonExample":
        example = embedded(trigger.get("jsonExample"), dict)
        return {key: "string" if isinstance(v, str) else "any" for key, v in example.items()}
    rows = embedded(trigger.get(source, "values"), list)
    return {row.get("name", ""): row.get("type", "string") for row in rows}


def _needs_fields(trigger: GraphNode) -> HarnessError:
    example = json.dumps(dict.fromkeys(declared_fields(trigger) or ["message"], "..."))
    return HarnessError(
        f"{trigger.name!r} does not say which field takes a text. Give a dict, such as {example}."
    )
