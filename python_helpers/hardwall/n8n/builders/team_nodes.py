"""Builders for what only a team's specialists need."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from hardwall.n8n.builders.parameters import Expression
from hardwall.n8n.builders.workflow import Node
from hardwall.n8n.workflows import kinds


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
