"""Compare and print JSON values, without the `json` module."""

from typing import Any

# Tables for translate() start from this, as each character that a table lacks costs an exception.
UNCHANGED: dict[int, Any] = {code: code for code in range(256)}
CONTROL_ESCAPES = UNCHANGED | {code: f"\\u{code:04x}" for code in [*range(32), *range(127, 160)]}
WRITTEN_ESCAPES = CONTROL_ESCAPES | {34: '\\"', 92: "\\\\", 10: "\\n", 13: "\\r", 9: "\\t"}


def whole_characters(text: str) -> str:
    """Replace half an emoji with U+FFFD: n8n fails a node whose result holds a lone surrogate."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def note_lone_surrogates(text: str, repairs: dict[str, bool]) -> str:
    whole = text if text.isascii() else whole_characters(text)
    if whole is not text and whole.count("\ufffd") != text.count("\ufffd"):
        repairs["lone_surrogate"] = True
    return whole


def same_json(left: Any, right: Any) -> bool:
    """Equality as JSON sees it: 1 equals 1.0, but true does not equal 1."""
    if left != right:
        return False
    if isinstance(left, dict):
        return all(same_json(value, right[key]) for key, value in left.items())
    if isinstance(left, list):
        return all(map(same_json, left, right))
    return isinstance(left, bool) == isinstance(right, bool)


def json_text(value: Any, room: int, depth: int = 0, gap: str = " ") -> str:
    """The JSON text of a value, which is left unfinished once it has filled the room."""
    if isinstance(value, str):
        text = value[:room] if room > 0 else ""
        is_plain = text.isprintable() and '"' not in text and "\\" not in text
        return f'"{text if is_plain else whole_characters(text).translate(WRITTEN_ESCAPES)}"'
    if value is None or value is True or value is False:
        return "null" if value is None else "true" if value else "false"
    if (isinstance(value, int) and value.bit_length() < 2000) or isinstance(value, float):
        return str(value)
    if not isinstance(value, (dict, list, tuple)):
        return "(a huge number)" if isinstance(value, int) else "(not JSON)"
    text = ""
    for member in value:
        if len(text) >= room or depth > 300:
            return ("{" if isinstance(value, dict) else "[") + text + "…"
        text += (f",{gap}" if text else "") + json_text(member, room - len(text), depth + 1, gap)
        if isinstance(value, dict):
            text += f":{gap}" + json_text(value[member], room - len(text), depth + 1, gap)
    return "{" + text + "}" if isinstance(value, dict) else "[" + text + "]"


def show(value: Any, limit: int = 60) -> str:
    """A value as JSON text of at most `limit` characters, whatever its size or depth."""
    text = json_text(value, limit)
    return text if len(text) <= limit else text[: limit - 1] + "…"
