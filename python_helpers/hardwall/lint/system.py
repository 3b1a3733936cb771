"""Workflows that may call each other, and who in them delegates to whom."""

from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from hardwall.lint.cycles import Cycle, cycles_by_workflow
from hardwall.n8n.ceiling.nodes import Ceilings
from hardwall.n8n.workflows import kinds
from hardwall.n8n.workflows.agents import (
    DEFAULT_MAX_ITERATIONS,
    OfferedTool,
    guards_specialists,
    max_iterations,
    requires_contract,
    tools_of,
)
from hardwall.n8n.workflows.calls import CallGraph, Place
from hardwall.n8n.workflows.graph import TOOL, Graph, GraphNode
from hardwall.n8n.workflows.library import Fetch, Library
from hardwall.n8n.workflows.traversal import reachable

HOLDERS = kinds.AGENTS | kinds.VENDORS
"""The nodes whose model chooses among tools."""


class SpecialistTool(NamedTuple):
    """A tool that is an agent. `workflow` is set if that agent lives in a sub-workflow."""

    node: GraphNode
    guard: GraphNode | None
    approval: GraphNode | None
    workflow: Graph | None

    @property
    def is_checked(self) -> bool:
        """Whether a guard reads its replies, and does not merely count its calls."""
        return self.guard is not None and guards_specialists(self.guard)

    @property
    def is_held_to_contract(self) -> bool:
        return self.guard is not None and requires_contract(self.guard, self.node)


class System:
    def __init__(self, graphs: Iterable[Graph], fetch: Fetch | None = None) -> None:
        self.library = Library(graphs, fetch)
        self.calls = CallGraph(self.library)
        self.ceilings = Ceilings(self.calls)
        self._tools: dict[Graph, dict[GraphNode, list[OfferedTool]]] = {}
        self._teams: dict[Graph, dict[GraphNode, list[SpecialistTool]]] = {}
        self._reach: dict[Graph, set[Place]] = {}

    def tools(self, graph: Graph) -> dict[GraphNode, list[OfferedTool]]:
        """Each agent that has tools, with those tools."""
        if graph not in self._tools:
            holders = [node for node in graph.of_kind(HOLDERS) if graph.sources(node, TOOL)]
            self._tools[graph] = {agent: tools_of(graph, agent) for agent in holders}
        return self._tools[graph]

    def teams(self, graph: Graph) -> dict[GraphNode, list[SpecialistTool]]:
        """Each agent that has specialists, with those specialists."""
        if graph not in self._teams:
            teams = self._teams[graph] = {}
            for agent, tools in self.tools(graph).items():
                for tool in tools:
                    workflow = self.workflow_of(graph, tool.node)
                    if tool.node.kind in kinds.AGENTS or (
                        workflow and Place(workflow, None) in self._leading_to_an_agent
                    ):
                        teams.setdefault(agent, []).append(SpecialistTool(*tool, workflow))
        return self._teams[graph]

    def workflow_of(self, graph: Graph, node: GraphNode) -> Graph | None:
        """The workflow that `node` calls, if it calls one that is known."""
        target = self.library.target(graph, node) if node.kind in kinds.LINKS else None
        return target if isinstance(target, Graph) else None

    def agents_in(self, workflows: Iterable[Graph]) -> list[Place]:
        """The agents that run when `workflows` are called, also by way of further sub-workflows."""
        entries = [Place(workflow, None) for workflow in workflows]
        return [place for place in reachable(entries, self._steps_after) if _is_agent(place)]

    @cached_property
    def called_agents(self) -> set[GraphNode | None]:
        """The agents on `main` that work as specialists, behind a workflow tool."""
        teams = [team for graph in self.library.graphs for team in self.teams(graph).values()]
        workflows = [member.workflow for team in teams for member in team if member.workflow]
        return {place.node for place in self.agents_in(workflows)}

    @cached_property
    def called_workflows(self) -> set[Graph]:
        """Those that another workflow calls."""
        return {
            callee.graph
            for place, callees in self.calls.callees.items()
            for callee in callees
            if callee.graph is not place.graph
        }

    @cached_property
    def rank(self) -> dict[GraphNode | None, int]:
        """A number for each node that is lower for a caller than for what it calls."""
        return {place.node: number for number, place in enumerate(reversed(self.calls.order))}

    @cached_property
    def raised_limits(self) -> set[GraphNode | None]:
        """The agents whose Max Iterations is over the default, and all that can call them."""
        callers: dict[Place, list[Place]] = {}
        for place, callees in self.calls.callees.items():
            for callee in callees:
                callers.setdefault(callee, []).append(place)
        raised = [
            place
            for place in self.calls.order
            if place.node and (max_iterations(place.node) or 0) > DEFAULT_MAX_ITERATIONS
        ]
        return {place.node for place in reachable(raised, lambda place: callers.get(place, ()))}

    @cached_property
    def cycles(self) -> dict[Graph, list[tuple[GraphNode, Cycle]]]:
        return cycles_by_workflow(self.calls)

    def leads_back(self, graph: Graph, link: GraphNode) -> Graph | None:
        """The workflow that `link` cannot start, if an agent of that workflow can call `link`."""
        target = self.library.unstartable.get(link)
        if target is None:
            return None
        if target not in self._reach:
            starts = [Place(target, agent) for agent in target.of_kind(kinds.AGENTS)]
            self._reach[target] = set(reachable(starts, self.calls.callees.__getitem__))
        return target if Place(graph, link) in self._reach[target] else None

    def _steps_after(self, place: Place) -> list[Place]:
        is_passage = place.node is None or place.node.kind == kinds.EXECUTE_WORKFLOW
        return self.calls.callees[place] if is_passage else []

    @cached_property
    def _leading_to_an_agent(self) -> dict[Place, Place | None]:
        callers: dict[Place, list[Place]] = {}
        for place in self.calls.order:
            for callee in self._steps_after(place):
                callers.setdefault(callee, []).append(place)
        return reachable(filter(_is_agent, callers), lambda place: callers.get(place, ()))


def _is_agent(place: Place) -> bool:
    return place.node is not None and place.node.kind == kinds.AGENT
