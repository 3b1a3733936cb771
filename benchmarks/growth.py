"""Whether the commands stay linear when a workflow, an execution or a team grows ten times."""

import json
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.table import Table

from benchmarks.process import usage_of
from tests.support import large_inputs

Case = tuple[str, str, Callable[[int], Any], int]


def cases() -> Iterator[Case]:
    for make in large_inputs.WORKFLOWS:
        yield "lint", make.__name__, make, 500
        yield "lint --fix --add-guard --diff", make.__name__, make, 500
    for make in large_inputs.RESULTS:
        yield "trace --html run.html", make.__name__, make, 1_000
        yield "record --out tests", make.__name__, make, 1_000
    for command in ("lint --add-guard --cloud --diff", "record --out tests"):
        yield command, "specialists", large_inputs.specialists, 100
    for shape in ("v2-tool", "v3-tool", "v3-workflow-guard"):
        for command in ("trace", "calibrate"):
            yield command, shape, partial(large_inputs.repeated, "ping-pong", shape), 50
    yield "build", "specialists", large_inputs.team_file, 2


def main() -> None:
    table = Table("Command", "Input", "Size", "Time", "Memory", "10x: time", "memory")
    table.title = "Processor time and peak memory, start-up included"
    for command, name, make, size in cases():
        usages = []
        for scale in (1, 10):
            with tempfile.TemporaryDirectory() as folder:
                path = Path(folder, "input.json")
                length = path.write_text(json.dumps(make(scale * size), indent=1))
                usages.append(usage_of(command, path))
        small, large = usages
        growth = (f"{after / before:.1f}x" for before, after in zip(small, large, strict=True))
        figures = f"{length / 1e6:.1f} MB", f"{large.seconds:.2f} s", f"{large.megabytes:.0f} MB"
        table.add_row(command, name, *figures, *growth)
    table.caption = "The figures are for the larger input. Linear is at most 10x."
    Console(width=120).print(table)
