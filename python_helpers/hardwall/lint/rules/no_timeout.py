from collections.abc import Iterator
from functools import partial

from hardwall.lint.rule import HINT, TOOLS, WARNING, Defect, Subject, rule
from hardwall.n8n.workflows import kinds
from hardwall.n8n.workflows.editing import set_setting
from hardwall.n8n.workflows.graph import as_number

_SECONDS = 600


@rule(
    WARNING,
    {TOOLS},
    "Turn on Timeout Workflow in the workflow's settings.",
    repairs=f"Sets {_SECONDS // 60} minutes in a chat or webhook workflow that delegates.",
)
def check(subject: Subject) -> Iterator[Defect]:
    """A workflow whose agents use tools has no time-out.

    A slow tool or model then keeps the execution, and whoever waits for it, hanging. Outside a
    system that delegates, the finding is a hint. Copied nodes have no settings and a sub-workflow
    runs within its caller's time, so neither is reported. An instance-wide `EXECUTIONS_TIMEOUT`
    does not show in a workflow: if you set one, ignore this rule.

    Bad:
        Workflow "Support"
          AI Agent "Triage"
            AI Agent Tool "Billing"

    Good:
        Workflow "Support"
          Timeout Seconds: 300
          AI Agent "Triage"
            AI Agent Tool "Billing"
    """
    graph = subject.graph
    if graph.is_fragment or (as_number(graph.settings.get("executionTimeout")) or 0) > 0:
        return
    if set(filter(kinds.is_trigger, graph.kinds)) == {kinds.SUB_WORKFLOW_TRIGGER}:
        return
    if graph in subject.system.library.inline:
        return
    agent = min(subject.teams or subject.tools, key=lambda node: node in subject.workers)
    is_safe = subject.teams and subject.answers_one_message
    yield Defect(
        agent,
        "The workflow sets no time-out, so a slow tool or model can keep an execution hanging.",
        WARNING if subject.teams else HINT,
        repair=partial(set_setting, graph, "executionTimeout", _SECONDS) if is_safe else None,
    )
