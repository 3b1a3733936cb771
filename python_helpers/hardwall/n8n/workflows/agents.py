"""Reads the settings of agents, tools and guards, across their node versions."""

import math
import re
from collections.abc import Collection, Sequence
from itertools import accumulate
from typing import NamedTuple

from hardwall.core.tables import GUARD_DEFAULTS, MODEL_GUARD_DEFAULTS
from hardwall.files import limits
from hardwall.n8n import Json
from hardwall.n8n.workflows import kinds
from hardwall.n8n.workflows.graph import MODEL, TOOL, Graph, GraphNode, as_number, embedded
from hardwall.n8n.workflows.traversal import reachable

DEFAULT_MAX_ITERATIONS = 10
SILENT_CUT_OFF = "Agent stopped due to max iterations."
"""AI Agent 1 and 2 return this as if it were their answer."""
MESSAGED_AGENT_ITERATIONS = 30
ASSISTANT_ITERATIONS = 15
_DEFAULT_VENDOR_ITERATIONS = 15
DEFAULT_DESCRIPTION = "AI Agent that can call other tools"
_DEFAULT_DESCRIPTIONS = DEFAULT_DESCRIPTION, "Send a message to a n8n agent"
# These two kinds of AI Agent 1 have no Max Iterations, so LangChain's own default holds.
_FIXED_ITERATIONS = {"sqlAgent": 15, "planAndExecuteAgent": None}


class OfferedTool(NamedTuple):
    """A tool as its agent sees it, and the nearest guard and approval on the way, if any."""

    node: GraphNode
    guard: GraphNode | None
    approval: GraphNode | None


def tools_of(graph: Graph, agent: GraphNode) -> list[OfferedTool]:
    def plugged(node: GraphNode) -> list[GraphNode]:
        return list(graph.sources(node, TOOL)) if node.kind in kinds.WRAPPERS else []

    tools: dict[GraphNode, OfferedTool] = {}
    for node, wrapper in reachable(graph.sources(agent, TOOL), plugged).items():
        guard = approval = None
        if wrapper is not None:
            guard = wrapper if wrapper.kind == kinds.GUARD else tools[wrapper].guard
            approval = wrapper if wrapper.kind == kinds.APPROVAL else tools[wrapper].approval
        tools[node] = OfferedTool(node, guard, approval)
    return [tool for tool in tools.values() if tool.node.kind not in kinds.WRAPPERS]


def has_too_many_tools(graph: Graph) -> bool:
    """Agents that share a guard each get all its tools, so their numbers multiply."""
    wrappers = graph.of_kind(kinds.WRAPPERS)
    counts = (len(tools_of(graph, each)) * len(graph.targets(each, TOOL)) for each in wrappers)
    return any(total > limits.WRAPPED_TOOLS for total in accumulate(counts))


def uses_engine(agent: GraphNode) -> bool:
    """From version 3 an agent has n8n's engine run its tools. Older ones call them directly."""
    return agent.kind in kinds.AGENTS and agent.version >= 3


def is_tools_agent(node: GraphNode) -> bool:
    """AI Agent 1 has other kinds too, and up to version 1.5 one of those is its default."""
    if node.kind != kinds.AGENT or node.version >= 2:
        return node.kind in kinds.AGENTS
    default = "conversationalAgent" if node.version <= 1.5 else "toolsAgent"
    return (node.text("agent") or default) == "toolsAgent"


def batch_size(agent: GraphNode) -> int | None:
    """How many items the agent works on at once, or None if the workflow does not say."""
    return as_count(agent.get("options", "batching", "batchSize"), 1)


def restarts_without_end(graph: Graph, agent: GraphNode) -> bool:
    """The engine retries an error *item* without the agent's steps, and so from iteration one."""
    return (
        agent.tries > 1
        and agent.continues_on_error
        and uses_engine(agent)
        and bool(graph.sources(agent, TOOL))
        and (agent.kind == kinds.AGENT or any(map(uses_engine, graph.targets(agent, TOOL))))
    )


def has_default_limit(agent: GraphNode) -> bool:
    return agent.get("options", "maxIterations") is None and not _is_fixed(agent)


def _is_fixed(agent: GraphNode) -> bool:
    return agent.text("agent") in _FIXED_ITERATIONS and agent.version < 2


def max_iterations(agent: GraphNode) -> int | None:
    """The most model calls of one run, or None if the workflow does not say."""
    if agent.kind in kinds.MESSAGED_AGENTS:
        return MESSAGED_AGENT_ITERATIONS
    if is_assistant(agent):
        return ASSISTANT_ITERATIONS
    if agent.kind in kinds.VENDORS:
        return _vendor_calls(agent)
    if _is_fixed(agent):
        return _FIXED_ITERATIONS[agent.text("agent")]
    limit = as_count(agent.get("options", "maxIterations"), DEFAULT_MAX_ITERATIONS)
    # Version 3 checks the limit only after its first call.
    return 1 if limit == 0 and uses_engine(agent) else limit


