"""Applies safe fixes and guards to workflows in memory."""

from collections.abc import Iterator, Sequence

from hardwall.lint.fixes.delegation_guards import add_delegation_guards
from hardwall.lint.fixes.model_guards import add_model_guards
from hardwall.lint.fixes.placing import Placer
from hardwall.lint.rule import Rule
from hardwall.lint.run import Checker, is_suppressed
from hardwall.lint.system import HOLDERS, System
from hardwall.n8n.workflows.editing import is_editable
from hardwall.n8n.workflows.graph import Graph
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
    # A guard makes some repairs needless, so it comes before all but the one that it may need.
    if guard:
        if order := [rule for rule in fixes if rule.name == "no-execution-order"]:
            yield from _repair(graphs, order, fetch)
        system = System(graphs, fetch)
        for graph in filter(is_editable, graphs):
            if not graph.kinds.isdisjoint(HOLDERS):
                placer = Placer(graph)
                for add in add_delegation_guards, add_model_guards:
                    yield from ((graph.origin, note) for note in add(system, graph, placer))
        graphs = [Graph(graph.raw, graph.origin, graph.folder) for graph in graphs]
    yield from _repair(graphs, fixes, fetch)


def _repair(
    graphs: Sequence[Graph], fixes: Sequence[Rule], fetch: Fetch | None
) -> Iterator[tuple[str, str]]:
    system, check = System(graphs, fetch), Checker([rule for rule in fixes if rule.repairs])
    for graph in filter(is_editable, graphs):
        for rule, defect in list(check.defects(system, graph)):
            if defect.repair and not is_suppressed(rule, defect.node):
                defect.repair()
                yield graph.origin, f'Fixed {rule.name} at "{defect.node.name}".'
