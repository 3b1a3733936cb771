"""Times contenders in turns and keeps each one's best round, so that noise hits them alike."""

import time
from collections.abc import Callable
from typing import Any

ROUND_SECONDS = 0.01


def seconds_a_call(function: Callable[[Any], Any], value: Any, calls: int) -> float:
    start = time.perf_counter()
    for _ in range(calls):
        function(value)
    return (time.perf_counter() - start) / calls


def best_times(functions: list[Callable[[Any], Any]], value: Any, rounds: int = 9) -> list[float]:
    calls = [1 + int(ROUND_SECONDS / seconds_a_call(function, value, 1)) for function in functions]
    times = [
        [seconds_a_call(function, value, n) for function, n in zip(functions, calls, strict=True)]
        for _ in range(rounds)
    ]
    return [min(own) for own in zip(*times, strict=True)]
