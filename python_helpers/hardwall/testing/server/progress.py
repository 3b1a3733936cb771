"""Tells the user which slow step is running."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn


@contextmanager
def step(title: str) -> Iterator[None]:
    """Show `title` on standard error: with a running clock on a terminal, as lines in a log."""
    console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)
    started = time.monotonic()
    console.print(f"{title} ...")
    columns = SpinnerColumn(), TextColumn("working"), TimeElapsedColumn()
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as progress:
        progress.add_task(title)
        yield
    console.print(f"  done in {time.monotonic() - started:.0f} s", style="dim")
