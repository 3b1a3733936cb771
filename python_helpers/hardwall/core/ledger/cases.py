"""Works out which case a delegation belongs to."""

from typing import Any

from hardwall.core.ledger.identifiers import Identifier, identifiers_differ

# A call, and once it is in a ledger also its `case` and its `ending`, which is None while it runs.
Delegation = dict[str, Any]
# The delegations of one turn, in order. It is plain JSON, so that it can be stored.
Ledger = list[Delegation]


def topic_spelling(topic: str) -> str:
    return " ".join(topic.lower().replace("_", " ").replace("-", " ").split())


def ended_in(sent: Delegation, *statuses: str) -> bool:
    return sent["ending"] is not None and sent["ending"]["status"] in statuses


def identifiers_of(*delegations: Delegation) -> set[Identifier]:
    return {(kind, value) for sent in delegations for kind, value in sent["identifiers"]}


def case_history(ledger: Ledger, case: int) -> Ledger:
    return [sent for sent in ledger if sent["case"] == case]


def case_rejections(ledger: Ledger, case: int) -> Ledger:
    """The case's `out_of_scope` results since a specialist last took it, one a specialist."""
    rejections = {}
    for sent in case_history(ledger, case):
        if ended_in(sent, "out_of_scope"):
            rejections[sent["tool"]] = sent
        elif sent["ending"] and not sent["ending"]["failure"]:
            rejections.clear()
    return list(rejections.values())


def just_rejected(ledger: Ledger, call: Delegation, max_attempts: int) -> list[int]:
    """The cases that the model has just seen rejected, the likeliest to be meant first."""
    last_seen = [sent["round"] for sent in ledger if sent["round"] != call["round"]][-1:]
    same_words, untried, tried = [], list[int](), list[int]()
    for sent in ledger:
        is_seen = sent["round"] in last_seen and ended_in(sent, "out_of_scope")
        rejections = case_rejections(ledger, sent["case"]) if is_seen else []
        if rejections and sent["wording"] == call["wording"]:
            same_words.append(sent["case"])
        if 0 < len(rejections) < max_attempts and case_history(ledger, sent["case"])[-1] is sent:
            has_tried = any(rejection["tool"] == call["tool"] for rejection in rejections)
            (tried if has_tried else untried).append(sent["case"])
    return same_words + untried + tried


def find_case(ledger: Ledger, call: Delegation, max_attempts: int) -> int | None:
    """The number of the case that a call continues, or None if it opens one."""
    for sent in reversed(ledger):
        if sent["id"] == call["id"]:
            return int(sent["case"])
    topic = topic_spelling(call["topic"])
    named = {sent["case"] for sent in ledger if topic_spelling(sent["topic"]) == topic}
    for case in sorted(named, reverse=True) if topic else just_rejected(ledger, call, max_attempts):
        known = identifiers_of(*case_history(ledger, case))
        if not identifiers_differ(known, identifiers_of(call)):
            return int(case)
    return None
