"""Turns the evidence of many runs into limits."""

import marshal
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import ROUND_CEILING, Context, Decimal
from typing import NamedTuple

from hardwall.calibrate.evidence import AgentUse, Evidence
from hardwall.core.tables import GUARD_DEFAULTS, MODEL_GUARD_DEFAULTS, WIND_DOWN_REASONS
from hardwall.findings import counted
from hardwall.n8n.ceiling.cost import Cost
from hardwall.n8n.ceiling.nodes import Ceilings
from hardwall.n8n.workflows import agents, kinds
from hardwall.n8n.workflows.calls import CallGraph
from hardwall.n8n.workflows.editing import set_parameter, set_setting
from hardwall.n8n.workflows.graph import Graph, GraphNode, as_number
from hardwall.n8n.workflows.library import Fetch, Library
from hardwall.trace.totals import AgentKey

MARGIN = 2
ENOUGH_RUNS = 20
MOST_AT_LIMIT = 0.05
_TIME_FACTOR, _TIME_STEP, _SHORTEST_TIMEOUT = 3, 30, 60
# The Model Guard winds a turn down while there is still room for two calls, by its own estimate.
_BUDGET_FACTOR = 3
_SMALLEST_BUDGETS = {"maxModelCalls": 10, "maxTokens": 10_000, "maxCost": 0.01}


@dataclass
class AgentAdvice:
    key: AgentKey
    label: str
    use: AgentUse
    limit: int | None

    @property
    def highest(self) -> int | None:
        return max(self.use.healthy, default=None)

    @property
    def recommended(self) -> int | None:
        return None if self.highest is None else self.highest + MARGIN

    @property
    def share_at_limit(self) -> float:
        return self.use.at_limit / self.use.turns

    @property
    def is_flagged(self) -> bool:
        return self.share_at_limit > MOST_AT_LIMIT

    @property
    def warnings(self) -> list[str]:
        use, found = self.use, []
        if not use.healthy_runs:
            found.append("It was in no healthy run, so there is no recommendation.")
        elif use.healthy_runs < ENOUGH_RUNS:
            runs = counted(use.healthy_runs, "healthy run")
            found.append(
                f"Only {runs}: with under {ENOUGH_RUNS}, a rarer case may need more, "
                "so its limit is not lowered."
            )
        if use.cut_off:
            found.append(
                f"It was cut off in {counted(use.cut_off, 'turn')}, which hides the true need. "
                "Unless those were loops, raise the limit and measure again."
            )
        if self.is_flagged:
            share = f"{self.share_at_limit:.1%}".replace(".0%", "%")
            found.append(
                f"{share} of its turns are at the limit, which is over {MOST_AT_LIMIT:.0%}."
            )
        return found


class Suggestion(NamedTuple):
    """A guard's limit, or with no `node` the workflow's time-out in seconds."""

    workflow_id: str | None
    node: str | None
    setting: str
    current: float | None
    highest: float
    suggested: float
    healthy_runs: int
    """The runs that `highest` comes from."""


class Ceiling(NamedTuple):
    workflow: str
    before: Cost
    after: Cost


