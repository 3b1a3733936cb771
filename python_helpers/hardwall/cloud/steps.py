"""Builders for the built-in nodes that only the guard workflow and its Outcome use."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from hardwall.n8n import Json
from hardwall.n8n.builders.parameters import Expression
from hardwall.n8n.builders.workflow import Node

_FIELD_TYPES = {str: "string", int: "number", bool: "boolean"}


def code(javascript: str) -> Expression:
    return Expression(f"{{{{ {javascript} }}}}")


def configured(node: Node, **settings: object) -> Node:
    """The node with settings such as `executeOnce`."""
    return replace(node, settings=node.settings | settings)


def set_values(name: str, values: Mapping[str, object], kind: str | None = None) -> Node:
    """An Edit Fields node that gives one item. Without a `kind`, each value has its own."""
    assignments = [
        {"id": field, "name": field, "value": value, "type": kind or _FIELD_TYPES[type(value)]}
        for field, value in values.items()
    ]
    parameters = {"assignments": {"assignments": assignments}, "options": {}}
    return Node(name, "n8n-nodes-base.set", 3.4, parameters, settings={"executeOnce": True})


def set_item(name: str, javascript: str, *, undefined: str = "") -> Node:
    """An Edit Fields node whose one item is the object that `javascript` gives.

    `undefined` gives the names of fields to hand on with that value, which JSON cannot hold.
    """
    parameters: Json = {"mode": "raw", "jsonOutput": code(javascript)}
    if undefined:
        # n8n copies a selected field even if the incoming item lacks it.
        names = code(f"{undefined}.filter(name => $json[name] === undefined).join()")
        parameters |= {"includeOtherFields": True, "include": "selected", "includeFields": names}
    parameters["options"] = {"dotNotation": False}
    return Node(name, "n8n-nodes-base.set", 3.4, parameters, settings={"executeOnce": True})


def switch_on(name: str, javascript: str, values: Sequence[str]) -> Node:
    """An output for each value that `javascript` may give, and a last one for any other.

    Rules would label the outputs, but n8n evaluates every rule's expression, and more than once.
    """
    output = code(f"(value => [...{[*values]}, value].indexOf(value))({javascript})")
    parameters = {"mode": "expression", "numberOutputs": len(values) + 1, "output": output}
    outputs = ", ".join(f"{number}: {value}" for number, value in enumerate([*values, "failed"]))
    return Node(name, "n8n-nodes-base.switch", 3.2, parameters, settings={"notes": outputs})


def pause(name: str, seconds: Expression) -> Node:
    return Node(name, "n8n-nodes-base.wait", 1.1, {"amount": seconds, "unit": "seconds"})


def run_workflow(name: str, workflow_id: Expression) -> Node:
    """Hands its item to a workflow. An error, or no answer, also leaves as an item."""
    parameters: Json = {
        "workflowId": {"__rl": True, "mode": "id", "value": workflow_id},
        "workflowInputs": {"mappingMode": "defineBelow", "value": {}, "schema": []},
        "options": {},
    }
    settings = {"onError": "continueRegularOutput", "alwaysOutputData": True}
    return Node(name, "n8n-nodes-base.executeWorkflow", 1.2, parameters, settings=settings)


def split_out(name: str, field: str) -> Node:
    return Node(name, "n8n-nodes-base.splitOut", 1, {"fieldToSplitOut": field, "options": {}})


def append(name: str) -> Node:
    return Node(name, "n8n-nodes-base.merge", 3.2)


def stop_with(name: str, message: Expression) -> Node:
    return Node(name, "n8n-nodes-base.stopAndError", 1, {"errorMessage": message})
