"""Measures one run of the `hardwall` command."""

import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

# A child's peak starts from its parent's, so a small process stands between them.
_BETWEEN = """
import resource, subprocess, sys
done = subprocess.run(sys.argv[1:], capture_output=True)
assert done.returncode < 2 and b"Traceback" not in done.stderr, done.stderr
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss)
"""


class Usage(NamedTuple):
    seconds: float
    """Of processor time."""
    megabytes: float


def usage_of(command: str, path: Path) -> Usage:
    arguments = [sys.executable, "-m", "hardwall", *command.split(), str(path)]
    printed = subprocess.check_output([sys.executable, "-c", _BETWEEN, *arguments], cwd=path.parent)
    seconds, peak = map(float, printed.split())
    return Usage(seconds, peak / (2**20 if sys.platform == "darwin" else 2**10))
