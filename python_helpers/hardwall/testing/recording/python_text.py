"""Writes values as Python. Users' text reaches a generated test only through `literal`."""

import math
import re
import unicodedata
from dataclasses import dataclass
from typing import Any

_WIDTH = 100
_INDENT = "    "
_LONGEST_SLUG = 48


@dataclass(frozen=True)
class Code:
    """A name of `hardwall.testing`, or with `arguments`, a call of it."""

    name: str
    arguments: tuple[Any, ...] | None = None


def literal(value: Any, indent: str = "", used: int = 0) -> str:
    """On one line if it fits after `used` characters, or else with a line for each member."""
    if isinstance(value, str):
        quoted = repr(value)
        is_plain = quoted[0] == "'" and '"' not in value
        return f'"{quoted[1:-1]}"' if is_plain else quoted
    if isinstance(value, dict):
        opening, closing = "{}"
        members = [(f"{literal(key)}: ", member) for key, member in value.items()]
    elif isinstance(value, list):
        opening, closing, members = "[", "]", [("", member) for member in value]
    elif isinstance(value, Code) and value.arguments is not None:
        opening, closing, members = f"{value.name}(", ")", [("", each) for each in value.arguments]
    elif isinstance(value, float) and not math.isfinite(value):
        return f'float("{value}")'
    else:
        return value.name if isinstance(value, Code) else repr(value)
    inner = indent + _INDENT
    parts = [key + literal(member, inner, len(key)) for key, member in members]
    line = opening + ", ".join(parts) + closing
    if not parts or ("\n" not in line and len(indent) + used + len(line) < _WIDTH):
        return line
    return "".join([f"{opening}\n", *(f"{inner}{part},\n" for part in parts), indent, closing])


def names_in(value: Any) -> set[str]:
    """What a file that holds the literal must import."""
    if isinstance(value, Code):
        return {value.name} | names_in(list(value.arguments or ()))
    members = value.values() if isinstance(value, dict) else value if type(value) is list else ()
    return set().union(*map(names_in, members))


def statement(start: str, value: Any, indent: str = _INDENT) -> str:
    return f"{indent}{start}{literal(value, indent, len(start))}"


def slug(text: str) -> str:
    """For the name of a file or of a function."""
    letters = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode().lower()
    return re.sub(r"[^a-z0-9]+", "_", letters)[:_LONGEST_SLUG].strip("_") or "workflow"


def paths_literal(paths: list[str]) -> str:
    """`paths` are relative to the test's folder."""
    written = [f"HERE / {literal(path)}" for path in paths]
    return written[0] if len(written) == 1 else f"[{', '.join(written)}]"
