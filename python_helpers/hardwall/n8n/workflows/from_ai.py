"""Reads `$fromAI()` calls as n8n does: from the text of a parameter, without evaluating it."""

import re
from functools import lru_cache
from typing import Any, NamedTuple

from hardwall.n8n.workflows.graph import texts_in

_OPENING = re.compile(r"\$fromAI\s*\(\s*", re.IGNORECASE)
_STRING = "|".join(rf"{q}[^{q}\\]*+(?:\\.[^{q}\\]*+)*+{q}" for q in "'\"`")
_UP_TO_A_SIGN = re.compile(rf"""(?:[^'"`(),]++|{_STRING})*+([(),])""", re.DOTALL)
_ESCAPE = re.compile(r"\\(.)", re.DOTALL)
_KEY = re.compile(r"[a-zA-Z0-9_-]{1,64}")
_TYPES = ("string", "number", "boolean", "json")


class Argument(NamedTuple):
    """What one call asks of the model. `spans` are where its parts stand in the text."""

    key: str
    description: str | None
    type: str
    spans: tuple[tuple[int, int], ...]

    @property
    def is_described(self) -> bool:
        # n8n reads the call as text, so a skipped argument reaches the model as that word.
        return (self.description or "").strip() not in ("", "undefined", "null")

    @property
    def parse_fault(self) -> str | None:
        """Why n8n cannot read the call, if it cannot."""
        if not self.spans:
            return "a bracket or quote of $fromAI is never closed"
        if self.type not in _TYPES:
            return f'the type "{self.type[:40]}" of "{self.key}" is not one of {", ".join(_TYPES)}'
        return None

    def call_in(self, text: str) -> str:
        """The whole call, given the text in which it was found. It must have `spans`."""
        return text[text.rindex("$", 0, self.spans[0][0]) : text.index(")", self.spans[-1][1]) + 1]

    @property
    def has_valid_key(self) -> bool:
        return _KEY.fullmatch(self.key) is not None


def arguments_under(parameters: Any) -> list[Argument]:
    texts = [text for _, _, text in texts_in(parameters) if "$" in text] if parameters else ()
    return [argument for text in texts for argument in arguments_in(text)]


@lru_cache(maxsize=4096)
def arguments_in(text: str) -> tuple[Argument, ...]:
    found: list[Argument] = []
    position = 0
    while opening := _OPENING.search(text, position):
        position = start = opening.end()
        spans: list[tuple[int, int]] = []
        depth = 1
        while depth:
            step = _UP_TO_A_SIGN.match(text, position)
            if step is None:
                return (*found, Argument("", None, "string", ()))
            position, sign = step.end(), step[1]
            depth += (sign == "(") - (sign == ")")
            # n8n splits at every comma outside quotes, even inside other brackets.
            if sign == "," or (not depth and (position - 1 > start or not spans)):
                spans.append((start, position - 1))
                start = position
        key, description, kind, *_ = *(_unquoted(text[a:b]) for a, b in spans[:3]), None, None
        kind = "string" if kind is None else kind.lower()
        found.append(Argument(key or "", description, kind, tuple(spans)))
    return tuple(found)


def _unquoted(written: str) -> str:
    text = (_ESCAPE.sub(r"\1", written) if "\\" in written else written).strip()
    return text[1:-1] if text[:1] in "'\"`" and text[-1:] == text[:1] else text