class Calibration:
    """A sub-workflow that never ran adds to the ceiling. It comes from `others` or `fetch`."""

    def __init__(
        self, evidence: Evidence, others: Sequence[Graph] = (), fetch: Fetch | None = None
    ) -> None:
        self.evidence = evidence
        self._names = Counter(graph.name for graph in evidence.workflows.values())
        self.agents = [
            AgentAdvice(key, self.label(key), use, agents.max_iterations(node) if node else None)
            for key, use in evidence.agents.items()
            for node in [self._node(key)]
        ]
        self.never_called = [self.label(key) for key in self._never_called()]
        self.bounces = sorted(evidence.bounces.items(), key=lambda entry: -entry[1].cases)
        self.guards = list(self._guard_limits())
        self.timeouts = list(self._timeouts())
        self.ceilings = self._ceilings([graph for graph in others if not self.match(graph)], fetch)

    def label(self, key: AgentKey) -> str:
        workflow = self.title(key[0])
        is_plain = self.evidence.roots.keys() == {key[0]} or workflow in (key[1], None)
        return key[1] if is_plain else f"{workflow} / {key[1]}"

    def title(self, workflow_id: str | None) -> str | None:
        """A workflow's name, with its id where another has the same."""
        name = self.workflow_name(workflow_id)
        return f"{name} ({workflow_id})" if self._names[name] > 1 else name

    def workflow_name(self, workflow_id: str | None) -> str | None:
        graph = self.evidence.workflows.get(workflow_id)
        return graph.name if graph else None

    @property
    def notes(self) -> list[str]:
        evidence, found = self.evidence, []
        if evidence.without_data:
            found.append(f"Left out {counted(evidence.without_data, 'input')} with no run data.")
        if evidence.incomplete:
            runs = counted(evidence.incomplete, "run")
            found.append(f"Some sub-executions or model calls are missing from {runs}.")
        for reason, count in sorted(evidence.spent_budgets.items()):
            if reason in WIND_DOWN_REASONS:
                found.append(
                    f"In {counted(count, 'run')}, {WIND_DOWN_REASONS[reason]['en']}, which hides "
                    "the true need. Unless those were loops, raise the limit and measure again."
                )
        return found

    def apply(self, graph: Graph, workflow_id: str | None) -> Iterator[str]:
        """Write the limits of that workflow into `graph`, and say what is done or left."""
        for advice in self.agents:
            if advice.key[0] != workflow_id or advice.recommended is None:
                continue
            node = graph.node(advice.key[1])
            if node is None or node.kind not in kinds.AGENTS:
                yield f"{advice.key[1]} is not in this workflow."
            else:
                path, current = ("options", "maxIterations"), agents.max_iterations(node)
                value, runs = advice.recommended, advice.use.healthy_runs
                yield from _set(node, path, "Max Iterations", current, value, runs)
        for limit in self.guards:
            node = graph.node(limit.node or "")
            if limit.workflow_id == workflow_id and node and limit.setting in _limits_of(node):
                name, now = limit.setting, _guard_limit(node, limit.setting)
                yield from _set(node, (name,), name, now, limit.suggested, limit.healthy_runs)
        for timeout in self.timeouts:
            # A time-out may be a promise to the caller, so an existing one is never changed.
            if timeout.workflow_id == workflow_id and not graph.is_fragment and not _timeout(graph):
                if timeout.healthy_runs < ENOUGH_RUNS:
                    yield f"Timeout Workflow is not set {_too_few(timeout.healthy_runs)}"
                else:
                    set_setting(graph, timeout.setting, timeout.suggested)
                    yield f"Timeout Workflow: none → {timeout.suggested} s"

    def match(self, graph: Graph) -> list[str | None]:
        """The workflows among the runs that a file's `graph` can be: by id, name or agents."""
        known = self.evidence.workflows
        if graph.id in known and graph.id is not None:
            return [graph.id]
        own = {node.name for node in graph.of_kind(kinds.AGENTS)}
        if named := [key for key, other in known.items() if graph.name == other.name]:
            return named
        # Sub-workflows often share an agent's name, so only a nameless copy is matched by agents.
        return [
            key
            for key, other in known.items()
            if own and graph.name is None and own == {n.name for n in other.of_kind(kinds.AGENTS)}
        ]

    def _node(self, key: AgentKey) -> GraphNode | None:
        graph = self.evidence.workflows.get(key[0])
        return graph.node(key[1]) if graph else None

    def _never_called(self) -> Iterator[AgentKey]:
        for workflow_id, graph in self.evidence.workflows.items():
            tools = (t.node for a in graph.of_kind(kinds.AGENTS) for t in agents.tools_of(graph, a))
            for node in dict.fromkeys(tools):
                key = workflow_id, node.name
                is_specialist = node.kind in (kinds.AGENT_TOOL, kinds.WORKFLOW_TOOL)
                if is_specialist and key not in self.evidence.called:
                    yield key

    def _guard_limits(self) -> Iterator[Suggestion]:
        for key, use in self.evidence.guards.items():
            if (node := self._node(key)) is None:
                continue
            for name in _limits_of(node):
                if (most := use.highest.get(name)) is not None:
                    value = _budget(name, most) if name in _SMALLEST_BUDGETS else most + MARGIN
                    current = _guard_limit(node, name)
                    yield Suggestion(*key, name, current, most, value, use.healthy_runs[name])

    def _timeouts(self) -> Iterator[Suggestion]:
        for workflow_id, slowest in self.evidence.slowest.items():
            seconds = math.ceil(slowest * _TIME_FACTOR / _TIME_STEP) * _TIME_STEP
            current = _timeout(self.evidence.workflows[workflow_id])
            suggested = max(seconds, _SHORTEST_TIMEOUT)
            runs = self.evidence.timed_runs[workflow_id]
            yield Suggestion(
                workflow_id, None, "executionTimeout", current, slowest, suggested, runs
            )

    def _ceilings(self, others: list[Graph], fetch: Fetch | None) -> list[Ceiling]:
        before = self.evidence.workflows
        after = {
            key: Graph(marshal.loads(marshal.dumps(graph.raw))) for key, graph in before.items()
        }
        for key, graph in after.items():
            list(self.apply(graph, key))
        old, new = (
            Ceilings(CallGraph(Library([*w.values(), *others], fetch))) for w in (before, after)
        )
        return [
            Ceiling(
                self.title(key) or "the workflow",
                old.of_workflow(before[key]),
                new.of_workflow(after[key]),
            )
            for key in self.evidence.roots
            if before[key].nodes
        ]


