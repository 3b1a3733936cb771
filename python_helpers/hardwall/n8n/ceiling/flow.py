"""Adds up the model calls along the `main` connections of a workflow, for one message."""

from collections import Counter
from collections.abc import Callable, Container, Iterable, Mapping

from hardwall.n8n.ceiling.cost import FREE, Cost, dearest, total, unknown
from hardwall.n8n.workflows import kinds
from hardwall.n8n.workflows.graph import Graph, GraphNode
from hardwall.n8n.workflows.items import list_before
from hardwall.n8n.workflows.traversal import cycles, depth_first, reachable

_SPECIAL = kinds.JOINS | {kinds.LOOP}
_Ways = dict[GraphNode, list[list[GraphNode]]]
_Counts = Counter[float | None]
"""The most items that come to each input of a join, and under None to all of them."""
_Arrivals = dict[GraphNode, _Counts]
_Combine = Callable[[_Counts, _Counts], _Counts]


def flow_cost(graph: Graph, steps: Mapping[GraphNode, Cost], entry: GraphNode | None) -> Cost:
    """The cost of a run from `entry`, or with None from the dearest start. `steps` are not free."""
    if not steps:
        return FREE
    # A node that leads to no step costs nothing, so it is left out.
    before = reachable(steps, graph.sources)
    if entry is not None:
        starts = [entry] if entry in before else []
    else:
        roots = [node for node in before if not graph.sources(node)]
        starts = [n for n in roots if n.enabled and kinds.is_trigger(n.kind)] or roots or [*steps]
    if len(steps) == 1 and starts and _is_one_line(graph, before):
        return _with_lists(total(steps.values()), graph, steps, before, set())
    ways = {node: _ways_on(graph, node, before) for node in before}
    order, back_edges = depth_first(starts, lambda node: _flat(ways[node]))
    may_cycle = any(target.kind != kinds.LOOP for _, target in back_edges)
    groups = _cycles(starts, ways, back_edges) if may_cycle else []
    circling, repeated = set().union(*groups), _repeated(graph, groups, steps)
    special = circling.union(repeated, steps)

    # A join waits for all its inputs, so it is counted apart from the branches that reach it.
    costs: dict[GraphNode, Cost] = {}
    joins: dict[GraphNode, Cost] = {}
    for node in order:
        if node.kind not in _SPECIAL and node not in special:
            # Most nodes only pass the item on to one other.
            match ways[node]:
                case [[only]] if only in costs:
                    costs[node] = costs[only]
                    continue
        # A target that has no cost yet lies behind this node, in a loop.
        onward = dearest([total([costs[t] for t in way if t in costs]) for way in ways[node]])
        cost = total([steps[node], onward]) if node in steps else onward
        if node in repeated:
            cost = total([cost, unknown(f'"{node.name}" runs again each time round a loop')])
        if node.enabled and node.kind == kinds.LOOP:
            cost = cost._replace(bounded=False)
        elif node in circling and len(graph.outputs(node)) > 1 and _may_feed_two(node):
            doubt = f'"{node.name}" may both go on and go round its loop again'
            cost = total([cost, Cost(0, False, doubt=doubt)])
        if node.enabled and node.kind in kinds.JOINS:
            joins[node], cost = cost, FREE
        costs[node] = cost
    # Several items can take different ways from one node, and then each way is paid for.
    forks = [node for node in order if len(ways[node]) > 1]
    if joins:
        cost, met = _with_joins(starts, costs, joins, _arrivals(graph, order, ways, joins))
        cost = _with_legacy_order(cost, graph, joins, forks, costs)
    else:
        cost, met = dearest(costs[start] for start in starts), set()
    return _with_lists(cost, graph, [*filter(costs.__contains__, steps), *forks], costs, met)


def _with_lists(
    cost: Cost,
    graph: Graph,
    receivers: Iterable[GraphNode],
    running: Container[GraphNode],
    met: set[GraphNode],
) -> Cost:
    """The cost is that of one item, so it is a bound only if no receiver can get more."""
    found = list_before(graph, receivers, running, met) if cost.bounded and cost.calls else None
    if found is None:
        return cost
    source, is_seen = found
    if is_seen:
        return Cost(cost.calls, False, doubt=f'"{source.name}" can give several items')
    return Cost(cost.calls, False, doubt=f'lint cannot count the items of "{source.name}"')


def _ways_on(graph: Graph, node: GraphNode, wanted: Container[GraphNode]) -> list[list[GraphNode]]:
    """For each choice that the node can make for one item, the `wanted` nodes that then run."""
    ways = [[target for target in output if target in wanted] for output in graph.outputs(node)]
    if len(ways) < 2:
        return ways
    if _feeds_every_output(node):
        return [_flat(ways)]
    if node.always_outputs:
        ways = [ways[0] + way for way in ways[1:]]
    return [way for way in ways if way]


