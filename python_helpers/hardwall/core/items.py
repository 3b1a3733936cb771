"""Applies a helper to n8n's items."""

from collections.abc import Callable
from typing import Any

from hardwall.core.tables import ENDING_KEYS, ITEM_KEYS, MAX_RAW_CHARACTERS, REPLY_ADVICE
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
    if callable(items) or any(map(callable, items)):  # n8n 1's older Python passes JsProxy.
        raise TypeError("On n8n 1, set this node's Language to Python (Native).")
    made = [{"json": helper(it["json"]), "pairedItem": {"item": n}} for n, it in enumerate(items)]
    files = [{key: item[key] for key in ["binary"] if key in item} for item in items]
    return [sendable(result | file) for result, file in zip(made, files, strict=True)]


def field_values(fields: Item, name: str) -> list[Any]:
    """A list of the value at a name such as "body.reply", which is empty if there is none."""
    value: Any = fields
    for step in [name] if name in fields else name.split("."):
        if not isinstance(value, dict) or step not in value:
            return []
        value = value[step]
    return [value]


def reply_in(fields: Item, name: str) -> Any:
    """The whole item, or the named field with what the item says of how the reply ended."""
    found = field_values(fields, name) if name else []
    if found:
        return {"output": found[0]} | {k: fields[k] for k in [*ENDING_KEYS, "error"] if k in fields}
    # A failed agent leaves an error in place of the field, and an earlier helper its own result.
    if not name or fields.get("error") or "hardwall" in fields:
        return fields or None
    return {"hardwall_absent_field": f"No field {show(name)} in {show(fields, MAX_RAW_CHARACTERS)}"}


def reply_advice(item: Item, violations: list[Item]) -> list[Item]:
    """A pointer to the other helpers, if the item is a reply and lacks the schema's fields."""
    path, *others = [key for key in item if key != "intermediateSteps"] or [""]
    lacks = any(
        it["keyword"] == "required" and not it["path"].startswith(path) for it in violations
    )
    advice = {"path": path, "keyword": "reply", "message": REPLY_ADVICE.replace("{0}", path)}
    return [advice] if lacks and path in ITEM_KEYS and not others else []


def with_verdict(fields: Item, name: str, check: Callable[[Any], list[Item]]) -> Item:
    """The item as it is, plus a report on whether it, or its named field, is valid."""
    own = {key: value for key, value in fields.items() if key != "hardwall"}
    found = field_values(own, name) if name else [own]
    if not found:
        message = f"The item must have the field {show(name)}, but it does not."
        violations = [{"path": name, "keyword": "required", "message": message}]
    else:
        violations = check(found[0])
    if not violations:
        return own | {"hardwall": {"ok": True, "repairs": []}}
    violations = violations if name else reply_advice(own, violations) + violations
    raw = show(found[0] if found else own, MAX_RAW_CHARACTERS)
    return own | {
        "hardwall": {"ok": False, "reason": "invalid_data", "violations": violations, "raw": raw}
    }
