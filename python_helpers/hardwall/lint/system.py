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
    tools_of,
)
from hardwall.n8n.workflows.calls import CallGraph, Place
from hardwall.n8n.workflows.graph import TOOL, Graph, GraphNode
from hardwall.n8n.workflows.items import ItemFlow
from hardwall.n8n.workflows.library import Fetch, Library
from hardwall.n8n.workflows.traversal import reachable

HOLDERS = kinds.AGENTS | kinds.VENDORS
"""The nodes whose model chooses among tools."""
_AGENT_KINDS = kinds.AGENTS | kinds.SPECIALIST_TOOLS


class SpecialistTool(NamedTuple):
    """A tool that is an agent. `workflow` is set if that agent lives in a sub-workflow."""

    node: GraphNode
    guard: GraphNode | None
    approval: GraphNode | None
    workflow: Graph | None
    is_behind_guard_workflow: bool

    @property
    def is_guarded(self) -> bool:
        """Whether a guard counts its calls."""
        return self.guard is not None or self.is_behind_guard_workflow

    @property
    def is_checked(self) -> bool:
        """Whether a guard reads its replies, and does not merely count its calls."""
        return guards_specialists(self.guard) if self.guard else self.is_behind_guard_workflow


class System:
    def __init__(self, graphs: Iterable[Graph], fetch: Fetch | None = None) -> None:
        self.library = Library(graphs, fetch)
        self.calls = CallGraph(self.library)
        self.ceilings = Ceilings(self.calls)
        self._tools: dict[Graph, dict[GraphNode, list[OfferedTool]]] = {}
        self._teams: dict[Graph, dict[GraphNode, list[SpecialistTool]]] = {}
        self._flows: dict[Graph, ItemFlow] = {}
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
                    is_cloud = self.library.calls_guard(graph, tool.node)
                    runs_one = workflow and Place(workflow, None) in self._leading_to_an_agent
                    if is_cloud or runs_one or tool.node.kind in _AGENT_KINDS:
                        member = SpecialistTool(*tool, workflow, is_cloud)
                        teams.setdefault(agent, []).append(member)
        return self._teams[graph]

    def workflow_of(self, graph: Graph, node: GraphNode) -> Graph | None:
        """The workflow that `node` calls, if it calls one that is known."""
        target = self.library.callee(graph, node) if node.kind in kinds.LINKS else None
        return target if isinstance(target, Graph) else None

    def agents_in(self, workflows: Iterable[Graph]) -> list[Place]:
        """The agents that run when `workflows` are called, also by way of further sub-workflows."""
        entries = [Place(workflow, None) for workflow in workflows]
        return [place for place in reachable(entries, self._steps_after) if _is_agent(place)]

    @cached_property
    def called_agents(self) -> set[GraphNode | None]:
        """The agents on `main` that work as specialists, behind a workflow tool."""
        workflows = [member.workflow for member in self._members if member.workflow]
        return {place.node for place in self.agents_in(workflows)}

    @cached_property
    def unguarded_agents(self) -> set[GraphNode | None]:
        """The specialists, by either mechanism, that some agent calls with no guard between."""
        bare = [member for member in self._members if not member.is_checked]
        places = self.agents_in(member.workflow for member in bare if member.workflow)
        return {member.node for member in bare} | {place.node for place in places}

    @cached_property
    def _members(self) -> list[SpecialistTool]:
        teams = (team for graph in self.library.graphs for team in self.teams(graph).values())
        return [member for team in teams for member in team]

    def items(self, graph: Graph) -> ItemFlow:
        """The items in a workflow, with the batches that Execute Sub-workflow hands to it."""
        if graph not in self._flows:
            is_given = kinds.SUB_WORKFLOW_TRIGGER in graph.kinds and graph in self._given_batches
            self._flows[graph] = ItemFlow(graph, is_given_several=is_given)
        return self._flows[graph]

    @cached_property
    def _given_batches(self) -> dict[Graph, Graph | None]:
        def handed_on(graph: Graph, is_given: bool = True) -> list[Graph]:
            flow = ItemFlow(graph, is_given_several=is_given)
            return [
                target
                for link in graph.of_kind((kinds.EXECUTE_WORKFLOW,))
                if link.get("mode") != "each" and link.raw.get("executeOnce") is not True
                if (target := self.workflow_of(graph, link)) and flow.batch_origin(link)
            ]

        first = [target for graph in self.library.graphs for target in handed_on(graph, False)]
        return reachable(first, handed_on)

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
    return place.node is not None and place.node.kind in (kinds.AGENT, kinds.MESSAGE_AGENT)
