"""`hardwall lint` from the shell: against FlowLint on a collection, on one file, and at size.

HARDWALL_WORKFLOWS is a folder of exported workflows, such as a clone of
ScraperNode/awesome-n8n-templates. HARDWALL_FLOWLINT is a folder in which
`npm install @replikanti/flowlint-core` was run.
"""

import json
import os
import pty
import shutil
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from functools import partial
from pathlib import Path

from benchmarks.timing import best_wall_and_cpu
from hardwall.n8n import Json

ROUNDS = 5
HARDWALL = [sys.executable, "-m", "hardwall", "lint"]
# FlowLint is a library, so this is the least that a command around it would do. It prints nothing.
FLOWLINT = """
import fs from 'node:fs';
import { defaultConfig, parseN8n, runAllRules } from '@replikanti/flowlint-core';
const folder = process.argv[1];
for (const name of fs.readdirSync(folder, { recursive: true })) {
  if (!name.endsWith('.json')) continue;
  const path = `${folder}/${name}`;
  try {
    runAllRules(parseN8n(fs.readFileSync(path, 'utf8')), { path, cfg: defaultConfig });
  } catch {}
}
"""


def run(command: list[str], cwd: str | None = None) -> None:
    """With a terminal as stderr for the progress bar."""

    def drain() -> None:
        with suppress(OSError):
            while os.read(screen, 65536):
                pass

    screen, terminal = pty.openpty()
    reader = threading.Thread(target=drain)
    reader.start()
    done = subprocess.run(command, cwd=cwd, stdout=subprocess.DEVNULL, stderr=terminal, check=False)
    os.close(terminal)
    reader.join()
    os.close(screen)
    if done.returncode not in ((0,) if cwd else (0, 1)):
        sys.exit(f"{command[0]} ended with exit {done.returncode}.")


def team(size: int, *, deep: bool) -> Json:
    """An agent and its specialists: each a tool of the one before, or all of the first."""
    kinds = ["agent", *["agentTool"] * (size - 1)]
    nodes = [
        {"name": f"A{n}", "type": f"@n8n/n8n-nodes-langchain.{kind}", "typeVersion": 3}
        for n, kind in enumerate(kinds)
    ]
    connections = {
        f"A{n}": {"ai_tool": [[{"node": f"A{n - 1 if deep else 0}"}]]} for n in range(1, size)
    }
    return {"name": "Large", "nodes": nodes, "connections": connections}


def compare() -> None:
    folder, peer = os.environ.get("HARDWALL_WORKFLOWS", ""), os.environ.get("HARDWALL_FLOWLINT", "")
    package, node = Path(peer, "node_modules/@replikanti/flowlint-core"), shutil.which("node")
    needs = {
        "HARDWALL_WORKFLOWS, a folder of exported workflows": folder and Path(folder).is_dir(),
        "HARDWALL_FLOWLINT, a folder with @replikanti/flowlint-core installed": package.is_dir(),
        "Node.js on PATH": node,
    }
    if missing := [need for need, is_met in needs.items() if not is_met]:
        print(f"  The comparison with FlowLint needs {' and '.join(missing)}.")
        return
    folder = str(Path(folder).resolve())
    runs = [
        partial(run, [str(node), "--input-type=module", "--eval", FLOWLINT, folder], peer),
        partial(run, [*HARDWALL, folder]),
        partial(run, [*HARDWALL, folder, "--format", "json"]),
    ]
    theirs, *ours = best_wall_and_cpu(runs, ROUNDS)
    version = json.loads((package / "package.json").read_bytes())["version"]
    print(f"  collection, FlowLint {version:12}{theirs[0]:7.2f} s wall {theirs[1]:7.2f} s CPU")
    for form, (wall, cpu) in zip(("text", "JSON"), ours, strict=True):
        ratios = f"{wall / theirs[0]:.2f} and {cpu / theirs[1]:.2f} of FlowLint's"
        print(f"  collection, Hardwall {form:12}{wall:7.2f} s wall {cpu:7.2f} s CPU  ({ratios})")


def main() -> None:
    print(f"Linting from the shell, best of {ROUNDS}")
    compare()
    with tempfile.TemporaryDirectory() as scratch:
        examples = Path(__file__).parents[1] / "examples/support-team"
        files = {name: examples / name for name in ("triage.json", "billing.json")}
        for size, deep in (5_000, False), (20_000, False), (1_000, True), (5_000, True):
            label = f"{size:,} {'levels' if deep else 'specialists'}"
            files[label] = Path(scratch, f"{size}.json")
            files[label].write_text(json.dumps(team(size, deep=deep)))
        for label, path in files.items():
            ((wall, cpu),) = best_wall_and_cpu([partial(run, [*HARDWALL, str(path)])], ROUNDS)
            print(f"  {label:33}{wall:7.2f} s wall {cpu:7.2f} s CPU")
