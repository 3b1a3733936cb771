"""Tells whether two delegations are one case, as the Delegation Guard defines it."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby, pairwise, starmap
from typing import Any
from unicodedata import normalize

from hardwall.core.ledger.cases import topic_spelling
from hardwall.core.ledger.identifiers import Identifier, identifiers_differ, identifiers_in
from hardwall.n8n.executions.node_runs import shallow
from hardwall.n8n.executions.steps import Step

_WORD = re.compile(r"\w+(?:-\w+)*")
_ATTEMPT = re.compile(r"^\W*(?:attempt|intento)\s*#?\d+(?:\s*(?:of|de|/)\s*\d+)?")
_RETRY = re.compile(
    r"(?:please|por favor)?\W{0,3}(?:try again|retry|reintenta|(?:inténtalo|intenta) de nuevo)",
    re.IGNORECASE,
).match
is_untitled = re.compile(r"(?:untitled|sin título) \d+").fullmatch
_FILLERS = frozenset(
    "the a an and or of for to in on is was it its this that with please again customer user "  # noqa: SIM905
    "el la los las un una y o de del para por en es su que con favor otra vez cliente".split()
)
_READ_CHARACTERS, _SEARCHED_CHARACTERS = 2000, 20_000
REACH = 50
"""How many other cases may lie between two delegations of one. It keeps the time linear."""
SAME, RELATED, ANY_WORDS = 0.6, 0.25, 0.0


def same_case(first: Step, second: Step, threshold: float = SAME) -> bool:
    """Their topics match, and their tasks do not name different identifiers.

    Where a call has no topic, `threshold` is the share of their words that the tasks must share.
    """
    one, other = first.guard, second.guard
    is_logged = one and other and one.node == other.node and None not in (one.case, other.case)
    if is_logged and one and other and one.case == other.case:
        return True
    topic, other_topic = _topic(first), _topic(second)
    if topic and topic == other_topic:
        return not (is_logged or name_other_ids(first, second))
    if topic and other_topic and not (is_untitled(topic) or is_untitled(other_topic)):
        return not is_logged and first.task == second.task
    if first.task is None or second.task is None:
        return first.arguments == second.arguments
    is_alike = _are_alike(first.task, second.task, first.name == second.name, threshold)
    return is_alike and not name_other_ids(first, second)


def _topic(call: Step) -> str:
    written = call.guard.topic if call.guard else (call.arguments or {}).get("topic")
    return topic_spelling(normalize("NFKC", written[:200])) if type(written) is str else ""


def _are_alike(task: str, later: str, is_same_specialist: bool, threshold: float) -> bool:
    if task == later or (is_same_specialist and _RETRY(later[:_READ_CHARACTERS])):
        return True
    words, other_words = _words(task), _words(later)
    shared, fewer = len(words & other_words), min(len(words), len(other_words))
    # A second attempt often quotes the first and adds what the specialist said.
    return bool(fewer) and (shared >= threshold * len(words | other_words) or shared == fewer >= 3)


@lru_cache(maxsize=512)
def _words(task: str) -> frozenset[str]:
    return frozenset(_WORD.findall(_ATTEMPT.sub("", task[:_READ_CHARACTERS].casefold()))) - _FILLERS


def name_other_ids(first: Step, second: Step) -> bool:
    if first.arguments == second.arguments:
        return False
    return identifiers_differ(_identifiers(first), _identifiers(second))


@lru_cache(maxsize=4 * REACH)
def _identifiers(call: Step) -> set[Identifier]:
    values = [value for name, value in (call.arguments or {}).items() if name != "topic"]
    return identifiers_in(_text_in(shallow(values))[:_SEARCHED_CHARACTERS])


def _text_in(value: Any) -> str:
    if isinstance(value, dict | list):
        return "\n".join(map(_text_in, value.values() if isinstance(value, dict) else value))
    return str(value)


def by_case(delegations: list[Step]) -> list[list[Step]]:
    groups: list[list[Step]] = []
    for step in delegations:
        alike = (g for g in groups[-REACH:] if same_case(g[-1], step) or same_case(g[0], step))
        if (group := next(alike, None)) is None:
            groups.append([step])
        else:
            group.append(step)
    case_of = {call: group for group in groups for call in group}
    # Each specialist may get the case in words of its own, and then only the streak shows it.
    rejected = {call for group in groups if all(map(is_rejected, group)) for call in group}
    alone = {call for group in groups if len({c.name for c in group}) == 1 for call in group}
    for is_streak, calls in groupby(delegations, rejected.__contains__):
        streak = list(calls)
        # A rejection that is followed by another delegation may have opened a new case.
        is_enough = any if streak[-1] is delegations[-1] else all
        if (
            is_streak
            and is_enough(call in alone for call in streak)
            and len({call.name for call in streak}) < len(streak)
            and not any(starmap(name_other_ids, pairwise(streak)))
        ):
            case_of |= dict.fromkeys(streak, streak)
    merged: dict[int, list[Step]] = {}
    for call in delegations:
        merged.setdefault(id(case_of[call]), []).append(call)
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
        # If no later task looks like the rejected one, the next rejection most likely is its case.
        guess = later[0] if later and is_rejected(later[0]) else None
        second = next((call for call in later if same_case(first, call)), guess)
        if second is not None and second.name != first.name and second.state != "not-run":
            came_from[second] = first.name
            if came_from.get(first) != second.name:
                yield first, second
