from collections.abc import Iterator

from hardwall.lint.rule import DELEGATION, WARNING, Defect, Subject, listed, rule


@rule(
    WARNING,
    {DELEGATION},
    "Connect those agents to the orchestrator, or give this one the plain tools that it needs.",
)
def check(subject: Subject) -> Iterator[Defect]:
    """A specialist has specialists of its own.

    Each level multiplies the ceiling, the orchestrator sees none of the lower calls, and one more
    connection can close a cycle. It is not reported if a guard stands above and below it.

    Bad:
        AI Agent "Triage"
          AI Agent Tool "Billing"
            AI Agent Tool "Orders"

    Good:
        AI Agent "Triage"
          AI Agent Tool "Billing"
          AI Agent Tool "Orders"
    """
    for worker in subject.workers:
        if (team := subject.teams.get(worker)) and not subject.is_guarded(worker):
            names = listed(member.node.name for member in team)
            yield Defect(
                worker,
                f"This specialist delegates in turn, to {names}. The limits of the levels "
                "multiply, out of the orchestrator's sight.",
            )
