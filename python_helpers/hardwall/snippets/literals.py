"""Writes JSON values as Python source that people can read and the sandbox accepts."""

import json
from collections.abc import Callable
from typing import Any

WIDTH = 100
INDENT = "    "
_FEWEST_JOINED = 8


def quoted(text: str) -> str:
    """A one-line literal. n8n indents the code, which would alter a raw line separator in it."""
    escaped = json.dumps(text, ensure_ascii=False)
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in escaped)


def assignment(
    name: str, value: Any, write_text: Callable[[str], str] = quoted, *, joins_words: bool = False
) -> str:
    """`name = value`, on as few lines as fit the width.

    `joins_words` writes a long list of words as one text to split. n8n's runner walks every
    literal of a Code node on each run, and one is quicker than many.
    """

    def flat(value: Any) -> str:
        if isinstance(value, dict):
            members = (f"{write_text(key)}: {flat(member)}" for key, member in value.items())
            return "{" + ", ".join(members) + "}"
        if isinstance(value, list):
            return "[" + ", ".join(map(flat, value)) + "]"
        return write_text(value) if isinstance(value, str) else repr(value)

    def lines(head: str, value: Any, tail: str, indent: str) -> list[str]:
        if joins_words and _are_words(value):
            return _joined_words(indent + head, value, tail, indent + INDENT)
        line = indent + head + flat(value) + tail
        if len(line) <= WIDTH or not value or not isinstance(value, dict | list):
            return [line]
        inner = indent + INDENT
        if isinstance(value, dict):
            opener, closer = "{}"
            members = [(f"{write_text(key)}: ", member) for key, member in value.items()]
        else:
            opener, closer = "[]"
            members = [("", member) for member in value]
        body = [line for key, member in members for line in lines(key, member, ",", inner)]
        if len(body) == len(members) and not any(isinstance(m, dict) for _, m in members):
            if isinstance(value, list):
                # A list of words runs on from its name.
                body[0] = indent + head + opener + body[0].lstrip()
                body[-1] = body[-1].removesuffix(",") + closer + tail
                return _filled(body)
            body = _filled(body)
        return [indent + head + opener, *body, indent + closer + tail]

    return "\n".join(lines(f"{name} = ", value, "", ""))


def _are_words(value: Any) -> bool:
    is_long = isinstance(value, list) and len(value) >= _FEWEST_JOINED
    return is_long and all(isinstance(word, str) and "," not in word for word in value)


def _joined_words(head: str, words: list[str], tail: str, indent: str) -> list[str]:
    *others, last = [quoted(word)[1:-1] for word in words]
    rows = [f'{head}("']
    for piece in [*(f"{word}, " for word in others), f'{last}").split(", "){tail}']:
        if len(rows[-1] + piece) >= WIDTH:
            rows[-1:] = f'{rows[-1]}"', f'{indent}"'
        rows[-1] += piece
    return rows


def _filled(lines: list[str]) -> list[str]:
    rows = lines[:1]
    for line in lines[1:]:
        joined = f"{rows[-1]} {line.lstrip()}"
        if len(joined) <= WIDTH:
            rows[-1] = joined
        else:
            rows.append(line)
    return rows
