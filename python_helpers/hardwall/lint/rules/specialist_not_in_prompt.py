import re
from collections.abc import Iterator
from itertools import pairwise

from hardwall.lint import prose
from hardwall.lint.rule import DELEGATION, HINT, Defect, Subject, rule
from hardwall.n8n.workflows import agents, kinds

_GENERIC = {"agent", "agente", "ai", "tool", "specialist", "especialista", "sub", "call"}
_CAMEL_HUMP = re.compile("(?<=[a-z])(?=[A-Z])")
_Pairs = set[tuple[str, str]]


@rule(
    HINT,
    {DELEGATION},
    "List each specialist in the orchestrator's System Message, with one line on its scope.",
)
def check(subject: Subject) -> Iterator[Defect]:
    """The orchestrator's prompt does not mention one of its specialists.

    The model sees the tool either way, but calls it less reliably, which looks like a random fault.
    Where the prompt calls other specialists by their full names, the bare word "order" is no
    mention of `order_specialist`.

    Bad:
        AI Agent "Triage"
          System Message: Use Billing for the charges.
          AI Agent Tool "Billing"
          AI Agent Tool "Orders"

    Good:
        AI Agent "Triage"
          System Message: Use Billing for the charges, and Orders for the parcels.
          AI Agent Tool "Billing"
          AI Agent Tool "Orders"
    """
    for orchestrator, team in subject.teams.items():
        prompt = agents.system_prompt(orchestrator)
        if orchestrator.kind in kinds.VENDORS or prose.is_composed(prompt):
            continue
        prompt += "\n" + orchestrator.text("text")
        if prose.language(prompt) == "other":
            continue
        words = _words(prompt)
        known, pairs = set(words), set(pairwise(words))
        names = {
            member.node: [_words(member.node.name), _words(agents.tool_name(member.node))]
            for member in team
        }
        uses_titles = any(_is_titled(name, pairs) for own in names.values() for name in own)
        for node, own in names.items():
            if not any(_is_mentioned(name, known, pairs, uses_titles) for name in own if name):
                yield Defect(
                    node,
                    f'The prompt of "{orchestrator.name}" does not mention it, so it will be '
                    "called less often than it should.",
                )


def _is_mentioned(name: list[str], known: set[str], pairs: _Pairs, uses_titles: bool) -> bool:
    telling = set(name) - _GENERIC
    if uses_titles and len(telling) == 1 and len(name) > 1:
        return _is_titled(name, pairs)
    return (telling or set(name)) <= known


def _is_titled(name: list[str], pairs: _Pairs) -> bool:
    """Whether the name has a word such as "agent", and the prompt gives it one too."""
    return not _GENERIC.isdisjoint(name) and any(
        (word, title) in pairs or (title, word) in pairs
        for word in set(name) - _GENERIC
        for title in _GENERIC - {"call"} | _GENERIC.intersection(name)
    )


def _words(text: str) -> list[str]:
    """The words of a name, however it is cased, without the number of a copied node."""
    spaced = _CAMEL_HUMP.sub(" ", text)
    words = [word for word in prose.words(spaced) if word != "de"]
    return [word.rstrip("0123456789") if len(word) > 3 else word for word in words]
