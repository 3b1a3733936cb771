"""Recognises the contract and brings its fields into their one spelling."""

from typing import Any, NoReturn

from hardwall.core.cues import holds
from hardwall.core.envelopes import looks_like_schema
from hardwall.core.intake import take_in
from hardwall.core.parser import ValueReader
from hardwall.core.quotes import fold_quotes
from hardwall.core.reader import ANSWER, DOUBTFUL, ENVELOPE, RIVAL
from hardwall.core.standing import holds_placeholder, holds_slot
from hardwall.core.tables import (
    CONTRACT_FIELDS,
    CONTRADICTING_KEYS,
    CUES,
    PLACEHOLDER_PHRASES,
    PLACEHOLDER_WORDS,
    STATUSES,
)
from hardwall.core.values import UNCHANGED, same_json, show

STATUS_BY_LETTERS = {status.replace("_", ""): status for status in STATUSES}
SEPARATORS = UNCHANGED | str.maketrans("", "", "_- \\")
TEMPLATE_WORDS = {"", *PLACEHOLDER_WORDS}
KNOWN_KEYS = {*CONTRACT_FIELDS, "hardwall"}


def letters_of(name: str) -> str:
    return name.strip().lower().translate(SEPARATORS)


def known_status(written: Any) -> str:
    """The status that differs from this only in case and separators, or nothing."""
    text = written if isinstance(written, str) else ""
    return text if text in STATUSES or not text else STATUS_BY_LETTERS.get(letters_of(text), "")


def is_template(status: Any, summary: Any) -> bool:
    """Whether the fields still hold what a prompt shows in their place."""
    if isinstance(status, dict):
        return "enum" in status or "type" in status
    if isinstance(status, str) and status not in STATUSES:
        return status in PLACEHOLDER_WORDS or len([n for n in STATUSES if n in status]) > 1
    if not (words := summary.strip().lower() if isinstance(summary, str) else ""):
        return False
    if words[0] in "<[":
        return words.find(">" if words[0] == "<" else "]") == len(words.rstrip(".")) - 1 > 3
    return TEMPLATE_WORDS.issuperset(words.strip("{}.").split(" ", 8))


def is_unfilled(summary: str, data: dict[str, Any]) -> bool:
    # A longer summary is the work itself, which may well be a template.
    words = summary.lower() if len(summary) < 200 else ""
    return holds(words, *PLACEHOLDER_PHRASES) or holds_slot(words) or holds_placeholder(data)


def denies_success(key: str, value: Any, summary: str) -> bool:
    """Whether a key beside the contract's own says that the work was not done."""
    name = letters_of(key)
    if name in CONTRADICTING_KEYS["when_failed"] and isinstance(value, str):
        return value.lower() in CUES["failure"] or known_status(value) in STATUSES[1:]
    if value is False or value == "false":
        # "refund_issued": false denies "The refund is issued", and not "It is not issued".
        is_claimed = f"is {key.rpartition('_')[2]}" in summary.replace("was ", "is ")
        return is_claimed or name.removeprefix("is") in CONTRADICTING_KEYS["when_false"]
    is_set = bool(value) and name != "error" and value not in ("none", "None", "no", "null")
    return is_set and holds(name, *CONTRADICTING_KEYS["when_set"])


def contract_kind(value: Any, verbatim: bool) -> str:
    if not isinstance(value, dict):
        return ENVELOPE
    fields = value
    if "status" not in value or "summary" not in value:
        fields = {key.strip().lower(): member for key, member in value.items()}
    status, summary = fields.get("status"), fields.get("summary")
    known = known_status(status)
    if known or ("status" in fields and isinstance(summary, str)):
        # Only a template that claims success, or nothing, may be passed over for a later answer.
        if known in ("", "resolved") and is_template(status, summary):
            return DOUBTFUL
        return ANSWER if known and "summary" in fields else RIVAL
    # OpenAI's envelopes have a status and a summary of their own.
    if "output" in value or "type" in value:
        return ENVELOPE
    if "status" not in fields and "summary" not in fields:
        # Either field alone may be the rest of a contract that was split in two.
        return DOUBTFUL if "missing" in fields or [*fields] == ["data"] else ENVELOPE
    return RIVAL if "summary" in fields and ("data" in fields or "missing" in fields) else DOUBTFUL


