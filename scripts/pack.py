"""Builds the community nodes and packs them, for the tests, the demo and the benchmarks."""

import atexit
import shutil
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

from filelock import FileLock

from hardwall.testing import HarnessError

ROOT = Path(__file__).parents[1]


@cache
def packed_nodes() -> Path:
    """The `npm pack` file of this checkout. It is deleted when the process ends."""
    if not (ROOT / "node_modules").is_dir():
        raise HarnessError("The npm packages are not installed. Run `make lint` once.")
    folder = tempfile.mkdtemp(prefix="hardwall-pack-")
    atexit.register(shutil.rmtree, folder)
    # A user's `ignore-scripts` setting would pack without building.
    pack = "pack", "--ignore-scripts=false", "--pack-destination", folder
    command = [sys.executable, "-m", "scripts.npm", *pack]
    # Every build empties dist/ first.
    with FileLock(ROOT / "node_modules/pack.lock"):
        done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    if done.returncode:
        raise HarnessError(f"The nodes could not be packed:\n{done.stdout}{done.stderr}")
    return next(Path(folder).glob("*.tgz"))
