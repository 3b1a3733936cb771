from collections.abc import Iterator

from hardwall.lint import prose, tasks
from hardwall.lint.rule import DELEGATION, HINT, Defect, Subject, rule

_PERSON = r"(user|customer|client|usuario|cliente)('s|s)?"
_RAW = (
    rf"{_PERSON} (\w+ )?(message|input|text)|(message|input|text) (from|of) the {_PERSON}"
    rf"|mensaje (\w+ )?del {_PERSON}|verbatim|tal cual"
)
_REWRITTEN = (
    "self.?contained|stands? alone|standalone|autocontenid|not |never|don't|instead|no |nunca"
    "|summar|resum|extract|extra[ei]|rewrit|reformul"
)


@rule(
    HINT,
    {DELEGATION},
    "Ask for a self-contained task on one topic, with the facts already picked out.",
)
def check(subject: Subject) -> Iterator[Defect]:
    """A specialist is given the customer's message and not a task.

    The message lacks what was said earlier, and may hold topics of other specialists. A task with
    no `$fromAI` at all is reported by `task-not-from-ai`.

    Bad:
        AI Agent "Triage"
          AI Agent Tool "Billing"
            Prompt: {{ $fromAI("task", "The user's message") }}

    Good:
        AI Agent "Triage"
          AI Agent Tool "Billing"
            Prompt: {{ $fromAI("task", "A self-contained task, with every id") }}
    """
    for node, *_ in subject.specialists:
        asked = " ".join(argument.description or "" for argument in tasks.task_arguments(node))
        if prose.says(asked, _RAW) and not prose.says(asked, _REWRITTEN):
            yield Defect(
                node,
                "Its $fromAI asks for the customer's own message, which lacks earlier facts and "
                "may hold other specialists' topics.",
            )
