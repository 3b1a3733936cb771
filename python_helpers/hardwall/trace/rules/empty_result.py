"""A specialist, or the agent that answers the customer, returns nothing."""

from collections.abc import Iterator

from hardwall.n8n.executions.steps import Step
from hardwall.trace.diagnosis import ERROR, WARNING, Fault, Run

STOP_CONDITION = "the contract"
FIX = (
    "Check that a sub-workflow ends on a node that outputs the reply, and that the workflow's "
    "Execution Order is v1. The Delegation Guard turns an empty reply into needs_human."
)
_ANSWER_FIX = "Put an IF node after the agent, and send a fallback reply when `output` is empty."


def check(run: Run) -> Iterator[Fault]:
    for caller, delegations in run.teams:
        for call in delegations:
            if call.refusal == "empty":
                message = f"{call.name} returned nothing to {caller.name}."
                yield Fault(WARNING, call.name, message, [call])
    for step in run.tree:
        if step.kind == "agent" and _is_empty(step):
            message = f"{step.name} finished with an empty answer."
            yield Fault(ERROR, step.name, message, [step], _ANSWER_FIX)


def _is_empty(step: Step) -> bool:
    reply = step.reply.strip() if isinstance(step.reply, str) else step.reply
    return step.state == "finished" and reply in ("", [], {})
