"""Decides whether a delegation may run, from the others of its turn."""

from typing import Any

from hardwall.core.ledger.cases import (
    Delegation,
    Ledger,
    case_history,
    case_rejections,
    ended_in,
    identifiers_of,
)
from hardwall.core.tables import TERMINAL_STATUSES

# Why a call does not run. Its `rule` is a code of the guard's, or "wait" for a running call.
Objection = dict[str, Any]


def failures_in(ledger: Ledger) -> int:
    return sum(1 for sent in ledger if sent["ending"] and sent["ending"]["failure"])


def may_retry(ledger: Ledger, failed: Delegation) -> bool:
    """An error may be a provider's bad moment, which one more try gets past."""
    errors = [
        sent
        for sent in case_history(ledger, failed["case"])
        if sent["tool"] == failed["tool"] and (sent["ending"] or {}).get("failure") == "agent_error"
    ]
    return not failed["required"] and len(errors) == 1 and errors[0] is failed


def replay_objection(ledger: Ledger, call: Delegation) -> Objection | None:
    """An identical call gets the earlier result only if nothing can have changed that result."""
    if not ledger or any(ledger[-1][key] != call[key] for key in ("id", "otherCalls")):
        return None
    last = ledger[-1]
    if not last["ending"]:
        return {"rule": "wait"}
    is_repeat = last["round"] != call["round"]
    if is_repeat and (ended_in(last, "out_of_scope") or may_retry(ledger, last)):
        return None
    return {"rule": "identical_call"}


def has_news(ledger: Ledger, earlier: Delegation, call: Delegation) -> bool:
    """Whether the agent may know something that it did not when it made the `earlier` call."""
    since = ledger[[sent["round"] for sent in ledger].index(earlier["round"]) :]
    return (
        any(ended_in(sent, "resolved", "passed") for sent in since)
        or call["otherCalls"] != earlier["otherCalls"]
        or not identifiers_of(call) <= identifiers_of(earlier)
    )


def ended_by(rule: str, sent: Delegation) -> Objection:
    if not ended_in(sent, "pending_info"):
        return {"rule": rule}
    return {"rule": rule, "status": "pending_info", "missing": sent["ending"]["missing"]}


def case_objection(ledger: Ledger, case: int, call: Delegation, limit: int) -> Objection | None:
    """What a case's history has against one more call, if anything."""

    def is_beside(sent: Delegation) -> bool:
        """Two tasks for one specialist in one message are two pieces of work."""
        return not sent["required"] and all(sent[key] == call[key] for key in ("tool", "round"))

    history = [sent for sent in case_history(ledger, case) if not is_beside(sent)]
    if any(not sent["ending"] for sent in history):
        return {"rule": "wait"}
    for sent in history:
        if sent["required"] and ended_in(sent, *TERMINAL_STATUSES):
            return ended_by("topic_closed", sent)
    rejections = case_rejections(ledger, case)
    if len(rejections) >= limit:
        return {"rule": "topic_closed"}
    if any(sent["tool"] == call["tool"] and not is_beside(sent) for sent in rejections):
        return {"rule": "already_rejected"}
    for own in [sent for sent in history if sent["tool"] == call["tool"]][-1:]:
        may_differ = has_news(ledger, own, call) or may_retry(ledger, own)
        if ended_in(own, *TERMINAL_STATUSES) and not may_differ:
            return ended_by("nothing_new", own)
    return None


def turn_objection(ledger: Ledger, max_delegations: int, max_failures: int) -> Objection | None:
    if len(ledger) >= max_delegations:
        return {"rule": "max_delegations", "count": len(ledger), "limit": max_delegations}
    failures = failures_in(ledger)
    if failures >= max_failures:
        return {"rule": "max_out_of_scope", "count": failures, "limit": max_failures}
    running = sum(1 for sent in ledger if not sent["ending"])
    return {"rule": "wait"} if failures + running >= max_failures else None
