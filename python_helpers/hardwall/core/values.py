"""Compare and print JSON values, without the `json` module."""

from collections.abc import Iterator
from typing import Any

CONTROL_ESCAPES = {code: f"\\u{code:04x}" for code in [*range(32), *range(127, 160)]}
WRITTEN_ESCAPES = CONTROL_ESCAPES | {34: '\\"', 92: "\\\\", 10: "\\n", 13: "\\r", 9: "\\t"}


def whole_characters(text: str) -> str:
    """Replace half an emoji with U+FFFD: n8n fails a node whose result holds a lone surrogate."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def same_json(left: Any, right: Any) -> bool:
    """Equality as JSON sees it: 1 equals 1.0, but true does not equal 1."""
    if left != right:
        return False
    if isinstance(left, dict):
        return all(same_json(value, right[key]) for key, value in left.items())
    if isinstance(left, list):
        return all(map(same_json, left, right))
    return isinstance(left, bool) == isinstance(right, bool)


def json_pieces(value: Any, limit: int) -> Iterator[str]:
    """The JSON text of a value, piece by piece, so that the caller can stop early."""
    if isinstance(value, str):
        yield '"' + whole_characters(value[:limit]).translate(WRITTEN_ESCAPES) + '"'
    elif isinstance(value, (dict, list, tuple)):
        yield "{" if isinstance(value, dict) else "["
        for position, member in enumerate(value):
            yield ", " if position else ""
            yield from json_pieces(member, limit)
            if isinstance(value, dict):
                yield ": "
                yield from json_pieces(value[member], limit)
        yield "}" if isinstance(value, dict) else "]"
    elif value is None or isinstance(value, bool):
        yield "null" if value is None else "true" if value else "false"
    elif isinstance(value, float) or (isinstance(value, int) and value.bit_length() < 2000):
        yield str(value)
    else:
        yield "(a huge number)" if isinstance(value, int) else "(not JSON)"


def show(value: Any, limit: int = 60) -> str:
    """A value as JSON text of at most `limit` characters, whatever its size or depth."""
    if isinstance(value, str):
        is_plain = len(value) < limit - 1 and value.isprintable()
        if is_plain and '"' not in value and "\\" not in value:
            return '"' + value + '"'
    elif isinstance(value, (int, float)) and not isinstance(value, bool) and abs(value) < 1e15:
        return str(value)
    text = ""
    try:
        for piece in json_pieces(value, limit):
            text += piece
            if len(text) > limit:
                break
    except RecursionError:
        text += "…"
    return text if len(text) <= limit else text[: limit - 1] + "…"
