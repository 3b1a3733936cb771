"""Builders for the nodes that only tests use."""

import json

from hardwall.n8n import Json
from hardwall.n8n.builders.workflow import Node


def loop_over_items(name: str) -> Node:
    """One item at a time leaves by output 1; at the end, all the results leave by output 0."""
    return Node(name, "n8n-nodes-base.splitInBatches", 3, {"options": {}})


def javascript_tool(name: str, *, description: str, schema: Json, code: str) -> Node:
    """A Code Tool. `code` finds the arguments in `query` and returns a string."""
    parameters = {
        "description": description,
        "jsCode": code,
        "specifyInputSchema": True,
        "schemaType": "manual",
        "inputSchema": json.dumps(schema, indent=2, ensure_ascii=False),
    }
    return Node(name, "@n8n/n8n-nodes-langchain.toolCode", 1.3, parameters, "ai_tool")
