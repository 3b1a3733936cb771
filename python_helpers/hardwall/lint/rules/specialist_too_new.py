from collections.abc import Iterator

from hardwall.lint.rule import ERROR, Defect, Subject, rule
from hardwall.n8n.workflows import agents, kinds
from hardwall.n8n.workflows.graph import TOOL


@rule(
    ERROR,
    {kinds.AGENT_TOOL},
    "Replace the node that calls it with a new agent, or move the specialist to a sub-workflow.",
)
def check(subject: Subject) -> Iterator[Defect]:
    """An AI Agent Tool 3 that has tools is called by an older agent or a provider's node.

    It needs n8n's engine to run its tools, and only a version 3 agent hands that on. So it fails
    as soon as it asks for one. This happens when you add a specialist to an older workflow.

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
        for caller, tools in subject.tools.items()
        if not agents.uses_engine(caller)
        for tool in tools
    }
    for node, caller in callers.items():
        if agents.uses_engine(node) and graph.sources(node, TOOL):
            yield Defect(node, f'Under "{caller.name}", it fails as soon as it calls a tool.')
