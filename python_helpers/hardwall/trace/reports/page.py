"""Runs and their calibration as one web page, which has no script and loads nothing."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import NamedTuple

import jinja2

from hardwall.calibrate.calibration import AgentAdvice, Calibration
from hardwall.calibrate.report import suggestion_cells
from hardwall.findings import counted
from hardwall.n8n.executions.steps import Step
from hardwall.trace.reports import wording
from hardwall.trace.reports.document import clipped
from hardwall.trace.totals import Prices
from hardwall.trace.tracing import Trace

_MOST_COLUMNS = 24


class Timeline:
    """Where each step of a run lies, and which are worth opening."""

    def __init__(self, trace: Trace, number: int) -> None:
        steps = trace.steps()
        self.anchors = {step: f"r{number}s{index}" for index, step in enumerate(steps)}
        self.flagged = {step for finding in trace.findings for step in finding.evidence}
        self.is_long = len(steps) > 24
        times = [time for step in steps for time in (step.start, step.end) if time]
        self._start, self._end = min(times, default=0), max(times, default=0)
        self.seconds = (self._end - self._start) / 1000

    def bar(self, step: Step) -> tuple[str, str] | None:
        """Its left edge and width, in percent."""
        if not (step.start and self.seconds) or step.state == "not-run":
            return None
        left = (step.start - self._start) / self.seconds / 10
        width = ((step.end or self._end) - step.start) / self.seconds / 10
        return f"{left:.2f}", f"{width:.2f}"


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


def page(
    traces: Sequence[Trace], calibration: Calibration | None, prices: Prices, *, redacted: bool
) -> bytes:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__ or ""),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(
        words=wording,
        clipped=clipped,
        counted=counted,
        date=lambda time: datetime.fromtimestamp(time / 1000, UTC).strftime("%Y-%m-%d %H:%M UTC"),
        histogram=histogram,
        prices=prices,
        suggestion_cells=suggestion_cells,
        Timeline=Timeline,
    )
    template = environment.get_template("page.html")
    html = template.render(traces=traces, calibration=calibration, redacted=redacted)
    return html.encode(errors="replace")
