"""Turns whatever a specialist said into the contract."""

from collections.abc import Callable
from typing import Any

from hardwall.core.contract import KNOWN_KEYS, contract_kind, has_every_field, shape_contract
from hardwall.core.envelopes import envelope_fault
from hardwall.core.parser import ValueReader, read_value
from hardwall.core.reader import (
    AnswerFinder,
    Reading,
    Target,
    find_answers,
    new_reading,
    read_answers,
    refusal_report,
    with_text,
)
from hardwall.core.settings import check_language
from hardwall.core.standing import doubt_about
from hardwall.core.tables import (
    MAX_RAW_CHARACTERS,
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


def is_violation(found: Any) -> bool:
    has_keys = isinstance(found, dict) and sorted(found) == ["keyword", "message", "path"]
    return has_keys and all(isinstance(text, str) for text in found.values())


def is_our_refusal(report: dict[str, Any]) -> bool:
    raw, violations = report["raw"], report["violations"]
    is_raw = isinstance(raw, str) and len(raw) <= MAX_RAW_CHARACTERS
    is_listed = isinstance(violations, list) and all(map(is_violation, violations))
    return report["ok"] is False and is_raw and is_listed and are_codes([report["reason"]])


def contract_report(earlier: Any, status: str, repairs: dict[str, bool]) -> dict[str, Any]:
    """An earlier node's refusal stays one, and its repairs stay listed. Its success is not used."""
    if earlier is None:
        return {"ok": True, "repairs": sorted(repairs)}
    given = earlier if isinstance(earlier, dict) else {}
    notes = {key: given[key] for key in ("text", "replayed") if isinstance(given.get(key), str)}
    keys = sorted(given.keys() - notes.keys())
    is_refusal = keys == ["ok", "raw", "reason", "violations"] and is_our_refusal(given)
    if is_refusal and status in TERMINAL_STATUSES:
        return dict(given)
    is_ours = keys == ["ok", "repairs"] and given["ok"] is True and are_codes(given["repairs"])
    listed = given["repairs"] if is_ours else ["forged_report"]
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
    first, repairs, read = answers[0], reading["repairs"], reading["target"]["read"]
    rivals = answers[1:] and [answer for answer in answers if not same_json(answer, first)]
    for key in first:
        if key not in KNOWN_KEYS and key in WRAPPER_KEYS:
            rivals += answers_beside(first[key], reading, key == "output")
    try:
        contract = shape_contract(first, repairs, read)
        if rivals and not all(same_json(shape_contract(it, {}, read), contract) for it in rivals):
            raise ValueError("conflicting")
    except ValueError as refusal:
        raise (ValueError("conflicting") if rivals else refusal) from None
    if contract["status"] == "resolved":
        is_record = reading["kept"] and next(iter(first)).startswith(("id", "key", "ticket"))
        if is_record and "missing" not in first:
            raise ValueError("not_the_answer")  # A record that the model looked up looks like this.
        doubt = max([doubt_about(*at, True) for at in reading["sides"]]) if reading["sides"] else ""
        if doubt := envelope_fault({"error": first["error"]})[0] if first.get("error") else doubt:
            raise ValueError(doubt)
    if len(answers) > 1:
        repairs["repeated_answer"] = True
    report = contract_report(first.get("hardwall"), contract["status"], repairs)
    return contract | {"hardwall": with_text(report, reading)}


def refused_contract(report: dict[str, Any], language: str) -> dict[str, Any]:
    said = REFUSALS_BY_LANGUAGE[language]
    contract = {"status": "needs_human", "summary": said[report["reason"]] + said["ending"]}
    return contract | {"data": {}, "missing": [], "hardwall": report}


def contract_reader(
    language: str,
    read: ValueReader = read_value,
    find: AnswerFinder = read_answers,
    settle: Callable[[list[Any], Reading], dict[str, Any]] = the_one_contract,
) -> Callable[[Any], dict[str, Any]]:
    """A function that turns a reply into the contract."""
    check_language(language)
    target: Target = {
        "kind_of": contract_kind,
        "is_complete": has_every_field,
        "clues": ("status", *STATUSES),
        "as_wording": lambda *_: [],
        "read": read,
    }

    def normalize_reply(reply: Any) -> dict[str, Any]:
        reading = new_reading(target)
        try:
            return settle(find(reply, reading), reading)
        except ValueError as refusal:
            return refused_contract(refusal_report(refusal, reply, reading), language)

    return normalize_reply


def normalizer(
    data_schema: Any = None,
    *,
    language: str = "en",
    formats: bool = False,
    read: ValueReader = read_value,
    find: AnswerFinder = read_answers,
) -> Callable[[Any], dict[str, Any]]:
    """A `contract_reader` that also checks the data of a resolved reply against a schema."""
    if data_schema is None:
        return contract_reader(language, read, find)
    check_data = compile_schema(data_schema, formats=formats, root="data")

    def with_valid_data(answers: list[Any], reading: Reading) -> dict[str, Any]:
        contract = the_one_contract(answers, reading)
        if contract["status"] == "resolved" and (violations := check_data(contract["data"])):
            raise ValueError("invalid_data", *violations)
        return contract

    return contract_reader(language, read, find, with_valid_data)
