"""A trace for a terminal."""

from collections.abc import Iterator, Sequence
from typing import Literal

from hardwall.display import Paint, plain, unpainted
from hardwall.findings import counted
from hardwall.n8n.executions.outcomes import Outcome
from hardwall.n8n.executions.steps import ModelUsage, Step
from hardwall.trace.reports import wording
from hardwall.trace.reports.document import MAX_CHARACTERS, clipped
from hardwall.trace.rule import Diagnosis
from hardwall.trace.totals import Prices
from hardwall.trace.tracing import Trace

Detail = Literal["brief", "normal", "full"]

_SHOWN = {"brief": (4, 0), "normal": (10, 4), "full": (0, 0)}
"""How many of a long list of steps are shown from its start, and from its end. 0 is all."""
_TOP, _MIDDLE, _LAST = ("", ""), ("├─ ", "│  "), ("└─ ", "   ")
"""What stands before a step, and before the lines under it."""
_LABELS = "task", "topic", "reply", "error"
_EXCERPT = 100
_MOST_OUTCOMES = 10


def excerpt(value: object, most: int = _EXCERPT) -> str:
    text = value if type(value) is str and len(value) <= most else clipped(value, most) or ""
    return text if text.isprintable() else plain(" ".join(text.split()))


def table(rows: Sequence[Sequence[str]], paint: Paint) -> list[str]:
    """The first row is the heading, and the first column is text."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    layout = f"%-{widths[0]}s" + "".join([f"  %{width}s" for width in widths[1:]])
    heading, *lines = [layout % tuple(row) for row in rows]
    return [paint(heading, "dim"), *lines]


def trace_text(
    trace: Trace, prices: Prices | None = None, detail: Detail = "normal", paint: Paint = unpainted
) -> str:
    """`brief` shows only the specialists, and each finding in one line."""
    return "\n".join([*_TraceWriter(prices or {}, detail, paint).lines(trace), ""])


class _TraceWriter:
    def __init__(self, prices: Prices, detail: Detail, paint: Paint) -> None:
        self._prices, self._detail, self._paint = prices, detail, paint
        self._repeats: set[Step] = set()
        self._lost: set[Step] = set()
        self._lines: list[str] = []
        self._labels = {name: paint(f"{name}:", "dim") for name in _LABELS}
        self._model = paint("model", "dim")
        self._shown = _SHOWN[detail]
        self._most = MAX_CHARACTERS if detail == "full" else _EXCERPT

    def lines(self, trace: Trace) -> list[str]:
        paint, is_brief, lines = self._paint, self._detail == "brief", self._lines
        lines.append(self._heading(trace))
        self._lost = {
            s for each in trace.findings if each.rule == "lost-result" for s in each.evidence
        }
        self._add_steps(trace.tree, "", is_top=True)
        if trace.outcomes:
            lines += self._outcomes(trace.outcomes)
        if not is_brief and len(agents := trace.agents) > 1 and trace.totals.models:
            rows = [["Agent", "Turns", "Model calls", "Tool calls", "Tokens", "Time", "Cost"]]
            for key, totals in agents.items():
                rows.append(
                    [
                        plain(trace.label(key)),
                        f"{totals.turns:,}",
                        wording.calls_of(totals),
                        f"{totals.tool_calls:,}",
                        wording.tokens_of(totals),
                        wording.duration(totals.seconds),
                        wording.cost_of(totals, self._prices) if self._prices else "",
                    ]
                )
            lines += "", *table(rows if self._prices else [row[:-1] for row in rows], paint)
        if not is_brief and (trace.findings or trace.notes):
            lines.append("")
        for finding in trace.findings:
            lines += self._finding(finding)
        return lines + [paint("note    ", "dim") + plain(note) for note in trace.notes]

    def _heading(self, trace: Trace) -> str:
        title = (
            f"Execution {trace.id}" if trace.id else "Execution" if trace.workflows else "Output"
        )
        title += f" of {trace.workflow}" if trace.workflow else ""
        facts = [self._paint(trace.status, wording.tone(trace.status))] if trace.workflows else []
        facts += wording.spending(trace.totals, self._prices)
        facts += [wording.duration(trace.seconds)] if trace.seconds is not None else []
        return f"{self._paint(plain(title), 'bold')}: {' · '.join(facts)}"

    def _outcomes(self, outcomes: Sequence[Outcome]) -> Iterator[str]:
        """Of a long batch, the items that were simply handled are only counted."""
        paint, is_long = self._paint, len(outcomes) > _MOST_OUTCOMES and self._detail != "full"
        shown = [each for each in outcomes if each.unhandled or not (is_long and each.ok)]
        for outcome in shown:
            name = paint(plain(outcome.node), "bold")
            name += f", item {outcome.item + 1}" if len(outcomes) > 1 else ""
            left = plain(" · ".join(wording.left_by(outcome)))
            yield f"{name}  {paint(*wording.verdict_of(outcome))}  {left}".rstrip()
        if others := len(outcomes) - len(shown):
            yield paint(f"… {counted(others, 'item')} handled", "dim")

    def _add_steps(self, steps: Sequence[Step], stem: str, *, is_top: bool = False) -> None:
        shown: Sequence[Step | int] = steps
        first, last = self._shown
        if first and len(steps) > first + last + 1:
            shown = [*steps[:first], len(steps) - first - last, *steps[len(steps) - last :]]
        add = self._lines.append
        for step in shown:
            joint, below = _TOP if is_top else _LAST if step is shown[-1] else _MIDDLE
            if isinstance(step, int):
                more = f"… {counted(step, 'more step')}"
                hint = " (--full shows them)" if self._detail == "normal" else ""
                add(stem + joint + self._paint(more + hint, "dim"))
            elif step.usage:
                add(f"{stem}{joint}{self._model_line(step, step.usage)}")
                if step.error:
                    self._add_quote(stem + below, "error", step.error)
            else:
                add(f"{stem}{joint}{self._line(step)}")
                self._add_under(step, stem + below)

    def _model_line(self, step: Step, usage: ModelUsage) -> str:
        paint, facts = self._paint, wording.duration(step.seconds)
        if usage.input_tokens is not None:
            facts = f"{wording.tokens_of_call(usage)} · {facts}"
        if usage.model:
            facts = f"{plain(usage.model)} · {facts}"
        is_plain = step.state == "finished" and not (usage.hit_token_limit or step.model_guard)
        badges = "" if is_plain else self._badges(step)
        return f"{self._model}{badges}  {paint(facts, 'dim')}"

    def _badges(self, step: Step) -> str:
        line = ""
        for words, tone in wording.badges(step):
            line = f"{line}  {self._paint(plain(words), tone)}"
        return line

    def _line(self, step: Step) -> str:
        line = self._paint(plain(wording.name_of(step)), "bold") + self._badges(step)
        if step.arguments and ((step.kind == "tool" and not step.is_delegation) or not step.task):
            line += "  " + excerpt(step.arguments, self._most * 6 // 10)
        facts = wording.measures(step)
        return f"{line}  {self._paint(' · '.join(facts), 'dim')}" if facts else line

    def _add_under(self, step: Step, stem: str) -> None:
        if self._detail == "brief":
            holders = step.children if step.kind == "workflow" else [step]
            inner = [call for holder in holders for call in holder.children if call.is_delegation]
            self._add_steps(inner, stem)
            return
        bar = stem + "│ " if step.children else stem
        # A sub-workflow's agent mostly repeats the task and the reply of the call above it.
        is_repeat = step in self._repeats and self._detail != "full"
        is_relay = step.kind == "workflow" and len(step.children) == 1
        if is_relay and step.task and not step.contract.refusal and step not in self._lost:
            self._repeats.update(step.children)
        if step.task and not is_repeat and (step.kind != "tool" or step.is_delegation):
            self._add_quote(bar, "task", step.task)
        if step.guard and (topic := wording.topic_of(step)):
            self._add_quote(bar, "topic", topic)
        if not is_repeat and (ending := wording.ending_of(step)):
            self._add_quote(bar, "error" if step.error else "reply", ending)
        if step.children:
            self._add_steps(step.children, stem)

    def _add_quote(self, stem: str, label: str, value: object) -> None:
        self._lines.append(f"{stem}{self._labels[label]} {excerpt(value, self._most)}")

    def _finding(self, finding: Diagnosis) -> Iterator[str]:
        label = self._paint(f"{finding.severity:8}", wording.tone(finding.severity))
        yield f"{label}{self._paint(finding.rule, 'bold')}  {plain(wording.message_of(finding))}"
        if self._detail == "brief":
            return
        for step in finding.evidence[:3]:
            if words := wording.evidence_in(finding, step):
                name = self._paint(f"{plain(wording.name_of(step))}:", "dim")
                yield f"        {name} {excerpt(words, self._most)}"
        yield f"        Stop condition: {finding.stop_condition}. {finding.fix}"
