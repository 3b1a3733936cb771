"""The most model calls that each node can cause, with all that it calls.

One iteration of an agent is one model call and, after it, one round of tool calls. So an agent with
the limit O and a specialist that costs S costs O × (1 + S), as long as a round holds one call.
A Model Guard adds corrections and a wind-down, takes the last round away, and caps the whole turn.
"""

from collections.abc import Sequence

from hardwall.core.tables import GUARD_DEFAULTS
from hardwall.n8n.ceiling.cost import FREE, Cost, dearest, total, unknown
from hardwall.n8n.ceiling.flow import flow_cost
from hardwall.n8n.ceiling.steps import models_tried, own_calls, resumed_calls, unknown_nodes
from hardwall.n8n.workflows import agents, guard_tools, kinds, walls
from hardwall.n8n.workflows.calls import CallGraph, Place
from hardwall.n8n.workflows.graph import MODEL, PARSER, RETRIEVER, TOOL, Graph, GraphNode

_QUERIES, _DOCUMENTS = 3, 4


class Ceilings:
    """The cost of one run of every node in a call graph, with all that it calls."""

    def __init__(self, calls: CallGraph) -> None:
        self._library = calls.library
        self._costs: dict[GraphNode | Graph, Cost] = {}
        self._endless: dict[Graph, Cost] = {}
        self._documents: dict[GraphNode, Cost] = {}
        """How many documents a retriever gives, each of which a compression pays for."""
        self._counted: set[Place] = set()
        """Where each model call passes a Model Guard that knows of the turn above it."""
        self._alone: dict[GraphNode | Graph, Cost] = {}
        """The cost where no agent above sets the budget, if that is less."""
        cycle_of = {place: group for group in calls.cycles for place in group}
        # The first of a group is the last in the order, so all else that the group calls is known.
        for place in calls.order:
            group = cycle_of.get(place)
            if group is None:
                self._costs[place.node or place.graph] = self._cost(place)
                self._cap(place, calls.callees[place])
            elif place is group[0]:
                cost = self._cycle_cost(group)
                for member in group:
                    self._costs[member.node or member.graph] = cost
                    if cost.gap:
                        self._endless[member.graph] = cost

    def of_node(self, node: GraphNode) -> Cost:
        return self._costs.get(node, FREE)

    def of_workflow(self, graph: Graph) -> Cost:
        """For the dearest trigger, or the dearest part of a canvas on which no trigger counts."""
        # Copied nodes may hold a cycle without the agent that enters it.
        return self._endless.get(graph) or _run_cost(graph, self._steps_alone(graph), None)

    def _steps_alone(self, graph: Graph) -> dict[GraphNode, Cost]:
        return {node: self._alone.get(node, cost) for node, cost in self._steps(graph).items()}

    def _cap(self, place: Place, callees: list[Place]) -> None:
        graph, node = place
        cost = self._costs[node or graph]
        if node is None:
            if any(callee.node in self._alone for callee in callees):
                self._alone[graph] = _run_cost(graph, self._steps_alone(graph), graph.entry)
        elif node.kind == kinds.EXECUTE_WORKFLOW and callees and callees[0].graph in self._alone:
            self._alone[node] = self._alone[callees[0].graph].times(node.tries)
        is_passing = cost == FREE or (
            self._counted.issuperset(callees) and self._lets_guards_count(place, callees)
        )
        if not is_passing:
            return
        self._counted.add(place)
        if node and node.kind == kinds.AGENT:
            # Whichever guard is called first sets the limit, and the others can only lower it.
            limits = [agents.max_model_calls(each) for each in agents.model_guards(graph, node)]
            if limits and all(limits):
                most = Cost(max(filter(None, limits))).times(node.tries)
                if not cost.bounded or cost.calls > most.calls:
                    self._alone[node] = most

    def _steps(self, graph: Graph) -> dict[GraphNode, Cost]:
        """The nodes on `main` that cost something. A tool runs only when something calls it."""
        return {
            node: cost
            for node in graph.of_kind(kinds.SPENDERS)
            if node.kind not in kinds.SUB_NODES and (cost := self.of_node(node)) != FREE
        }

    def _cycle_cost(self, group: list[Place]) -> Cost:
        # A workflow may call itself for the next page of some list, with no model involved.
        once = total(map(self._cost, group))
        if not (once.calls or once.gap):
            return once
        name = next(node.name for _, node in group if node is not None)
        return unknown(f'"{name}" can call itself without end')

    def _cost(self, place: Place) -> Cost:
        graph, node = place
        if node is None:
            return _run_cost(graph, self._steps(graph), graph.entry)
        if node.kind in kinds.CALLERS:
            target = self._library.callee(graph, node)
            if isinstance(target, str):
                return unknown(f'the sub-workflow of "{node.name}" is unknown: {target}')
            # The guard workflow answers for a specialist that fails, so nothing is tried again.
            tries = 1 if self._library.calls_guard(graph, node) else node.tries
            return self._costs.get(target, FREE).times(tries)
        if node.kind in (kinds.MULTI_QUERY, kinds.COMPRESSION):
            return self._retrieval_cost(graph, node)
        if node.kind in kinds.WRAPPERS or node.kind == kinds.MCP_TRIGGER:
            return dearest([self.of_node(tool) for tool in graph.sources(node, TOOL)])
        if node.kind in kinds.AGENTS or graph.sources(node, TOOL):
            once = self._loop_cost(graph, node)
        else:
            once = own_calls(graph, node)
        for helper in *graph.sources(node, PARSER), *graph.sources(node, RETRIEVER):
            once = total([once, self.of_node(helper)])
        return once.times(node.tries)

    def _retrieval_cost(self, graph: Graph, node: GraphNode) -> Cost:
        """A compression asks the model about each document, and a multi-query for its queries."""
        inner = graph.sources(node, RETRIEVER)
        fetching = dearest(map(self.of_node, inner))
        documents = dearest(self._documents.get(each) or _documents_of(each) for each in inner)
        if node.kind == kinds.COMPRESSION:
            self._documents[node] = documents
            return total([fetching, documents])
        count = agents.as_count(node.get("options", "queryCount"), _QUERIES)
        more = Cost(0, False, doubt=f'the model of "{node.name}" may write more queries than asked')
        if count is None:
            count, more = 1, unknown(f'the Query Count of "{node.name}" is not a fixed number')
        self._documents[node] = total([documents.times(count), more])
        return Cost(1) if fetching == FREE else total([Cost(1), fetching.times(count), more])

    def _loop_cost(self, graph: Graph, agent: GraphNode) -> Cost:
        if agents.restarts_without_end(graph, agent):
            return unknown(f'Retry On Fail restarts "{agent.name}" without end')
        tools = graph.sources(agent, TOOL)
        limit = agents.max_iterations(agent)
        if limit is None:
            return unknown(f'the iteration limit of "{agent.name}" is not a fixed number')
        own, rounds = _calls_and_rounds(graph, agent, limit)
        # Each offer is what one call costs, and how many such calls a turn allows (None: any).
        offers: list[tuple[Cost, int | None]] = []
        guarded = [tool for tool in dict.fromkeys(tools) if self._library.calls_guard(graph, tool)]
        offers += self._cloud_offers(graph, guarded)
        for tool in dict.fromkeys(tools):
            cost = self.of_node(tool)
            if cost == FREE or self._library.calls_guard(graph, tool):
                continue
            if tool.kind == kinds.GUARD:
                offers += self._guarded_offers(graph, tool)
            elif tool.kind == kinds.WORKFLOW_TOOL:
                # The engine retries the node, and the node retries the sub-workflow.
                cost = cost.times(tool.tries) if agents.uses_engine(agent) else cost
                offers.append((cost, self._wall_limit(graph, tool)))
            else:
                offers.append((cost, None))
        if not rounds:
            return Cost(own)
        if all(count is not None for _, count in offers):
            # Parallel calls can spend the whole budget of a guard or wall, however few the rounds.
            return total([Cost(own), *(cost.times(count or 0) for cost, count in offers)])
        spent = [cost.times(count) for cost, count in _spend(rounds, offers)]
        return total([Cost(own, bounded=False), *spent])

    def _wall_limit(self, graph: Graph, tool: GraphNode) -> int | None:
        target = self._library.target(graph, tool)
        return walls.calls_let_through(tool, target) if isinstance(target, Graph) else None

    def _guarded_offers(self, graph: Graph, guard: GraphNode) -> Sequence[tuple[Cost, int | None]]:
        budget, each = agents.guard_limits(guard)
        if budget is None or each is None:
            return [(unknown(f'a limit of "{guard.name}" is not a fixed number'), 1)]
        tools = [self.of_node(tool.node) for tool in agents.tools_of(graph, guard)]
        return _spend(budget, [(cost, each) for cost in tools])

    def _cloud_offers(self, graph: Graph, tools: list[GraphNode]) -> list[tuple[Cost, int]]:
        """The guard workflow keeps one count for all tools, though each may have its own limit."""
        offers, used = [], 0
        for tool in sorted(tools, key=lambda tool: self.of_node(tool).calls, reverse=True):
            cost, guard = self.of_node(tool), self._library.target(graph, tool)
            limit = cloud_limit(guard, tool)
            if limit is None and isinstance(guard, str):
                limit = agents.as_count(GUARD_DEFAULTS["maxDelegations"], None)
                doubt = f"the Settings of the guard workflow are not at hand: {guard}"
                cost = cost._replace(bounded=False, doubt=doubt)
            if limit is None:
                cost = unknown(f'maxDelegations of "{tool.name}" is not a fixed number')
            count = max(0, (limit or 0) - used)
            offers.append((cost, count))
            used += count
        return offers

    def _lets_guards_count(self, place: Place, callees: list[Place]) -> bool:
        """Whether the turn counts this place's own calls, and reaches the guards of its callees."""
        graph, node = place
        if node is None:
            return unknown_nodes(graph) == FREE
        if node.kind == kinds.WORKFLOW_TOOL:
            return bool(callees) and not self._library.calls_guard(graph, node)
        return node.kind in kinds.WRAPPERS or (
            agents.is_model_guarded(graph, node) and not agents.restarts_without_end(graph, node)
        )


