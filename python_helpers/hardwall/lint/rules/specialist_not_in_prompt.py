import re
from collections.abc import Iterator

from hardwall.lint import prose
from hardwall.lint.rule import DELEGATION, HINT, Fault, rule
from hardwall.lint.system import Subject
from hardwall.n8n import agents, kinds

_GENERIC = {"agent", "agente", "ai", "tool", "specialist", "especialista", "sub", "call", "de"}


@rule(
    HINT,
    {DELEGATION},
    "List each specialist in the orchestrator's System Message, with one line on its scope.",
)
def check(subject: Subject) -> Iterator[Fault]:
    """The orchestrator's prompt does not mention one of its specialists.

    The model sees the tool either way, but calls it less reliably, which looks like a random fault.
    """
    for orchestrator, team in subject.teams.items():
        prompt = agents.system_prompt(orchestrator)
        if orchestrator.kind in kinds.VENDORS or prose.is_composed(prompt):
            continue
        prompt += "\n" + orchestrator.text("text")
        if prose.language(prompt) == "other":
            continue
        known = _words(prompt)
        for member in team:
            names = member.node.name, agents.tool_name(member.node)
            if not any(
                name and (_words(name) - _GENERIC or _words(name)) <= known for name in names
            ):
                yield Fault(
                    member.node,
                    f'The prompt of "{orchestrator.name}" does not mention it, so it will be '
                    "called less often than it should.",
                )


def _words(text: str) -> set[str]:
    """The words of a name, however it is cased, without the number of a copied node."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text)
    return {word.rstrip("0123456789") if len(word) > 3 else word for word in prose.words(spaced)}
