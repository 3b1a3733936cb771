"""Installs the packages as users would, outside the checkout, and runs them: `make installs`.

The git URL installs the last commit. Name another interpreter with PYTHON=python3.13.
"""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from examples.scenarios import ESCALATION, PING_PONG
from examples.variants import load_guarded_team
from hardwall.testing import N8n, start_n8n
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


@contextmanager
def n8n_with(source: str) -> Iterator[N8n]:
    """An n8n whose nodes were installed with the command in the manual."""
    with tempfile.TemporaryDirectory() as home:
        nodes = Path(home, ".n8n/nodes")
        nodes.mkdir(parents=True)
        install = "install", "--prefix", nodes, "--legacy-peer-deps", source
        run(sys.executable, "-m", "scripts.npm", *install, cwd=ROOT)
        with start_n8n(env={"N8N_USER_FOLDER": home}) as n8n:
            yield n8n


def try_nodes(source: str) -> None:
    with n8n_with(source) as n8n:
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
        try_nodes(package)
        print(f"ok  n8n  {package}")


if __name__ == "__main__":
    main()
