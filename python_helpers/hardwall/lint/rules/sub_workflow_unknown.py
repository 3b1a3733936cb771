from collections.abc import Iterator

from hardwall.lint.rule import HINT, Defect, Subject, rule
from hardwall.n8n.workflows import kinds
from hardwall.n8n.workflows.graph import TOOL
from hardwall.n8n.workflows.library import NONE_SELECTED

_ADD_TRIGGER = "Start that workflow with a When Executed by Another Workflow trigger."


@rule(
    HINT,
    kinds.LINKS,
    "Lint the folder that holds all the workflows, or add --url to fetch them from n8n.",
)
def check(subject: Subject) -> Iterator[Defect]:
    """A sub-workflow cannot be found.

    Its model calls are unknown, so the workflow has no ceiling, and a cycle through it goes unseen.

    Bad:
        AI Agent "Triage"
          Workflow Tool "Billing"
            Workflow: Billing

    Good:
        AI Agent "Triage"
          Workflow Tool "Billing"
            Workflow: Billing
        Workflow "Billing"
          Sub-workflow Trigger
            -> AI Agent "Billing Agent"
    """
    library = subject.system.library
    for node in subject.graph.of_kind(kinds.LINKS):
        target = library.callee(subject.graph, node)
        is_used = subject.graph.sources(node) or subject.graph.targets(node, TOOL)
        # `guard-tool-unfinished` reports a tool that names no specialist.
        is_blank = library.calls_guard(subject.graph, node) and target == NONE_SELECTED
        if is_used and isinstance(target, str) and not is_blank:
            message = f"Its sub-workflow is unknown, and so is the ceiling: {target}."
            yield Defect(node, message, fix=_ADD_TRIGGER if node in library.unstartable else None)
