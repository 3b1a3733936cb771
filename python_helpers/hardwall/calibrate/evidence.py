"""Gathers what many runs show, in memory that does not grow with their number."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from hardwall.calibrate.limits import Limit, timeout_of
from hardwall.calibrate.needs import Need, needs_of
from hardwall.findings import Severity, counted
from hardwall.n8n.executions.steps import Step, walk
from hardwall.n8n.workflows.graph import Graph
from hardwall.trace.reports.document import clipped
from hardwall.trace.rule import Diagnosis
from hardwall.trace.totals import AgentKey
from hardwall.trace.tracing import Trace

_SAMPLE_RUNS, _SAMPLES = 30, 3
_LOOPS = ("ping-pong", "repeated-call", "retry-after-terminal")
"""Even as a hint, a loop spends calls that no limit should make room for."""
_LOOP_REASONS = ("ignored_refusal", "repeated_call")
_REFUSED_WORK = "refused-work"


@dataclass
class AgentUse:
    """Turns by their number of iterations."""

    healthy: Counter[int] = field(default_factory=Counter)
    others: Counter[int] = field(default_factory=Counter)
    at_limit: int = 0
    cut_off: int = 0
    cut_in_loops: int = 0

    @property
    def turns(self) -> int:
        return self.healthy.total() + self.others.total()


@dataclass
class LimitUse:
    """What the runs asked of one limit."""

    highest: Need | None = None
    """The most that a healthy run asked, and `highest_run` is that execution's id."""
    highest_run: str | None = None
    healthy_runs: int = 0
    """The healthy runs in which every amount was exact."""
    stopped_runs: int = 0
    """The runs in which some limit stopped this work, with no sign of a loop."""
    refused_need: float | None = None
    """The least that would have served the new work that a limit refused."""
    other_need: float = 0
    """The most that finished work asked in any other run, which a lower limit would cut."""


@dataclass
class Bounce:
    """Cases that one of two specialists rejected and the other was then given."""

    cases: int = 0
    both_rejected: int = 0
    samples: list[str] = field(default_factory=list)


class Kind(NamedTuple):
    """What makes inputs alike, so that a few can stand for all."""

    has_data: bool
    rules: frozenset[str]


