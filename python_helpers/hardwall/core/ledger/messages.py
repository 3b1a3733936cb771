"""Fills in the guard's texts, and words its refusals, replays and log entries."""

from typing import Any

from hardwall.core.ledger.cases import Ledger
from hardwall.core.ledger.delegations import Objection, failures_in
from hardwall.core.tables import GUARD_RULES, GUARD_SUMMARIES, GUARD_TEXTS, MAX_RAW_CHARACTERS
from hardwall.core.values import json_text

RULES_BY_CODE: dict[str, Any] = GUARD_RULES


def filled(template: str, values: dict[str, Any]) -> str:
    """The template with its names replaced, in one pass, so that a value stays text."""
    text, *pieces = template.split("{")
    for piece in pieces:
        name, _, rest = piece.partition("}")
        text += f"{values[name]}{rest}" if name in values else "{" + piece
    return text


def guard_text(name: str, language: str, **values: Any) -> str:
    return filled(GUARD_TEXTS[name][language], values)


def compact_json(value: Any) -> str:
    return json_text(value, 10**9, gap="")


def guard_refusal(objection: Objection, language: str, **about: Any) -> dict[str, Any]:
    values: dict[str, Any] = {"status": "needs_human", "missing": [], "raw": ""}
    values |= objection | about
    raw = values["raw"][:MAX_RAW_CHARACTERS]
    return {
        "status": values["status"],
        "summary": filled(GUARD_SUMMARIES[values["rule"]][language], values),
        "data": {},
        "missing": values["missing"],
        "hardwall": {"ok": False, "reason": values["rule"], "violations": [], "raw": raw},
    }


def with_line(result: Any, key: str, line: str) -> Any:
    """A specialist's own result with a line after it, under `hardwall` in a list of items."""
    if isinstance(result, list):
        return [*result, {"hardwall": {key: line}}]
    return f"{result if isinstance(result, str) else compact_json(result)}\n\n[{line}]"


def marked_as_replay(result: Any, line: str) -> Any:
    if not isinstance(result, dict):
        return with_line(result, "replayed", line)
    report = result["hardwall"] if isinstance(result.get("hardwall"), dict) else {}
    return result | {"hardwall": report | {"replayed": line}}


def decided(ledger: Ledger, step: dict[str, Any], decision: str, result: Any) -> dict[str, Any]:
    """The step with its decision, which may be given as the code of the rule that made it."""
    rule = decision if decision in GUARD_RULES else None
    return step | {
        "decision": RULES_BY_CODE[rule]["decision"] if rule else decision,
        "rule": rule,
        "counts": {"delegations": len(ledger), "failures": failures_in(ledger)},
        "result": result,
    }
