from collections.abc import Iterator
from functools import partial

from hardwall.lint.rule import ERROR, TOOLS, WARNING, Defect, Subject, rule
from hardwall.n8n.workflows import agents, kinds
from hardwall.n8n.workflows.editing import set_parameter
from hardwall.n8n.workflows.from_ai import arguments_under
from hardwall.n8n.workflows.graph import TOOL, Graph, GraphNode

_SMALLER_BATCH = "Set Options > Batch Processing > Batch Size to 1."


@rule(
    ERROR,
    {TOOLS},
    "Put Loop Over Items before the agent, with a No Operation node between them.",
    repairs="Adds the loop, or sets the Batch Size of an AI Agent 2 to 1.",
)
def check(subject: Subject) -> Iterator[Defect]:
    """Several items reach one run of an agent that mixes up their tool results.

    AI Agent 3 shows every item the first one's earlier results, unless it has a Delegation Guard
    or a Model Guard. AI Agent 2 mixes them with a Batch Size over 1, which is a warning where no
    batch can be seen. The guard workflow runs no specialist for a batch. Straight after a loop,
    AI Agent 3 loses the trail that `$("Earlier").item` follows, and any node between keeps it.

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
    for agent in subject.tools:
        if agent.kind != kinds.AGENT:
            continue
        is_new, is_once = agents.uses_engine(agent), agent.raw.get("executeOnce") is True
        is_cloud = any(each.is_behind_guard_workflow for each in subject.teams.get(agent, ()))
        # Under AI Agent 3 the guard workflow counts the items that came, even with Execute Once.
        if is_once and not (is_cloud and is_new):
            continue
        is_mixing = is_new and not _is_kept_apart(graph, agent)
        is_batching = not is_new and agent.version >= 2 and (agents.batch_size(agent) or 1) > 1
        # AI Agent 2 mixes up only what a tool reads with `$fromAI`.
        is_batching = is_batching and any(
            arguments_under(t.node.get()) for t in subject.tools[agent]
        )
        if not (is_cloud or is_mixing or is_batching):
            continue
        flow = subject.system.items(graph)
        origin = flow.batch_origin(agent)
        if origin and (is_cloud or is_mixing):
            yield _needing_a_loop(subject, agent, origin, is_cloud)
        elif is_batching and not flow.gets_one(agent):
            yield Defect(
                agent,
                "With a Batch Size over 1, it gives one item the tool results of another.",
                ERROR if origin else WARNING,
                _SMALLER_BATCH,
                partial(set_parameter, agent, "options", "batching", "batchSize", value=1),
            )


def _is_kept_apart(graph: Graph, agent: GraphNode) -> bool:
    """Either guard does that, but stops a batch if the agent has an approval."""
    plugged = {tool.kind for tool in graph.sources(agent, TOOL)}
    has_guard = kinds.GUARD in plugged or agents.is_model_guarded(graph, agent)
    return has_guard and kinds.APPROVAL not in plugged


def _needing_a_loop(
    subject: Subject, agent: GraphNode, origin: GraphNode, is_cloud: bool
) -> Defect:
    from hardwall.lint.fixes.looping import feed_one_at_a_time, loop_obstacle

    message = f'"{origin.name}" can send it several items at once. ' + (
        "The guard workflow then runs no specialist."
        if is_cloud
        else "After two rounds of tool calls, each item is answered from the first one's results."
    )
    if obstacle := loop_obstacle(subject.graph, agent):
        return Defect(agent, message, fix=f"{check.fix} --fix cannot, because {obstacle}.")
    return Defect(
        agent, message, repair=lambda: feed_one_at_a_time(subject.graph, agent, subject.placer)
    )