class Evidence:
    def __init__(self, *, keeps_samples: bool = False) -> None:
        self.kinds: Counter[Kind] = Counter()
        self.samples: dict[Kind, list[Trace]] = {}
        self._room = _SAMPLE_RUNS if keeps_samples else 0
        self.runs = self.healthy_runs = self.incomplete = self.unfinished = 0
        self._without_data = self._without_agent = self._copied = self._retries = 0
        self.findings: Counter[str] = Counter()
        """The number of runs that have each."""
        self.causes: Counter[str] = Counter()
        """The runs that are not healthy, by their first finding. `examples` has one of each."""
        self.examples: dict[str, Diagnosis] = {}
        self.agents: dict[AgentKey, AgentUse] = defaultdict(AgentUse)
        self.limits: dict[Limit, LimitUse] = defaultdict(LimitUse)
        self.called: set[AgentKey] = set()
        self.bounces: dict[tuple[str, str], Bounce] = defaultdict(Bounce)
        self.spent_budgets: Counter[str] = Counter()
        """The runs in which a budget ran out with no sign of a loop, by the code of that reason."""
        self.roots: dict[str | None, None] = {}
        self.workflows: dict[str | None, Graph] = {}
        """The newest version of each."""
        self._dates: dict[str | None, float] = {}

    @property
    def left_out(self) -> list[str]:
        """A sentence for each kind of input that is in no figure."""
        reasons = [
            (self._without_data, "input", " with no run data"),
            (self._without_agent, "execution", " in which no agent ran"),
            (self._copied, "copied output", ", since only an execution holds the iterations"),
            (self._retries, "retried execution", ", so that no work counts twice"),
        ]
        return [f"The figures leave out {counted(n, noun)}{why}." for n, noun, why in reasons if n]

    def add(self, trace: Trace) -> None:
        if self._room or self.samples:
            self._add_sample(trace)
        if not trace.workflows:
            self._copied += 1
        elif not trace.has_data:
            self._without_data += 1
            self._add_finished(trace, [])
        elif trace.retry_of:
            # A retry holds only the end of the work. What it needed still counts.
            self._retries += 1
            self._add_workflows(trace)
            turns = [step for step in walk(trace.tree) if step.kind == "agent"]
            self._add_finished(trace, turns)
            self._add_stops(trace, turns, _looped(trace, turns))
        elif not (trace.tree or trace.findings):
            self._without_agent += 1
            self._add_finished(trace, [])
        else:
            self._add_run(trace)

    def _add_sample(self, trace: Trace) -> None:
        kind = Kind(trace.has_data, frozenset(finding.rule for finding in trace.findings))
        self.kinds[kind] += 1
        if self._room and self.kinds[kind] <= _SAMPLES:
            self._room -= 1
            self.samples.setdefault(kind, []).append(trace)

    def _add_run(self, trace: Trace) -> None:
        faults = [f for f in trace.findings if f.severity is not Severity.HINT or f.rule in _LOOPS]
        is_healthy = trace.status == "success" and not faults
        self.runs += 1
        self.healthy_runs += is_healthy
        self.unfinished += not (is_healthy or faults)
        for rule in sorted({finding.rule for finding in trace.findings}):
            self.findings[rule] += 1
        if faults:
            self.causes[faults[0].rule] += 1
            self.examples.setdefault(faults[0].rule, faults[0])
        self._add_workflows(trace)
        calls = [step for step in walk(trace.tree) if step.kind != "model"]
        self.incomplete += any(call.has_gap for call in calls)
        self.called.update([(call.workflow_id, call.name) for call in calls])
        turns = [call for call in calls if call.kind == "agent"]
        looped = _looped(trace, turns) if faults else set()
        for turn in turns:
            if made := turn.iterations:
                self._add_turn(turn, made, is_healthy, looped)
        if is_healthy:
            self._add_healthy(trace, needs_of(trace, turns))
        else:
            self._add_finished(trace, turns)
            self._add_stops(trace, turns, looped)
        for first, second in trace.bounces:
            self._add_bounce(first, second)

    def _add_workflows(self, trace: Trace) -> None:
        for workflow_id, graph in trace.workflows.items():
            if (trace.start or 0) >= self._dates.get(workflow_id, 0):
                self.workflows[workflow_id], self._dates[workflow_id] = graph, trace.start or 0
        if not trace.is_sub_execution:
            self.roots[next(iter(trace.workflows))] = None

    def _add_turn(self, turn: Step, made: int, is_healthy: bool, looped: set[Step]) -> None:
        use, is_cut = self.agents[turn.workflow_id, turn.name], _is_cut(turn)
        (use.healthy if is_healthy else use.others)[made] += 1
        use.cut_off += is_cut
        use.cut_in_loops += is_cut and _has_below(turn, looped)
        use.at_limit += is_cut or (turn.max_iterations is not None and made >= turn.max_iterations)

    def _add_healthy(self, trace: Trace, needs: Iterable[Need]) -> None:
        exact: dict[Limit, bool] = {}
        for need in needs:
            use = self.limits[need.limit]
            # Of two equal amounts, the one that may have been higher is kept.
            if not use.highest or (need.amount, use.highest.is_exact) > (
                use.highest.amount,
                need.is_exact,
            ):
                use.highest, use.highest_run = need, trace.id
            exact[need.limit] = need.is_exact and exact.get(need.limit, True)
        for limit, is_exact in exact.items():
            self.limits[limit].healthy_runs += is_exact

    def _add_finished(self, trace: Trace, turns: list[Step]) -> None:
        """A turn that got to its own answer would lose it under a limit that it passes."""
        finished = [turn for turn in turns if turn.state == "finished" and not turn.wound_down]
        for limit, amount, _ in needs_of(trace, finished):
            use = self.limits[limit]
            # A run that failed may have hung for any length of time.
            if amount > use.other_need and (limit[1] or trace.status == "success"):
                use.other_need = amount

    def _add_stops(self, trace: Trace, turns: list[Step], looped: set[Step]) -> None:
        """Work that a limit stopped needed more than it got, unless it was a loop."""
        is_timed_out = _is_timed_out(trace)
        ended = (turn for turn in turns if is_timed_out or _is_cut(turn) or _spent_budget(turn))
        stopped = {turn for turn in ended if not _has_below(turn, looped)}
        for reason in set(filter(None, map(_spent_budget, stopped))):
            self.spent_budgets[reason] += 1
        if refused := _evidence(trace, [_REFUSED_WORK]):
            for limit, amount, _ in needs_of(trace, _holding(turns, refused)):
                use = self.limits[limit]
                use.refused_need = max(use.refused_need or 0, amount)
        if stopped := stopped | refused:
            for limit in {need.limit: None for need in needs_of(trace, _holding(turns, stopped))}:
                self.limits[limit].stopped_runs += 1

    def _add_bounce(self, first: Step, second: Step) -> None:
        bounce = self.bounces[min(first.name, second.name), max(first.name, second.name)]
        bounce.cases += 1
        bounce.both_rejected += second.status == "out_of_scope"
        sample = clipped(first.task, 300)
        if sample and sample not in bounce.samples and len(bounce.samples) < _SAMPLES:
            bounce.samples.append(sample)


def _evidence(trace: Trace, rules: Collection[str]) -> set[Step]:
    return {step for each in trace.findings if each.rule in rules for step in each.evidence}


def _looped(trace: Trace, turns: list[Step]) -> set[Step]:
    """The calls that went round in a loop, and the turns that were wound down for one."""
    return _evidence(trace, _LOOPS) | {turn for turn in turns if turn.wound_down in _LOOP_REASONS}


def _holding(turns: list[Step], steps: set[Step]) -> list[Step]:
    """The turns that are among `steps`, or have one of them anywhere below."""
    return [turn for turn in turns if turn in steps or _has_below(turn, steps)]


def _has_below(step: Step, steps: set[Step]) -> bool:
    if steps.isdisjoint(children := step.children):
        return bool(steps) and any(_has_below(child, steps) for child in children if child.children)
    return True


def _is_cut(turn: Step) -> bool:
    return turn.state == "cut-off" or turn.wound_down == "last_iteration"


def _spent_budget(turn: Step) -> str | None:
    reason = turn.wound_down
    return reason if reason and reason.startswith("max_") else None


def _is_timed_out(trace: Trace) -> bool:
    """n8n stores a run that timed out as cancelled, like one that a person stopped."""
    if trace.status != "canceled":
        return False
    timeout = timeout_of(next(iter(trace.workflows.values())))
    return bool(timeout and trace.seconds and trace.seconds >= 0.9 * timeout)
