"""Puts a Model Guard between each chat model and the agents that use it."""

from collections.abc import Iterator
from functools import partial

from hardwall.core.tables import MODEL_GUARD_DEFAULTS
from hardwall.lint import prose
from hardwall.lint.fixes.placing import Placer, batch_obstacle
from hardwall.lint.rule import listed
from hardwall.lint.system import System
from hardwall.n8n import Json
from hardwall.n8n.builders.ai_nodes import model_guard
from hardwall.n8n.workflows import agents, kinds
from hardwall.n8n.workflows.editing import route_model
from hardwall.n8n.workflows.graph import MODEL, TOOL, Graph, GraphNode
from hardwall.n8n.workflows.layout import lowest
from hardwall.n8n.workflows.traversal import reachable

_DEFAULTS: Json = MODEL_GUARD_DEFAULTS
# Limits multiply between levels, up to numbers that n8n could not read.
_MOST_CALLS = 1_000_000


def add_model_guards(system: System, graph: Graph, placer: Placer) -> Iterator[str]:
    """Edits `graph.raw`, and yields a sentence on each guard and each agent that gets none."""
    obstacles = {agent: _obstacle(graph, agent) for agent in graph.of_kind(kinds.AGENTS)}
    tops = [agent for agent in obstacles if agent.kind == kinds.AGENT and not obstacles[agent]]
    # The top agent's guard sets the budget. Without one, a specialist's default would bind it.
    served = reachable(tops, partial(graph.sources, port=TOOL))
    users: dict[GraphNode, list[GraphNode]] = {}
    for agent, obstacle in obstacles.items():
        if agents.is_model_guarded(graph, agent) or not agents.models_of(graph, agent):
            continue
        if obstacle or agent not in served:
            reason = obstacle or "no AI Agent that can have one calls it"
            yield f'Left "{agent.name}" without a Model Guard: {reason}.'
            continue
        for model in dict.fromkeys(graph.sources(agent, MODEL)):
            if model.kind == kinds.MODEL_GUARD:
                continue
            if agents.model_guards(graph, model):
                if not agents.is_model_guarded(graph, model):
                    yield f'Left "{model.name}" as it is: only some of its models have a guard.'
            else:
                users.setdefault(model, []).append(agent)
    for model, group in users.items():
        parameters = _parameters(system, group)
        name = placer.add(model_guard("Model Guard", **parameters), lowest(group), [model])
        names = [agent.name for agent in group]
        route_model(graph, model.name, name, set(names))
        sentence = f'Added "{name}" between "{model.name}" and {listed(names)}.'
        if any(_is_top(system, agent) for agent in group):
            limits = _DEFAULTS | parameters
            sentence += (
                f" It allows {limits['maxModelCalls']:,} model calls and"
                f" {limits['maxTokens']:,} tokens a turn."
            )
        yield sentence


def _obstacle(graph: Graph, agent: GraphNode) -> str | None:
    if agent.version < 2:
        return "AI Agent 1 takes only n8n's own models. Replace it with a new AI Agent"
    return batch_obstacle(graph, agent)


def _is_top(system: System, agent: GraphNode) -> bool:
    return agent.kind == kinds.AGENT and agent not in system.called_agents


def _parameters(system: System, group: list[GraphNode]) -> Json:
    parameters: Json = {}
    # A builder who raised a Max Iterations expects that much work in a healthy turn.
    raised = [agent for agent in group if _is_top(system, agent) and agent in system.raised_limits]
    calls = max((system.ceilings.of_node(agent).calls for agent in raised), default=0)
    # The guard keeps the last call for winding down.
    if calls + 1 > _DEFAULTS["maxModelCalls"]:
        parameters["maxModelCalls"] = min(calls + 1, _MOST_CALLS)
    prompts = (agents.system_prompt(agent) or agent.text("text") for agent in group)
    if set(map(prose.language, prompts)) - {None} == {"es"}:
        parameters["language"] = "es"
    return parameters
