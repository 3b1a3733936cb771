"""Gathers what many runs show, in memory that does not grow with their number."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain
from typing import NamedTuple

from hardwall.findings import Severity
from hardwall.n8n.executions.steps import Step
from hardwall.n8n.workflows import kinds
from hardwall.n8n.workflows.graph import Graph
from hardwall.trace.reports.document import clipped
from hardwall.trace.totals import AgentKey
from hardwall.trace.tracing import Trace

_SAMPLE_RUNS, _SAMPLES = 30, 3
_HARMLESS_HINTS = ("echoed-task", "unproven-claim")
"""A task that repeats the message, or an id that a specialist may make up, costs no iteration."""


@dataclass
class AgentUse:
    """Turns by their number of iterations."""

    healthy: Counter[int] = field(default_factory=Counter)
    others: Counter[int] = field(default_factory=Counter)
    at_limit: int = 0
    cut_off: int = 0
    healthy_runs: int = 0

    @property
    def turns(self) -> int:
        return self.healthy.total() + self.others.total()


@dataclass
class GuardUse:
    """For a Delegation Guard, or for the Model Guard of a top agent."""

    highest: dict[str, float] = field(default_factory=dict)
    """The most that a healthy turn asked of each limit."""
    healthy_runs: Counter[str] = field(default_factory=Counter)
    """The runs in which that was known, for each limit."""


@dataclass
class Bounce:
    """Cases that one of two specialists rejected and the other was then given."""

    cases: int = 0
    both_rejected: int = 0
    samples: list[str] = field(default_factory=list)


class _Need(NamedTuple):
    """What one turn asked of one limit. Unless `is_exact`, it may have asked for more."""

    guard: AgentKey
    setting: str
    amount: float
    is_exact: bool = True


class Evidence:
    def __init__(self, *, keeps_samples: bool = False) -> None:
        self.samples: list[Trace] = []
        """A few runs for each combination of findings."""
        self._room = _SAMPLE_RUNS if keeps_samples else 0
        self.runs = self.healthy_runs = self.without_data = self.incomplete = 0
        self.findings: Counter[str] = Counter()
        """The number of runs that have each."""
        self.agents: dict[AgentKey, AgentUse] = defaultdict(AgentUse)
        self.called: set[AgentKey] = set()
        self.bounces: dict[tuple[str, str], Bounce] = defaultdict(Bounce)
        self.guards: dict[AgentKey, GuardUse] = defaultdict(GuardUse)
        self.spent_budgets: Counter[str] = Counter()
        """The runs in which a budget ran out, by the code of that reason."""
        self.timed_runs: Counter[str | None] = Counter()
        self.slowest: dict[str | None, float] = {}
        """For each workflow that is not a sub-workflow, its longest healthy run in seconds."""
        self.roots: dict[str | None, None] = {}
        self.workflows: dict[str | None, Graph] = {}
        """The newest version of each."""
        self._dates: dict[str | None, float] = {}
        self._sampled: Counter[frozenset[str]] = Counter()

    def add(self, trace: Trace) -> None:
        rules = {finding.rule for finding in trace.findings}
        if len(self.samples) < self._room and self._sampled[frozenset(rules)] < _SAMPLES:
            self._sampled[frozenset(rules)] += 1
            self.samples.append(trace)
        if not (trace.has_data and trace.workflows):
            self.without_data += 1
            return
        if not trace.tree and not trace.findings:
            return
        is_healthy = trace.status == "success" and all(
            finding.severity is Severity.HINT and finding.rule in _HARMLESS_HINTS
            for finding in trace.findings
        )
        self.runs += 1
        self.healthy_runs += is_healthy
        self.incomplete += not trace.is_complete
        self.findings.update(sorted(rules))
        self._add_workflows(trace, is_healthy)
        calls = [step for step in trace.steps() if step.kind != "model"]
        self.called.update([(call.workflow_id, call.name) for call in calls])
        seen, turns = set(), [call for call in calls if call.kind == "agent"]
        for turn in turns:
            if made := turn.iterations:
                self._add_turn(turn, made, is_healthy)
                seen.add((turn.workflow_id, turn.name))
        if is_healthy:
            for key in seen:
                self.agents[key].healthy_runs += 1
            self._add_guards([*chain(*map(_calls_asked_of_guards, turns)), *_budgets_used(trace)])
        else:
            reasons = (turn.wound_down or "" for turn in turns)
            self.spent_budgets.update({reason for reason in reasons if reason.startswith("max_")})
        for first, second in trace.bounces:
            self._add_bounce(first, second)

    def _add_workflows(self, trace: Trace, is_healthy: bool) -> None:
        for workflow_id, graph in trace.workflows.items():
            if (trace.start or 0) >= self._dates.get(workflow_id, 0):
                self.workflows[workflow_id], self._dates[workflow_id] = graph, trace.start or 0
        if not trace.is_sub_execution:
            self.roots[own := next(iter(trace.workflows))] = None
            if is_healthy and trace.seconds is not None:
                self.slowest[own] = max(self.slowest.get(own, 0), trace.seconds)
                self.timed_runs[own] += 1

    def _add_turn(self, step: Step, made: int, is_healthy: bool) -> None:
        use = self.agents[step.workflow_id, step.name]
        (use.healthy if is_healthy else use.others)[made] += 1
        is_cut = step.state == "cut-off" or step.wound_down == "last_iteration"
        use.cut_off += is_cut
        use.at_limit += is_cut or (step.max_iterations is not None and made >= step.max_iterations)

    def _add_guards(self, needs: list[_Need]) -> None:
        for guard, setting, amount, _ in needs:
            highest = self.guards[guard].highest
            highest[setting] = max(highest.get(setting, 0), amount)
        for guard, setting in {need[:2] for need in needs if need.is_exact}:
            self.guards[guard].healthy_runs[setting] += 1

    def _add_bounce(self, first: Step, second: Step) -> None:
        bounce = self.bounces[min(first.name, second.name), max(first.name, second.name)]
        bounce.cases += 1
        bounce.both_rejected += second.status == "out_of_scope"
        sample = clipped(first.task, 300)
        if sample and sample not in bounce.samples and len(bounce.samples) < _SAMPLES:
            bounce.samples.append(sample)


def _calls_asked_of_guards(turn: Step) -> Iterator[_Need]:
    by_guard = defaultdict(list)
    for call in turn.children:
        if call.guard and call.guard.rule != "invalid_arguments":
            by_guard[turn.workflow_id, call.guard.node].append(call)
    for guard, calls in by_guard.items():
        # Refused calls count too: they are what the turn would have needed.
        yield _Need(guard, "maxDelegations", len(calls))
        yield _Need(guard, "maxOutOfScope", sum(call.status == "out_of_scope" for call in calls))
        yield _Need(guard, "maxCalls", len(calls))
        yield _Need(guard, "maxCallsPerTool", max(Counter(call.name for call in calls).values()))


def _budgets_used(trace: Trace) -> Iterator[_Need]:
    """Only a top agent's first guard sets a budget. A limit on any other would tighten it."""
    if (
        trace.is_sub_execution
        or kinds.SUB_WORKFLOW_TRIGGER in next(iter(trace.workflows.values())).kinds
    ):
        return
    for turn in trace.tree:
        if turn.model_guard and turn.children and (first := turn.children[0].model_guard):
            guard, spent = (turn.workflow_id, first.node), turn.model_guard.spent
            yield _Need(
                guard, "maxModelCalls", spent.model_calls, spent.is_exact or trace.is_complete
            )
            yield _Need(guard, "maxTokens", spent.tokens, spent.is_exact)
            if spent.cost is not None:
                yield _Need(guard, "maxCost", spent.cost, spent.is_exact)
