from collections.abc import Iterator

from hardwall.n8n.executions.steps import Step
from hardwall.trace.rule import ERROR, Survey, Symptom, rule


@rule(
    2,
    ERROR,
    "one item at a time",
    "Check the answers to those items. Put Loop Over Items before the agent, or give it a "
    "Delegation Guard.",
)
def check(run: Survey) -> Iterator[Symptom]:
    """AI Agent 3 gets several items at once, and shows one item the tool results of another.

    A batch with one round of calls is healthy.

    Bad:
        Triage("Order 2"): mixed

    Good:
        Triage("Order 2"): "Shipped."
    """
    mixed: dict[str, list[Step]] = {}
    for agent in run.agents:
        if agent.mishap == "mixed_items":
            mixed.setdefault(agent.name, []).append(agent)
    for name, turns in mixed.items():
        message = (
            f"{name} was given several items at once, and n8n showed {len(turns):,} of them the "
            "tool results of another item. Their answers may hold someone else's data."
        )
        yield Symptom(name, message, turns)
