"""Child processes that write to a log and never outlive the harness."""

import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Self

from hardwall.testing.errors import HarnessError
from hardwall.testing.server import tether

_TAIL_LINES = 25


class Process:
    """A running command. Leaving the `with` block ends it and all that it started."""

    def __init__(
        self,
        command: Sequence[str | Path],
        *,
        log: Path,
        env: Mapping[str, str] | None = None,
        cwd: Path | None = None,
    ) -> None:
        self.log = log
        with log.open("wb") as output:
            self._tether = subprocess.Popen(
                [sys.executable, "-I", "-S", tether.__file__, *command],
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=subprocess.STDOUT,
                env=env,
                cwd=cwd,
                # Ctrl-C must not reach the tether, which has to live to do the killing.
                start_new_session=True,
            )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    @property
    def running(self) -> bool:
        return self._tether.poll() is None

    def wait(self, timeout: float | None = None) -> int:
        """The exit status. Raises `subprocess.TimeoutExpired` after `timeout` seconds."""
        return self._tether.wait(timeout)

    def stop(self) -> None:
        assert self._tether.stdin is not None
        self._tether.stdin.close()
        self._tether.wait()

    def failure(self, message: str) -> HarnessError:
        """An error that gives `message` and the end of the log, less npm's warnings."""
        lines = self.log.read_text(encoding="utf-8", errors="replace").splitlines()
        tail = [line for line in lines if not line.startswith("npm warn")][-_TAIL_LINES:]
        return HarnessError("\n".join([message, f"The end of {self.log}:", *tail]))
