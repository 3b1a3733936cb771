"""A number of model calls, and how far it can be trusted."""

from collections.abc import Iterable
from typing import NamedTuple

# Python's own JSON reader refuses a number of more than 4,300 digits.
_TOO_MANY = 10**4000


class Cost(NamedTuple):
    """`calls` is the part that is known. `gap` says why there is more, if there is."""

    calls: int
    bounded: bool = True
    """Whether neither parallel calls nor a list of items can exceed `calls`."""
    gap: str | None = None

    @property
    def model_calls(self) -> int | None:
        return self.calls if self.gap is None else None

    def describe(self) -> str:
        if self.gap is not None:
            return f"no ceiling, because {self.gap}"
        digits = str(self.calls)
        number = f"{self.calls:,}" if len(digits) < 16 else f"about 10^{len(digits) - 1}"
        calls = f"{number} model {'call' if self.calls == 1 else 'calls'} for one message"
        if self.bounded:
            return f"at most {calls}"
        return f"{calls}, and more with parallel calls or several items"

    def times(self, count: int) -> "Cost":
        """A count of zero keeps the doubts, since what is unknown may be the dearest choice."""
        return self if count == 1 else _checked(self.calls * count, self.bounded, self.gap)


FREE = Cost(0)


def unknown(reason: str) -> Cost:
    return Cost(0, False, reason)


def total(costs: Iterable[Cost]) -> Cost:
    calls, bounded, gap = 0, True, None
    for cost in costs:
        calls, bounded, gap = calls + cost.calls, bounded and cost.bounded, gap or cost.gap
    return _checked(calls, bounded, gap)


def dearest(costs: Iterable[Cost]) -> Cost:
    calls, bounded, gap = 0, True, None
    for cost in costs:
        calls, bounded, gap = max(calls, cost.calls), bounded and cost.bounded, gap or cost.gap
    return Cost(calls, bounded, gap)


def _checked(calls: int, bounded: bool, gap: str | None) -> Cost:
    if calls > _TOO_MANY:
        return Cost(_TOO_MANY, False, "the number is too large to write down")
    return Cost(calls, bounded, gap)
