"""Builders for n8n's general nodes."""

from collections.abc import Mapping
from typing import Literal

from hardwall.n8n.builders.parameters import Expression
from hardwall.n8n.builders.workflow import Node

FieldType = Literal["string", "number", "boolean"]

WEBHOOK = "n8n-nodes-base.webhook"
FALSE = 1
"""The second output of an IF node."""
EACH = 1
"""The second output of Loop Over Items."""


def webhook(name: str, path: str) -> Node:
    """A POST trigger that answers with the items of the last node."""
    parameters = {
        "httpMethod": "POST",
        "path": path,
        "responseMode": "lastNode",
        "responseData": "allEntries",
        "options": {},
    }
    return Node(name, WEBHOOK, 2.1, parameters)


def sub_workflow_trigger(name: str, fields: Mapping[str, FieldType]) -> Node:
    values = [{"name": field, "type": kind} for field, kind in fields.items()]
    parameters = {"workflowInputs": {"values": values}}
    return Node(name, "n8n-nodes-base.executeWorkflowTrigger", 1.1, parameters)


def schedule_trigger(name: str, cron: str) -> Node:
    rule = {"interval": [{"field": "cronExpression", "expression": cron}]}
    return Node(name, "n8n-nodes-base.scheduleTrigger", 1.2, {"rule": rule})


def loop_over_items(name: str) -> Node:
    """Hands on one item at a time by `EACH`. Output 0 gives all that came back, at the end."""
    return Node(name, "n8n-nodes-base.splitInBatches", 3, {"options": {}})


def tag_execution(name: str, key: str, value: str) -> Node:
    parameters = {"dataToSave": {"values": [{"key": key, "value": value}]}}
    return Node(name, "n8n-nodes-base.executionData", 1, parameters)


def python_code(name: str, code: str, *, per_item: bool = False) -> Node:
    mode = "runOnceForEachItem" if per_item else "runOnceForAllItems"
    parameters = {"mode": mode, "language": "pythonNative", "pythonCode": code}
    return Node(name, "n8n-nodes-base.code", 2, parameters)


def javascript_code(name: str, code: str) -> Node:
    return Node(name, "n8n-nodes-base.code", 2, {"jsCode": code})


def if_true(name: str, test: Expression) -> Node:
    """An IF node. Anything but `true`, a missing field included, leaves by `FALSE`."""
    condition = {
        "id": "condition-1",
        "leftValue": test,
        "rightValue": "",
        "operator": {"type": "boolean", "operation": "true", "singleValue": True},
    }
    options = {"caseSensitive": True, "leftValue": "", "typeValidation": "strict", "version": 2}
    conditions = {"options": options, "conditions": [condition], "combinator": "and"}
    return Node(name, "n8n-nodes-base.if", 2.2, {"conditions": conditions, "options": {}})


def set_text(name: str, fields: Mapping[str, str | Expression]) -> Node:
    """An Edit Fields node whose output has only `fields`."""
    assignments = [
        {"id": field, "name": field, "value": value, "type": "string"}
        for field, value in fields.items()
    ]
    parameters = {"assignments": {"assignments": assignments}, "options": {}}
    return Node(name, "n8n-nodes-base.set", 3.4, parameters)


def no_op(name: str) -> Node:
    return Node(name, "n8n-nodes-base.noOp", 1)


def sticky_note(name: str, markdown: str, *, width: int, height: int) -> Node:
    parameters = {"content": markdown, "width": width, "height": height, "color": 7}
    return Node(name, "n8n-nodes-base.stickyNote", 1, parameters)
