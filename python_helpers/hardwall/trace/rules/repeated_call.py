from collections import defaultdict
from collections.abc import Iterator

from hardwall.findings import counted
from hardwall.n8n.executions.steps import Step
from hardwall.trace.rule import (
    WARNING,
    Survey,
    Symptom,
    arguments_text,
    loop,
    rule,
)


@rule(
    30,
    WARNING,
    "exit criteria",
    "Say in the agent's prompt when its work is done, and that a failed call is tried once more "
    "at most. The Delegation Guard answers an identical call without running it.",
)
def check(run: Survey) -> Iterator[Symptom]:
    """An agent makes the same call again, and learns nothing from it.

    A specialist that had answered was sent the same task again, or a tool was called three times
    with the same arguments and always gave the same result or error. Polling until the result
    changes is healthy. So is a second run that the Delegation Guard allows, such as a read after a
    write. It is a hint when the guard ran none of the needless calls.

    Bad:
        Triage: "It is refunded."
          Billing("Refund order 4521"): resolved
          Billing("Refund order 4521"): resolved

    Good:
        Triage: "Both are refunded."
          Billing("Refund order 4521"): resolved
          Billing("Refund order 4522"): resolved
    """
    for agent in run.agents:
        if len(agent.children) < 2:
            continue
        calls = agent.calls
        if len({call.name for call in calls}) == len(calls):
            continue
        alike: dict[tuple[str, str], list[Step]] = defaultdict(list)
        for call in calls:
            if call not in run.explained:
                alike[call.name, arguments_text(call)].append(call)
        for (name, _), group in alike.items():
            if needless := _needless(group):
                times = counted(len(group), "time")
                message = f"{agent.name} called {name} {times} with the same arguments."
                yield loop(agent, message, group, needless)


def _needless(calls: list[Step]) -> list[Step]:
    first = calls[0]
    # A guard that logs cases replays each needless repeat, and runs one only after another call.
    if first.guard and first.guard.case is not None:
        return [call for call in calls[1:] if call.state == "not-run"]
    # A specialist may act, so even its second run can be a second refund.
    if first.is_delegation and first.state == "finished" and not first.contract.refusal:
        return calls[1:]
    # Reading again, one retry, and polling until the result changes are all in order.
    outcomes = [(call.reply, call.error) for call in calls if call.state != "not-run"]
    return calls[2:] if all(outcome == outcomes[0] for outcome in outcomes) else []
