from collections.abc import Iterator
from itertools import pairwise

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
    """A specialist gets the same task twice, a tool gives the same result three times, or one
    message holds identical calls. Polling is healthy, and so is reading again after a write.

    Bad:
        Triage: "Refunded."
          Billing("Refund"): resolved
          Billing("Refund"): resolved

    Good:
        Triage: "Refunded."
          Orders("Status"): resolved
          Billing("Refund"): resolved
          Orders("Status"): resolved
    """
    overlapping: set[Step] | None = None
    for agent in run.agents:
        if len(agent.children) < 2:
            continue
        calls = agent.calls
        if len({call.name for call in calls}) == len(calls):
            continue
        overlapping = _overlapping(run.agents) if overlapping is None else overlapping
        # An output parser that calls a model is a step with no arguments, and no tool.
        own = [call for call in calls if call.arguments is not None and call not in run.explained]
        for group in _streaks(own):
            needless = _needless(group, agent not in overlapping) if len(group) > 1 else ()
            if needless and not run.is_muddled(agent, group[0].name):
                times = counted(len(group), "time")
                message = f"{agent.name} called {group[0].name} {times} with the same arguments."
                yield loop(agent, message, group, needless)


def _streaks(calls: list[Step]) -> list[list[Step]]:
    """Identical calls, with no new call between them that may have changed what they read."""
    streaks: list[list[Step]] = []
    latest: dict[tuple[str, str], tuple[list[Step], int]] = {}
    news = 0
    for call in calls:
        streak, seen = latest.get(identity := (call.name, arguments_text(call)), ([], 0))
        news += not streak and call.state == "finished"
        is_parallel = bool(streak) and streak[-1].iteration == call.iteration
        if not streak or (seen < news and call.state == "finished" and not is_parallel):
            streaks.append(streak := [])
        streak.append(call)
        latest[identity] = streak, news
    return streaks


def _needless(calls: list[Step], is_caller_sure: bool) -> list[Step]:
    first = calls[0]
    # A guard that logs cases replays each needless repeat, and runs one only after another call.
    if first.guard and first.guard.case is not None:
        return [call for call in calls[1:] if call.state == "not-run"]
    # Of the calls in one message, all but one may be those of a turn that ran beside this one.
    if not is_caller_sure:
        calls = list({call.iteration: call for call in calls}.values())
    # A specialist may act, so even its second run can be a second refund.
    if first.is_delegation and first.state == "finished" and not first.contract.refusal:
        return calls[1:]
    # Calls in one message cannot be polling: the model has seen none of their results.
    if at_once := [b for a, b in pairwise(calls) if a.iteration == b.iteration]:
        return at_once
    # Reading again, one retry, and polling until the result changes are all in order.
    outcomes = [(call.reply, call.error) for call in calls if call.state != "not-run"]
    return calls[2:] if all(outcome == outcomes[0] for outcome in outcomes) else []


def _overlapping(turns: list[Step]) -> set[Step]:
    """Two turns of one agent that ran at once may each have made a call, and n8n does not say."""
    found: set[Step] = set()
    longest: dict[str, Step] = {}
    for turn in sorted(turns, key=lambda turn: turn.start or 0):
        other = longest.setdefault(turn.name, turn)
        if other is not turn and (turn.start or 0) < (other.end or 0):
            found |= {turn, other}
        longest[turn.name] = max(other, turn, key=lambda each: each.end or 0)
    return found
