"""Applies a helper to n8n's items."""

from collections.abc import Callable
from typing import Any

from hardwall.core.tables import MAX_RAW_CHARACTERS
from hardwall.core.values import show, whole_characters

Item = dict[str, Any]


def sendable(value: Any) -> Any:
    if isinstance(value, dict):
        return {whole_characters(key): sendable(member) for key, member in value.items()}
    if isinstance(value, list):
        return [sendable(member) for member in value]
    return whole_characters(value) if isinstance(value, str) and not value.isascii() else value


def for_each(items: list[Item], helper: Callable[[Item], Item]) -> list[Item]:
    """One item out for each item in, linked to it and with its binary data."""
    results = []
    for index, item in enumerate(items):
        result = {"json": helper(item["json"]), "pairedItem": {"item": index}}
        results.append(sendable(result | {key: item[key] for key in ["binary"] if key in item}))
    return results


def reply_in(fields: Item, name: str) -> Any:
    """The named field, or the whole item. A failed agent leaves an error in place of the field."""
    if not name:
        return fields or None
    return {"output": fields.get(name), "error": fields.get("error")}


def with_verdict(fields: Item, name: str, check: Callable[[Any], list[Item]]) -> Item:
    """The item as it is, plus a report on whether it, or its named field, is valid."""
    own = {key: value for key, value in fields.items() if key != "hardwall"}
    if name and name not in own:
        message = f"The item must have the field {show(name)}, but it does not."
        violations = [{"path": name, "keyword": "required", "message": message}]
    else:
        violations = check(own[name] if name else own)
    if not violations:
        return own | {"hardwall": {"ok": True, "repairs": []}}
    raw = show(own.get(name, own) if name else own, MAX_RAW_CHARACTERS)
    return own | {
        "hardwall": {"ok": False, "reason": "invalid_data", "violations": violations, "raw": raw}
    }
