"""Waits for something that n8n does in its own time."""

import time
from collections.abc import Callable
from typing import TypeVar

from hardwall.testing.server.process import Process

T = TypeVar("T")


def wait_for(what: str, probe: Callable[[], T | None], server: Process, seconds: float = 180) -> T:
    """The first true result of `probe`. Fails with the log if n8n ends or the time runs out."""
    deadline = time.monotonic() + seconds
    while not (result := probe()):
        if not server.running:
            raise server.failure(f"n8n stopped while Hardwall was waiting for {what}.")
        if time.monotonic() > deadline:
            raise server.failure(f"Hardwall waited {seconds:g} s for {what}.")
        time.sleep(0.05)
    return result
