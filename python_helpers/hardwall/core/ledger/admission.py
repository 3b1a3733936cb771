"""Decides on a delegation before its specialist runs, and writes the specialist's task."""

from typing import Any

from hardwall.core.ledger.cases import Delegation, Ledger, case_history, case_rejections, find_case
from hardwall.core.ledger.delegations import case_objection, replay_objection, turn_objection
from hardwall.core.ledger.identifiers import identifiers_in
from hardwall.core.ledger.messages import (
    compact_json,
    decided,
    guard_refusal,
    guard_text,
    marked_as_replay,
)
from hardwall.core.settings import check_language
from hardwall.core.tables import GUARD_DEFAULTS, MAX_RAW_CHARACTERS

MAX_TOPIC_CHARACTERS = 200
LARGE_PRIME = 2**448 - 2**224 - 1
GUARD_LIMITS = ("maxAttemptsPerTopic", "maxDelegations", "maxOutOfScope")
RULE_SETTINGS = {name: GUARD_DEFAULTS[name] for name in ("contract", "language", *GUARD_LIMITS)}
SPECIALIST_DEFAULTS: dict[str, Any] = {
    "note": True,
    "hideSteps": False,
    "dataSchema": None,
    "formats": False,
    "mustCall": [],
    "exemptFields": [],
}


def listed_names(names: Any) -> list[str]:
    """A list of names, which may be given as one text with commas."""
    given = names.split(",") if isinstance(names, str) else names
    if not isinstance(given, list):
        raise ValueError(f'Write names with commas between them, like "a, b", not {names!r}.')
    return [str(name).strip() for name in given if str(name).strip()]


def guard_settings(given: dict[str, Any]) -> dict[str, Any]:
    """The settings, checked, with a default for each that is not given."""
    defaults = RULE_SETTINGS | SPECIALIST_DEFAULTS
    for name in given:
        if name not in defaults:
            raise ValueError(f"The guard has no setting {name!r}. It has {', '.join(defaults)}.")
    settings: dict[str, Any] = defaults | given
    check_language(settings["language"])
    if (contract := settings["contract"]) not in ("optional", "required"):
        raise ValueError(f'The contract must be "optional" or "required", not {contract!r}.')
    for name in GUARD_LIMITS:
        limit = settings[name]
        if isinstance(limit, bool) or not isinstance(limit, int) or limit < 1:
            raise ValueError(f"{name} must be a whole number from 1, not {limit!r}.")
    schema = settings["dataSchema"] or None
    lists = {name: listed_names(settings[name]) for name in ("mustCall", "exemptFields")}
    return settings | lists | {"dataSchema": schema, "contract": "required" if schema else contract}


def as_identical(value: Any) -> Any:
    """The value without the case, spacing and closing punctuation of its texts."""
    if isinstance(value, dict):
        return {key: as_identical(value[key]) for key in sorted(value)}
    if isinstance(value, list):
        return [as_identical(member) for member in value]
    if not isinstance(value, str):
        return value
    words = " ".join(value.split()).rstrip(" .,;!?…。").split()
    return " ".join(word if "/" in word else word.lower() for word in words)


def fingerprint(value: Any) -> str:
    """Tells two values apart, so that a ledger need not hold them. The sandbox has no hashlib."""
    # A short text could be read back from a plain remainder, or from the whole of this power.
    return hex(pow(int.from_bytes(repr(value).encode(), "big"), 65537, LARGE_PRIME) % 2**128)


def words_in(value: Any) -> str:
    """Every text and number in a value."""
    if isinstance(value, (dict, list)):
        return "\n".join(map(words_in, value.values() if isinstance(value, dict) else value))
    return "" if value is None else str(value)


def hidden_identifiers(arguments: dict[str, Any]) -> list[list[str]]:
    """A key or an address looks like any identifier, so the ledger holds only fingerprints."""
    found = identifiers_in(words_in(arguments))
    # An input with the customer's whole message must not make its two orders one case.
    if len(arguments) > 1:
        found |= {(f"task {kind}", word) for kind, word in identifiers_in(arguments["task"])}
    return sorted([kind, fingerprint(word)] for kind, word in found)


