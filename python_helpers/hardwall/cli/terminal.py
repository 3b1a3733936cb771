"""Prints results and failures."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from typing import Any

import click

FINDINGS = 1
UNUSABLE_INPUT = 2


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"


def plain(text: str) -> str:
    """Users' text with control characters spelled out, so that it cannot drive the terminal."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def print_document(text: str) -> None:
    """Write UTF-8 whatever the console's encoding, since the output is meant to be redirected."""
    sys.stdout.buffer.write(text.encode())
    sys.stdout.buffer.flush()


def print_json(value: Any) -> None:
    print_document(json.dumps(value, indent=2) + "\n")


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
        click.secho(f"Error: {plain(message)}", fg="red", err=True)
        raise SystemExit(UNUSABLE_INPUT) from None
