"""A run as one web page, which has no script and loads nothing."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

import jinja2

from hardwall.findings import Skipped, counted
from hardwall.n8n.executions.steps import Step
from hardwall.trace.reports import wording
from hardwall.trace.reports.document import MAX_CHARACTERS, clipped
from hardwall.trace.totals import Prices
from hardwall.trace.tracing import Trace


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


def trace_page(trace: Trace, prices: Prices, skipped: Sequence[Skipped], redacted: bool) -> bytes:
    return render(
        __name__, "page.html", trace=trace, prices=prices, skipped=skipped, redacted=redacted
    )


def render(module: str, template: str, **values: Any) -> bytes:
    """A template of the package of `module`, which may build on those of a run."""
    packages = [name.rpartition(".")[0] for name in (module, __name__)]
    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader(list(map(jinja2.PackageLoader, packages))),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(
        values,
        words=wording,
        clipped=clipped,
        most_characters=MAX_CHARACTERS,
        counted=counted,
        date=lambda time: datetime.fromtimestamp(time / 1000, UTC).strftime("%Y-%m-%d %H:%M UTC"),
        Timeline=Timeline,
    )
    environment.filters["figure"] = "{:,}".format
    return environment.get_template(template).render().encode(errors="replace")
