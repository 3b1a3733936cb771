"""A program that runs a command and kills its process group when standard input closes.

The system closes that pipe however the harness ends, even by SIGKILL, which skips every `finally`.
"""

import contextlib
import os
import signal
import subprocess
import sys
import threading


def main() -> None:
    child = subprocess.Popen(sys.argv[1:], stdin=subprocess.DEVNULL, process_group=0)

    def kill_group() -> None:
        # macOS reports a group that has already ended as a matter of permission.
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(child.pid, signal.SIGKILL)

    def watch() -> None:
        os.read(sys.stdin.fileno(), 1)
        kill_group()

    threading.Thread(target=watch, daemon=True).start()
    status = child.wait()
    kill_group()
    sys.exit(status)


if __name__ == "__main__":
    main()
