"""Turns whatever a specialist said into the contract."""

from collections.abc import Callable
from typing import Any

from hardwall.core.contract import contract_kind, has_every_field, shape_contract
from hardwall.core.envelopes import envelope_fault
from hardwall.core.parser import ValueReader, read_value
from hardwall.core.reader import (
    Reading,
    Target,
    find_answers,
    new_reading,
    read_answers,
    refusal_report,
)
from hardwall.core.settings import check_language
from hardwall.core.tables import (
    KNOWN_REASONS,
    MAX_RAW_CHARACTERS,
    REFUSAL_ENDINGS,
    REFUSAL_SUMMARIES,
    REPAIR_NAMES,
    TERMINAL_STATUSES,
    WRAPPER_KEYS,
)
from hardwall.core.validator import compile_schema
from hardwall.core.values import same_json


def is_violation(found: Any) -> bool:
    return (
        isinstance(found, dict)
        and sorted(found) == ["keyword", "message", "path"]
        and all(isinstance(text, str) for text in found.values())
    )


def contract_report(earlier: Any, status: str, repairs: dict[str, bool]) -> dict[str, Any]:
    """The `hardwall` key for a contract that was read, given the one that came with it.

    A refusal by an earlier node stays a refusal, and its repairs stay listed. Success is never
    taken from there: the contract has just been checked afresh.
    """
    given = earlier if isinstance(earlier, dict) else {}
    notes = {key: given[key] for key in ("text", "replayed") if isinstance(given.get(key), str)}
    keys = sorted(given.keys() - notes.keys())
    if (
        keys == ["ok", "raw", "reason", "violations"]
        and earlier["ok"] is False
        and status in TERMINAL_STATUSES
        and earlier["reason"] in KNOWN_REASONS
        and isinstance(earlier["raw"], str)
        and len(earlier["raw"]) <= MAX_RAW_CHARACTERS
        and isinstance(earlier["violations"], list)
        and all(map(is_violation, earlier["violations"]))
    ):
        return dict(earlier)
    if (
        keys == ["ok", "repairs"]
        and earlier["ok"] is True
        and isinstance(earlier["repairs"], list)
        and all(name in REPAIR_NAMES for name in earlier["repairs"])
    ):
        repairs = repairs | dict.fromkeys(earlier["repairs"], True)
    elif earlier is not None:
        repairs = repairs | {"forged_report": True}
    return {"ok": True, "repairs": sorted(repairs)} | notes


def answers_beside(value: Any, reading: Reading, is_agent_output: bool) -> list[Any]:
    """An item can hold an older contract beside a new reply, which then contradicts it."""
    try:
        return find_answers(value, False, new_reading(reading["target"]), 0, 0)
    except ValueError:
        if is_agent_output:
            raise
        return []


def the_one_contract(answers: list[Any], reading: Reading) -> dict[str, Any]:
    """The contract on which all the answers agree."""
    if not answers:
        raise ValueError(reading["instead"])
    repairs, read = reading["repairs"], reading["target"]["read"]
    first = answers[0]
    rivals = [answer for answer in answers[1:] if not same_json(answer, first)]
    for key in first:
        if key in WRAPPER_KEYS:
            rivals += answers_beside(first[key], reading, key == "output")
    try:
        contract = shape_contract(first, repairs, read)
        if any(not same_json(shape_contract(rival, {}, read), contract) for rival in rivals):
            raise ValueError("conflicting")
    except ValueError:
        if rivals:
            raise ValueError("conflicting") from None
        raise
    if contract["status"] == "resolved" and first.get("error"):
        raise ValueError(envelope_fault({"error": first["error"]})[0])
    if len(answers) > 1:
        repairs["repeated_answer"] = True
    contract["hardwall"] = contract_report(first.get("hardwall"), contract["status"], repairs)
    return contract


def contract_reader(
    language: str,
    check_data: Callable[[Any], list[dict[str, str]]] | None = None,
    read: ValueReader = read_value,
) -> Callable[[Any], dict[str, Any]]:
    """A function that turns a reply into the contract."""
    check_language(language)
    target: Target = {
        "kind_of": contract_kind,
        "is_complete": has_every_field,
        "clues": ("status", "summary"),
        "is_text": False,
        "read": read,
    }

    def normalize_reply(reply: Any) -> dict[str, Any]:
        reading = new_reading(target)
        try:
            contract = the_one_contract(read_answers(reply, reading), reading)
            if check_data and contract["status"] == "resolved":
                violations = check_data(contract["data"])
                if violations:
                    raise ValueError("invalid_data", *violations)
        except ValueError as refusal:
            report = refusal_report(refusal, reply, reading)
            summary = REFUSAL_SUMMARIES[report["reason"]][language] + REFUSAL_ENDINGS[language]
            contract = {"status": "needs_human", "summary": summary, "data": {}, "missing": []}
            contract["hardwall"] = report
        return contract

    return normalize_reply


def normalizer(
    data_schema: Any = None,
    *,
    language: str = "en",
    formats: bool = False,
    read: ValueReader = read_value,
) -> Callable[[Any], dict[str, Any]]:
    """A `contract_reader` that also checks the data of a resolved reply against a schema."""
    if data_schema is None:
        return contract_reader(language, None, read)
    check_data = compile_schema(data_schema, formats=formats, root="data")
    return contract_reader(language, check_data, read)
