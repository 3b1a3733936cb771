from collections.abc import Iterator

from hardwall.lint.rule import ERROR, Defect, Subject, rule
from hardwall.lint.system import HOLDERS
from hardwall.n8n.workflows import agents, kinds
from hardwall.n8n.workflows.graph import TOOL

_CALLERS = HOLDERS | {kinds.MCP_TRIGGER, "openAiAssistant"}


@rule(
    ERROR,
    {kinds.AGENT_TOOL},
    "Replace the node that calls it with a new agent, or move the specialist to a sub-workflow.",
)
def check(subject: Subject) -> Iterator[Defect]:
    """An AI Agent Tool 3 that has tools is called by anything but a version 3 agent.

    It needs n8n's engine to run its tools, and only a version 3 agent hands that on. So it fails
    as soon as it asks for one, under an older agent, a provider's node or MCP Server Trigger.

    Bad:
        AI Agent "Triage"
          Version: 2.2
          AI Agent Tool "Billing"
            HTTP Request Tool "Refund"

    Good:
        AI Agent "Triage"
          AI Agent Tool "Billing"
            HTTP Request Tool "Refund"
    """
    graph = subject.graph
    callers = {
        tool.node: caller
        for caller in graph.of_kind(_CALLERS)
        if not agents.uses_engine(caller)
        for tool in agents.tools_of(graph, caller)
    }
    for node, caller in callers.items():
        if agents.uses_engine(node) and graph.sources(node, TOOL):
            yield Defect(node, f'Under "{caller.name}", it fails as soon as it calls a tool.')
