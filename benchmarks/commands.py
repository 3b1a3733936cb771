"""The commands from the shell, start-up included, beside a peer where there is one."""

import json
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from rich.console import Console
from rich.table import Table

from benchmarks.messy import FAULTS, contract
from benchmarks.timing import best_wall_and_cpu

ROOT = Path(__file__).parents[1]
HARDWALL = str(Path(sys.executable).with_name("hardwall"))
# The least that a user would write to do the work of `hardwall check` with its peers.
PEER_CHECK = """
import json, sys, json_repair, jsonschema
validator = jsonschema.Draft202012Validator(json.load(open(sys.argv[1])))
for line in open(sys.argv[2]):
    print(validator.is_valid(json_repair.loads(json.loads(line))))
"""
CONTRACT = str(ROOT / "schemas/specialist-result.schema.json")
TEAM = str(ROOT / "examples/support-team.yaml")


def runner(*command: str) -> Callable[[Path], None]:
    def run(folder: Path) -> None:
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        if done.returncode > 1 or "Traceback" in done.stderr:
            raise SystemExit(f"{command} failed: {done.stderr}")

    return run


def checking(folder: Path, count: int) -> list[Callable[[Path], None]]:
    faults = [*FAULTS.values()]
    replies = (faults[n % len(faults)](contract(n, n % 4)) for n in range(count))
    name = f"{count}.jsonl"
    (folder / name).write_text("".join(json.dumps(reply) + "\n" for reply in replies))
    return [
        runner(HARDWALL, "check", name),
        runner(sys.executable, "-c", PEER_CHECK, CONTRACT, name),
    ]


def main() -> None:
    table = Table("Command", "Hardwall", "Peer", "Ratio", title="From the shell")
    table.caption = "The peer of check is json_repair plus jsonschema."
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        rows = {
            "python, doing nothing": [runner(sys.executable, "-c", "")],
            "import hardwall": [runner(sys.executable, "-c", "import hardwall")],
            "--help": [runner(HARDWALL, "--help")],
            "check, 1 reply": checking(folder, 1),
            "check, 20,000 replies": checking(folder, 20_000),
            "snippet normalize": [runner(HARDWALL, "snippet", "normalize")],
            "build, 3 specialists": [runner(HARDWALL, "build", TEAM, "--out", "workflows")],
        }
        for name, contenders in rows.items():
            runs = [partial(contender, folder) for contender in contenders]
            times = [wall for wall, _ in best_wall_and_cpu(runs, rounds=3)]
            ratio = [f"{times[1] / times[0]:.1f}x"] if len(times) > 1 else []
            table.add_row(name, *(f"{time * 1000:,.0f} ms" for time in times), *ratio)
    Console(width=110).print(table)
