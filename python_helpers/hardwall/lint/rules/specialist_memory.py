from collections.abc import Iterator

from hardwall.lint.rule import DELEGATION, WARNING, Defect, Subject, rule
from hardwall.n8n.workflows.graph import MEMORY


@rule(
    WARNING,
    {DELEGATION},
    "Keep memory on the orchestrator only, and have it put what the specialist needs in the task.",
)
def check(subject: Subject) -> Iterator[Defect]:
    """A specialist has a memory.

    Its answer then depends on more than its task, and it pays for the history on every call. If it
    shares the orchestrator's session, its tasks and replies also end up in the customer's
    conversation.

    Bad:
        AI Agent "Triage"
          AI Agent Tool "Billing"
            Simple Memory

    Good:
        AI Agent "Triage"
          Simple Memory
          AI Agent Tool "Billing"
    """
    for worker in subject.workers:
        if subject.graph.sources(worker, MEMORY):
            yield Defect(
                worker,
                "This specialist has a memory, so earlier tasks colour its answer and are paid "
                "for again on every model call.",
            )
