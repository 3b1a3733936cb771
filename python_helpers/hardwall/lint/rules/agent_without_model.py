from collections.abc import Iterator

from hardwall.lint.rule import ERROR, Defect, Subject, rule
from hardwall.n8n.workflows import agents, kinds


@rule(ERROR, kinds.AGENTS, "Connect an enabled chat model to its Chat Model port.")
def check(subject: Subject) -> Iterator[Defect]:
    """An agent that is in use has no chat model.

    It fails whenever it runs. If it is a specialist, the execution can stay green. A workflow with
    no model node at all is taken for a sketch, and is not reported.

    Bad:
        AI Agent "Triage"
          AI Agent Tool "Billing"
            Chat Model: none

    Good:
        AI Agent "Triage"
          AI Agent Tool "Billing"
            Chat Model: gpt-5-mini
    """
    graph = subject.graph
    bare = [
        agent
        for agent in graph.of_kind(kinds.AGENTS)
        if not agents.models_of(graph, agent) and (graph.sources(agent) or agent in subject.workers)
    ]
    if bare and any(node.kind.startswith("lm") for node in graph.all_nodes):
        for agent in bare:
            yield Defect(agent, "No enabled chat model is connected, so it fails whenever it runs.")
