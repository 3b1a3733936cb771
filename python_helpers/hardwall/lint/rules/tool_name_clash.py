from collections.abc import Iterator

from hardwall.lint.rule import ERROR, TOOLS, Defect, Subject, rule
from hardwall.n8n.workflows import agents, kinds
from hardwall.n8n.workflows.graph import GraphNode


@rule(
    ERROR,
    {TOOLS},
    "Rename one of them, so that they differ in their letters A to Z or their digits.",
)
def check(subject: Subject) -> Iterator[Defect]:
    """Two tools of one agent get the same name.

    n8n makes a tool's name from the node's name, with `_` for each run of other characters than
    A to Z, digits and `-`. Names in another script therefore clash. The agent then fails on every
    message.

    Bad:
        AI Agent "Triage"
          AI Agent Tool "Billing (€)"
          AI Agent Tool "Billing ($)"

    Good:
        AI Agent "Triage"
          AI Agent Tool "Billing EUR"
          AI Agent Tool "Billing USD"
    """
    for agent, tools in subject.tools.items():
        if agent.kind not in kinds.AGENTS or agent.version < 1.5:
            continue
        named: dict[str, GraphNode] = {}
        for node, *_ in tools:
            if kinds.is_node_tool(node.kind) or node.kind == kinds.WORKFLOW_TOOL:
                name = agents.tool_name(node)
                if name and (other := named.setdefault(name, node)) is not node:
                    yield Defect(
                        node,
                        f'It and "{other.name}" are both called "{name}" as tools, so n8n fails '
                        f'"{agent.name}" on every message.',
                    )
