from collections.abc import Iterator

from hardwall.lint.rule import DELEGATION, HINT, Fault, rule
from hardwall.lint.system import Subject
from hardwall.n8n import kinds
from hardwall.n8n.graph import PARSER

_CHECKS = kinds.BRANCHES | {"code"}


@rule(
    HINT,
    {DELEGATION},
    "Put it behind a Delegation Guard, or end its sub-workflow with a Contract Gate or the "
    "normalize snippet.",
    grouped=True,
)
def check(subject: Subject) -> Iterator[Fault]:
    """A specialist's reply reaches the orchestrator unchecked.

    Prose, half an answer or n8n's own Max Iterations message is then read as a result. A guard, an
    output parser, or a gate, Code node or branch after the agent counts as a check.
    """
    for member in subject.specialists:
        if member.is_policed:
            continue
        graph = member.workflow or subject.graph
        after = graph.after(graph.entry) if member.workflow and graph.entry else [member.node]
        workers = [node for node in after if node.kind in kinds.AGENTS]
        is_parsed = any(graph.sources(worker, PARSER) for worker in workers)
        if workers and not is_parsed and _CHECKS.isdisjoint(n.kind for n in graph.after(*workers)):
            yield Fault(
                member.node,
                "The reply reaches the orchestrator unchecked, so a cut-off or malformed answer "
                "can pass for a result.",
            )
