from collections.abc import Iterator, Sequence
from functools import partial

from hardwall.lint.rule import DELEGATION, WARNING, Defect, Subject, rule
from hardwall.n8n.workflows import agents, kinds
from hardwall.n8n.workflows.editing import set_parameter
from hardwall.n8n.workflows.graph import TOOL, GraphNode
from hardwall.n8n.workflows.traversal import reachable

_MESSAGE = "Its own reply streams to the customer, before the orchestrator's answer."
_NO_SWITCH = "Use a Delegation Guard, or new agents whose specialists have Enable Streaming off."


@rule(
    WARNING,
    {DELEGATION},
    "Turn off Enable Streaming in the specialist's options.",
    repairs="Turns it off where that is enough.",
    costs_an_answer=True,
)
def check(subject: Subject) -> Iterator[Defect]:
    """In a streaming chat, a specialist's reply streams to the customer.

    The customer then reads raw results, refused ones too. AI Agent Tool 2 cannot be told not to
    stream, and AI Agent 2 also passes on what a sub-workflow writes. A Delegation Guard silences
    them all.

    Bad:
        Chat Trigger
          Response Mode: streaming
          -> AI Agent "Triage"
            AI Agent Tool "Billing"

    Good:
        Chat Trigger
          Response Mode: streaming
          -> AI Agent "Triage"
            AI Agent Tool "Billing"
              Enable Streaming: off
    """
    graph = subject.graph
    triggers = [node for node in graph.of_kind(kinds.MESSAGE_TRIGGERS) if _streams(node)]
    tops = [node for node in graph.after(*triggers) if node in subject.teams] if triggers else []

    def unguarded(node: GraphNode) -> Sequence[GraphNode]:
        return graph.sources(node, TOOL) if node.kind != kinds.GUARD else ()

    speaking = [top for top in tops if top.version >= 2.1 and _is_on(top)]
    relayed = {
        t for top in speaking if not agents.uses_engine(top) for t in graph.sources(top, TOOL)
    }
    exposed = reachable(tops, unguarded)
    for member in subject.specialists:
        node = member.node
        if node.kind == kinds.WORKFLOW_TOOL:
            is_leaking, has_switch = node in relayed and not member.is_guarded, False
        else:
            has_switch = node.kind == kinds.MESSAGE_AGENT_TOOL or node.version >= 3
            is_leaking = node in exposed and (_is_on(node) or not has_switch)
        if is_leaking and not has_switch:
            yield Defect(node, _MESSAGE, fix=_NO_SWITCH)
        elif is_leaking:
            # Under a silent orchestrator, the specialist's words are all that the customer gets.
            repair = partial(set_parameter, node, *_switch(node), value=False)
            yield Defect(node, _MESSAGE, repair=repair if speaking == tops else None)


def _streams(trigger: GraphNode) -> bool:
    mode = trigger.get("responseMode") or trigger.get("options", "responseMode")
    return mode == "streaming" or (mode is None and trigger.get("availableInChat") is True)


def _switch(agent: GraphNode) -> tuple[str, str]:
    return "advanced" if agent.kind == kinds.MESSAGE_AGENT_TOOL else "options", "enableStreaming"


def _is_on(agent: GraphNode) -> bool:
    return agent.get(*_switch(agent)) in (None, True)
