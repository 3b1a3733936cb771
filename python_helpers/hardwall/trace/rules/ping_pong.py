"""Specialists reject a case in turn, and the orchestrator keeps sending it round."""

from collections.abc import Iterator
from itertools import groupby

from hardwall.n8n.steps import Step
from hardwall.trace.diagnosis import Fault, Run, counted, loop_fault
from hardwall.trace.topics import by_topic

STOP_CONDITION = "the delegation budget"
FIX = (
    "Say in both specialists' descriptions who owns this kind of case, and allow two attempts a "
    "topic with the Delegation Guard or a hard wall. A higher Max Iterations only costs more."
)


def check(run: Run) -> Iterator[Fault]:
    for caller, delegations in run.teams:
        if len(delegations) < 3 or sum(map(_is_rejected, delegations)) < 2:
            continue
        topics = by_topic(delegations)
        # Tasks that are reworded beyond recognition still show as a streak of rejections.
        alone = {calls[0] for calls in topics if len(calls) == 1 and _is_rejected(calls[0])}
        for is_streak, group in groupby(delegations, alone.__contains__):
            streak = list(group)
            if is_streak and len({call.name for call in streak}) < len(streak):
                topics.append(streak)
        for calls in topics:
            if needless := _after_two_rejections(calls):
                path = " → ".join(call.name for call in calls[:4]) + " → …" * (len(calls) > 4)
                message = (
                    f"{caller.name} delegated one case {counted(len(calls), 'time')} ({path}), "
                    "although two specialists had rejected it."
                )
                yield loop_fault(needless, message, calls, caller.name)


def _is_rejected(call: Step) -> bool:
    return call.status == "out_of_scope"


def _after_two_rejections(calls: list[Step]) -> list[Step]:
    rejecters: dict[str, int] = {}
    for index, call in enumerate(calls):
        if sum(iteration < call.iteration for iteration in rejecters.values()) >= 2:
            rest = calls[index:]
            # A third specialist who takes the case ends it well.
            is_taken = len(rest) == 1 and call.name not in rejecters and call.status == "resolved"
            return [] if is_taken else rest
        if _is_rejected(call):
            rejecters.setdefault(call.name, call.iteration)
        elif call.status == "resolved":
            rejecters.clear()
    return []
