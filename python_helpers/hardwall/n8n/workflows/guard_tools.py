"""Recognises the guard workflow of n8n Cloud, and reads the tools that call it."""

from typing import Any

from hardwall.n8n import Json
from hardwall.n8n.workflows import kinds, walls
from hardwall.n8n.workflows.graph import Graph, GraphNode, embedded

GUARD_CODE = "guard workflow"
"""How the heading of its Python nodes names it."""
SETTINGS_NODE = "Settings"
UNCHOSEN = "choose-the-guard"
"""The workflow that a pasted tool names until the user chooses the guard."""


def is_guard_workflow(graph: Graph) -> bool:
    if kinds.EXECUTE_WORKFLOW not in graph.kinds:
        return False
    pasted = filter(None, map(walls.pasted_snippet, graph.of_kind(("code",))))
    return any(code.name == GUARD_CODE for code in pasted)


def has_guard_fields(tool: GraphNode) -> bool:
    """The editor lists a field that was left empty only in the schema."""
    if tool.kind != kinds.WORKFLOW_TOOL:
        return False
    schema = embedded(tool.get("workflowInputs", "schema"), list)
    names = [column.get("id") for column in schema if isinstance(column, dict)]
    names += embedded(tool.get("workflowInputs", "value"), dict)
    return "specialist" in names and "call" in names


def field(tool: GraphNode, name: str) -> str:
    return tool.text("workflowInputs", "value", name).strip()


def is_computed(text: str) -> bool:
    return text.startswith("=") and "{{" in text


def specialist_id(tool: GraphNode) -> str:
    """The id in the field `specialist`, read as the guard reads it. Empty if there is none."""
    # The ledger loads the whole reader, which only a Cloud team should wait for.
    from hardwall.core.ledger import rows

    try:
        return rows.specialist_id(field(tool, "specialist").removeprefix("="))
    except ValueError:
        return ""


def setting(guard: Graph | None, tool: GraphNode, name: str) -> Any:
    """A setting from the tool's options or the guard's Settings. None if neither shows it."""
    if (own := options_of(tool)) is None:
        return None
    if name in own:
        return own[name]
    node = guard.node(SETTINGS_NODE) if guard else None
    return assignment(node, name).get("value") if node else None


def options_of(tool: GraphNode) -> Json | None:
    """None where an expression computes them."""
    options = field(tool, "options")
    return None if is_computed(options) else embedded(options.removeprefix("="), dict)


def assignment(settings: GraphNode, name: str) -> Json:
    """The row of the Settings node that holds a setting. Empty if there is none."""
    rows = embedded(settings.get("assignments", "assignments"), list)
    return next((row for row in rows if isinstance(row, dict) and row.get("name") == name), {})
