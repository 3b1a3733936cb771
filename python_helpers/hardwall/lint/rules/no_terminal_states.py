from collections.abc import Iterator

from hardwall.lint import prose
from hardwall.lint.rule import DELEGATION, HINT, Defect, Subject, rule
from hardwall.n8n.workflows import agents, kinds

_TERMINAL = (
    r"needs.human|pending.info|terminal|escala|human|a person|una persona"
    r"|(do not|don't|never) (retry|re-?delegate|(call|delegate|try)[^.]{0,40}again)"
    r"|(no|nunca) (reintent|vuelvas a|delegues[^.]{0,20}(de nuevo|otra vez))"
)


@rule(
    HINT,
    {DELEGATION},
    "Say in its System Message that after pending_info or needs_human it must answer the "
    "customer and not delegate that topic again.",
    covered_by="no-delegation-budget",
)
def check(subject: Subject) -> Iterator[Defect]:
    """The orchestrator's prompt names no result after which it must stop delegating.

    When a specialist lacks a fact or needs a person, the orchestrator tries another one, which
    cannot help either. A guard ends that by itself, so a guarded team is not reported.

    Bad:
        AI Agent "Triage"
          System Message: Pass each topic to the right specialist.
          AI Agent Tool "Billing"

    Good:
        AI Agent "Triage"
          System Message: Pass each topic on. After needs_human, answer the customer.
          AI Agent Tool "Billing"
    """
    for orchestrator, team in subject.teams.items():
        if orchestrator.kind in kinds.VENDORS or all(each.is_checked for each in team):
            continue
        prompt, task = agents.system_prompt(orchestrator), orchestrator.text("text")
        if prose.omits(prompt, _TERMINAL) and not prose.says(task, _TERMINAL):
            yield Defect(
                orchestrator,
                "The prompt names no result that is final, so a case that needs the customer or a "
                "person may be delegated again.",
            )
