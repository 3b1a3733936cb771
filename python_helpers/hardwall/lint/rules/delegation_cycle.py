from collections.abc import Iterator

from hardwall.lint.rule import DELEGATION, ERROR, WARNING, Defect, Subject, listed, rule
from hardwall.n8n.workflows import kinds


@rule(
    ERROR,
    {DELEGATION, *kinds.LINKS},
    "Remove one connection of the cycle. If a specialist needs another's data, give it that "
    "tool and not the whole agent.",
)
def check(subject: Subject) -> Iterator[Defect]:
    """Agents can call each other in a circle, within a workflow or across several.

    Every call starts a new agent with a fresh Max Iterations, so no limit ends the circle, and the
    orchestrator never hears of it. If the circle passes an IF or a Switch, that branch may end it,
    and the finding is a warning. So it is if the circle lacks only a trigger, which makes the call
    fail.

    Bad:
        AI Agent "Triage"
          AI Agent Tool "Billing"
            AI Agent Tool "Orders"
              AI Agent Tool "Billing"

    Good:
        AI Agent "Triage"
          AI Agent Tool "Billing"
          AI Agent Tool "Orders"
    """
    for node, cycle in subject.system.cycles.get(subject.graph, ()):
        route = cycle.route
        route = route if len(route) < 9 else [*route[:4], "...", *route[-3:]]
        message = "It is part of the cycle " + " -> ".join(f'"{name}"' for name in route)
        message += ". Each call starts with a fresh Max Iterations, so "
        message += "no limit ends it." if cycle.is_certain else "only the data can end it."
        if cycle.others:
            message += f" Also caught in it: {listed(cycle.others)}."
        yield Defect(node, message, ERROR if cycle.is_certain else WARNING)
    for link in subject.graph.of_kind(kinds.LINKS):
        if target := subject.system.leads_back(subject.graph, link):
            yield Defect(
                link,
                f'It calls back into "{target.label}", which has no trigger for that, so the call '
                "fails. A trigger that leads to the agent would close a cycle.",
                WARNING,
                "Select the workflow that it is meant to call, or remove it.",
            )
