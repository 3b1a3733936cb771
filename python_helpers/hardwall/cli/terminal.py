"""Prints results and failures."""

import json
import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import click
import orjson

from hardwall.display import Paint, plain, unpainted

FINDINGS = 1
UNUSABLE_INPUT = 2
_COLOURS = {"good": "green", "note": "cyan", "warn": "yellow", "bad": "red"}
# In UTF-8, the controls that JSON need not escape but a terminal obeys: C1, and text direction.
# Each pattern starts with one fixed byte, which is searched for many times more quickly.
_CONTROLS = re.compile(rb"\xc2[\x80-\x9f]"), re.compile(rb"\xe2(?:\x80[\xa8-\xae]|\x81[\xa6-\xa9])")


def paint() -> Paint:
    def coloured(text: str, tone: str) -> str:
        is_bold, is_dim = tone == "bold" or None, tone == "dim" or None
        return click.style(text, fg=_COLOURS.get(tone), bold=is_bold, dim=is_dim)

    return coloured if sys.stdout.isatty() and not os.environ.get("NO_COLOR") else unpainted


def print_document(text: str) -> None:
    """Write UTF-8 whatever the console's encoding, since the output is meant to be redirected."""
    sys.stdout.buffer.write(text.encode())
    sys.stdout.flush()


def print_json(value: Any) -> None:
    try:
        written = orjson.dumps(value, option=orjson.OPT_INDENT_2)
    except orjson.JSONEncodeError:
        # orjson writes neither a number beyond 64 bits nor half of a surrogate pair.
        written = json.dumps(value, indent=2).encode()
    for pattern in _CONTROLS:
        written = pattern.sub(lambda sign: json.dumps(sign[0].decode())[1:-1].encode(), written)
    click.echo(written)


def print_errors(lines: Iterable[str]) -> None:
    for line in lines:
        click.secho(plain(line), fg="red", err=True)


@contextmanager
def exit_on_unusable_input() -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise  # `| head` has read enough, and Click ends quietly.
    except (OSError, ValueError) as error:
        message = str(error)
        if isinstance(error, OSError) and error.filename:
            message = f"{error.filename}: {error.strerror}."
        print_errors([f"Error: {message}"])
        raise SystemExit(UNUSABLE_INPUT) from None


def print_patch(patch: str) -> None:
    """Exactly as it is for a pipe, so that it applies, and without controls for a terminal."""
    if sys.stdout.isatty():
        shown = (plain(line.rstrip("\r").expandtabs()) for line in patch.split("\n"))
        print_document("\n".join(shown))
    else:
        sys.stdout.buffer.write(patch.encode(errors="surrogateescape"))
