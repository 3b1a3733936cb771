"""The most model calls that each node can cause, with all that it calls.

One iteration of an agent is one model call and, after it, one round of tool calls. So an agent with
the limit O and a specialist that costs S costs O × (1 + S), as long as a round holds one call.
A Model Guard adds corrections and a wind-down, takes the last round away, and caps the whole turn.
"""

from collections.abc import Sequence

from hardwall.n8n.ceiling.cost import FREE, Cost, dearest, total, unknown
from hardwall.n8n.ceiling.flow import flow_cost
from hardwall.n8n.workflows import agents, kinds, walls
from hardwall.n8n.workflows.calls import CallGraph, Place
from hardwall.n8n.workflows.graph import MODEL, PARSER, TOOL, Graph, GraphNode

_FILE_RESOURCES = ("file", "fileSearch", "conversation")


class Ceilings:
    """The cost of one run of every node in a call graph, with all that it calls."""

    def __init__(self, calls: CallGraph) -> None:
        self._library = calls.library
        self._costs: dict[GraphNode | Graph, Cost] = {}
        self._endless: dict[Graph, Cost] = {}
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
                    if cost != FREE:
                        self._endless[member.graph] = cost

    def of_node(self, node: GraphNode) -> Cost:
        return self._costs.get(node, FREE)

    def of_workflow(self, graph: Graph) -> Cost:
        """For the dearest trigger, or the dearest part of a canvas on which no trigger counts."""
        # Copied nodes may hold a cycle without the agent that enters it.
        return self._endless.get(graph) or flow_cost(graph, self._steps_alone(graph), None)

    def _steps_alone(self, graph: Graph) -> dict[GraphNode, Cost]:
        return {node: self._alone.get(node, cost) for node, cost in self._steps(graph).items()}

    def _cap(self, place: Place, callees: list[Place]) -> None:
        graph, node = place
        cost = self._costs[node or graph]
        if node is None:
            if any(callee.node in self._alone for callee in callees):
                self._alone[graph] = flow_cost(graph, self._steps_alone(graph), graph.entry)
        elif node.kind == kinds.EXECUTE_WORKFLOW and callees and callees[0].graph in self._alone:
            self._alone[node] = self._alone[callees[0].graph].times(node.tries)
        is_passing = cost == FREE or (
            self._counted.issuperset(callees) and _lets_guards_count(place, callees)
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
        if all(self._cost(place) == FREE for place in group):
            return FREE
        name = next(node.name for _, node in group if node is not None)
        return unknown(f'"{name}" can call itself without end')

    def _cost(self, place: Place) -> Cost:
        graph, node = place
        if node is None:
            return flow_cost(graph, self._steps(graph), graph.entry)
        if node.kind in kinds.LINKS:
            target = self._library.target(graph, node)
            if isinstance(target, str):
                return unknown(f'the sub-workflow of "{node.name}" is unknown: {target}')
            return self._costs.get(target, FREE).times(node.tries)
        if node.kind in kinds.WRAPPERS or node.kind == kinds.MCP_TRIGGER:
            return dearest([self.of_node(tool) for tool in graph.sources(node, TOOL)])
        if node.kind in kinds.AGENTS or graph.sources(node, TOOL):
            once = self._loop_cost(graph, node)
        else:
            once = _own_calls(graph, node)
        for parser in graph.sources(node, PARSER):
            once = total([once, self.of_node(parser)])
        return once.times(node.tries)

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
        for tool in dict.fromkeys(tools):
            cost = self.of_node(tool)
            if cost == FREE:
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


def _lets_guards_count(place: Place, callees: list[Place]) -> bool:
    """Whether the turn counts this place's own calls, and reaches the guards of its callees."""
    graph, node = place
    if node is None or node.kind in kinds.WRAPPERS:
        return True
    if node.kind == kinds.WORKFLOW_TOOL:
        return bool(callees)
    return agents.is_model_guarded(graph, node) and not agents.restarts_without_end(graph, node)


def _calls_and_rounds(graph: Graph, agent: GraphNode, limit: int) -> tuple[int, int]:
    """The most model calls of the agent itself, and its most rounds of tool calls."""
    if kinds.MODEL_GUARD not in graph.kinds or not agents.model_guards(graph, agent):
        return limit, limit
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


def _own_calls(graph: Graph, node: GraphNode) -> Cost:
    match node.kind:
        case "outputParserStructured" | "guardrails":
            return Cost(1) if graph.sources(node, MODEL) else FREE
        case "informationExtractor":
            # A reply that does not parse is sent back to the model once.
            return Cost(2)
        case kinds.CLASSIFIER | "sentimentAnalysis":
            return Cost(2 if node.get("options", "enableAutoFixing") is True else 1)
        case "chainSummarization":
            # A summary takes one call for its first chunk and one to combine, and more if long.
            return Cost(2, bounded=False)
    return FREE if node.text("resource") in _FILE_RESOURCES else Cost(1)
