from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from operator import attrgetter

from hardwall.core.ledger.proof import found_nothing
from hardwall.n8n.executions.steps import UNKEPT_ERROR, Step
from hardwall.trace.rule import (
    ERROR,
    HINT,
    WARNING,
    Survey,
    Symptom,
    arguments_text,
    rule,
)


@rule(
    60,
    ERROR,
    "exit criteria",
    "Tell the specialist to answer needs_human when a tool fails, and require in its schema for "
    "`data` an id that only the tool can give.",
)
def check(run: Survey) -> Iterator[Symptom]:
    """A specialist reports `resolved` although a tool failed, and no later call to that tool
    worked. HTTP 404 is no failure.

    If another tool worked afterwards, it may have been a fallback, so the finding is a hint.

    Bad:
        Triage: "Refunded."
          Billing("Refund"): resolved
            tool Refund: error

    Good:
        Triage: "A colleague will help."
          Billing("Refund"): needs_human
            tool Refund: error
    """
    if not run.unfinished:
        return
    specialists = [call for made in run.delegations.values() for call in made]
    for specialist in (*run.tree, *specialists):
        if specialist.status != "resolved":
            continue
        for agent in specialist.children if specialist.kind == "workflow" else [specialist]:
            failures = list(not_made_good(agent.calls))
            yield from (_symptom(specialist, *failure) for failure in reversed(failures))


def not_made_good(calls: list[Step]) -> Iterator[tuple[Step, Step | None]]:
    """Last first: each failed call that its tool did not redo, and the next call that worked.

    A call in the same iteration follows from the failure only if it has the same arguments.
    """
    worked_later: set[str] = set()
    following = None
    for _, group in groupby(reversed(calls), attrgetter("iteration")):
        worked: dict[str, dict[str, Step]] = defaultdict(dict)
        first = following
        for call in group:
            alike = worked[arguments_text(call)]
            if call.state == "finished" or _found_nothing(call):
                alike[call.name] = first = call
            elif call.state == "failed" and not (call.name in worked_later or call.name in alike):
                yield call, next(reversed(alike.values()), following)
        worked_later.update(name for alike in worked.values() for name in alike)
        following = first


def _found_nothing(call: Step) -> bool:
    return call.state == "failed" and found_nothing(call.error or "")


def _symptom(specialist: Step, failed: Step, worked: Step | None) -> Symptom:
    message = f"{specialist.name} answered resolved, but {failed.name} had failed"
    if specialist.guard and specialist.guard.rule == "tool_failed":
        message += ". The guard refused the claim."
        return Symptom(specialist.name, message, [failed, specialist], WARNING)
    if worked:
        message += f". It went on with {worked.name}: check that this makes up for it."
        return Symptom(specialist.name, message, [failed, specialist], HINT)
    if failed.error == UNKEPT_ERROR:
        message += ". n8n did not keep the error: check that it was only a search with no match."
        return Symptom(specialist.name, message, [failed, specialist], HINT)
    message += " and nothing made up for it."
    return Symptom(specialist.name, message, [failed, specialist])
