"""Turns the evidence of many runs into limits."""

import marshal
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from hardwall.calibrate import limits
from hardwall.calibrate.advice import AgentAdvice, Suggestion, figure, suggestion_for
from hardwall.calibrate.evidence import Evidence, LimitUse
from hardwall.calibrate.limits import ITERATIONS, TIMEOUT, Limit
from hardwall.core.tables import WIND_DOWN_REASONS
from hardwall.findings import counted
from hardwall.n8n.ceiling.cost import Cost
from hardwall.n8n.ceiling.nodes import Ceilings
from hardwall.n8n.workflows import agents, kinds
from hardwall.n8n.workflows.calls import CallGraph
from hardwall.n8n.workflows.editing import set_setting
from hardwall.n8n.workflows.graph import Graph, GraphNode
from hardwall.n8n.workflows.library import Fetch, Library
from hardwall.trace.totals import AgentKey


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
        unmeasured = [graph for graph in others if not self.match(graph)]
        self._sharing = {
            limits.settings_behind(graph, tool.name): f'"{graph.label}", which has no runs here'
            for graph in unmeasured
            for tool in graph.of_kind((kinds.WORKFLOW_TOOL,))
        }
        """For the settings of a guard workflow, a team that calls it and has no runs here."""
        self.suggestions = {
            limit: suggestion
            for limit, use in evidence.limits.items()
            if (suggestion := self._suggestion(limit, use))
        }
        self.agents = list(map(self._advice, evidence.agents))
        self.timeouts = [each for each in self.suggestions.values() if each.setting == TIMEOUT]
        self.guards = [
            each for each in self.suggestions.values() if each.setting not in (ITERATIONS, TIMEOUT)
        ]
        self.never_called = [self.label(key) for key in self._never_called()]
        self.bounces = sorted(evidence.bounces.items(), key=lambda entry: -entry[1].cases)
        self.ceilings = self._ceilings(unmeasured, fetch)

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
        """What the figures do not show, but for the inputs that are in none."""
        evidence, found = self.evidence, []
        if evidence.unfinished:
            runs = counted(evidence.unfinished, "run")
            found.append(f"No limit is taken from {runs} that n8n does not show as a success.")
        if evidence.incomplete:
            runs = counted(evidence.incomplete, "run")
            found.append(f"Some sub-executions or model calls are missing from {runs}.")
        for reason, count in sorted(evidence.spent_budgets.items()):
            if reason in WIND_DOWN_REASONS:
                found.append(
                    f"In {counted(count, 'run')}, {WIND_DOWN_REASONS[reason]['en']}, which hides "
                    "the true need. If it was making progress, raise the limit and measure again."
                )
        for workflow_id in {each.workflow_id: None for each in self.guards if self.is_shared(each)}:
            found.append(
                f"The Settings of {self.title(workflow_id)} hold for every team that calls it. "
                "Give the runs of all those teams before you lower them."
            )
        return found

    def is_shared(self, suggestion: Suggestion) -> bool:
        """Whether the limit stands in a guard workflow."""
        node = self._node((suggestion.workflow_id, suggestion.node or ""))
        return node is not None and limits.is_settings(node)

    def apply(self, graph: Graph, workflow_id: str | None) -> Iterator[str]:
        """Write the limits of that workflow into `graph`, and say what is done or left."""
        new_tool = _new_tool(graph, self.evidence.workflows[workflow_id])
        for suggestion in self.suggestions.values():
            if suggestion.workflow_id != workflow_id:
                continue
            if new_tool:
                suggestion = suggestion._replace(
                    unmeasured=f"{new_tool}, which is new since the runs"
                )
            if suggestion.node is None:
                yield from _set_timeout(graph, suggestion)
            elif (node := graph.node(suggestion.node)) is None:
                yield f"{suggestion.node} is not in this workflow."
            elif suggestion.setting in limits.limits_of(node):
                yield from _set(node, suggestion)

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
                is_specialist = node.kind in (*kinds.SPECIALIST_TOOLS, kinds.WORKFLOW_TOOL)
                if is_specialist and key not in self.evidence.called:
                    yield key

    def _suggestion(self, limit: Limit, use: LimitUse) -> Suggestion | None:
        workflow_id, name, setting = limit
        if name is None:
            if (graph := self.evidence.workflows.get(workflow_id)) is None:
                return None
            # A chat's runs say nothing of the import of documents that shares its canvas.
            triggers = sum(kinds.is_trigger(node.kind) for node in graph.nodes)
            others = f"the slowest of {triggers} triggers" if triggers > 1 else None
            return suggestion_for(limit, limits.timeout_of(graph), use, others)
        node = self._node((workflow_id, name))
        if setting != ITERATIONS and not (node and setting in limits.limits_of(node)):
            return None
        current = limits.value_of(node, setting) if node else None
        return suggestion_for(limit, current, use, self._sharing.get((workflow_id, name)))

    def _advice(self, key: AgentKey) -> AgentAdvice:
        node, limit = self._node(key), (*key, ITERATIONS)
        return AgentAdvice(
            key,
            self.label(key),
            self.evidence.agents[key],
            agents.max_iterations(node) if node else None,
            self.suggestions.get(limit),
            self.evidence.limits.get(limit, LimitUse()).highest_run,
        )

    def _ceilings(self, others: list[Graph], fetch: Fetch | None) -> list[Ceiling]:
        before = self.evidence.workflows
        changed = {
            each.workflow_id
            for each in self.suggestions.values()
            if each.suggested != each.current and not each.objection(each.current)
        }
        after = dict(before)
        for key in changed:
            after[key] = Graph(marshal.loads(marshal.dumps(before[key].raw)))
            list(self.apply(after[key], key))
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


def _new_tool(graph: Graph, measured: Graph) -> str | None:
    tools = (
        tool for agent in graph.of_kind(kinds.AGENTS) for tool in agents.tools_of(graph, agent)
    )
    return next((tool.node.name for tool in tools if not measured.node(tool.node.name)), None)


def _set(node: GraphNode, suggestion: Suggestion) -> Iterator[str]:
    name, value = (
        f"{node.name}: {limits.label_of(suggestion.setting)}",
        figure(suggestion.suggested),
    )
    if (current := limits.value_of(node, suggestion.setting)) is None:
        yield f"{name} is not a fixed number, so it is left. Recommended: {value}."
    elif objection := suggestion.objection(current):
        yield f"{name} is not lowered to {value} {objection}"
    elif current != suggestion.suggested:
        limits.set_limit(node, suggestion.setting, suggestion.suggested)
        yield f"{name} {figure(current)} → {value}"


def _set_timeout(graph: Graph, suggestion: Suggestion) -> Iterator[str]:
    # A time-out may be a promise to the caller, so an existing one is never changed.
    if graph.is_fragment or limits.timeout_of(graph):
        return
    if objection := suggestion.objection(None):
        yield f"Timeout Workflow is not set {objection}"
    else:
        set_setting(graph, TIMEOUT, suggestion.suggested)
        yield f"Timeout Workflow: none → {suggestion.suggested} s"
