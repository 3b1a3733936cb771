"""Works out what a turn left undone, from the guard's rows and never from the agent's words."""

from typing import Any

from hardwall.core.items import Item, for_each
from hardwall.core.ledger.faults import text_fault
from hardwall.core.ledger.messages import filled
from hardwall.core.ledger.rows import Row
from hardwall.core.settings import check_language
from hardwall.core.tables import GUARD_TEXTS, MODEL_GUARD_TEXTS
from hardwall.core.values import show

BATCH_ADVICE = (
    "Several items reached the Outcome at once, and it cannot tell whose work was left undone. "
    "Put the agent and the Outcome inside a Loop Over Items."
)


def is_same_work(earlier: Row, later: Row) -> bool:
    if earlier["turn"] != later["turn"]:
        return False
    if earlier["case"] is None:
        return earlier["tool"] == later["tool"] and earlier["topic"] in (None, later["topic"])
    return bool(earlier["case"] == later["case"])


def is_untitled(call: Row) -> bool:
    return call["topic"].rstrip("0123456789") + "{count}" in GUARD_TEXTS["untitled_topic"].values()


def is_made_up_for(earlier: Row, later: Row) -> bool:
    """Whether a later call that ran took the work on. One topic may cover several tasks."""
    status = earlier["unhandled"]["status"]
    if status == "out_of_scope" or earlier["attempt"] is None:
        return is_same_work(earlier, later)
    if any(earlier[key] != later[key] for key in ("turn", "tool")):
        return False
    if status == "pending_info":
        # A call with no topic opens a new case, even when it brings what was asked for.
        return is_same_work(earlier, later) or (is_untitled(earlier) and is_untitled(later))
    # A specialist that asked for a person gets one. Only the same task makes up for a failure.
    is_escalation = earlier["rule"] in (None, "max_attempts") and not earlier["doubt"]
    return not is_escalation and earlier["id"] == later["id"]


def open_delegations(verdicts: list[Row]) -> list[Item]:
    """The calls that brought no answer, and that no later call made up for."""
    still_open: list[Row] = []
    for call in verdicts:
        if call["attempt"] is not None:
            still_open = [earlier for earlier in still_open if not is_made_up_for(earlier, call)]
        # A refusal to go on with a case that is already listed adds nothing.
        is_repeat = call["attempt"] is None and any(
            is_same_work(earlier, call) and (earlier["attempt"] or earlier["rule"] == call["rule"])
            for earlier in still_open
        )
        still_open += [call] if call["unhandled"] and not is_repeat else []
    return [call["unhandled"] for call in still_open]


def stopped_work(specialist: Any, reason: str, summary: str) -> Item:
    stopped = {"topic": None, "specialist": specialist, "status": "needs_human"}
    return stopped | {"reason": reason, "summary": summary, "missing": []}


def unhandled_in(rows: list[Row]) -> list[Item]:
    rows = sorted(rows, key=lambda row: row["id"])
    done = [row["verdict"] | {"turn": row["turn"]} for row in rows if row["state"] == "done"]
    failed = [row["verdict"] or {} for row in rows if row["state"] not in ("done", "outcome")]
    return open_delegations(done) + [
        stopped_work(call.get("tool"), "guard_error", call.get("error", "The guard never ended."))
        for call in failed
    ]


def with_outcome(fields: Item, unhandled: list[Item], language: str) -> Item:
    """An agent that fails leaves `error`, and AI Agent 2 leaves n8n's words as its answer."""
    output, error = fields.get("output"), fields.get("error")
    fault = "agent_error" if error else text_fault(output) if isinstance(output, str) else ""
    if fault:
        summary = error if error and isinstance(error, str) else show(error or output, 500)
        unhandled = [*unhandled, stopped_work(None, fault, summary)]
    ok = all(work["status"] == "pending_info" for work in unhandled)
    missing = ", ".join(dict.fromkeys(name for work in unhandled for name in work["missing"]))
    sentences = [] if ok else [MODEL_GUARD_TEXTS["needs_attention"][language]]
    if missing:
        asking = MODEL_GUARD_TEXTS["needs_information"][language]
        sentences.append(filled(asking, {"missing": missing}))
    earlier = fields["hardwall"] if isinstance(fields.get("hardwall"), dict) else {}
    report = {"ok": ok and earlier.get("ok") is not False, "endedBy": fault or "answer"}
    report |= {"unhandled": unhandled, "message": " ".join(sentences)}
    return fields | {"hardwall": earlier | report}


def outcome_items(items: list[Item], language: str) -> list[Item]:
    """The agent's items, each with its outcome. They are followed by one that holds the `rows`."""
    check_language(language)
    *answers, last = items
    unhandled = unhandled_in(last["json"]["rows"])
    if unhandled and len(answers) > 1:
        unhandled = [stopped_work(None, "batch", BATCH_ADVICE)]
    return for_each(answers, lambda fields: with_outcome(fields, unhandled, language))
