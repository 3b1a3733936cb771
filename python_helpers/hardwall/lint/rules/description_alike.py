from collections.abc import Iterator

from hardwall.lint import prose
from hardwall.lint.rule import DELEGATION, HINT, Defect, Subject, rule
from hardwall.n8n.workflows import agents

_SAME_SHARE = 0.8
# In a huge team, only descriptions that sort near each other are compared.
_NEIGHBOURS = 20


@rule(HINT, {DELEGATION}, "Give each its own scope, and name the cases that belong to the other.")
def check(subject: Subject) -> Iterator[Defect]:
    """Two specialists of one orchestrator have nearly the same description.

    The model cannot tell them apart, so either may get a case. It usually comes from a copied node.

    Bad:
        AI Agent "Triage"
          AI Agent Tool "Billing"
            Description: Answers the questions of the customer.
          AI Agent Tool "Orders"
            Description: Answers the questions of the customer.

    Good:
        AI Agent "Triage"
          AI Agent Tool "Billing"
            Description: Handles charges and refunds.
          AI Agent Tool "Orders"
            Description: Finds a parcel and its delivery date.
    """
    for team in subject.teams.values():
        texts = [(agents.description(member.node), member.node) for member in team]
        described = [
            (set(prose.words(text)), node)
            for text, node in sorted(texts, key=lambda pair: pair[0])
            if prose.is_readable(text)
        ]
        for index, (words, node) in enumerate(described):
            for others, other in described[max(0, index - _NEIGHBOURS) : index]:
                if len(words & others) >= _SAME_SHARE * len(words | others):
                    yield Defect(
                        node,
                        f'Its description is nearly that of "{other.name}", so the model cannot '
                        "tell which of them a case belongs to.",
                    )
                    break
