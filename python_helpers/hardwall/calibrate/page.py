"""A calibration as one web page, with a few of its runs."""

from typing import NamedTuple

from hardwall.calibrate.calibration import AgentAdvice, Calibration
from hardwall.calibrate.evidence import Evidence
from hardwall.calibrate.report import suggestion_cells
from hardwall.trace.reports.page import render, trace_page
from hardwall.trace.totals import Prices

_MOST_COLUMNS = 24


class Column(NamedTuple):
    label: str
    healthy: int
    others: int
    is_limit: bool
    is_recommended: bool


def histogram(advice: AgentAdvice) -> list[Column]:
    use = advice.use
    top = max(*use.healthy, *use.others, advice.limit or 0, advice.recommended or 0)
    width = -(-top // _MOST_COLUMNS)
    spans = [range(first, first + width) for first in range(1, top + 1, width)]
    return [
        Column(
            str(span[-1]),
            sum(count for made, count in use.healthy.items() if made in span),
            sum(count for made, count in use.others.items() if made in span),
            (advice.limit or 0) in span,
            (advice.recommended or 0) in span,
        )
        for span in spans
    ]


def page_of_runs(evidence: Evidence, prices: Prices, *, redacted: bool) -> bytes:
    """One run has a page of its own."""
    if len(evidence.samples) == 1:
        return trace_page(evidence.samples[0], prices, redacted=redacted)
    return calibration_page(Calibration(evidence), prices, redacted=redacted)


def calibration_page(calibration: Calibration, prices: Prices, *, redacted: bool) -> bytes:
    return render(
        __name__,
        "calibration.html",
        calibration=calibration,
        histogram=histogram,
        suggestion_cells=suggestion_cells,
        prices=prices,
        redacted=redacted,
    )
