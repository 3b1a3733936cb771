from collections.abc import Iterator
from functools import partial

from hardwall.lint.rule import ERROR, WARNING, Defect, Subject, rule
from hardwall.n8n.workflows import agents, kinds
from hardwall.n8n.workflows.editing import set_parameter
from hardwall.n8n.workflows.first_item import (
    first_item_readings,
    first_pass_reading,
    has_guard_node,
    mixing_reading,
)
from hardwall.n8n.workflows.from_ai import arguments_under
from hardwall.n8n.workflows.graph import TOOL, Graph, GraphNode

_SMALLER_BATCH = "Set Options > Batch Processing > Batch Size to 1."
_OWN_ITEM = "Read the item with $json there, or give the agent a guard node."


@rule(
    ERROR,
    {kinds.AGENT},
    "Put Loop Over Items before the agent, with a No Operation node between them.",
    repairs="Adds the loop, or sets the Batch Size of an AI Agent 2 to 1.",
)
def check(subject: Subject) -> Iterator[Defect]:
    """Several items reach one run of an agent that mixes up their data.

    In any version, all items get the first one's memory, and a tool's expressions may read the
    first item. AI Agent 3 also shows every item the first one's earlier results, unless it has a
    guard node. AI Agent 2 mixes results with a Batch Size over 1, which is a warning where no
    batch can be seen. The guard workflow runs no specialist for a batch.

    Bad:
        Split Out
          -> AI Agent "Triage"
            HTTP Request Tool "Refund"

    Good:
        Split Out
          -> Loop Over Items
            loop -> No Operation
              -> AI Agent "Triage"
                HTTP Request Tool "Refund"
                -> Loop Over Items
    """
    graph = subject.graph
    for agent in graph.of_kind((kinds.AGENT,)):
        if message := _reason_for_a_loop(subject, agent):
            yield _needing_a_loop(subject, agent, message)
        elif reading := first_pass_reading(graph, subject.system.items(graph), agent):
            message = (
                f'On every pass of the loop, "{reading.node.name}" reads the first pass\'s item of '
                f'"{reading.source}".'
            )
            yield Defect(agent, message, fix=_OWN_ITEM)
        if _swaps_arguments(subject, agent):
            flow = subject.system.items(graph)
            origin = flow.batch_origin(agent)
            if not (flow.gets_one(agent) or (origin and _is_cloud(subject, agent))):
                yield Defect(
                    agent,
                    "With a Batch Size over 1, it gives one item the tool results of another.",
                    ERROR if origin else WARNING,
                    _SMALLER_BATCH,
                    partial(set_parameter, agent, "options", "batching", "batchSize", value=1),
                )


def _is_cloud(subject: Subject, agent: GraphNode) -> bool:
    return any(each.is_behind_guard_workflow for each in subject.teams.get(agent, ()))


def _swaps_arguments(subject: Subject, agent: GraphNode) -> bool:
    """AI Agent 2 mixes up only what a tool reads with `$fromAI`."""
    return (
        2 <= agent.version < 3
        and (agents.batch_size(agent) or 1) > 1
        and agent.raw.get("executeOnce") is not True
        and any(arguments_under(tool.node.get()) for tool in subject.tools.get(agent, ()))
    )


def _reason_for_a_loop(subject: Subject, agent: GraphNode) -> str | None:
    graph, is_new, is_cloud = subject.graph, agents.uses_engine(agent), _is_cloud(subject, agent)
    # Under AI Agent 3 the guard workflow counts the items that came, even with Execute Once.
    if agent.raw.get("executeOnce") is True and not (is_cloud and is_new):
        return None
    is_mixing = is_new and agent in subject.tools and not _is_kept_apart(graph, agent)
    # Following the items costs more than all else, and most agents need none of it.
    if not (is_cloud or is_mixing or any(first_item_readings(graph, agent))):
        return None
    flow = subject.system.items(graph)
    if (origin := flow.batch_origin(agent)) is None:
        return None
    if is_cloud:
        effect = "The guard workflow then runs no specialist."
    elif reading := mixing_reading(graph, flow, agent):
        effect = f"Then {reading.effect}."
    elif is_mixing:
        effect = (
            "After two rounds of tool calls, each item is answered from the first one's results."
        )
    else:
        return None
    return f'"{origin.name}" can send it several items at once. {effect}'


def _is_kept_apart(graph: Graph, agent: GraphNode) -> bool:
    """Either guard does that, but stops a batch if the agent has an approval."""
    plugged = (tool.kind for tool in graph.sources(agent, TOOL))
    return has_guard_node(graph, agent) and kinds.APPROVAL not in plugged


def _needing_a_loop(subject: Subject, agent: GraphNode, message: str) -> Defect:
    from hardwall.lint.fixes.looping import feed_one_at_a_time, loop_obstacle

    if obstacle := loop_obstacle(subject.graph, agent):
        return Defect(agent, message, fix=f"{check.fix} --fix cannot, because {obstacle}.")
    return Defect(
        agent, message, repair=lambda: feed_one_at_a_time(subject.graph, agent, subject.placer)
    )
