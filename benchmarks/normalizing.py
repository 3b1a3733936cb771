"""How many times as fast as json_repair plus jsonschema Hardwall normalises messy replies."""

import json
from collections.abc import Callable
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import json_repair
from jsonschema import Draft202012Validator
from rich.console import Console
from rich.table import Table

import hardwall
from benchmarks.messy import FAULTS, contract
from benchmarks.timing import best_times

ROOT = Path(__file__).parents[1]
OUTSIDE_REPLIES = ROOT.parent / "shared/replies"
SIZES = {"0.2 kB": 0, "2 kB": 20, "100 kB": 1000}
CONTRACT = Draft202012Validator(
    json.loads((ROOT / "schemas/specialist-result.schema.json").read_bytes())
)


def peer(reply: str) -> bool:
    return CONTRACT.is_valid(json_repair.loads(reply))


def speed_up(replies: list[str]) -> tuple[float, float]:
    """The ratio, and Hardwall's seconds for one reply."""

    def over_all(read: Callable[[str], Any]) -> Callable[[list[str]], Any]:
        return lambda batch: [*map(read, batch)]

    ours, theirs = best_times([over_all(hardwall.normalize), over_all(peer)], replies, rounds=5)
    return theirs / ours, ours / len(replies)


def outside_sets() -> dict[str, list[str]]:
    if not OUTSIDE_REPLIES.is_dir():
        return {}
    labelled, small = (
        [*map(json.loads, (OUTSIDE_REPLIES / name).read_bytes().splitlines())]
        for name in ("cases.jsonl", "small-model.jsonl")
    )
    texts = [case["input"] for case in labelled if isinstance(case["input"], str)]
    return {"labelled replies": texts, "a small model's replies": small}


def main() -> None:
    title = "Normalising, against json_repair plus jsonschema (above 1x, Hardwall is faster)"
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
    for name, replies in outside_sets().items():
        ratio, time = speed_up(replies)
        table.add_row(name, f"{ratio:.1f}x, {time * 1e6:,.0f} µs")
    Console(width=110).print(table)
