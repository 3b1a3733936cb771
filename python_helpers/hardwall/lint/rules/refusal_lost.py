from collections.abc import Iterator

from hardwall.lint.rule import WARNING, Defect, Subject, rule
from hardwall.n8n.workflows import kinds
from hardwall.n8n.workflows.traversal import reachable


@rule(
    WARNING,
    {kinds.SUB_WORKFLOW_TRIGGER},
    "Connect Refused to a last node, such as No Operation.",
    costs_an_answer=True,
)
def check(subject: Subject) -> Iterator[Defect]:
    """A refusal in a sub-workflow never reaches the caller.

    n8n returns only the first output of a sub-workflow's last node, so an item that stops at a
    loose Refused output gives "The workflow did not return a response". Contract Gate and Hard Wall
    send the refusal by their first output when nothing but No Operation follows. They cannot when
    any other node follows, because it would work on the refusal.

    Bad:
        Sub-workflow Trigger
          -> Hard Wall
            proceed -> AI Agent "Billing"

    Good:
        Sub-workflow Trigger
          -> Hard Wall
            proceed -> AI Agent "Billing"
            refused -> No Operation
    """
    graph = subject.graph
    checkpoints = graph.of_kind((kinds.GATE, kinds.WALL))
    called = set(graph.after(graph.entry)) if checkpoints and graph.entry else set()
    for node in checkpoints:
        if node not in called or any(graph.outputs(node)[1:2]):
            continue
        following = reachable(graph.targets(node), graph.targets)
        if worker := next((each for each in following if each.kind != "noOp"), None):
            yield Defect(
                node,
                "Refused leads nowhere, so the caller gets no response. The refusal cannot leave "
                f'by the first output, since "{worker.name}" would work on it.',
            )
