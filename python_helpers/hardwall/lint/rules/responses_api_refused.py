import re
from collections.abc import Iterator
from functools import partial

from hardwall.lint.rule import ERROR, WARNING, Defect, Subject, rule
from hardwall.n8n.workflows import agents, kinds
from hardwall.n8n.workflows.editing import set_parameter
from hardwall.n8n.workflows.graph import MODEL, Graph, GraphNode, embedded
from hardwall.n8n.workflows.traversal import reachable

_OPTIONS_OF_BOTH = {
    *("baseURL", "frequencyPenalty", "maxRetries", "maxTokens", "presencePenalty"),
    *("reasoningEffort", "temperature", "timeout", "topP"),
}
_NEEDS_RESPONSES = re.compile("codex|-pro|deep-research")


@rule(
    ERROR,
    {"lmChatOpenAi"},
    "Turn off Use Responses API on the model, or replace the agent with a new one.",
    repairs="Turns it off, unless an option of the model or another of its users needs it.",
)
def check(subject: Subject) -> Iterator[Defect]:
    """An AI Agent 2 has a model that uses the Responses API.

    That is the default of OpenAI Chat Model 1.3, and the agent then fails on every message. Behind
    a Model Selector it fails only when that model is chosen, which is a warning.

    Bad:
        AI Agent "Triage"
          AI Agent Tool "Billing"
            Version: 2.2
            Use Responses API: on

    Good:
        AI Agent "Triage"
          AI Agent Tool "Billing"
            Version: 2.2
            Use Responses API: off
    """
    graph = subject.graph
    refused: dict[GraphNode, bool] = {}
    for agent in filter(_refuses, graph.of_kind(kinds.AGENTS)):
        if graph.sources(agent) or agent in subject.workers:
            for model in filter(_uses_responses, agents.models_of(graph, agent)):
                refused[model] = refused.get(model) or _is_always_asked(graph, agent, model)
    for model, is_certain in refused.items():
        repair = partial(set_parameter, model, "responsesApiEnabled", value=False)
        when = "on every message" if is_certain else "whenever this model is chosen"
        yield Defect(
            model,
            f"It uses the Responses API, which AI Agent 2 refuses, so its agent fails {when}.",
            ERROR if is_certain else WARNING,
            repair=repair if _can_do_without(graph, model) else None,
        )


def _refuses(node: GraphNode) -> bool:
    return node.kind in kinds.AGENTS and 2 <= node.version < 3


def _uses_responses(model: GraphNode) -> bool:
    is_on = model.get("responsesApiEnabled") in (None, True)
    return model.kind == "lmChatOpenAi" and model.version >= 1.3 and is_on


def _is_always_asked(graph: Graph, agent: GraphNode, model: GraphNode) -> bool:
    return agent in _users(graph, model, {kinds.MODEL_GUARD})


def _users(graph: Graph, model: GraphNode, passed: set[str] | frozenset[str]) -> list[GraphNode]:
    def onward(node: GraphNode) -> list[GraphNode]:
        return graph.targets(node, MODEL) if node.kind in passed else []

    return [n for n in reachable(graph.targets(model, MODEL), onward) if n.kind not in passed]


def _can_do_without(graph: Graph, model: GraphNode) -> bool:
    options = embedded(model.get("options"), dict)
    return (
        options.keys() <= _OPTIONS_OF_BOTH
        and not model.get("builtInTools")
        and not _NEEDS_RESPONSES.search(str(model.choice("model")))
        and all(map(_refuses, _users(graph, model, kinds.RELAYS)))
    )
