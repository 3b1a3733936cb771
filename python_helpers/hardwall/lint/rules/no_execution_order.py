from collections.abc import Iterator
from functools import partial

from hardwall.lint.rule import HINT, TOOLS, WARNING, Defect, Subject, rule
from hardwall.n8n.workflows import agents, kinds
from hardwall.n8n.workflows.editing import set_setting


@rule(
    WARNING,
    {TOOLS},
    "Set Execution Order to v1 in the workflow's settings.",
    repairs="Sets it, unless only older agents run and it would reorder parallel branches.",
    costs_an_answer=True,
)
def check(subject: Subject) -> Iterator[Defect]:
    """A workflow whose agents use tools does not set `executionOrder` to `v1`.

    A version 3 agent has n8n's engine run its tools. Under the legacy order it gets empty results,
    and the execution can end with no answer. Older agents work, so for a team of them the finding
    is a hint. Copied nodes have no settings and are not reported.

    Bad:
        Workflow "Support"
          Execution Order: v0
          AI Agent "Triage"
            HTTP Request Tool "Refund"

    Good:
        Workflow "Support"
          Execution Order: v1
          AI Agent "Triage"
            HTTP Request Tool "Refund"
    """
    graph = subject.graph
    if not graph.has_legacy_order:
        return
    repair = partial(set_setting, graph, "executionOrder", "v1")
    if new := [a for a in subject.tools if a.kind == kinds.AGENT and agents.uses_engine(a)]:
        message = "The workflow's executionOrder is not v1, so this agent gets empty tool results."
        yield Defect(new[0], message, repair=repair)
    elif subject.teams:
        yield Defect(
            next(iter(subject.teams)),
            "The workflow's executionOrder is not v1, which breaks its tools once this agent is "
            "replaced with version 3.",
            HINT,
            repair=None if graph.has_parallel_branches else repair,
        )
