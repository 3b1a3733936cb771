"""Writes JSON values as Python source that people can read and the sandbox accepts."""

import json
from collections.abc import Callable
from typing import Any

WIDTH = 100
INDENT = "    "


def quoted(text: str) -> str:
    """A one-line literal. n8n indents the code, which would alter a raw line separator in it."""
    escaped = json.dumps(text, ensure_ascii=False)
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in escaped)


def assignment(name: str, value: Any, write_text: Callable[[str], str] = quoted) -> str:
    """`name = value`, on as few lines as fit the width."""

    def flat(value: Any) -> str:
        if isinstance(value, dict):
            members = (f"{write_text(key)}: {flat(member)}" for key, member in value.items())
            return "{" + ", ".join(members) + "}"
        if isinstance(value, list):
            return "[" + ", ".join(map(flat, value)) + "]"
        return write_text(value) if isinstance(value, str) else repr(value)

    def lines(head: str, value: Any, tail: str, indent: str) -> list[str]:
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


def _filled(lines: list[str]) -> list[str]:
    rows = lines[:1]
    for line in lines[1:]:
        joined = f"{rows[-1]} {line.lstrip()}"
        if len(joined) <= WIDTH:
            rows[-1] = joined
        else:
            rows.append(line)
    return rows
