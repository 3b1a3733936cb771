from collections.abc import Iterator

from hardwall.lint import prose
from hardwall.lint.rule import DELEGATION, WARNING, Defect, Subject, rule
from hardwall.lint.system import SpecialistTool
from hardwall.n8n.workflows import agents, walls
from hardwall.n8n.workflows.from_ai import arguments_in

_COUNT = r"(once|twice|one|two|three|una|dos|tres|\d+)"
_CALL = r"(delega|redelega|re-delega|call|llam|invo[kc]|attempt|intent|hand.?off)"
_BUDGET = (
    r"delegation budget|presupuesto de delegacion"
    rf"|{_CALL}[^.]{{0,80}}\b(at most|more than|a maximum of|up to|como maximo|mas de|only|solo"
    rf"|exactly) {_COUNT}\b"
    rf"|(at most|more than|max(imum|imo)?( of| de)?) {_COUNT} (\w+ )?{_CALL}"
    r"|(never|do not|don't|nunca|no) (call|llames|delegate|delegues)[^.]{0,60}(twice|dos veces)"
)


@rule(
    WARNING,
    {DELEGATION},
    "Run hardwall lint --add-guard, with --cloud on n8n Cloud.",
    costs_an_answer=True,
)
def check(subject: Subject) -> Iterator[Defect]:
    """Nothing counts an orchestrator's delegations.

    Specialists that keep handing a case back use up the orchestrator's Max Iterations, and
    parallel calls pass even that. A guard counts as a budget, and so does a wall whose counter
    n8n supplies. A budget stated in the prompt silences this rule, but does not lower the ceiling.

    Bad:
        AI Agent "Triage"
          AI Agent Tool "Billing"
          AI Agent Tool "Orders"

    Good:
        AI Agent "Triage"
          Delegation Guard
            AI Agent Tool "Billing"
            AI Agent Tool "Orders"
    """
    for orchestrator, team in subject.teams.items():
        is_free = not all(map(_has_budget, team))
        prompt = f"{agents.system_prompt(orchestrator)} {orchestrator.text('text')}"
        if is_free and not prose.says(prompt, _BUDGET):
            yield Defect(
                orchestrator,
                "It has specialists that no guard watches. A case can be delegated again and again "
                "until Max Iterations cuts the answer off, and a failure can pass for a result.",
            )


def _has_budget(member: SpecialistTool) -> bool:
    if member.is_guarded or member.approval:
        return True
    _, counter = walls.attempt_input(member.node) or ("", "")
    is_counted = "{{" in counter and not arguments_in(counter)
    return is_counted and member.workflow is not None and walls.tests_the_attempt(member.workflow)