def briefed_task(task: str, rejections: Ledger, settings: dict[str, Any]) -> str:
    language = settings["language"]
    parts = [task]
    if rejections:
        count, limit = len(rejections) + 1, settings["maxAttemptsPerTopic"]
        # As one JSON string, another model's words cannot pass for a paragraph of ours.
        summary = compact_json(rejections[-1]["ending"]["summary"][:MAX_RAW_CHARACTERS])
        parts = [
            guard_text("attempt", language, count=count, limit=limit) + task,
            guard_text("previous", language, tool=rejections[-1]["tool"], summary=summary),
        ]
    is_required = settings["contract"] == "required"
    parts.append(guard_text("instructions" if is_required else "note", language))
    if settings["dataSchema"]:
        schema = compact_json(settings["dataSchema"])
        parts.append(guard_text("data_schema", language, schema=schema))
    return "\n\n".join(parts) if is_required or settings["note"] else task


def admit_call(ledger: Ledger, call: Delegation, task: str, step: dict[str, Any]) -> dict[str, Any]:
    settings, tool = step["settings"], call["tool"]
    language, max_attempts = settings["language"], settings["maxAttemptsPerTopic"]
    case = find_case(ledger, call, max_attempts)
    topic = call["topic"] if case is None else case_history(ledger, case)[0]["topic"]
    objection = (
        replay_objection(ledger, call)
        or (None if case is None else case_objection(ledger, case, call, max_attempts))
        or turn_objection(ledger, settings["maxDelegations"], settings["maxOutOfScope"])
    )
    if objection:
        rule, step = objection["rule"], step | {"case": case, "topic": topic or None}
        if rule == "wait":
            return decided(ledger, step, "wait", None)
        if rule != "identical_call":
            refusal = guard_refusal(objection, language, tool=tool, topic=topic)
            return decided(ledger, step, rule, refusal)
        line = guard_text("replayed_task", language, tool=tool)
        return decided(ledger, step, rule, marked_as_replay(ledger[-1]["ending"]["result"], line))
    if case is None:
        case = len({sent["case"] for sent in ledger})
    topic = topic or guard_text("untitled_topic", language, count=case + 1)
    rejections = [sent for sent in case_rejections(ledger, case) if sent["tool"] != tool]
    ledger.append(call | {"topic": topic, "case": case, "ending": None})
    place = {"index": len(ledger) - 1, "case": case, "topic": topic, "attempt": len(rejections) + 1}
    return decided(ledger, step | place, "run", None) | {
        "task": briefed_task(task, rejections, settings)
    }


def check_delegation(
    ledger: Ledger,
    tool: str,
    task: Any,
    topic: Any = "",
    *,
    inputs: dict[str, Any] | None = None,
    message: Any = None,
    other_calls: int = 0,
    settings: dict[str, Any] | None = None,
) -> dict[str, Any]:
    """Whether the specialist `tool` may be given `task`. A turn's `ledger` starts as [].

    If the `decision` is "run", the call is now in the ledger: give the specialist the step's
    `task`, and its reply to `check_reply`. On "wait", ask again once a running call has ended.
    Otherwise give the orchestrator the `result`. Parallel calls share a `message`.
    """
    settings = guard_settings(settings or {})
    # An input may itself be named "task".
    arguments = {"task": task} | {f"with {name}": value for name, value in (inputs or {}).items()}
    step = {"tool": tool, "contract": settings["contract"], "settings": settings}
    step |= dict.fromkeys(["topic", "case", "attempt", "proof", "doubt"])
    step["given"] = words_in(arguments)
    if not isinstance(task, str) or not task.strip():
        cause = guard_text("blank_task", settings["language"], argument="task")
        error = guard_text("invalid_arguments", settings["language"], tool=tool, cause=cause)
        report = {"ok": False, "reason": "invalid_arguments", "violations": [], "raw": ""}
        return decided(ledger, step, "invalid_arguments", {"error": error, "hardwall": report})
    plain = as_identical(arguments)
    call = {
        "tool": tool,
        "id": fingerprint([tool, plain]),
        "wording": fingerprint(sorted(map(repr, plain.values()))),
        "round": f"call {len(ledger)}" if message is None else message,
        "topic": topic.strip()[:MAX_TOPIC_CHARACTERS] if isinstance(topic, str) else "",
        "identifiers": hidden_identifiers(plain),
        "required": settings["contract"] == "required",
        "otherCalls": other_calls,
    }
    return admit_call(ledger, call, task, step)
