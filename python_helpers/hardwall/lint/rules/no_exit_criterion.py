from collections.abc import Iterator

from hardwall.lint import prose
from hardwall.lint.rule import DELEGATION, HINT, Defect, Subject, rule
from hardwall.n8n.workflows import agents

_EXIT = (
    r"stop|finish|done\b|ends? (when|once|as)|as soon as|complete (when|once)|no further"
    r"|(once|after|when) (you|the|all|it)[^.]{0,80}\b(return|reply|respond|answer|report)"
    r"|then (return|reply|respond|answer|report)|(only|exactly) once|one (tool )?call"
    r"|termina|deten|finaliza|en cuanto|tan pronto|no sigas|una (sola )?vez|acaba"
)


@rule(
    HINT,
    {DELEGATION},
    'Say what ends its work: "Reply as soon as you found it, or know what is missing."',
    covered_by="no-delegation-budget",
)
def check(subject: Subject) -> Iterator[Defect]:
    """The prompt of a specialist with tools does not say when its work is over.

    It then tends to go on calling tools while it has iterations left. Either guard turns that
    into an answer, so an agent that has one is not reported.

    Bad:
        AI Agent "Triage"
          AI Agent Tool "Billing"
            System Message: You handle the refunds.
            HTTP Request Tool "Refund"

    Good:
        AI Agent "Triage"
          AI Agent Tool "Billing"
            System Message: You handle the refunds. Reply as soon as one is made.
            HTTP Request Tool "Refund"
    """
    for worker in subject.workers:
        if subject.is_guarded(worker) or agents.is_model_guarded(subject.graph, worker):
            continue
        prompt, task = agents.system_prompt(worker), worker.text("text")
        if worker in subject.tools and prose.omits(prompt, _EXIT) and not prose.says(task, _EXIT):
            yield Defect(
                worker,
                "The prompt does not say when to stop, so the specialist may keep calling tools "
                "until Max Iterations cuts it off.",
            )
