"""Prints what `--diff` would change."""

import sys

from hardwall.cli.terminal import print_document
from hardwall.display import plain


def print_patch(patch: str) -> None:
    """Exactly as it is for a pipe, so that it applies, and without controls for a terminal."""
    if sys.stdout.isatty():
        shown = (plain(line.rstrip("\r").expandtabs()) for line in patch.split("\n"))
        print_document("\n".join(shown))
    else:
        sys.stdout.buffer.write(patch.encode(errors="surrogateescape"))
