"""Turns whatever a specialist said into the contract."""

from collections.abc import Callable
from typing import Any

from hardwall.core.contract import KNOWN_KEYS, contract_kind, has_every_field, shape_contract
from hardwall.core.envelopes import envelope_fault
from hardwall.core.parser import ValueReader, read_value
from hardwall.core.reader import (
    Reading,
    Target,
    find_answers,
    new_reading,
    read_answers,
    refusal_report,
    with_text,
)
from hardwall.core.settings import check_language
from hardwall.core.tables import (
    MAX_RAW_CHARACTERS,
    REFUSAL_ENDINGS,
    REFUSALS_BY_LANGUAGE,
    STATUSES,
    TERMINAL_STATUSES,
    WRAPPER_KEYS,
)
from hardwall.core.validator import compile_schema
from hardwall.core.values import same_json


def are_codes(names: Any) -> bool:
    """Whether these could be reasons or repairs, of this version of Hardwall or of another."""
    is_texts = isinstance(names, list) and all(isinstance(name, str) for name in names)
    return is_texts and all(name.isascii() and name.isidentifier() for name in names)


def is_our_refusal(report: dict[str, Any]) -> bool:
    raw, violations = report["raw"], report["violations"]
    if not isinstance(raw, str) or not isinstance(violations, list):
        return False
    for found in violations:
        if not isinstance(found, dict) or sorted(found) != ["keyword", "message", "path"]:
            return False
    is_text = all(isinstance(text, str) for found in violations for text in found.values())
    return is_text and are_codes([report["reason"]]) and len(raw) <= MAX_RAW_CHARACTERS


def contract_report(earlier: Any, status: str, repairs: dict[str, bool]) -> dict[str, Any]:
    """An earlier node's refusal stays one, and its repairs stay listed. Its success is not used."""
    if earlier is None:
        return {"ok": True, "repairs": sorted(repairs)}
    given = earlier if isinstance(earlier, dict) else {}
    notes = {key: given[key] for key in ("text", "replayed") if isinstance(given.get(key), str)}
    keys = sorted(given.keys() - notes.keys())
    is_refusal = keys == ["ok", "raw", "reason", "violations"] and given["ok"] is False
    if is_refusal and status in TERMINAL_STATUSES and is_our_refusal(given):
        return dict(given)
    listed: Any = given["repairs"] if keys == ["ok", "repairs"] and given["ok"] is True else None
    if not are_codes(listed):
        listed = ["forged_report"]
    return {"ok": True, "repairs": sorted({*repairs, *listed})} | notes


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
        if key not in KNOWN_KEYS and key in WRAPPER_KEYS:
            rivals += answers_beside(first[key], reading, key == "output")
    try:
        contract = shape_contract(first, repairs, read)
        for rival in rivals:
            if not same_json(shape_contract(rival, {}, read), contract):
                raise ValueError("conflicting")
    except ValueError as refusal:
        raise (ValueError("conflicting") if rivals else refusal) from None
    doubt = envelope_fault({"error": first["error"]})[0] if "error" in first else ""
    if next(iter(first)) == "id" and "missing" not in first and reading["kept"]:
        doubt = "not_the_answer"  # A ticket that the model looked up also has these fields.
    if contract["status"] == "resolved" and (doubt or reading["doubt"]):
        raise ValueError(doubt or reading["doubt"])
    if len(answers) > 1:
        repairs["repeated_answer"] = True
    report = contract_report(first.get("hardwall"), contract["status"], repairs)
    return contract | {"hardwall": with_text(report, reading)}


def contract_reader(
    language: str,
    check_data: Callable[[Any], list[dict[str, str]]] | None = None,
    read: ValueReader = read_value,
    refuse_quoted: bool = False,
) -> Callable[[Any], dict[str, Any]]:
    """A function that turns a reply into the contract."""
    check_language(language)
    target: Target = {
        "kind_of": contract_kind,
        "is_complete": has_every_field,
        "clues": ("status", *STATUSES),
        "is_text": False,
        "read": read,
    }

    def normalize_reply(reply: Any) -> dict[str, Any]:
        reading = new_reading(target)
        try:
            contract = the_one_contract(read_answers(reply, reading), reading)
            if refuse_quoted and reading["doubt"] == "not_the_answer":
                raise ValueError("not_the_answer")
            if check_data and contract["status"] == "resolved":
                violations = check_data(contract["data"])
                if violations:
                    raise ValueError("invalid_data", *violations)
        except ValueError as refusal:
            report = refusal_report(refusal, reply, reading)
            summary = REFUSALS_BY_LANGUAGE[language][report["reason"]] + REFUSAL_ENDINGS[language]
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