def is_assistant(node: GraphNode) -> bool:
    """An OpenAI Assistant has no limit to set, so LangChain's own default holds."""
    return node.kind == "openAiAssistant" or node.text("resource") == "assistant"


def tool_rounds(node: GraphNode) -> int | None:
    """The limit of a provider's node, or None if it has none. It takes zero for no limit."""
    return as_count(node.get("options", "maxToolsIterations"), _DEFAULT_VENDOR_ITERATIONS) or None


def _vendor_calls(node: GraphNode) -> int | None:
    if node.kind == "ollama":
        return 2
    limit = tool_rounds(node)
    if not limit or (node.kind == "openAi" and node.version < 1.5):
        return None
    # The others count the rounds of tools, and call the model once more.
    counts_calls = node.kind == "googleGemini" or (node.kind == "openAi" and node.version < 2)
    return limit if counts_calls else limit + 1


def as_count(value: object, default: object) -> int | None:
    number = as_number(default if value is None else value)
    return None if number is None else max(0, math.ceil(number))


def guards_specialists(guard: GraphNode) -> bool:
    return guard.text("mode") != "plainTools"


def settings_rows(guard: GraphNode, tool: GraphNode) -> list[Json]:
    """The rows of the guard's Specialist Settings that name this tool."""
    names = tool.name, tool_name(tool), f"=$('{tool.name}')", f'=$("{tool.name}")'
    rows = embedded(guard.get("specialists", "specialist"), list)
    return [row for row in rows if isinstance(row, dict) and row.get("name") in names]


def guard_limits(guard: GraphNode) -> tuple[int | None, int | None]:
    """The calls that a guard lets through in a turn: in all, and to one tool. None is unknown."""
    name = "maxDelegations" if guards_specialists(guard) else "maxCalls"
    total = as_count(guard.get(name), GUARD_DEFAULTS[name])
    if guards_specialists(guard):
        return total, total
    each = as_count(guard.get("maxCallsPerTool"), GUARD_DEFAULTS["maxCallsPerTool"])
    return total, each or total


def system_prompt(agent: GraphNode) -> str:
    return agent.text("options", "systemMessage")


def description(tool: GraphNode) -> str:
    """What the calling model is told of a specialist. n8n's placeholder counts as nothing."""
    if tool.kind == kinds.MESSAGE_AGENT_TOOL and tool.get("descriptionType") == "auto":
        return ""
    text = tool.text("description" if tool.kind == kinds.WORKFLOW_TOOL else "toolDescription")
    text = text.removeprefix("=").strip()
    return "" if text in _DEFAULT_DESCRIPTIONS else text


def tool_name(tool: GraphNode) -> str:
    """The name by which a model calls the tool."""
    if tool.kind == kinds.WORKFLOW_TOOL and tool.version <= 2.1:
        return tool.text("name")
    return tool_name_of(tool.name)


def tool_name_of(node_name: str) -> str:
    name = re.sub(r"[^a-zA-Z0-9_-]+", "_", node_name)
    return name if len(name) <= 64 else name[:64].rstrip("_-")


def models_of(graph: Graph, agent: GraphNode) -> list[GraphNode]:
    """The chat models that the agent may call, through any Model Guard and Model Selector."""
    behind = _behind(graph, agent, kinds.RELAYS)
    return [node for node in behind if node.kind not in kinds.RELAYS]


def model_guards(graph: Graph, agent: GraphNode) -> list[GraphNode]:
    """The agent's Model Guards, wherever they stand among its Model Selectors."""
    return [node for node in _behind(graph, agent, kinds.RELAYS) if node.kind == kinds.MODEL_GUARD]


def is_model_guarded(graph: Graph, agent: GraphNode) -> bool:
    """Whether each model call of an agent, or of a Model Selector, passes a Model Guard."""
    may_have_one = is_tools_agent(agent) or agent.kind == kinds.MODEL_SELECTOR
    if kinds.MODEL_GUARD not in graph.kinds or not may_have_one:
        return False
    met = {node.kind for node in _behind(graph, agent, {kinds.MODEL_SELECTOR})}
    return met - {kinds.MODEL_SELECTOR} == {kinds.MODEL_GUARD}


def _behind(graph: Graph, agent: GraphNode, passed: Collection[str]) -> list[GraphNode]:
    def plugged(node: GraphNode) -> Sequence[GraphNode]:
        return graph.sources(node, MODEL) if node.kind in passed else ()

    return list(reachable(graph.sources(agent, MODEL), plugged))


def max_model_calls(guard: GraphNode) -> int | None:
    """A Model Guard's limit for the turn, or None if it has none that the workflow states."""
    return as_count(guard.get("maxModelCalls"), MODEL_GUARD_DEFAULTS["maxModelCalls"]) or None


def model_name(graph: Graph, agent: GraphNode) -> str | None:
    """The agent's one model, if the workflow names it."""
    models = models_of(graph, agent)
    if len(models) != 1:
        return None
    name = models[0].choice("model") or models[0].choice("modelName")
    return name if isinstance(name, str) and "{{" not in name else None
