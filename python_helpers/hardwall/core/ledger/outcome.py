"""Works out what a turn left undone, from the guard's rows and never from the agent's words."""

from typing import Any

from hardwall.core.items import Item, for_each
from hardwall.core.ledger.faults import text_fault
from hardwall.core.ledger.messages import RULES_BY_CODE, filled
from hardwall.core.ledger.rows import Row
from hardwall.core.settings import check_language
from hardwall.core.tables import MODEL_GUARD_TEXTS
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


def is_made_up_for(earlier: Row, later: Row) -> bool:
    """A specialist that says `needs_human` or `pending_info` itself knows what another cannot."""
    is_own = earlier["rule"] is None and earlier["unhandled"]["status"] != "out_of_scope"
    ran_again = earlier["tool"] == later["tool"] and later["attempt"] is not None
    return is_same_work(earlier, later) and (ran_again or not is_own)


def open_delegations(verdicts: list[Row]) -> list[Item]:
    """The calls that brought no answer, and that no later call made up for."""
    still_open: list[Row] = []
    for call in [call for call in verdicts if call["decision"] != "replayed"]:
        same = [earlier["rule"] for earlier in still_open if is_same_work(earlier, call)]
        is_repeat = call["attempt"] is None and RULES_BY_CODE[call["rule"]]["final"]
        if not (is_repeat and set(same) - {"invalid_arguments"}):
            still_open = [earlier for earlier in still_open if not is_made_up_for(earlier, call)]
            still_open += [call] if "unhandled" in call else []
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
