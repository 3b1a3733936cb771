import re
from collections.abc import Iterator

from hardwall.lint.rule import DELEGATION, HINT, Defect, Subject, rule
from hardwall.n8n.workflows import agents
from hardwall.n8n.workflows.calls import Place

_SMALL = re.compile(r"\b(mini|nano|flash|haiku|lite|small|instant|\d{1,2}b)\b", re.IGNORECASE)


@rule(
    HINT,
    {DELEGATION},
    "Try a fast, cheap model on the orchestrator, and keep the capable one for costly decisions.",
)
def check(subject: Subject) -> Iterator[Defect]:
    """An orchestrator and two or more specialists all use the same large model.

    The orchestrator mostly picks one of a few well-described options, and it is called the most.
    A model whose name marks it as small, such as `mini`, `flash` or `haiku`, is not reported.

    Bad:
        AI Agent "Triage"
          Chat Model: gpt-5
          AI Agent Tool "Billing"
            Chat Model: gpt-5
          AI Agent Tool "Orders"
            Chat Model: gpt-5

    Good:
        AI Agent "Triage"
          Chat Model: gpt-5-mini
          AI Agent Tool "Billing"
            Chat Model: gpt-5
          AI Agent Tool "Orders"
            Chat Model: gpt-5
    """
    for orchestrator, team in subject.teams.items():
        model = agents.model_name(subject.graph, orchestrator)
        if len(team) < 2 or not model or _SMALL.search(model) or orchestrator in subject.workers:
            continue
        workflows = {member.workflow for member in team if member.workflow}
        places = [Place(subject.graph, member.node) for member in team if not member.workflow]
        places += subject.system.agents_in(workflows)
        if all(node and agents.model_name(graph, node) == model for graph, node in places):
            yield Defect(
                orchestrator,
                f'It and all its specialists use "{model}", so routing costs as much as the work.',
            )
