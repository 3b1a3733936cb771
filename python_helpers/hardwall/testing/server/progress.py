"""Tells the user which slow step is running."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console


@contextmanager
def step(title: str) -> Iterator[None]:
    """Show `title` on standard error: with a spinner on a terminal, and as plain lines in a log."""
    console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)
    started = time.monotonic()
    console.print(f"{title} ...")
    with console.status("working"):
        yield
    console.print(f"  done in {time.monotonic() - started:.0f} s", style="dim")
