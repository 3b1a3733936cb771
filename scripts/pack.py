"""Builds the community nodes and packs them, for the tests, the demo and the benchmarks."""

import atexit
import json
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
    folder = Path(tempfile.mkdtemp(prefix="hardwall-pack-"))
    atexit.register(shutil.rmtree, folder)
    # Every build empties dist/ first.
    with FileLock(ROOT / "node_modules/pack.lock"):
        _npm("run", "build")
        shutil.copytree(ROOT / "dist", folder / "package/dist")
    # n8n loads none of a package's nodes when one that it lists is absent.
    manifest = json.loads((ROOT / "package.json").read_bytes())
    manifest["n8n"]["nodes"] = [
        node for node in manifest["n8n"]["nodes"] if (folder / "package" / node).exists()
    ]
    del manifest["scripts"]
    (folder / "package/package.json").write_text(json.dumps(manifest))
    _npm("pack", folder / "package", "--pack-destination", folder)
    return next(folder.glob("*.tgz"))


def _npm(*arguments: str | Path) -> None:
    command = [sys.executable, "-m", "scripts.npm", *arguments]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    if done.returncode:
        raise HarnessError(f"The nodes could not be packed:\n{done.stdout}{done.stderr}")
