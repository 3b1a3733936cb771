from collections.abc import Iterator

from hardwall.trace.rule import (
    ERROR,
    WARNING,
    Survey,
    Symptom,
    is_innermost,
    rule,
)

_CANCELLED_FIX = "If nobody stopped it by hand, find the slow step, or raise Timeout Workflow."


@rule(
    80,
    ERROR,
    "a fallback reply",
    "Remove the cause that the error names. Set the agent's On Error to Continue, and answer the "
    "customer with a fallback reply.",
)
def check(run: Survey) -> Iterator[Symptom]:
    """An agent, a specialist or the whole execution fails or is cancelled.

    A specialist's failure is a warning. A model's failure that a fallback model made good is not
    reported.

    Bad:
        Triage: "Sorry."
          Billing("Refund"): error

    Good:
        Triage: "Refunded."
          Billing("Refund"): resolved
    """
    execution = run.execution
    status = execution.status if execution else None
    for step in run.unfinished:
        if step.state == "failed" and is_innermost(step) and run.explained.get(step) != "bad-call":
            is_own = step in run.tree
            if is_own or step.is_delegation or step.kind == "agent":
                hidden = " n8n shows a success." if status == "success" else ""
                message = f"{step.name} failed with an error.{hidden}"
                yield Symptom(step.name, message, [step], ERROR if is_own else WARNING)
    if execution is None:
        return
    node = str(execution.last_node or "(workflow)")
    if status == "canceled":
        stopped = [step for step in run.unfinished if step.state == "cancelled"]
        message = "The execution was cancelled, or timed out, before it answered."
        yield Symptom(stopped[-1].name if stopped else node, message, stopped, fix=_CANCELLED_FIX)
    elif status in ("error", "crashed") and all(step.error is None for step in run.tree):
        message = f"The execution {'crashed' if status == 'crashed' else 'failed'} at {node}."
        yield Symptom(node, message, [], fix="Open the execution in n8n to see that node's error.")
