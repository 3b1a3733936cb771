"""Decides whether a task may reach its specialist."""

from collections.abc import Sequence
from typing import Any

from hardwall.core.settings import check_language
from hardwall.core.tables import ATTEMPT_WORDS, MAX_RAW_CHARACTERS, WALL_SUMMARIES


def attempt_number(claim: Any) -> int:
    """A claim as a whole number from 1, or 0 if it is unreadable."""
    if isinstance(claim, str) and claim.strip().isascii() and claim.strip().isdigit():
        claim = int(claim.strip().lstrip("0")[:15] or 0)
    is_number = isinstance(claim, (int, float)) and not isinstance(claim, bool)
    return int(min(claim, 10**15)) if is_number and claim >= 1 and claim % 1 == 0 else 0


def opening_claims(task: str) -> list[str]:
    """The attempt in a task that opens with "Attempt 2 of 2:", "Attempt 2/2:" or "Attempt 2:"."""
    head = task.lstrip(" \t\r\n*#[(")[:80].lower()
    for mark in (":", "\n", ". ", ", ", " - ", *"–—;*()]"):
        head = head.partition(mark)[0]
    words = head.replace("/", " of ").replace("#", " ").split()
    counted = len(words) == 4 and words[2] in ("of", "de") and words[3].isdecimal()
    numbered = not words[1][3:].isalpha() if counted else len(words) == 2 and words[1].isdecimal()
    return words[1:2] if numbered and words[0] in ATTEMPT_WORDS else []


def check_attempt(
    item: Any, max_attempts: int = 2, *, required: Sequence[str] = (), language: str = "en"
) -> dict[str, Any]:
    """The item with `hardwall.ok` true if its specialist may run; otherwise a refusal."""
    check_language(language)
    if isinstance(max_attempts, str) or not attempt_number(max_attempts):
        raise ValueError(f"Max attempts must be a whole number from 1, not {max_attempts!r}.")
    if not isinstance(required, (list, tuple)) or not all(isinstance(n, str) for n in required):
        raise ValueError(f'Required fields must be a list like ["order_id"], not {required!r}.')
    fields = item if isinstance(item, dict) else {"task": item}
    task = text if isinstance(text := fields.get("task", fields.get("query")), str) else ""
    claims = [1 if fields.get("attempt") is None else fields["attempt"], *opening_claims(task)]
    attempt = max(map(attempt_number, claims))
    unreadable = [repr(claim)[:60] for claim in claims if not attempt_number(claim)]
    blank = [name for name in required if fields.get(name) is None or not str(fields[name]).strip()]
    absent = list(dict.fromkeys(([] if task.strip() else ["task"]) + blank))
    reason, keyword, detail = "missing_fields", "required", ", ".join(absent)
    if unreadable:
        reason, keyword, detail, absent = "unreadable_attempt", "type", unreadable[0], []
    elif attempt > max_attempts:
        reason, keyword, detail, absent = "attempts_exceeded", "maximum", str(attempt), []
    elif not absent:
        return {**fields, "hardwall": {"ok": True, "repairs": [], "attempt": attempt}}
    why = WALL_SUMMARIES[reason][language].replace("{1}", str(max_attempts)).replace("{0}", detail)
    found = [{"path": path, "keyword": keyword, "message": why} for path in absent or ["attempt"]]
    report = {"ok": False, "reason": reason, "violations": found, "raw": task[:MAX_RAW_CHARACTERS]}
    status = "pending_info" if absent else "needs_human"
    return {"status": status, "summary": why, "data": {}, "missing": absent, "hardwall": report}
