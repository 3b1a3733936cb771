from collections import Counter
from collections.abc import Iterator

from hardwall.lint.rule import ERROR, Defect, Subject, rule
from hardwall.n8n.workflows import kinds, walls
from hardwall.n8n.workflows.graph import Graph, GraphNode
from hardwall.n8n.workflows.traversal import nearest


@rule(
    ERROR,
    {kinds.AGENT},
    "Lead only accepted tasks to the agent, and the refusal to a last node that returns it. "
    "After a Code node that takes an IF, for the snippet on {{ $json.hardwall.ok }}.",
)
def check(subject: Subject) -> Iterator[Defect]:
    """The refusal of an attempt wall flows on into the agent.

    A Code node cannot end a workflow by returning. Unless a branch follows, the agent runs on the
    refusal as if it were a task, and the wall stops nothing. A wall is the Hard Wall node, the
    `hard_wall` snippet, or any Code node that tests an attempt counter and answers `needs_human`.
    Code that throws or returns no item needs no branch.

    Bad:
        Hard Wall
          proceed -> AI Agent "Billing"
          refused -> AI Agent "Billing"

    Good:
        Hard Wall
          proceed -> AI Agent "Billing"
          refused -> No Operation
    """
    graph = subject.graph
    candidates = graph.of_kind(("code", kinds.WALL))
    found = [node for node in candidates if walls.is_wall(node) and not walls.needs_no_branch(node)]
    agent_after = _agents_ahead(graph) if found else {}
    for wall in found:
        reached = [
            [agent_after[node] for node in output if node in agent_after]
            for output in graph.outputs(wall)
        ]
        accepted, refused = [*reached, [], []][:2]
        # Another agent on Refused may be there to write the apology.
        working = set(accepted)
        shared = [agent for agent in refused if agent in working or not working]
        if leaks := shared if wall.kind == kinds.WALL else accepted:
            yield Defect(
                wall,
                f'Its refusal flows on into "{leaks[0].name}", so the model is called however '
                "high the attempt is.",
            )
        elif leaky := _letting_an_empty_item_on(graph, wall, agent_after):
            yield Defect(
                wall,
                f'On a refusal "{leaky.name}" sends an empty item on to the agent, so the model '
                "is called however high the attempt is.",
                fix=f'Turn off Always Output Data in the settings of "{leaky.name}".',
            )


def _letting_an_empty_item_on(
    graph: Graph, wall: GraphNode, agent_after: dict[GraphNode, GraphNode]
) -> GraphNode | None:
    """The branch that acts on the wall's verdict, if it has Always Output Data."""
    for branch in [wall] if wall.kind == kinds.WALL else graph.targets(wall):
        first = [node for output in graph.outputs(branch)[:1] for node in output]
        is_branch = branch.enabled and branch.kind in kinds.BRANCHES
        if is_branch and branch.always_outputs and any(node in agent_after for node in first):
            return branch
    return None


def _agents_ahead(graph: Graph) -> dict[GraphNode, GraphNode]:
    """For each node, the nearest agent that an item there reaches whatever the branches decide."""

    def preceding(node: GraphNode) -> list[GraphNode]:
        wires = Counter(graph.sources(node))
        return [source for source, count in wires.items() if _always_leads(source, count)]

    return nearest(graph.of_kind((kinds.AGENT,)), preceding)


def _always_leads(source: GraphNode, wires: int) -> bool:
    is_branch = source.enabled and source.kind in kinds.BRANCHES
    return not is_branch or (source.kind == "if" and wires > 1)
