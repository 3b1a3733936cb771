import re
from collections.abc import Iterator

from hardwall.lint.rule import ERROR, HINT, WARNING, Defect, Subject, rule
from hardwall.n8n.workflows import kinds
from hardwall.n8n.workflows.graph import TOOL

_SPECIALIST = re.compile("specialist|especialista", re.IGNORECASE)


@rule(
    ERROR,
    kinds.AGENTS,
    "Make it an AI Agent Tool, and connect it only to the Tool port of the orchestrator.",
)
def check(subject: Subject) -> Iterator[Defect]:
    """A specialist is wired as a step of the flow and not as a tool.

    An agent can delegate only to what is on its Tool port. An AI Agent Tool has no `main`
    connector and an AI Agent is no tool, so either miswiring is an error. An AI Agent that leads
    into another one is an ordinary pipeline, and is reported only if it is named a specialist.

    Bad:
        AI Agent "Triage"
          -> AI Agent Tool "Billing"

    Good:
        AI Agent "Triage"
          AI Agent Tool "Billing"
    """
    graph = subject.graph
    for node in graph.of_kind(kinds.AGENTS):
        if node.kind == kinds.AGENT_TOOL:
            if neighbours := [*graph.targets(node), *graph.sources(node)]:
                yield Defect(
                    node,
                    f'It has a main connection with "{neighbours[0].name}". An AI Agent Tool has '
                    "no such connector, so that connection delegates nothing.",
                )
        elif holders := graph.targets(node, TOOL):
            yield Defect(
                node,
                f'It is an AI Agent, which n8n cannot use as a tool, so "{holders[0].name}" fails.',
            )
        elif _SPECIALIST.search(node.name):
            for after in graph.targets(node):
                if (
                    after.enabled
                    and after.kind == kinds.AGENT
                    and not _SPECIALIST.search(after.name)
                ):
                    yield Defect(
                        node,
                        f'It leads into "{after.name}" on main, so that agent cannot choose to '
                        "call it, give it a task or call it again.",
                        HINT if graph.sources(node) else WARNING,
                    )
