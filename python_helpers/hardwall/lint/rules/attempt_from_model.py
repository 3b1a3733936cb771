from collections.abc import Iterator

from hardwall.lint import prose, tasks
from hardwall.lint.rule import DELEGATION, HINT, WARNING, Defect, Subject, rule
from hardwall.n8n.workflows import kinds, walls
from hardwall.n8n.workflows.from_ai import arguments_in
from hardwall.n8n.workflows.graph import TOOL

_COUNTER_IN_TASK = r"(attempt|intento) (n|\d) (of|de) \d"
_FILLED_IN = 'The model fills in "{}". If it always sends 1, no limit on attempts is ever reached.'


@rule(
    WARNING,
    {DELEGATION, kinds.WORKFLOW_TOOL},
    "Let a guard count: the Delegation Guard, or the guard workflow on n8n Cloud.",
)
def check(subject: Subject) -> Iterator[Defect]:
    """The attempt counter is written by the model, or by nobody.

    A model that loops also sends attempt 1 every time, so the wall never closes. A counter that
    is only asked for in the text of the task is a hint.

    Bad:
        AI Agent "Triage"
          Workflow Tool "Billing"
            Workflow: Billing
            Input attempt: {{ $fromAI("attempt") }}

    Good:
        AI Agent "Triage"
          Delegation Guard
            Workflow Tool "Billing"
              Workflow: Billing
    """
    graph = subject.graph
    members = {member.node: member for member in subject.specialists}
    workflows = {member.workflow for member in subject.specialists if member.workflow}
    walled = {workflow for workflow in workflows if any(map(walls.is_wall, workflow.nodes))}
    for node in graph.of_kind((kinds.WORKFLOW_TOOL, kinds.AGENT_TOOL)):
        member = members.get(node)
        if not graph.targets(node, TOOL) or (member and member.is_guarded):
            continue
        name, value = walls.attempt_input(node) or ("", "")
        workflow = member.workflow if member else None
        if arguments_in(value):
            yield Defect(node, _FILLED_IN.format(name))
        elif name and workflow and workflow in walled and not walls.takes_field(workflow, name):
            yield Defect(
                node,
                f'The trigger of its sub-workflow drops "{name}", so the wall never closes.',
                fix=f'Add "{name}" to the fields of that trigger.',
            )
        elif "{{" in value or member is None:
            continue
        elif keys := [a.key for a in tasks.arguments_of(node) if walls.names_the_attempt(a.key)]:
            yield Defect(node, _FILLED_IN.format(keys[0]))
        elif workflow in walled:
            yield Defect(
                node,
                "Its sub-workflow has a wall, but nothing counts the attempts, so the wall "
                "closes only if the model counts honestly.",
            )
        elif any(
            prose.says(a.description or "", _COUNTER_IN_TASK) for a in tasks.arguments_of(node)
        ):
            yield Defect(
                node,
                "The model is asked to number its own attempts, which holds only while it obeys.",
                HINT,
            )
