from collections.abc import Iterator

from hardwall.core.tables import TERMINAL_STATUSES
from hardwall.findings import counted
from hardwall.n8n.executions.steps import Step
from hardwall.trace.cases import ANY_WORDS, REACH, RELATED, same_case
from hardwall.trace.rule import (
    WARNING,
    Survey,
    Symptom,
    loop,
    rule,
)


@rule(
    20,
    WARNING,
    "terminal states",
    "Tell the orchestrator that pending_info and needs_human end a topic: it must ask the "
    "customer or hand over, and not delegate again. The Delegation Guard enforces this.",
)
def check(run: Survey) -> Iterator[Symptom]:
    """A case is delegated again after `pending_info` or `needs_human`. Supplying what was missing
    is healthy.

    Where the guard's contract is optional, only a call that it refused or replayed is a retry.
    Parallel calls are not retries. A specialist that names the same `missing` facts again was
    retried, however the task was worded, unless the identifiers differ.

    Bad:
        Triage: "Which order?"
          Orders("Find it"): pending_info
          Orders("Please find it"): pending_info

    Good:
        Triage: "Which order?"
          Orders("Find it"): pending_info
    """
    for caller, delegations in run.delegations.items():
        for index, first in enumerate(delegations[:-1]):
            if (
                status := first.status_for_caller
            ) not in TERMINAL_STATUSES or first in run.explained:
                continue
            retries: list[Step] = []
            for later in range(index + 1, len(delegations)):
                if later - index - 1 - len(retries) > REACH:
                    break
                if (call := delegations[later]) not in run.explained and _retries(first, call):
                    retries.append(call)
            if retries:
                message = (
                    f"{first.name} answered {status}, which ends a topic, and {caller.name} "
                    f"delegated it {counted(len(retries), 'more time')}."
                )
                yield loop(caller, message, [first, *retries], retries)


def _retries(first: Step, later: Step) -> bool:
    if later.iteration <= first.iteration:
        return False
    # Where the contract is optional, a case stays open, and the guard runs only what may help.
    if later.guard and later.guard.is_optional and later.state != "not-run":
        return False
    # An orchestrator that supplies what was missing, and gets its answer, has lost nothing.
    if first.status == "pending_info" and later.is_answered:
        return later.arguments == first.arguments
    if later.name == first.name and later.status == first.status:
        # The orchestrator already knew that this specialist can do nothing without those facts.
        is_same_gap = (
            bool(first.contract.missing) and later.contract.missing == first.contract.missing
        )
        return same_case(first, later, ANY_WORDS if is_same_gap else RELATED)
    return same_case(first, later)
