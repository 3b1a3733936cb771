"""Tells whether two delegations are about the same part of the customer's message."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby, pairwise, starmap

from hardwall.n8n.executions.steps import Step

_WORD = re.compile(r"\w+(?:-\w+)*")
_ATTEMPT = re.compile(r"^\W*(?:attempt|intento)\s*#?\d+(?:\s*(?:of|de|/)\s*\d+)?")
_RETRY = re.compile(
    r"(?:please|por favor)?\W{0,3}(?:try again|retry|reintenta|(?:inténtalo|intenta) de nuevo)",
    re.IGNORECASE,
).match
_UNTITLED = re.compile(r"(?:untitled|sin título) \d+").fullmatch
_FILLERS = frozenset(
    "the a an and or of for to in on is was it its this that with please again customer user "  # noqa: SIM905
    "el la los las un una y o de del para por en es su que con favor otra vez cliente".split()
)
_READ_CHARACTERS = 2000
REACH = 50
"""How many other topics may lie between two delegations of one. It keeps the time linear."""
SAME, RELATED, ANY_WORDS = 0.6, 0.25, 0.0


def same_topic(first: Step, second: Step, threshold: float = SAME) -> bool:
    """By the guard's ledger where there is one, and else by the words of the two tasks."""
    topics = [step.guard.topic for step in (first, second) if step.guard and step.guard.topic]
    if len(topics) == 2:
        if topics[0] == topics[1]:
            return True
        if not any(map(_UNTITLED, topics)):
            return first.task == second.task
    if first.task is None or second.task is None:
        return first.arguments == second.arguments
    if name_other_ids(first, second):
        return False
    if first.name == second.name and _RETRY(second.task[:_READ_CHARACTERS]):
        return True
    (words, _), (other_words, _) = _terms(first.task), _terms(second.task)
    if not (words and other_words):
        return first.task == second.task
    shared, fewer = len(words & other_words), min(len(words), len(other_words))
    # A second attempt often quotes the first and adds what the specialist said.
    return shared >= threshold * len(words | other_words) or shared == fewer >= 3


def name_other_ids(first: Step, second: Step) -> bool:
    (_, ids), (_, other_ids) = _terms(first.task or ""), _terms(second.task or "")
    return bool(ids - other_ids and other_ids - ids)


@lru_cache(maxsize=512)
def _terms(task: str) -> tuple[frozenset[str], frozenset[str]]:
    text = _ATTEMPT.sub("", task[:_READ_CHARACTERS].casefold())
    words = frozenset(_WORD.findall(text)) - _FILLERS
    return words, frozenset(word for word in words if any(map(str.isdigit, word)))


def by_topic(delegations: list[Step]) -> list[list[Step]]:
    groups: list[list[Step]] = []
    for step in delegations:
        alike = (g for g in groups[-REACH:] if same_topic(g[-1], step) or same_topic(g[0], step))
        if (group := next(alike, None)) is None:
            groups.append([step])
        else:
            group.append(step)
    topic_of = {call: group for group in groups for call in group}
    # Each specialist may get the case in words of its own, and then only the streak shows it.
    rejected = {call for group in groups if all(map(is_rejected, group)) for call in group}
    alone = {call for group in groups if len({c.name for c in group}) == 1 for call in group}
    for is_streak, calls in groupby(delegations, rejected.__contains__):
        streak = list(calls)
        # A rejection that is followed by another delegation may have opened a new topic.
        is_enough = any if streak[-1] is delegations[-1] else all
        if (
            is_streak
            and is_enough(call in alone for call in streak)
            and len({call.name for call in streak}) < len(streak)
            and not any(starmap(name_other_ids, pairwise(streak)))
        ):
            topic_of |= dict.fromkeys(streak, streak)
    merged: dict[int, list[Step]] = {}
    for call in delegations:
        merged.setdefault(id(topic_of[call]), []).append(call)
    return list(merged.values())


def is_rejected(call: Step) -> bool:
    return call.status == "out_of_scope"


def bounces(delegations: list[Step]) -> Iterator[tuple[Step, Step]]:
    """Each case that one specialist rejected and another was given, however often it went round."""
    came_from: dict[Step, str] = {}
    for index, first in enumerate(delegations):
        if not is_rejected(first):
            continue
        near = delegations[index + 1 : index + 1 + REACH]
        later = [call for call in near if call.iteration > first.iteration]
        # A task that was reworded past recognition is most likely the next one.
        guess = later[0] if later and is_rejected(later[0]) else None
        second = next((call for call in later if same_topic(first, call)), guess)
        if second is not None and second.name != first.name and second.state != "not-run":
            came_from[second] = first.name
            if came_from.get(first) != second.name:
                yield first, second
