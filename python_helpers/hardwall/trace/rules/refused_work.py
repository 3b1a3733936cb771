from collections.abc import Iterator

from hardwall.findings import counted
from hardwall.n8n.executions.steps import Step
from hardwall.trace.cases import REACH, same_case
from hardwall.trace.rule import WARNING, Survey, Symptom, arguments_text, in_words, rule

_LIMITS = ("max_delegations", "max_calls", "max_calls_per_tool", "max_out_of_scope")
_FIXES = {
    "max_out_of_scope": "Remove the cause of the earlier failures, or raise Max Failures.",
    "attempts_exceeded": "The wall counts every call, as with $runIndex, and not each case. "
    "Use the Delegation Guard or the guard workflow in its place.",
}


@rule(
    33,
    WARNING,
    "the delegation budget",
    "If that work was wanted, raise the limit on the guard, or send fewer requests in one message.",
)
def check(run: Survey) -> Iterator[Symptom]:
    """A limit refuses a call that repeats no earlier one, so that work is not done.

    Bad:
        Triage: "One must wait."
          Billing("Order 1"): resolved
          Billing("Order 2"): over the limit

    Good:
        Triage: "Refunded."
          Billing("Order 1"): resolved
    """
    stopped = (agent for agent, call in run.mishaps if call.guard and call.guard.rule in _LIMITS)
    walled = (a for a, made in run.delegations.items() for c in made if _is_walled(c))
    for agent in dict.fromkeys((*stopped, *walled)):
        refused: dict[str, list[Step]] = {}
        calls, seen = agent.calls, set()
        for place, call in enumerate(calls):
            limit = "attempts_exceeded" if _is_walled(call) else call.guard and call.guard.rule
            identity = call.name, arguments_text(call)
            is_new = identity not in seen and call not in run.explained
            seen.add(identity)
            if limit and is_new and (limit in _LIMITS or _is_walled(call)):
                earlier = calls[max(0, place - REACH) : place]
                if not any(_has_failed(other) and same_case(other, call) for other in earlier):
                    refused.setdefault(limit, []).append(call)
        for limit, own in refused.items():
            names = ", ".join(dict.fromkeys(call.name for call in own))
            what = "The wall" if limit == "attempts_exceeded" else in_words(limit)
            message = (
                f"{what} refused {counted(len(own), 'new call')} from {agent.name} to {names}, "
                "so that work was not done."
            )
            yield Symptom(agent.name, message, own, fix=_FIXES.get(limit))


def _is_walled(call: Step) -> bool:
    return call.contract.refusal == "attempts_exceeded" and not call.guard


def _has_failed(call: Step) -> bool:
    """Another call on such a case is a second attempt, which a limit is there to stop."""
    is_unanswered = call.state != "finished" or call.status not in (None, "resolved")
    return (
        call.is_delegation and is_unanswered and not (call.state == "not-run" or _is_walled(call))
    )
