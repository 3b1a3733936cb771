"""The limits that calibration sets: where each stands in a workflow, and how it is written."""

import json
import math
from collections.abc import Sequence

from hardwall.core.tables import GUARD_DEFAULTS, MODEL_GUARD_DEFAULTS
from hardwall.n8n.workflows import agents, guard_tools, kinds
from hardwall.n8n.workflows.editing import set_parameter
from hardwall.n8n.workflows.graph import Graph, GraphNode, as_id, as_number
from hardwall.trace.rule import in_words
from hardwall.trace.totals import AgentKey

Limit = tuple[str | None, str | None, str]
"""A workflow's id, a node's name and a setting. With no node, it is the workflow's own setting."""

ITERATIONS, TIMEOUT = "maxIterations", "executionTimeout"
BUDGETS = ("maxModelCalls", "maxTokens", "maxCost")
_FOR_SPECIALISTS, _FOR_TOOLS = ("maxDelegations", "maxOutOfScope"), ("maxCalls", "maxCallsPerTool")


def label_of(setting: str) -> str:
    """As the editor shows it."""
    return "Timeout Workflow" if setting == TIMEOUT else in_words(setting)


def settings_behind(graph: Graph | None, tool_name: str) -> AgentKey | None:
    """The Settings node of the guard workflow that a tool calls, if it calls one."""
    tool = graph.node(tool_name) if graph else None
    if tool and guard_tools.has_guard_fields(tool):
        return as_id(tool.choice("workflowId")), guard_tools.SETTINGS_NODE
    return None


def is_settings(node: GraphNode) -> bool:
    """Whether it can be the Edit Fields node that holds a guard workflow's settings."""
    return node.kind == "set" and node.name == guard_tools.SETTINGS_NODE


def limits_of(node: GraphNode) -> Sequence[str]:
    if node.kind in kinds.AGENTS:
        return (ITERATIONS,)
    if node.kind == kinds.GUARD:
        return _FOR_SPECIALISTS if agents.guards_specialists(node) else _FOR_TOOLS
    if node.kind == kinds.MODEL_GUARD:
        # A Max Cost without both prices stops every run.
        has_prices = value_of(node, "inputPrice") and value_of(node, "outputPrice")
        return [name for name in BUDGETS if has_prices or name != "maxCost"]
    if node.kind == kinds.WORKFLOW_TOOL:
        return [name for name in _FOR_SPECIALISTS if name in guard_tools.field(node, "options")]
    own = _FOR_SPECIALISTS if is_settings(node) else ()
    return [name for name in own if guard_tools.assignment(node, name)]


def value_of(node: GraphNode, setting: str) -> float | None:
    """None if it is not a fixed number."""
    if node.kind in kinds.AGENTS:
        return agents.max_iterations(node)
    if node.kind == kinds.WORKFLOW_TOOL:
        return as_number((guard_tools.options_of(node) or {}).get(setting))
    if is_settings(node):
        return as_number(guard_tools.assignment(node, setting).get("value"))
    defaults = MODEL_GUARD_DEFAULTS if node.kind == kinds.MODEL_GUARD else GUARD_DEFAULTS
    return as_number(defaults[setting] if node.get(setting) is None else node.get(setting))


def set_limit(node: GraphNode, setting: str, value: float) -> None:
    if node.kind in kinds.AGENTS:
        set_parameter(node, "options", setting, value=value)
    elif node.kind == kinds.WORKFLOW_TOOL:
        options = (guard_tools.options_of(node) or {}) | {setting: value}
        text = json.dumps(options, ensure_ascii=False)
        set_parameter(node, "workflowInputs", "value", "options", value=text)
    elif is_settings(node):
        guard_tools.assignment(node, setting)["value"] = value
    else:
        set_parameter(node, setting, value=value)


def allowed_by(setting: str, value: float | None) -> float | None:
    """Some limits are switched off by 0, and a time-out by being absent."""
    is_off = value == 0 and setting in (*BUDGETS, "maxCallsPerTool")
    return math.inf if is_off or (value is None and setting == TIMEOUT) else value


def timeout_of(graph: Graph) -> float | None:
    seconds = as_number(graph.settings.get(TIMEOUT))
    return seconds if seconds and seconds > 0 else None
