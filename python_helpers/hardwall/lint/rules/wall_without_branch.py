from collections.abc import Iterator

from hardwall.lint.rule import ERROR, Fault, rule
from hardwall.lint.system import Subject
from hardwall.n8n import kinds, walls
from hardwall.n8n.graph import Graph, GraphNode
from hardwall.n8n.traversal import reachable


@rule(
    ERROR,
    {kinds.AGENT},
    "Lead only accepted tasks to the agent, and the refusal to a last node that returns it. "
    "After a Code node that takes an IF, for the snippet on {{ $json.hardwall.ok }}.",
)
def check(subject: Subject) -> Iterator[Fault]:
    """The refusal of an attempt wall flows on into the agent.

    A Code node cannot end a workflow by returning. Unless a branch follows, the agent runs on the
    refusal as if it were a task, and the wall stops nothing. A wall is the Hard Wall node, the
    `hard_wall` snippet, or any Code node that tests an attempt counter and answers `needs_human`.
    """
    graph = subject.graph
    for wall in filter(walls.is_wall, graph.of_kind(("code", kinds.WALL))):
        if wall.kind == kinds.WALL:
            outputs = graph.outputs(wall)
            leaks = _agents_reached(graph, outputs[1] if len(outputs) > 1 else [])
            # Another agent on Refused may be there to write the apology.
            accepted = _agents_reached(graph, outputs[0]) if outputs else []
            leaks = [agent for agent in leaks if agent in accepted or not accepted]
        else:
            leaks = _agents_reached(graph, graph.targets(wall))
        if leaks:
            yield Fault(
                wall,
                f'Its refusal flows on into "{leaks[0].name}", so the model is called however '
                "high the attempt is.",
            )


def _agents_reached(graph: Graph, starts: list[GraphNode]) -> list[GraphNode]:
    """The agents that an item reaches from `starts`, whatever the branches on the way decide."""

    def following(node: GraphNode) -> list[GraphNode]:
        if not (node.enabled and node.kind in kinds.BRANCHES):
            return graph.targets(node)
        outputs = graph.outputs(node)
        if node.kind != "if" or len(outputs) < 2:
            return []
        return [target for target in outputs[0] if target in outputs[1]]

    return [n for n in reachable(starts, following) if n.enabled and n.kind == kinds.AGENT]
