"""Installs the packages as users would, outside the checkout, and runs them: `make installs`.

The git URL installs the last commit. Name another interpreter with PYTHON=python3.13.
"""

import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from examples.scenarios import ESCALATION, PING_PONG
from examples.variants import load_guarded_team
from hardwall.testing import start_n8n
from scripts.pack import ROOT, packed_nodes

GIT_URL = f"git+{ROOT.as_uri()}"
REPLY = "```json\n{'status': 'resolved', 'summary': 'Sent.'}\n```"
COMMANDS = [
    "snippet normalize",
    "check reply.txt",
    "init team.yaml",
    "build team.yaml --out workflows",
    "lint workflows",
]


def run(*command: str | Path, cwd: Path) -> None:
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{done.stdout}{done.stderr}")


def try_python_package(python: str, source: str | Path) -> None:
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        run(python, "-m", "venv", "venv", cwd=folder)
        run(folder / "venv/bin/pip", "install", source, cwd=folder)
        (folder / "reply.txt").write_text(REPLY)
        for command in COMMANDS:
            run(folder / "venv/bin/hardwall", *command.split(), cwd=folder)


def install_with_npm(source: str, home: Path) -> None:
    """The command in the manual."""
    nodes = home / ".n8n/nodes"
    nodes.mkdir(parents=True)
    install = "install", "--prefix", nodes, "--legacy-peer-deps", source
    run(sys.executable, "-m", "scripts.npm", *install, cwd=ROOT)


def install_as_in_docker(home: Path) -> None:
    """The steps of docker/Dockerfile without Docker, on only the files that it copies."""
    source, image = home / "source", home / "image"
    for kept in re.findall(r"^!(.+)", (ROOT / "docker/Dockerfile.dockerignore").read_text(), re.M):
        (source / kept).parent.mkdir(parents=True, exist_ok=True)
        run("cp", "-R", ROOT / kept, source / kept, cwd=ROOT)
    npm = sys.executable, "-m", "scripts.npm"
    run(*npm, "ci", "--prefix", source, "--ignore-scripts", cwd=ROOT)
    run(*npm, "pack", source, "--pack-destination", source, cwd=ROOT)
    image.mkdir()
    next(source.glob("*.tgz")).rename(image / "n8n-nodes-hardwall.tgz")
    script = shutil.copy(source / "docker/add-nodes.sh", image)
    run("env", f"N8N_USER_FOLDER={home}", "sh", script, "true", cwd=home)


def try_nodes(install: Callable[[Path], None]) -> None:
    with ExitStack() as stack:
        home = stack.enter_context(tempfile.TemporaryDirectory())
        install(Path(home))
        n8n = stack.enter_context(start_n8n(env={"N8N_USER_FOLDER": home}))
        workflow = n8n.deploy(load_guarded_team())
        with n8n.model.play(PING_PONG.scripts) as recording:
            answer = n8n.chat(workflow, PING_PONG.message).json()
    if (len(recording.calls()), answer) != (5, {"output": ESCALATION}):
        sys.exit(f"The guard did not stop the ping-pong: {len(recording.calls())} calls, {answer}.")


def main() -> None:
    with tempfile.TemporaryDirectory() as built:
        run(sys.executable, "-m", "build", "--outdir", built, cwd=ROOT)
        for python in sys.argv[1:]:
            for source in [*map(str, sorted(Path(built).iterdir())), GIT_URL]:
                try_python_package(python, source)
                print(f"ok  {python}  {source.removeprefix(built + '/')}")
    for package in packed_nodes().as_posix(), GIT_URL:
        try_nodes(partial(install_with_npm, package))
        print(f"ok  n8n  {package}")
    try_nodes(install_as_in_docker)
    print("ok  n8n  the steps of docker/Dockerfile")


if __name__ == "__main__":
    main()
