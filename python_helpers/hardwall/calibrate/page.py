"""A calibration as one web page, with a few of its runs."""

from collections.abc import Sequence
from typing import NamedTuple

from hardwall.calibrate import advice
from hardwall.calibrate.calibration import Calibration
from hardwall.calibrate.evidence import Evidence
from hardwall.calibrate.report import limit_row
from hardwall.findings import Skipped
from hardwall.trace.reports.page import render, trace_page
from hardwall.trace.totals import Prices


class Bar(NamedTuple):
    """The turns that took one number of iterations."""

    iterations: int
    healthy: int
    others: int
    follows_gap: bool


def bars_of(agent: advice.AgentAdvice) -> list[Bar]:
    """Numbers that no turn took are left out, so a high limit squeezes and merges no bars."""
    healthy, others = agent.use.healthy, agent.use.others
    shown = {*healthy, *others, *filter(None, (agent.limit, agent.safe_limit))}
    first = min(shown)
    return [Bar(n, healthy[n], others[n], n > first and n - 1 not in shown) for n in sorted(shown)]


def page_of_runs(
    evidence: Evidence, prices: Prices, skipped: Sequence[Skipped], redacted: bool
) -> bytes:
    """One run has a page of its own."""
    if evidence.kinds.total() == 1:
        ((trace,),) = evidence.samples.values()
        return trace_page(trace, prices, skipped, redacted)
    return calibration_page(Calibration(evidence), prices, skipped, redacted)


def calibration_page(
    calibration: Calibration, prices: Prices, skipped: Sequence[Skipped], redacted: bool
) -> bytes:
    iterations = filter(None, (agent.suggestion for agent in calibration.agents))
    suggestions = *iterations, *calibration.guards, *calibration.timeouts
    return render(
        __name__,
        "calibration.html",
        calibration=calibration,
        rows=[limit_row(calibration, suggestion) for suggestion in suggestions],
        bars_of=bars_of,
        rule=advice,
        prices=prices,
        skipped=skipped,
        redacted=redacted,
    )
