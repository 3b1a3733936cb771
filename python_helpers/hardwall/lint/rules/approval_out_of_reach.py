from collections.abc import Iterator, Sequence

from hardwall.lint.rule import WARNING, Defect, Subject, rule
from hardwall.n8n.workflows import agents, kinds
from hardwall.n8n.workflows.graph import TOOL, GraphNode
from hardwall.n8n.workflows.traversal import reachable


@rule(
    WARNING,
    {kinds.APPROVAL},
    "Connect the approval directly to a version 3 orchestrator.",
    costs_an_answer=True,
)
def check(subject: Subject) -> Iterator[Defect]:
    """A human approval is plugged into a guard, or sits under an agent older than version 3.

    Only n8n's engine can pause for an approval. Where the tool is called directly, it returns
    nothing or fails, and no person is asked.

    Bad:
        AI Agent "Triage"
          Delegation Guard
            Slack Approval
              HTTP Request Tool "Refund"

    Good:
        AI Agent "Triage"
          Slack Approval
            HTTP Request Tool "Refund"
    """
    graph = subject.graph

    def callees(node: GraphNode) -> Sequence[GraphNode]:
        return graph.sources(node, TOOL)

    older = [node for node in graph.of_kind(kinds.AGENTS) if not agents.uses_engine(node)]
    # An AI Agent Tool 3 behind a guard still has the engine run its own tools.
    guarded = [tool for guard in graph.of_kind((kinds.GUARD,)) for tool in callees(guard)]
    for node in dict.fromkeys([*reachable(older, callees), *guarded]):
        if node.kind == kinds.APPROVAL:
            yield Defect(
                node,
                "n8n cannot pause for it here, so no person is asked and the tool does not run.",
            )
