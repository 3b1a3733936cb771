"""How many times as fast as json_repair plus jsonschema Hardwall reads replies."""

import json
from collections.abc import Callable
from functools import partial
from itertools import chain
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import json_repair
from jsonschema import Draft202012Validator
from rich.console import Console
from rich.table import Table

import hardwall
from benchmarks.halves import HALF, is_in_half
from benchmarks.messy import FAULTS, contract
from benchmarks.timing import best_times, over_all

ROOT = Path(__file__).parents[1]
OUTSIDE_REPLIES = ROOT.parent / "shared/replies"
WRITTEN_SETS = "cases.jsonl", "faults.jsonl", "small-model.jsonl"
# Unedited replies of ibm-granite/granite-4.0-350m, asked for the contract on ten tasks under four
# system messages, with 130 tokens at most. Never tune on them: they are timed whole.
UNSEEN_REPLIES = Path(__file__).with_name("granite-replies.jsonl")
SIZES = {"0.2 kB": 0, "2 kB": 20, "100 kB": 1000}
CONTRACT = Draft202012Validator(
    json.loads((ROOT / "schemas/specialist-result.schema.json").read_bytes())
)


Reading = tuple[Callable[[str], Any], Callable[[str], Any], str]
"""Hardwall's reader, the peer's, and a reply."""


def peer(validator: Draft202012Validator, reply: str) -> bool:
    return validator.is_valid(json_repair.loads(reply))


def speed_up(replies: list[str]) -> tuple[float, float]:
    """The ratio, and Hardwall's seconds for one reply."""
    readers = [over_all(hardwall.normalize), over_all(partial(peer, CONTRACT))]
    ours, theirs = best_times(readers, replies, rounds=5)
    return theirs / ours, ours / len(replies)


def readings_in(file: Path) -> list[Reading]:
    """The texts of one half of a file. One that comes with a schema is extracted."""
    readings: list[Reading] = []
    for case in map(json.loads, file.read_bytes().splitlines()):
        reply, schema = (
            (case, None) if isinstance(case, str) else (case["input"], case.get("schema"))
        )
        if isinstance(reply, str) and (file == UNSEEN_REPLIES or is_in_half(reply)):
            ours = partial(hardwall.extract, schema=schema) if schema else hardwall.normalize
            validator = Draft202012Validator(schema) if schema else CONTRACT
            readings.append((ours, partial(peer, validator), reply))
    return readings


def written_table() -> Table:
    title = f"Reading model-written replies, {HALF}"
    table = Table("Set", "Replies", "Hardwall", "Whole set", "Geometric mean", title=title)
    files = UNSEEN_REPLIES, *(OUTSIDE_REPLIES / name for name in WRITTEN_SETS)
    sets = {file.name: readings_in(file) for file in files if file.exists()}
    times = {
        name: [best_times(readers, reply, seconds=3e-4) for *readers, reply in readings]
        for name, readings in sets.items()
    }
    for name, pairs in (times | {"all": [*chain(*times.values())]}).items():
        ours, theirs = map(sum, zip(*pairs, strict=True))
        mean = geometric_mean(slow / quick for quick, slow in pairs)
        cells = f"{ours / len(pairs) * 1e6:.0f} µs", f"{theirs / ours:.2f}x", f"{mean:.2f}x"
        table.add_row(name, str(len(pairs)), *cells)
    return table


def generated_table() -> Table:
    title = "Reading generated replies, which were tuned on"
    table = Table("Fault", *SIZES, title=title, min_width=len(title))
    rows = []
    for name, spoil in FAULTS.items():
        batches = [
            [spoil(contract(seed, n)) for seed in range(1 if n > 99 else 8)] for n in SIZES.values()
        ]
        accepted = {
            hardwall.normalize(reply)["hardwall"]["ok"] for batch in batches for reply in batch
        }
        if accepted != {name != "cut short"}:
            raise SystemExit(f"Hardwall misread '{name}', so its time means nothing.")
        rows.append([speed_up(batch) for batch in batches])
        table.add_row(name, *(f"{ratio:.1f}x, {time * 1e6:,.0f} µs" for ratio, time in rows[-1]))
    table.add_section()
    means = (geometric_mean(ratio for ratio, _ in column) for column in zip(*rows, strict=True))
    table.add_row("geometric mean", *(f"{mean:.1f}x" for mean in means))
    return table


def main() -> None:
    console = Console(width=110)
    console.print("Against json_repair plus jsonschema. Above 1x, Hardwall is faster.")
    console.print(written_table())
    console.print(generated_table())
