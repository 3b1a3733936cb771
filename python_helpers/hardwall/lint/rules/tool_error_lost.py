from collections.abc import Iterator
from functools import partial

from hardwall.lint.rule import HINT, TOOLS, WARNING, Defect, Subject, rule
from hardwall.n8n.workflows import agents, kinds
from hardwall.n8n.workflows.graph import GraphNode


@rule(
    WARNING,
    {TOOLS},
    "Replace the agent with a new AI Agent node (version 3), or set the tool's onError to "
    "continueRegularOutput.",
    repairs="Sets `onError` on a tool whose error an older agent would lose.",
    costs_an_answer=True,
)
def check(subject: Subject) -> Iterator[Defect]:
    """When a tool fails, its agent is not told.

    An agent before version 3 gets an empty result from a failed node tool, such as Gmail Tool or
    AI Agent Tool, and may report success. Under version 3 the error does reach the agent, unless
    the tool's `onError` is `stopWorkflow`, which ends the execution. Outside a system that
    delegates, the finding is a hint.

    Bad:
        AI Agent "Triage"
          Version: 2.2
          HTTP Request Tool "Refund"

    Good:
        AI Agent "Triage"
          Version: 3.1
          HTTP Request Tool "Refund"
    """
    severity = WARNING if subject.delegates else HINT
    lost: dict[GraphNode, None] = {}
    for agent, tools in subject.tools.items():
        is_old = agent.kind in kinds.AGENTS and not agents.uses_engine(agent)
        for node, guard, _ in tools:
            if (
                is_old
                and not guard
                and kinds.is_node_tool(node.kind)
                and not node.continues_on_error
            ):
                lost[node] = None
            elif (
                node.raw.get("onError") == "stopWorkflow"
                and not (guard or is_old)
                and agent.kind == kinds.AGENT
            ):
                yield Defect(
                    node,
                    "An error in the tool ends the whole execution, so the agent cannot report it "
                    "and the customer gets no answer.",
                    severity,
                    "Remove onError from the tool, unless a failure must stop everything.",
                )
    for node in lost:
        yield Defect(
            node,
            "If the tool fails, its agent (older than version 3) gets an empty result and no "
            "error, and may report success.",
            severity,
            repair=partial(node.raw.update, onError="continueRegularOutput"),
        )
