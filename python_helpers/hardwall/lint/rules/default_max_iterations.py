from collections.abc import Iterator

from hardwall.lint.rule import DELEGATION, HINT, TOOLS, WARNING, Defect, Subject, rule
from hardwall.n8n.workflows import agents, kinds


@rule(
    WARNING,
    {TOOLS, DELEGATION},
    "Set Options > Max Iterations to the most that a healthy run takes, plus two.",
    covered_by="no-delegation-budget",
)
def check(subject: Subject) -> Iterator[Defect]:
    """A specialist, or an agent with tools, keeps the default Max Iterations of 10.

    Limits multiply between levels: an orchestrator and a specialist at their defaults allow 110
    model calls for one message. Outside a system that delegates, the finding is a hint. An agent
    with a Model Guard, or in a guarded team, has a budget and is not reported.

    Bad:
        AI Agent "Triage"
          AI Agent Tool "Billing"

    Good:
        AI Agent "Triage"
          Max Iterations: 6
          AI Agent Tool "Billing"
            Max Iterations: 4
    """
    for agent in subject.tools | subject.workers:
        if agents.is_model_guarded(subject.graph, agent) or subject.is_guarded(agent):
            continue
        if agent.kind in kinds.AGENTS and agents.has_default_limit(agent):
            if subject.delegates:
                yield Defect(
                    agent, "Max Iterations is the default 10, and multiplies between levels."
                )
            else:
                yield Defect(agent, "Max Iterations is the default 10, whatever a run needs.", HINT)
