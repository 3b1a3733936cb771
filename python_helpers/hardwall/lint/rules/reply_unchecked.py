from collections.abc import Iterator

from hardwall.lint.rule import DELEGATION, HINT, Defect, Subject, rule
from hardwall.n8n.workflows import kinds
from hardwall.n8n.workflows.graph import PARSER, Graph

_CHECKS = kinds.BRANCHES | {"code"}


@rule(
    HINT,
    {DELEGATION},
    "Put it behind a Delegation Guard, or end its sub-workflow with a Contract Gate or the "
    "normalize snippet.",
    covered_by="no-delegation-budget",
)
def check(subject: Subject) -> Iterator[Defect]:
    """A specialist's reply reaches the orchestrator unchecked.

    An error, half an answer or n8n's own Max Iterations message is then read as a result. A guard,
    an output parser, or a gate, Code node or branch after the agent counts as a check. A guard
    whose Contract is Optional catches those three, and lets prose through.

    Bad:
        AI Agent "Triage"
          AI Agent Tool "Billing"

    Good:
        AI Agent "Triage"
          Delegation Guard
            AI Agent Tool "Billing"
    """
    workflows = {member.workflow for member in subject.specialists}
    unchecked = {workflow for workflow in workflows if workflow and _ends_unchecked(workflow)}
    for member in subject.specialists:
        is_bare = member.workflow is None and not subject.graph.sources(member.node, PARSER)
        if not member.is_checked and (is_bare or member.workflow in unchecked):
            yield Defect(
                member.node,
                "The reply reaches the orchestrator unchecked, so a cut-off or malformed answer "
                "can pass for a result.",
            )


def _ends_unchecked(workflow: Graph) -> bool:
    steps = workflow.after(workflow.entry) if workflow.entry else []
    workers = [node for node in steps if node.kind == kinds.AGENT]
    if not workers or any(workflow.sources(worker, PARSER) for worker in workers):
        return False
    return _CHECKS.isdisjoint(node.kind for node in workflow.after(*workers))
