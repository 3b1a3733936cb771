"""The rule for each limit, and what the user is told of it."""

import math
from dataclasses import dataclass
from decimal import ROUND_CEILING, Context, Decimal
from typing import NamedTuple

from hardwall.calibrate.evidence import AgentUse, LimitUse
from hardwall.calibrate.limits import BUDGETS, TIMEOUT, Limit, allowed_by
from hardwall.findings import counted
from hardwall.trace.totals import AgentKey

MARGIN = 2
ENOUGH_RUNS = 20
MOST_AT_LIMIT = 0.05
# The Model Guard winds a turn down while there is still room for two calls, by its own estimate.
FACTOR = 3
_TIME_STEP, _SHORTEST_TIMEOUT = 30, 60
_SMALLEST_BUDGETS = {"maxModelCalls": 10, "maxTokens": 10_000, "maxCost": 0.01}


class Suggestion(NamedTuple):
    """A node's limit, or with no `node` the workflow's time-out in seconds.

    `highest` is a lower bound unless `is_exact`. The other fields are those of `LimitUse`.
    """

    workflow_id: str | None
    node: str | None
    setting: str
    current: float | None
    highest: float | None
    suggested: float
    healthy_runs: int
    is_exact: bool
    stopped_runs: int
    refused_need: float | None
    other_need: float
    unmeasured: str | None
    """Other work that the limit holds for, and that the runs may not show."""

    def objection(self, current: float | None) -> str | None:
        """Why the limit must not be lowered from `current`. None if it may, or would not be."""
        if self.suggested >= (allowed_by(self.setting, current) or 0):
            return None
        if self.stopped_runs:
            return f"because a limit stopped work in {counted(self.stopped_runs, 'run')}."
        if self.healthy_runs < ENOUGH_RUNS:
            known = "" if self.is_exact else " with an exact count"
            return (
                f"on {counted(self.healthy_runs, 'healthy run')}{known}. That takes {ENOUGH_RUNS}."
            )
        return self.unmeasured and f"because it also holds for {self.unmeasured}."


def suggestion_for(
    limit: Limit, current: float | None, use: LimitUse, unmeasured: str | None
) -> Suggestion | None:
    highest = use.highest.amount if use.highest else None
    # Refused work raises no limit: a runaway that invents new tasks looks just like it.
    if highest is not None:
        suggested = _fitting(limit[2], current, highest, use.other_need)
    elif current and (use.refused_need or 0) > current:
        suggested = 0
    else:
        return None
    # Stopped work needed an unknown amount, so no lower limit is known to be enough.
    if use.stopped_runs and current and current > suggested:
        suggested = current
    return Suggestion(
        *limit,
        current,
        highest,
        int(suggested) if suggested == int(suggested) else suggested,
        use.healthy_runs,
        use.highest is None or use.highest.is_exact,
        use.stopped_runs,
        use.refused_need,
        use.other_need,
        unmeasured,
    )


def _fitting(setting: str, current: float | None, highest: float, other_need: float) -> float:
    """Only a healthy run that lacks room raises a limit. No rounding or other run does."""
    now = math.inf if (allowed := allowed_by(setting, current)) is None else allowed
    if now < (highest * FACTOR if setting in (*BUDGETS, TIMEOUT) else highest + MARGIN):
        return with_room(setting, highest)
    return min(now, with_room(setting, max(highest, other_need)))


def with_room(setting: str, need: float) -> float:
    if setting == TIMEOUT:
        return max(math.ceil(need * FACTOR / _TIME_STEP) * _TIME_STEP, _SHORTEST_TIMEOUT)
    if setting not in BUDGETS:
        return need + MARGIN
    least = Decimal(str(max(FACTOR * need, _SMALLEST_BUDGETS[setting])))
    two_digits = Context(prec=2, rounding=ROUND_CEILING).plus(round(least, 9))
    return float(two_digits) if setting == "maxCost" else int(two_digits)


@dataclass
class AgentAdvice:
    key: AgentKey
    label: str
    use: AgentUse
    limit: int | None
    suggestion: Suggestion | None
    highest_run: str | None

    @property
    def highest(self) -> int | None:
        return max(self.use.healthy, default=None)

    @property
    def recommended(self) -> int | None:
        return int(self.suggestion.suggested) if self.suggestion else None

    @property
    def safe_limit(self) -> int | None:
        """`recommended`, unless the evidence is too thin to act on it."""
        is_safe = self.suggestion and not self.suggestion.objection(self.limit)
        return self.recommended if is_safe else None

    @property
    def share_at_limit(self) -> float:
        return self.use.at_limit / self.use.turns

    @property
    def is_flagged(self) -> bool:
        return self.share_at_limit > MOST_AT_LIMIT

    @property
    def warnings(self) -> list[str]:
        """Causes first."""
        use, found = self.use, []
        if use.cut_in_loops:
            found.append(
                f"It was cut off in {counted(use.cut_in_loops, 'turn')} that went round in a loop. "
                "Fix the loop: a higher limit only costs more."
            )
        if stopped := use.cut_off - use.cut_in_loops:
            found.append(
                f"It was cut off in {counted(stopped, 'turn')}, which hides the true need. "
                "If it was making progress, raise the limit and measure again."
            )
        if self.suggestion is None or not use.healthy:
            found.append("It was in no healthy run, so there is no recommendation.")
        elif (runs := self.suggestion.healthy_runs) < ENOUGH_RUNS:
            found.append(
                f"Only {counted(runs, 'healthy run')}: with under {ENOUGH_RUNS}, a rarer case may "
                "need more, so its limit is not lowered."
            )
        if self.is_flagged:
            found.append(
                f"{percent(self.share_at_limit)} of its turns are at the limit, which is over "
                f"{percent(MOST_AT_LIMIT)}."
            )
        return found


def percent(share: float) -> str:
    return "under 0.1%" if 0 < share < 0.001 else f"{share:.1%}".replace(".0%", "%")


def figure(number: float | None) -> str:
    return "-" if number is None else f"{number:,.6f}".rstrip("0").rstrip(".")
