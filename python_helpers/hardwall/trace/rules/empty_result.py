from collections.abc import Iterator

from hardwall.n8n.executions.steps import Step
from hardwall.trace.rule import (
    ERROR,
    WARNING,
    Survey,
    Symptom,
    rule,
)

_ANSWER_FIX = "Put an IF node after the agent, and send a fallback reply when `output` is empty."


@rule(
    70,
    WARNING,
    "the contract",
    "Check that a sub-workflow ends on a node that outputs the reply, and that the workflow's "
    "Execution Order is v1. The Delegation Guard turns an empty reply into needs_human.",
)
def check(run: Survey) -> Iterator[Symptom]:
    """A specialist, or the agent that answers the customer, returns nothing.

    An empty answer on the main path is an error. A plain tool that finds no match is healthy.

    Bad:
        Triage: "Sorry."
          Orders("Find"): ""

    Good:
        Triage: "No such order."
          tool Search: ""
    """
    for caller, delegations in run.delegations.items():
        for call in delegations:
            if call.contract.refusal == "empty":
                message = f"{call.name} returned nothing to {caller.name}."
                yield Symptom(call.name, message, [call])
    for step in run.tree:
        if step.kind == "agent" and _is_empty(step):
            message = f"{step.name} finished with an empty answer."
            yield Symptom(step.name, message, [step], ERROR, _ANSWER_FIX)


def _is_empty(step: Step) -> bool:
    reply = step.reply.strip() if isinstance(step.reply, str) else step.reply
    return step.state == "finished" and reply in ("", [], {})
