from collections.abc import Iterator

from hardwall.lint import prose
from hardwall.lint.rule import DELEGATION, HINT, Defect, Subject, rule
from hardwall.n8n.workflows import agents

_BOUNDARY = (
    r"not (for|to be used|use|be used|handle|cover|meant|intended|yours)|don't|doesn't|do not"
    r"|never|except|instead|exclud|only\b|rather than|out of scope"
    r"|no (lo |la |se |le )?(us|utili|llam|es |son |sirve|maneja|cubre|atiende|para)|nunca|salvo"
    r"|en (vez|lugar) de|solo\b|unicamente|exclu"
)


@rule(
    HINT,
    {DELEGATION},
    'Add a line such as "Do not use for deliveries: that is Orders."',
    covered_by="no-delegation-budget",
)
def check(subject: Subject) -> Iterator[Defect]:
    """A specialist's description does not say what it is not for.

    A case on the border between two specialists is then sent back and forth. An only specialist
    has no neighbour, and a guard ends the bouncing, so neither is reported.

    Bad:
        AI Agent "Triage"
          AI Agent Tool "Billing"
            Description: Handles charges and refunds.
          AI Agent Tool "Orders"
            Description: Finds a parcel and its delivery date.

    Good:
        AI Agent "Triage"
          AI Agent Tool "Billing"
            Description: Handles charges and refunds. Not for deliveries.
          AI Agent Tool "Orders"
            Description: Finds a parcel and its delivery date. Not for refunds.
    """
    rivals = [member for team in subject.teams.values() if len(team) > 1 for member in team]
    for node in dict.fromkeys(member.node for member in rivals if not member.is_checked):
        text = agents.description(node)
        if text and prose.omits(text, _BOUNDARY):
            yield Defect(
                node,
                "The description does not say what the specialist is not for, so a borderline "
                "case can bounce between neighbours.",
            )