def has_every_field(answer: dict[str, Any]) -> bool:
    return {key.strip().lower() for key in answer}.issuperset(CONTRACT_FIELDS)


def refuse_field(
    reason: str, fields: dict[str, Any], name: str, keyword: str, wanted: str
) -> NoReturn:
    actual = show(fields[name]) if name in fields else "absent"
    message = f"{name} must be {wanted}, but it is {actual}."
    keyword = keyword if name in fields else "required"
    raise ValueError(reason, {"path": name, "keyword": keyword, "message": message})


def set_once(members: dict[str, Any], key: str, value: Any, path: str) -> None:
    if not same_json(first := members.setdefault(key, value), value):
        message = f"{path} must have one value, but it is both {show(first)} and {show(value)}."
        raise ValueError("conflicting", {"path": path, "keyword": "const", "message": message})


def split_fields(
    answer: dict[str, Any], repairs: dict[str, bool]
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The contract's own fields under their proper names, and all the others."""
    if KNOWN_KEYS.issuperset(answer):
        return answer, {}
    fields: dict[str, Any] = {}
    others = {}
    for key, value in answer.items():
        name = key.strip().lower()
        if name in CONTRACT_FIELDS:
            set_once(fields, name, value, name)
            if name != key:
                repairs["key_case"] = True
        elif key != "hardwall":
            others[key] = value
    return fields, others


def container_field(
    fields: dict[str, Any], name: str, repairs: dict[str, bool], read: ValueReader
) -> Any:
    """`data` or `missing`, decoded if it came as text, and empty if it holds nothing."""
    value = fields.get(name)
    if isinstance(value, str):
        text = value.strip()
        if text.startswith(("{", "[")) or text == "null":
            value, end, inner = read(text + " ", fold_quotes(text) + " ", 0)
            if end < len(text) or "last_brace" in inner:
                raise ValueError("malformed" if end < len(text) else "truncated")
            repairs.update(inner)
        elif not text:
            value = None
        elif name == "missing":
            value = [value]
        repairs["field_as_text"] = True
    if value is None or value == ([] if name == "data" else {}):
        repairs["absent_field"] = True
        return {} if name == "data" else []
    return value


def shape_contract(
    answer: dict[str, Any], repairs: dict[str, bool], read: ValueReader
) -> dict[str, Any]:
    """The four fields of an answer. Raises `ValueError` with a reason code and a violation."""
    fields, others = split_fields(answer, repairs)
    status, summary = known_status(fields.get("status")), fields.get("summary")
    is_schema = not status and looks_like_schema(answer)
    if is_schema or is_template(status or fields.get("status"), summary):
        raise ValueError("schema_echo")
    if not status:
        reason = "unknown_status" if isinstance(fields.get("status"), str) else "wrong_shape"
        refuse_field(reason, fields, "status", "enum", "one of " + ", ".join(STATUSES))
    if status != fields["status"]:
        repairs["status_spelling"] = True
    if not isinstance(summary, str) or not summary.replace("\u200b", "").strip():
        keyword = "minLength" if isinstance(summary, str) else "type"
        refuse_field("no_summary", fields, "summary", keyword, "a text that says what happened")

    data = container_field(fields, "data", repairs, read)
    if not isinstance(data, dict):
        refuse_field("wrong_shape", fields, "data", "type", "an object")
    missing = container_field(fields, "missing", repairs, read)
    if not isinstance(missing, list) or (missing and not all(isinstance(n, str) for n in missing)):
        refuse_field("wrong_shape", fields, "missing", "type", "a list of names")
    if missing and status == "resolved":
        wanted = "empty when the status is resolved"
        refuse_field("resolved_with_missing", fields, "missing", "maxItems", wanted)
    if status == "resolved" and is_unfilled(summary, data):
        raise ValueError("schema_echo")

    contract = {"status": status, "summary": summary, "data": data, "missing": missing}
    if others:
        repairs["extra_keys"] = True
        contract["data"] = data = dict(data)
        for key, value in others.items():
            if status == "resolved" and denies_success(key, value, summary):
                refuse_field("contradicted", others, key, "not", "absent or agree with resolved")
            set_once(data, key, value, "data." + key[:60])
    if others or "field_as_text" in repairs:
        # Both repairs put values one level deeper, which may be past the limit.
        take_in(contract, repairs)
    return contract