def _set(
    node: GraphNode, path: Sequence[str], title: str, current: float | None, value: float, runs: int
) -> Iterator[str]:
    if current is None:
        advice = f"Recommended: {figure(value)}."
        yield f"{node.name}: {title} is not a fixed number, so it is left. {advice}"
    elif value < (current or _zero_of(node, title)) and runs < ENOUGH_RUNS:
        yield f"{node.name}: {title} is not lowered to {figure(value)} {_too_few(runs)}"
    elif current != value:
        set_parameter(node, *path, value=value)
        yield f"{node.name}: {title} {figure(current)} → {figure(value)}"


def _zero_of(node: GraphNode, setting: str) -> float:
    """What a limit of 0 stands for."""
    return math.inf if node.kind == kinds.MODEL_GUARD or setting == "maxCallsPerTool" else 0


def _too_few(runs: int) -> str:
    return f"on {counted(runs, 'healthy run')}. That takes {ENOUGH_RUNS}."


def figure(number: float | None) -> str:
    return "-" if number is None else f"{number:,.6f}".rstrip("0").rstrip(".")


def _budget(setting: str, highest: float) -> float:
    """A multiple of the highest healthy use, rounded up to two digits."""
    least = Decimal(str(max(_BUDGET_FACTOR * highest, _SMALLEST_BUDGETS[setting])))
    rounded = Context(prec=2, rounding=ROUND_CEILING).plus(round(least, 9))
    return float(rounded) if setting == "maxCost" else int(rounded)


def _limits_of(guard: GraphNode) -> Sequence[str]:
    if guard.kind == kinds.MODEL_GUARD:
        # A Max Cost without both prices stops every run.
        has_prices = _guard_limit(guard, "inputPrice") and _guard_limit(guard, "outputPrice")
        return [name for name in _SMALLEST_BUDGETS if has_prices or name != "maxCost"]
    if guard.kind != kinds.GUARD:
        return ()
    is_for_specialists = agents.guards_specialists(guard)
    return (
        ("maxDelegations", "maxOutOfScope")
        if is_for_specialists
        else ("maxCalls", "maxCallsPerTool")
    )


def _guard_limit(guard: GraphNode, name: str) -> float | None:
    defaults = MODEL_GUARD_DEFAULTS if guard.kind == kinds.MODEL_GUARD else GUARD_DEFAULTS
    return as_number(defaults[name] if guard.get(name) is None else guard.get(name))


def _timeout(graph: Graph) -> float | None:
    seconds = as_number(graph.settings.get("executionTimeout"))
    return seconds if seconds and seconds > 0 else None