def _arrivals(
    graph: Graph, order: list[GraphNode], ways: _Ways, joins: Container[GraphNode]
) -> dict[GraphNode, _Arrivals]:
    """What one run of each node sends to the joins that it reaches first."""
    sent: dict[GraphNode, _Arrivals] = {}
    for node in order:
        most: _Arrivals = {}
        for way in ways[node]:
            together: _Arrivals = {}
            for target in filter(sent.__contains__, dict.fromkeys(way)):
                more = sent[target]
                if target in joins:
                    counts: _Counts = Counter({None: way.count(target)})
                    counts.update(graph.inputs(node, target))
                    more = {target: counts}
                together = _merged(together, more, Counter.__add__)
            most = _merged(most, together, Counter.__or__)
        sent[node] = most
    return sent


def _merged(first: _Arrivals, second: _Arrivals, combine: _Combine) -> _Arrivals:
    if not (first and second):
        return first or second
    both = {join: combine(first[join], second[join]) for join in first.keys() & second.keys()}
    return first | second | both


def _with_joins(
    starts: list[GraphNode],
    costs: Mapping[GraphNode, Cost],
    joins: dict[GraphNode, Cost],
    sent: Mapping[GraphNode, _Arrivals],
) -> tuple[Cost, set[GraphNode]]:
    """The dearest run, and the joins at which items meet."""
    runs, met = [], set()
    for start in starts:
        waiting, parts = sent[start], [costs[start]]
        for join in reversed(joins):
            if arrived := waiting.get(join):
                parts.append(joins[join])
                if arrived[None] > 1:
                    met.add(join)
                if any(count > 1 for number, count in arrived.items() if number is not None):
                    doubt = f'"{join.name}" runs again if two branches reach one of its inputs'
                    parts.append(Cost(0, False, doubt=doubt))
                waiting = _merged(waiting, sent[join], Counter.__add__)
        runs.append(total(parts))
    return dearest(runs), met


def _with_legacy_order(
    cost: Cost,
    graph: Graph,
    joins: Iterable[GraphNode],
    forks: list[GraphNode],
    running: Container[GraphNode],
) -> Cost:
    """Before Execution Order v1, a join runs the nodes before an input that got no item."""
    if not (cost.bounded and cost.calls) or not graph.has_legacy_order:
        return cost
    feeding = reachable(joins, graph.sources)
    if any(fork in feeding for fork in forks) or not all(node in running for node in feeding):
        doubt = "without Execution Order v1, a Merge also runs the branches that were not chosen"
        return Cost(cost.calls, False, doubt=doubt)
    return cost


def _is_one_line(graph: Graph, before: Mapping[GraphNode, object]) -> bool:
    """Whether the nodes follow each other plainly, as they do in most workflows."""
    edges = sum(len(graph.sources(node)) for node in before)
    roots = sum(not graph.sources(node) for node in before)
    return roots == 1 and edges == len(before) - 1 and all(n.kind not in _SPECIAL for n in before)


def _flat(outputs: list[list[GraphNode]]) -> list[GraphNode]:
    return [target for output in outputs for target in output]


def _may_feed_two(node: GraphNode) -> bool:
    return node.always_outputs or _feeds_every_output(node)


def _feeds_every_output(node: GraphNode) -> bool:
    if node.kind == kinds.SWITCH:
        return node.get("options", "allMatchingOutputs") is True
    if node.kind == kinds.CLASSIFIER:
        return node.get("options", "multiClass") is True
    return node.kind in (kinds.LOOP, "compareDatasets", "respondToWebhook")


def _cycles(
    starts: list[GraphNode], ways: _Ways, back_edges: set[tuple[GraphNode, GraphNode]]
) -> list[set[GraphNode]]:
    """The ways round that have no end of their own. Loop Over Items sends an item round once."""

    def following(node: GraphNode) -> list[GraphNode]:
        targets = _flat(ways[node])
        return [t for t in targets if t.kind != kinds.LOOP or (node, t) not in back_edges]

    return [set(group) for group in cycles(depth_first(starts, following)[0], following)]


def _repeated(
    graph: Graph, groups: list[set[GraphNode]], steps: Container[GraphNode]
) -> set[GraphNode]:
    """The steps in a cycle, and its side branches."""
    return {
        target
        for group in groups
        for node in group
        for output in graph.outputs(node)
        if not group.isdisjoint(output)
        for target in output
        if target in steps or target not in group
    }