def cloud_limit(guard: Graph | str, tool: GraphNode) -> int | None:
    """How many delegations of a turn may come before one by this tool of the guard workflow."""
    found = guard if isinstance(guard, Graph) else None
    return agents.as_count(guard_tools.setting(found, tool, "maxDelegations"), None)


def _run_cost(graph: Graph, steps: dict[GraphNode, Cost], entry: GraphNode | None) -> Cost:
    cost, strangers = flow_cost(graph, steps, entry), unknown_nodes(graph)
    return cost if strangers is FREE else total([cost, strangers])


def _documents_of(retriever: GraphNode) -> Cost:
    count = agents.as_count(retriever.get("topK"), _DOCUMENTS)
    if retriever.kind != "retrieverVectorStore" or count is None:
        return unknown(f'"{retriever.name}" may give any number of documents to compress')
    return Cost(count)


def _calls_and_rounds(graph: Graph, agent: GraphNode, limit: int) -> tuple[int, int]:
    """The most model calls of the agent itself, and its most rounds of tool calls."""
    if agent.kind in kinds.VENDORS and not agents.is_assistant(agent):
        return limit + resumed_calls(agent), limit - 1
    if kinds.MODEL_GUARD not in graph.kinds or not agents.model_guards(graph, agent):
        return limit * models_tried(graph, agent), limit
    is_guarded = agents.is_model_guarded(graph, agent)
    if is_guarded and not graph.sources(agent, TOOL):
        limit = min(limit, 1)
    # An iteration takes a request and a correction. If that fails, a fallback model starts again.
    each = 1 + len(graph.sources(agent, MODEL))
    return each * limit + 1, max(0, limit - is_guarded)


def _spend(budget: int, offers: Sequence[tuple[Cost, int | None]]) -> list[tuple[Cost, int]]:
    """How a worst-case model spreads `budget` calls over the offers: the dearest first."""
    spent = []
    for cost, most in sorted(offers, key=lambda offer: offer[0].calls, reverse=True):
        count = budget if most is None else min(most, budget)
        spent.append((cost, count))
        budget -= count
    return spent
