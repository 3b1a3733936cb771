"""Times `hardwall trace` and `calibrate` against only parsing the same executions' JSON.

The recordings of the tests were used for tuning. If HARDWALL_KEPT names the folder that `teams`
filled, the executions of the public teams are timed too.
"""

import json
import lzma
import os
import re
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import redirect_stdout
from functools import cache, partial
from itertools import count, cycle, islice
from pathlib import Path
from typing import Any

import orjson

from benchmarks.process import usage_of
from benchmarks.timing import best_wall_and_cpu
from hardwall.cli.main import app
from hardwall.n8n.builders.ai_nodes import AGENT_TOOL
from hardwall.n8n.executions.node_runs import compact

_RECORDINGS = Path(__file__).parents[1] / "tests" / "runs"
_ID = re.compile(r'("(?:id|executionId)": ?")(\d+)(")')
_EXECUTIONS, _ROUNDS = 1000, 7
_COMMANDS = ("trace --format json", "trace", "calibrate")


def _recorded() -> Iterator[str]:
    """The recorded runs of every scenario and shape, over and over, each time with new ids."""
    runs = [
        [json.dumps(execution, separators=(",", ":")) for execution in run["executions"]]
        for path in sorted(_RECORDINGS.glob("*.json.xz"))
        for run in json.loads(lzma.decompress(path.read_bytes())).values()
    ]
    for number, run in zip(count(1), cycle(runs)):
        yield from (_ID.sub(rf"\g<1>{number}00\2\3", execution) for execution in run)


def _public(kept: Path) -> Iterator[str]:
    for path in sorted(kept.iterdir()):
        if AGENT_TOOL in (outcome := path.read_text()):
            yield from map(compact, json.loads(outcome)["executions"])


def _write(path: Path, executions: int, *, as_list: bool = False) -> Path:
    with path.open("w") as file:
        for number, execution in enumerate(islice(_recorded(), executions)):
            file.write((("," if number else "[") if as_list else "") + execution + "\n")
        file.write("]" * as_list)
    return path


def _parse(path: Path, loads: Callable[[bytes], object]) -> None:
    for each in sorted(path.iterdir()) if path.is_dir() else [path]:
        with each.open("rb") as file:
            for line in file:
                loads(line)


@cache
def _caches() -> list[Any]:
    modules = [module for name, module in sys.modules.items() if name.startswith("hardwall.")]
    return [each for m in modules for each in vars(m).values() if hasattr(each, "cache_clear")]


def _run(command: str, path: Path) -> None:
    with Path(os.devnull).open("w") as sink, redirect_stdout(sink):
        try:
            app([*command.split(), str(path)])
        except SystemExit as end:
            if end.code not in (0, 1):
                raise
    # A real command starts with nothing cached from an earlier round.
    for each in _caches():
        each.cache_clear()


def _compare(title: str, path: Path) -> None:
    runs = {f"{each.__name__}.loads": partial(_parse, path, each.loads) for each in (json, orjson)}
    runs |= {command: partial(_run, command, path) for command in _COMMANDS}
    best = dict(zip(runs, best_wall_and_cpu([*runs.values()], _ROUNDS), strict=True))
    print(f"{title:28}{'wall':>9}{'CPU':>9}   x json (wall, CPU)   x orjson (CPU)")
    (json_wall, json_cpu), (_, orjson_cpu) = best["json.loads"], best["orjson.loads"]
    for name, (wall, cpu) in best.items():
        ratios = f"{wall / json_wall:11.2f}{cpu / json_cpu:10.2f}{cpu / orjson_cpu:17.2f}"
        print(f"  {name:26}{wall * 1000:6.0f} ms{cpu * 1000:6.0f} ms{ratios}")


def _compare_layouts(title: str, executions: Iterator[str]) -> None:
    with tempfile.TemporaryDirectory() as name:
        lines, folder = Path(name, "runs.jsonl"), Path(name, "runs")
        folder.mkdir()
        with lines.open("wb") as file:
            for number, execution in enumerate(islice(executions, _EXECUTIONS)):
                file.write(f"{execution}\n".encode())
                (folder / f"{number}.json").write_bytes(execution.encode())
        files, megabytes = len([*folder.iterdir()]), lines.stat().st_size / 2**20
        print(f"{files:,} {title}, {megabytes:.0f} MB")
        _compare("As JSON Lines", lines)
        _compare("As a file each", folder)


def main() -> None:
    _compare_layouts("recorded executions", _recorded())
    if kept := os.environ.get("HARDWALL_KEPT"):
        _compare_layouts("executions of public teams", _public(Path(kept)))
    with tempfile.TemporaryDirectory() as name:
        print(f"Peak memory in MB{_EXECUTIONS:>35,}{10 * _EXECUTIONS:>9,}")
        for title, as_list in (("JSON Lines", False), ("one list", True)):
            sizes = _EXECUTIONS, 10 * _EXECUTIONS
            paths = [_write(Path(name, f"{size}.json"), size, as_list=as_list) for size in sizes]
            for command in ("trace --format json", "calibrate"):
                peaks = "".join(f"{usage_of(command, path).megabytes:9.0f}" for path in paths)
                print(f"  {f'{command}, {title}':41}{peaks}")
