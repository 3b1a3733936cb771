"""Compares n8n alone, the nodes and the Cloud path with a real model."""

import json
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from pathlib import Path

import click
import orjson
from rich import box
from rich.console import Console
from rich.table import Table

from evals.judging import HALVES, cases
from evals.relay import KEY, Model
from evals.running import Result, run
from evals.teams import SETUPS
from hardwall.files.writing import write_file
from hardwall.testing import HarnessError, start_n8n
from scripts.pack import packed_nodes

_SUMS: dict[str, Callable[[Result], int]] = {
    "Right outcomes": lambda result: result.is_right,
    "False claims, unflagged": lambda result: bool(result.false_claims) and not result.is_flagged,
    "False claims, flagged": lambda result: bool(result.false_claims) and result.is_flagged,
    "Runs flagged": lambda result: result.is_flagged,
    "Runs with no answer": lambda result: not result.answer,
    "Model calls": lambda result: len(result.exchanges),
    "Tokens": lambda result: sum(exchange.tokens for exchange in result.exchanges),
}


def table(title: str, results: dict[str, list[Result]]) -> Table:
    table = Table("", *results, title=title, box=box.MARKDOWN)
    for name, count in _SUMS.items():
        table.add_row(name, *(f"{sum(map(count, runs)):,}" for runs in results.values()))
    most = (max(len(result.exchanges) for result in runs) for runs in results.values())
    table.add_row("Most model calls in a run", *map(str, most))
    return table


@click.command(help=f"{__doc__} An API key goes in {KEY}.")
@click.option("--url", required=True, help="OpenAI-compatible, such as http://127.0.0.1:8080/v1.")
@click.option("--model", "name", required=True, help="The model's name.")
@click.option("--options", default="{}", help="JSON to add to each request, such as a temperature.")
@click.option("--half", "halves", type=click.Choice(HALVES), multiple=True, default=HALVES)
@click.option(
    "--setup", "setups", type=click.Choice(list(SETUPS)), multiple=True, default=[*SETUPS]
)
@click.option("--reuse", is_flag=True, help="Give a kept reply again for the same request.")
@click.option("--out", type=Path, default=Path("build/eval"), help="For the runs, to be read.")
def main(
    url: str,
    name: str,
    options: str,
    halves: Sequence[str],
    setups: Sequence[str],
    reuse: bool,
    out: Path,
) -> None:
    (out / "replies").mkdir(parents=True, exist_ok=True)
    model = Model(url, name, json.loads(options), out / "replies" if reuse else None)
    chosen = [case for case in cases() if case.half in halves]

    def results_of(setup: str) -> list[Result]:
        results = []
        for result in run(n8n, setup, model, chosen):
            case, verdict = result.case, {key: count(result) for key, count in _SUMS.items()}
            file = out / f"{case.half} - {case.kind} - {setup}.json"
            write_file(file, orjson.dumps(verdict | asdict(result), option=orjson.OPT_INDENT_2))
            print(f"{'right' if result.is_right else 'wrong'}  {file}", file=sys.stderr)
            results.append(result)
        return results

    try:
        with start_n8n(packages=[packed_nodes()]) as n8n, ThreadPoolExecutor() as threads:
            results = dict(zip(setups, threads.map(results_of, setups), strict=True))
    except HarnessError as error:
        sys.exit(str(error))
    for half in halves:
        part = {setup: [r for r in runs if r.case.half == half] for setup, runs in results.items()}
        Console().print(table(f"{name}: {len(part[setups[0]])} messages to {half} on", part))


if __name__ == "__main__":
    main()
