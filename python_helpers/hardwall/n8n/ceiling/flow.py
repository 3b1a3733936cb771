"""Adds up the model calls along the `main` connections of a workflow, for one item."""

from collections.abc import Mapping

from hardwall.n8n.ceiling.cost import FREE, Cost, dearest, total, unknown
from hardwall.n8n.workflows import kinds
from hardwall.n8n.workflows.graph import Graph, GraphNode
from hardwall.n8n.workflows.traversal import cycles, depth_first, reachable

_SPECIAL = kinds.JOINS | {kinds.LOOP, kinds.SPLIT_OUT}
_Outputs = dict[GraphNode, list[list[GraphNode]]]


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
        return total(steps.values())
    outputs = {
        node: [[target for target in out if target in before] for out in graph.outputs(node)]
        for node in before
    }
    order, back_edges = depth_first(starts, lambda node: _flat(outputs[node]))
    repeated = _repeated(starts, outputs, back_edges, steps) if back_edges else set()

    # A join runs once however many branches reach it, so it is counted apart from them.
    costs: dict[GraphNode, Cost] = {}
    joins: list[Cost] = []
    joins_after: dict[GraphNode, int] = {}
    for node in order:
        if node.kind not in _SPECIAL and node not in steps and node not in repeated:
            # Most nodes only pass the item on to one other.
            match outputs[node]:
                case [[only]] if only in costs:
                    costs[node], joins_after[node] = costs[only], joins_after[only]
                    continue
        branches, mask = [], 0
        for output in outputs[node]:
            # A target that has no cost yet lies behind this node, in a loop.
            ahead = [target for target in output if target in costs]
            branches.append(total([costs[target] for target in ahead]))
            for target in ahead:
                mask |= joins_after[target]
        onward = total(branches) if _feeds_every_output(node) else dearest(branches)
        cost = total([steps[node], onward]) if node in steps else onward
        if node in repeated:
            cost = total([cost, unknown(f'"{node.name}" runs again each time round a loop')])
        if node.enabled and node.kind in (kinds.LOOP, kinds.SPLIT_OUT):
            cost = cost._replace(bounded=False)
        if node.enabled and node.kind in kinds.JOINS:
            mask |= 1 << len(joins)
            joins.append(cost)
            cost = FREE
        costs[node], joins_after[node] = cost, mask
    joined = {
        mask: total(cost for index, cost in enumerate(joins) if mask >> index & 1)
        for mask in {joins_after[start] for start in starts}
    }
    return dearest(total([costs[start], joined[joins_after[start]]]) for start in starts)


def _is_one_line(graph: Graph, before: Mapping[GraphNode, object]) -> bool:
    """Whether the nodes follow each other plainly, as they do in most workflows."""
    edges = sum(len(graph.sources(node)) for node in before)
    roots = sum(not graph.sources(node) for node in before)
    return roots == 1 and edges == len(before) - 1 and all(n.kind not in _SPECIAL for n in before)


def _flat(outputs: list[list[GraphNode]]) -> list[GraphNode]:
    return [target for output in outputs for target in output]


def _feeds_every_output(node: GraphNode) -> bool:
    if node.kind == kinds.SWITCH:
        return node.get("options", "allMatchingOutputs") is True
    if node.kind == kinds.CLASSIFIER:
        return node.get("options", "multiClass") is True
    return node.kind in (kinds.LOOP, "compareDatasets")


def _repeated(
    starts: list[GraphNode],
    outputs: _Outputs,
    back_edges: set[tuple[GraphNode, GraphNode]],
    steps: Mapping[GraphNode, Cost],
) -> set[GraphNode]:
    """The steps in a loop, and its side branches. Loop Over Items sends an item round once."""

    def following(node: GraphNode) -> list[GraphNode]:
        targets = _flat(outputs[node])
        return [t for t in targets if t.kind != kinds.LOOP or (node, t) not in back_edges]

    repeated: set[GraphNode] = set()
    for group in cycles(depth_first(starts, following)[0], following):
        members = set(group)
        for node in group:
            for output in outputs[node]:
                if not members.isdisjoint(output):
                    repeated.update(n for n in output if n in steps or n not in members)
    return repeated
