from collections.abc import Iterator

from hardwall.findings import counted
from hardwall.n8n.executions.steps import Step
from hardwall.trace.cases import by_case, is_rejected
from hardwall.trace.rule import (
    WARNING,
    Survey,
    Symptom,
    loop,
    rule,
)


@rule(
    10,
    WARNING,
    "the delegation budget",
    "Say in both specialists' descriptions who owns this kind of case, and allow two attempts a "
    "topic with the Delegation Guard or a hard wall. A higher Max Iterations only costs more.",
)
def check(run: Survey) -> Iterator[Symptom]:
    """Two specialists reject a case, and the orchestrator sends it round again. It is healthy if a
    third resolves it.

    Three rejections in a row that return to a specialist count however they are worded, unless
    their identifiers differ. One redirection is healthy, and so is an escalation after two.

    Bad:
        Triage: "Sorry."
          Billing("Fee"): out_of_scope
          Orders("Fee"): out_of_scope
          Billing("Fee"): out_of_scope

    Good:
        Triage: "A colleague will help."
          Billing("Fee"): out_of_scope
          Orders("Fee"): out_of_scope
    """
    for caller, delegations in run.delegations.items():
        if len(delegations) < 3 or sum(map(is_rejected, delegations)) < 2:
            continue
        for calls in by_case(delegations):
            if needless := _after_two_rejections(calls):
                path = " → ".join(call.name if n < 4 else "…" for n, call in enumerate(calls[:5]))
                message = (
                    f"{caller.name} delegated one case {counted(len(calls), 'time')} ({path}), "
                    "although two specialists had rejected it."
                )
                yield loop(caller, message, calls, needless)


def _after_two_rejections(calls: list[Step]) -> list[Step]:
    rejecters: dict[str, int] = {}
    for index, call in enumerate(calls):
        if sum(iteration < call.iteration for iteration in rejecters.values()) >= 2:
            rest = calls[index:]
            # A third specialist who takes the case ends it well.
            is_taken = len(rest) == 1 and call.name not in rejecters and call.is_answered
            return [] if is_taken else rest
        if is_rejected(call):
            rejecters.setdefault(call.name, call.iteration)
        elif call.is_answered:
            rejecters.clear()
    return []
