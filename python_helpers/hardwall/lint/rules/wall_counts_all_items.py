from collections.abc import Iterator
from functools import partial

from hardwall.lint.rule import ERROR, Defect, Subject, rule
from hardwall.n8n.workflows import kinds, walls
from hardwall.n8n.workflows.graph import TOOL, Graph, GraphNode
from hardwall.n8n.workflows.items import loop_output
from hardwall.n8n.workflows.traversal import cycles, depth_first, reachable


@rule(
    ERROR,
    {kinds.WORKFLOW_TOOL},
    "Remove the wall, and run hardwall lint --add-guard, with --cloud on n8n Cloud.",
)
def check(subject: Subject) -> Iterator[Defect]:
    """A wall that counts with `$runIndex` serves a batch or a loop.

    `$runIndex` counts the calls to a tool in the whole execution. With two attempts allowed, the
    wall refuses the third item on its first. A guard counts for each item.

    Bad:
        Split Out
          -> AI Agent "Triage"
            Workflow Tool "Billing"
              Input attempt: {{ $runIndex + 1 }}

    Good:
        Split Out
          -> AI Agent "Triage"
            Delegation Guard
              Workflow Tool "Billing"
    """
    graph, system = subject.graph, subject.system
    counting = [
        tool
        for tool in graph.of_kind((kinds.WORKFLOW_TOOL,))
        if "$runIndex" in (walls.attempt_input(tool) or ("", ""))[1]
        if (target := system.workflow_of(graph, tool)) is None or walls.tests_the_attempt(target)
    ]
    if not counting:
        return
    looped, flow = _in_a_loop(graph), system.items(graph)
    busy = [
        agent
        for agent in subject.tools
        if agent in looped or (flow.batch_origin(agent) and not agent.raw.get("executeOnce"))
    ]
    shared = reachable(busy, partial(graph.sources, port=TOOL))
    for tool in filter(shared.__contains__, counting):
        yield Defect(
            tool,
            "Its attempt counts the calls for all items, so the wall refuses later items on "
            "their first call.",
        )


def _in_a_loop(graph: Graph) -> set[GraphNode]:
    """The nodes on a way round, and on the side branches of Loop Over Items."""
    order, _ = depth_first(graph.all_nodes, graph.targets)
    bodies = [
        target
        for loop in graph.of_kind((kinds.LOOP,))
        for output in graph.outputs(loop)[loop_output(loop) :][:1]
        for target in output
    ]
    sides = reachable(bodies, lambda node: () if node.kind == kinds.LOOP else graph.targets(node))
    return set(sides).union(*cycles(order, graph.targets))
