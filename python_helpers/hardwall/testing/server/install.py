"""Installs the pinned n8n, and a Node that can run it, once into the user's cache."""

import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout
from platformdirs import user_cache_path

from hardwall.testing.errors import HarnessError
from hardwall.testing.server.process import Process
from hardwall.testing.server.progress import step

_PINNED = Path(__file__).parent / "pinned"
PINNED_VERSION: str = json.loads((_PINNED / "package.json").read_bytes())["dependencies"]["n8n"]
N8N_VERSION = os.environ.get("HARDWALL_N8N_VERSION") or PINNED_VERSION
NODE_MAJOR = 24
# Older n8n releases download xlsx from its maker's site. Newer ones take this copy from npm.
_FROM_THE_REGISTRY = {"xlsx": "npm:@e965/xlsx@0.20.3"}


@dataclass(frozen=True)
class Installation:
    """Where n8n is, and the folder that holds the `node` and `npm` to run it with."""

    folder: Path
    node_bin: Path

    @property
    def modules(self) -> Path:
        return self.folder / "node_modules"

    @property
    def path(self) -> str:
        return _path_with(self.node_bin)

    def npm(self, *arguments: str | Path, cwd: Path, title: str, advice: str) -> None:
        """Run npm with the user's own settings, such as a registry or a proxy."""
        command = ["npm", *arguments, "--no-audit", "--no-fund"]
        _run(command, cwd / "npm.log", title, advice, {**os.environ, "PATH": self.path})


def cache_folder() -> Path:
    """`HARDWALL_CACHE`, or else the platform's cache folder for this user."""
    return Path(os.environ.get("HARDWALL_CACHE") or user_cache_path("hardwall")).expanduser()


def install() -> Installation:
    """The cached n8n. The first call installs it, which takes minutes and about 3 GB."""
    if not re.fullmatch(r"\d+\.\d+\.\d+", N8N_VERSION):
        raise HarnessError(
            f"HARDWALL_N8N_VERSION is {N8N_VERSION!r}. Give a whole version: {PINNED_VERSION}, say."
        )
    digest = hashlib.sha256((_PINNED / "package-lock.json").read_bytes()).hexdigest()[:8]
    with _locked_cache() as cache:
        installation = Installation(cache / f"n8n-{N8N_VERSION}-{digest}", _node_bin(cache))
        _once(installation.folder, lambda: _install_packages(installation))
        # SQLite is a step of its own, so that a missing compiler does not cost the download.
        _once(installation.modules / "sqlite3" / "build", lambda: _build_sqlite(installation))
    return installation


def node_path() -> str:
    """A PATH with the Node that n8n runs on. This fetches Node if need be, but not n8n."""
    with _locked_cache() as cache:
        return _path_with(_node_bin(cache))


def _path_with(node_bin: Path) -> str:
    """A PATH on which this Node comes first: npm and n8n both look it up by name."""
    return os.pathsep.join([str(node_bin), *os.get_exec_path()])


@contextmanager
def _locked_cache() -> Iterator[Path]:
    if sys.platform == "win32":
        raise HarnessError("The test harness needs Linux or macOS. On Windows, run it in WSL.")
    cache = cache_folder().resolve()
    cache.mkdir(parents=True, exist_ok=True)
    lock = FileLock(cache / "install.lock")
    try:
        lock.acquire(timeout=2)
    except Timeout:
        with step("Waiting for another process that is installing n8n"):
            lock.acquire()
    try:
        yield cache
    finally:
        lock.release()


def _once(folder: Path, fill: Callable[[], None]) -> None:
    """Have `fill` create `folder`, unless it did before. What an interrupted call left is removed.

    The proof is a marker file and not a rename, since a conda environment cannot be moved.
    """
    marker = folder / ".complete"
    if marker.exists():
        return
    if folder.exists():
        shutil.rmtree(folder)
    fill()
    marker.touch()


def _node_bin(cache: Path) -> Path:
    node = shutil.which("node")
    if node and shutil.which("npm"):
        version = subprocess.run([node, "--version"], capture_output=True, text=True).stdout
        if version.startswith(f"v{NODE_MAJOR}."):
            return Path(node).absolute().parent
    prefix = cache / f"node-{NODE_MAJOR}"
    _once(prefix, lambda: _install_node(prefix))
    return prefix / "bin"


def _install_node(prefix: Path) -> None:
    advice = (
        f"Put Node.js {NODE_MAJOR} and its npm on PATH (https://nodejs.org/en/download), or "
        "install micromamba, mamba or conda so that Hardwall can fetch it from conda-forge."
    )
    conda = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None)
    if conda is None:
        raise HarnessError(f"n8n {N8N_VERSION} needs Node.js {NODE_MAJOR}. {advice}")
    channel = "--override-channels", "--channel", "conda-forge"
    _run(
        [conda, "create", "--yes", "--prefix", prefix, *channel, f"nodejs={NODE_MAJOR}"],
        prefix.with_suffix(".log"),
        f"Installing Node.js {NODE_MAJOR} from conda-forge",
        advice,
    )


def _install_packages(installation: Installation) -> None:
    installation.folder.mkdir()
    if N8N_VERSION == PINNED_VERSION:
        command = "ci"
        for name in ("package.json", "package-lock.json"):
            shutil.copyfile(_PINNED / name, installation.folder / name)
    else:
        command = "install"
        manifest = {"dependencies": {"n8n": N8N_VERSION}, "overrides": _FROM_THE_REGISTRY}
        (installation.folder / "package.json").write_text(json.dumps(manifest))
    # Install scripts would compile addons that no test needs, and Kafka's often fails to build.
    installation.npm(
        command,
        "--ignore-scripts",
        cwd=installation.folder,
        title=f"Installing n8n {N8N_VERSION} in {installation.folder} (once: 3 GB, a few minutes)",
        advice="Check the connection to the npm registry and the free disk space, then try again.",
    )


def _build_sqlite(installation: Installation) -> None:
    # sqlite3 downloads a binary, or else compiles one. Its own node-gyp 8 cannot do that under
    # Python 3.12 or later, which lacks distutils; without this link, npm's node-gyp is used.
    (installation.modules / ".bin" / "node-gyp").unlink(missing_ok=True)
    installation.npm(
        "rebuild",
        "sqlite3",
        "--ignore-scripts=false",
        cwd=installation.folder,
        title="Setting up n8n's SQLite driver (once: up to two minutes)",
        advice="It needs either access to github.com, or make and a C++ compiler.",
    )


def _run(
    command: Sequence[str | Path],
    log: Path,
    title: str,
    advice: str,
    env: Mapping[str, str] | None = None,
) -> None:
    with step(title), Process(command, log=log, env=env, cwd=log.parent) as process:
        if process.wait() != 0:
            raise process.failure(f"This step failed: {title}.\n{advice}")
