from collections.abc import Iterator
from functools import partial

from hardwall.lint.rule import ERROR, HINT, TOOLS, WARNING, Defect, Subject, rule
from hardwall.n8n.workflows import agents


@rule(
    ERROR,
    {TOOLS},
    "Turn Retry On Fail off on the agent. The chat model's own Max Retries covers a busy provider.",
    repairs="Turns Retry On Fail off where the restarts have no end.",
)
def check(subject: Subject) -> Iterator[Defect]:
    """A version 3 agent with tools has Retry On Fail.

    If On Error is also set to continue, each failure, such as reaching Max Iterations, restarts the
    agent from its first iteration with a fresh count of tries. Nothing ends that but a time-out.
    Without that setting the retries do end, and the finding is a warning in a system that
    delegates and a hint elsewhere.

    Bad:
        AI Agent "Triage"
          Retry On Fail: on
          On Error: Continue
          AI Agent Tool "Billing"

    Good:
        AI Agent "Triage"
          On Error: Continue
          AI Agent Tool "Billing"
    """
    for agent in subject.tools:
        if agents.restarts_without_end(subject.graph, agent):
            yield Defect(
                agent,
                "With Retry On Fail and On Error set to continue, a failure restarts this agent "
                "from its first iteration, without end, and its tools run again each time.",
                repair=partial(agent.raw.update, retryOnFail=False),
            )
        elif agent.tries > 1 and agents.uses_engine(agent):
            yield Defect(
                agent,
                f"Retry On Fail allows {agent.tries} tries of each failed step, and would restart "
                "this agent without end if On Error were set to continue.",
                WARNING if subject.delegates else HINT,
            )
