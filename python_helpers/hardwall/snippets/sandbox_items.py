"""What n8n makes of the value that a Code node returns: its shape checks and its item linking."""

from typing import Any

Item = dict[str, Any]

_ITEM_KEYS = frozenset({"json", "binary", "pairedItem", "error", "index"})


def to_items(result: Any, input_count: int) -> list[Item]:
    """The items that the node emits. Raises `ValueError` for a shape that n8n does not take."""
    items = _wrapped(result)
    for index, item in enumerate(items):
        for key in ("json", "binary"):
            if not isinstance(item.get(key, {}), dict):
                raise ValueError(f"The {key!r} of returned item {index} is not a dict.")
    # n8n links an item to its input only where there is a single sensible answer.
    for index, item in enumerate(items):
        if input_count == len(items):
            item.setdefault("pairedItem", {"item": index})
        elif 1 in (input_count, len(items)):
            item.setdefault("pairedItem", {"item": 0})
    return items


def _wrapped(result: Any) -> list[Item]:
    if isinstance(result, dict):
        # n8n tests the key for truth in JavaScript, where an empty dict or list is true.
        return [{"json": result} if result.get("json") in (None, False, "") else result]
    if not isinstance(result, list) or not all(isinstance(entry, dict) for entry in result):
        raise ValueError("The code must return a dict or a list of dicts.")
    keys = {key for entry in result for key in entry}
    if keys & _ITEM_KEYS and keys - _ITEM_KEYS:
        raise ValueError(
            f"The returned items mix n8n's key {min(keys & _ITEM_KEYS)!r} with "
            f"{min(keys - _ITEM_KEYS)!r}. Put your own fields under 'json'."
        )
    marker = next((key for key in ("json", "binary") if key in keys), None)
    if marker and not all(marker in entry for entry in result):
        raise ValueError(f"Only some of the returned items have a {marker!r} key.")
    return result if marker == "json" else [fields_as_item(entry) for entry in result]


def fields_as_item(fields: dict[str, Any]) -> Item:
    """A plain dict as an item: `binary` stays beside the fields."""
    item: Item = {"json": {key: value for key, value in fields.items() if key != "binary"}}
    if "binary" in fields:
        item["binary"] = fields["binary"]
    return item
