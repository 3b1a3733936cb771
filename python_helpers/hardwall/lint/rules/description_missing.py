from collections.abc import Iterator

from hardwall.lint.rule import DELEGATION, HINT, WARNING, Defect, Subject, rule
from hardwall.n8n.workflows import agents, kinds
from hardwall.n8n.workflows.graph import TOOL


@rule(
    WARNING,
    {DELEGATION, kinds.WORKFLOW_TOOL},
    "Describe its scope, the signs of a case that is its own, and what it is not for.",
    costs_an_answer=True,
)
def check(subject: Subject) -> Iterator[Defect]:
    """A specialist has no description, or only n8n's placeholder.

    The description is what the calling model reads to choose a tool. For a workflow tool that is
    not known to hold an agent, the finding is a hint.

    Bad:
        AI Agent "Triage"
          AI Agent Tool "Billing"
            Description: AI Agent that can call other tools

    Good:
        AI Agent "Triage"
          AI Agent Tool "Billing"
            Description: Handles charges and refunds. Not for deliveries.
    """
    specialists = {member.node for member in subject.specialists}
    for node in subject.graph.of_kind(kinds.SPECIALIST_TOOLS | {kinds.WORKFLOW_TOOL}):
        if subject.graph.targets(node, TOOL) and not agents.description(node):
            yield Defect(
                node,
                "It has no description of its own, so the tool shows the model only its name.",
                WARNING if node in specialists else HINT,
            )
