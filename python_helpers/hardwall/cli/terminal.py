"""Prints results and failures."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from typing import Any

import click

from hardwall.display import plain

FINDINGS = 1
UNUSABLE_INPUT = 2


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"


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


def print_patch(patch: str) -> None:
    """Exactly as it is for a pipe, so that it applies, and without controls for a terminal."""
    if sys.stdout.isatty():
        shown = (plain(line.rstrip("\r").expandtabs()) for line in patch.split("\n"))
        print_document("\n".join(shown))
    else:
        sys.stdout.buffer.write(patch.encode(errors="surrogateescape"))
