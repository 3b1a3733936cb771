"""Applies safe fixes and guards to workflows in memory."""

from collections.abc import Callable, Iterator, Sequence

from hardwall.lint.fixes.delegation_guards import add_delegation_guards
from hardwall.lint.fixes.model_guards import add_model_guards
from hardwall.lint.fixes.placing import Placer, batch_obstacle
from hardwall.lint.rule import Rule
from hardwall.lint.run import Checker, is_suppressed
from hardwall.lint.system import HOLDERS, System
from hardwall.n8n.workflows import kinds
from hardwall.n8n.workflows.editing import is_editable
from hardwall.n8n.workflows.first_item import has_guard_node, mixing_reading
from hardwall.n8n.workflows.graph import Graph, GraphNode
from hardwall.n8n.workflows.library import Fetch


def edit(
    graphs: Sequence[Graph], fixes: Sequence[Rule], guard: bool, fetch: Fetch | None = None
) -> Iterator[tuple[str, str]]:
    """Changes the `raw` of `graphs`, and yields the origin and a sentence for each change.

    `fixes` are the rules whose repairs to apply. What `fetch` brings is read and never changed.
    """
    for graph in graphs:
        if graph.nodes and "connections" in graph.raw and not is_editable(graph):
            yield graph.origin, f'Left "{graph.label}" as it is: its parts are stored as text.'
    # A loop and a guard may need the new order, and a guard may need the loop. The other repairs
    # come last, since a guard makes some of them needless.
    yield from _repair(graphs, _named(fixes, "no-execution-order"), fetch)
    if guard:
        yield from _repair(graphs, _named(fixes, "mixed-items"), fetch, batch_obstacle)
        graphs = _read_again(graphs)
        system = System(graphs, fetch)
        for graph in filter(is_editable, graphs):
            if not graph.kinds.isdisjoint(HOLDERS):
                placer = Placer(graph)
                for add in add_delegation_guards, add_model_guards:
                    yield from ((graph.origin, note) for note in add(system, graph, placer))
        graphs = _read_again(graphs)
    yield from _repair(graphs, fixes, fetch)
    if guard:
        yield from _batches_left(_read_again(graphs), fetch)


def _batches_left(graphs: Sequence[Graph], fetch: Fetch | None) -> Iterator[tuple[str, str]]:
    """A sentence on each guarded agent whose guard would have to stop a batch."""
    system = System(graphs, fetch)
    for graph in graphs:
        for agent in graph.of_kind((kinds.AGENT,)):
            if has_guard_node(graph, agent) and (
                reading := mixing_reading(graph, system.items(graph), agent, is_seen=False)
            ):
                sentence = (
                    f'If "{agent.name}" gets several items at once, {reading.effect}. Its guard '
                    "stops it where they differ in that. Loop Over Items before it serves them all."
                )
                yield graph.origin, sentence


def _named(rules: Sequence[Rule], name: str) -> list[Rule]:
    return [rule for rule in rules if rule.name == name]


def _read_again(graphs: Sequence[Graph]) -> list[Graph]:
    return [Graph(graph.raw, graph.origin, graph.folder) for graph in graphs]


def _repair(
    graphs: Sequence[Graph],
    fixes: Sequence[Rule],
    fetch: Fetch | None,
    is_wanted: Callable[[Graph, GraphNode], object] = lambda *_: True,
) -> Iterator[tuple[str, str]]:
    if not fixes:
        return
    system, check = System(graphs, fetch), Checker([rule for rule in fixes if rule.repairs])
    for graph in filter(is_editable, graphs):
        for rule, defect in list(check.defects(system, graph)):
            node = defect.node
            if defect.repair and not is_suppressed(rule, node) and is_wanted(graph, node):
                defect.repair()
                yield graph.origin, f'Fixed {rule.name} at "{node.name}".'
