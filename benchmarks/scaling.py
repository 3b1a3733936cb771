"""Whether the time to normalise a reply stays linear from 1 kB to 5 MB, whatever it holds."""

from collections.abc import Callable

from rich.console import Console
from rich.table import Table

import hardwall
from benchmarks.messy import FAULTS, contract
from benchmarks.timing import best_times, seconds_a_call

SIZES = {"1 kB": 1_000, "50 kB": 50_000, "500 kB": 500_000, "5 MB": 5_000_000}
OPENING = '{"status": "resolved", "summary": "'


def repeated(piece: str, head: str = "", tail: str = "") -> Callable[[int], str]:
    return lambda size: head + piece * (size // len(piece.encode())) + tail


TEXTS: dict[str, Callable[[int], str]] = {
    "rows in a fence": lambda size: FAULTS["fence"](contract(0, size // 150)),
    "rows as a Python dict": lambda size: FAULTS["Python dict"](contract(0, size // 100)),
    "one long summary": repeated("Envío listo.\\n", OPENING, '"}'),
    "prose": repeated("The order, as you asked, is on its way. "),
    "unmatched {": repeated("{"),
    "unmatched { in prose": repeated("a { b "),
    "unmatched [ in prose": repeated("see [ here "),
    "unmatched }": repeated("}"),
    "unmatched quotes": repeated('"'),
    "quotes in a summary": repeated('say "a", ', OPENING, '"}'),
    "inch marks in a summary": repeated('27", ', OPENING),
    "broken asides": repeated('{"a": oops} '),
    "small objects": repeated('{"a": 1} '),
    "open comments in prose": repeated("a [/*\n\n"),
    "blocks of code": repeated("```js\nrun({ a: b });\n```\n"),
    "repeated answers": repeated(f'Done: {OPENING}Sent."}}\n'),
    "unclosed tags": repeated("<think"),
    "reasoning blocks": repeated("<think>{</think>"),
}


def main() -> None:
    table = Table("Text", *SIZES, "Growth", title="Normalising, in nanoseconds a byte")
    table.caption = "Growth is the cost of a byte at 5 MB over that at 50 kB. Linear is 1."
    for name, make in TEXTS.items():
        costs = []
        for size in SIZES.values():
            text = make(size)
            if size < 100_000:
                [seconds] = best_times([hardwall.normalize], text, rounds=5)
            else:
                seconds = seconds_a_call(hardwall.normalize, text, 1)
            costs.append(seconds / len(text.encode()) * 1e9)
        table.add_row(name, *(f"{cost:,.0f}" for cost in costs), f"{costs[-1] / costs[1]:.2f}")
    Console(width=110).print(table)
