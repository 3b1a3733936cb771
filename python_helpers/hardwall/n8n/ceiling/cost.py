"""A number of model calls, and how far it can be trusted."""

import operator
from collections.abc import Callable, Iterable
from typing import NamedTuple

# Python's own JSON reader refuses a number of more than 4,300 digits.
_TOO_MANY = 10**4000


class Cost(NamedTuple):
    """`calls` is the part that is known. `gap` says why there is more, if there is."""

    calls: int
    bounded: bool = True
    """Whether neither parallel calls nor a list of items can exceed `calls`."""
    gap: str | None = None
    doubt: str | None = None
    """Why it is not bounded, if that has another cause than those two."""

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
        if self.doubt is not None:
            return f"{calls}, and perhaps more, because {self.doubt}"
        return f"{calls}, and more with parallel calls or several items"

    def times(self, count: int) -> "Cost":
        """A count of zero keeps the doubts, since what is unknown may be the dearest choice."""
        return self if count == 1 else _checked(self.calls * count, *self[1:])


FREE = Cost(0)


def unknown(reason: str) -> Cost:
    return Cost(0, False, reason)


def total(costs: Iterable[Cost]) -> Cost:
    return _combined(costs, operator.add)


def dearest(costs: Iterable[Cost]) -> Cost:
    return _combined(costs, max)


def _combined(costs: Iterable[Cost], combine: Callable[[int, int], int]) -> Cost:
    found = FREE
    for cost in costs:
        if found is FREE:
            found = cost
        elif cost is not FREE:
            calls, bounded = combine(found.calls, cost.calls), found.bounded and cost.bounded
            found = _checked(calls, bounded, found.gap or cost.gap, found.doubt or cost.doubt)
    return found


def _checked(calls: int, bounded: bool, gap: str | None, doubt: str | None) -> Cost:
    if calls > _TOO_MANY:
        return Cost(_TOO_MANY, False, "the number is too large to write down")
    return Cost(calls, bounded, gap, doubt)
