"""Times contenders in turns and keeps each one's best round, so that noise hits them alike."""

import resource
import time
from collections.abc import Callable, Sequence
from operator import sub
from typing import Any


def seconds_a_call(function: Callable[[Any], Any], value: Any, calls: int) -> float:
    start = time.process_time()
    for _ in range(calls):
        function(value)
    return (time.process_time() - start) / calls


def best_times(
    functions: list[Callable[[Any], Any]], value: Any, rounds: int = 9, seconds: float = 0.01
) -> list[float]:
    """Each function's processor time for one call. A turn lasts about `seconds`."""
    calls = [1 + int(seconds / max(seconds_a_call(each, value, 1), 1e-7)) for each in functions]
    times = [
        [seconds_a_call(function, value, n) for function, n in zip(functions, calls, strict=True)]
        for _ in range(rounds)
    ]
    return [min(own) for own in zip(*times, strict=True)]


def over_all(function: Callable[[Any], Any]) -> Callable[[list[Any]], Any]:
    return lambda values: [*map(function, values)]


def best_wall_and_cpu(runs: Sequence[Callable[[], Any]], rounds: int) -> list[tuple[float, float]]:
    """For work that is long enough to time once a round. It counts child processes too."""

    def clocks() -> tuple[float, float]:
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.perf_counter(), time.process_time() + children.ru_utime + children.ru_stime

    best = [(float("inf"), float("inf"))] * len(runs)
    for number, run in [*enumerate(runs)] * rounds:
        start = clocks()
        run()
        wall, cpu = map(sub, clocks(), start)
        best[number] = min(best[number][0], wall), min(best[number][1], cpu)
    return best
