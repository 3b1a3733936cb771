"""What `check_delegation` and `check_reply` cost for each delegation of a turn."""

from functools import partial

import hardwall
from benchmarks.messy import FAULTS, contract
from benchmarks.timing import best_wall_and_cpu
from hardwall.n8n import Json


def turn(delegations: int, reply: str) -> None:
    ledger: list[Json] = []
    for number in range(delegations):
        step = hardwall.check_delegation(ledger, "Orders", f"Track ML-{1000 + number}.", "parcels")
        if hardwall.check_reply(ledger, step, reply)["rule"]:
            raise SystemExit("A healthy delegation was refused, so its time means nothing.")


def main() -> None:
    replies = {
        "a sentence": "It arrives on Friday.",
        "100 kB of prose": "It left the depot, and arrives on Friday. " * 2400,
        "a contract": FAULTS["fence"](contract(1, 0)),
        "a contract of 100 kB": FAULTS["fence"](contract(1, 1000)),
    }
    print(f"{'For each delegation, of':26}{1:>10}{24:>10}")
    for name, reply in replies.items():
        runs = {count: partial(turn, count, reply) for count in (1, 24)}
        times = zip(runs, best_wall_and_cpu([*runs.values()], rounds=5), strict=True)
        print(f"{name:26}" + "".join(f"{cpu / count * 1000:7.2f} ms" for count, (_, cpu) in times))
