import re
from collections.abc import Iterator

from hardwall.trace.rule import (
    HINT,
    Survey,
    Symptom,
    rule,
)

_WORD = re.compile(r"\w+")


@rule(
    90,
    HINT,
    "a self-contained task",
    "In the description of the $fromAI task, and in the orchestrator's prompt, ask for one topic "
    "with every id and fact that it needs. The specialist cannot see the chat.",
)
def check(run: Survey) -> Iterator[Symptom]:
    """A specialist's task is only the customer's message, so it lacks whatever was said earlier.

    Only case and punctuation differ, and the call has no other argument.

    Bad:
        Triage("Yes, refund that"): "Refunded."
          Billing("yes refund that"): resolved

    Good:
        Triage("Yes, refund that"): "Refunded."
          Billing("Refund order 4521"): resolved
    """
    for caller, delegations in run.delegations.items():
        if not (message := caller.task) or caller.is_delegation:
            continue
        for call in delegations:
            task = call.task or ""
            # Only case, spacing and punctuation may differ, so most tasks need no closer look.
            if abs(len(task) - len(message)) > 4 + len(message) // 16:
                continue
            has_more = len((call.arguments or {}).keys() - {"topic", "attempt"}) > 1
            words = _WORD.findall(task.casefold())
            if len(words) >= 3 and not has_more and words == _WORD.findall(message.casefold()):
                said = f"The task that {caller.name} gave {call.name} only repeats the message."
                yield Symptom(call.name, said, [call])
