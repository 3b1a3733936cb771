import re
from collections.abc import Iterator

from hardwall.lint import tasks
from hardwall.lint.rule import DELEGATION, ERROR, WARNING, Defect, Subject, rule
from hardwall.n8n.workflows import guard_tools, kinds
from hardwall.n8n.workflows.from_ai import arguments_in
from hardwall.n8n.workflows.graph import texts_in


@rule(
    ERROR,
    {DELEGATION},
    """Set its prompt or input to {{ $fromAI("task", "A task that stands alone") }}.""",
)
def check(subject: Subject) -> Iterator[Defect]:
    """A specialist's task does not come from `$fromAI`.

    The orchestrator can then start the specialist but tell it nothing: not which topic is its own,
    nor a fact from an earlier message, nor what another specialist found. That is a warning.
    An AI Agent Tool with an empty prompt is an error.

    Bad:
        AI Agent "Triage"
          AI Agent Tool "Billing"
            Prompt: {{ $json.chatInput }}

    Good:
        AI Agent "Triage"
          AI Agent Tool "Billing"
            Prompt: {{ $fromAI("task", "A self-contained task, with every id") }}
    """
    for member in subject.specialists:
        node = member.node
        asking = [text for *_, text in texts_in(tasks.task_parameters(node)) if arguments_in(text)]
        if tasks.takes_free_text(node) or any(text.startswith("=") for text in asking):
            continue
        if member.is_behind_guard_workflow:
            # `guard-tool-unfinished` reports an empty one.
            if not (given := guard_tools.field(node, "task")):
                continue
        elif node.kind in kinds.SPECIALIST_TOOLS:
            if not (given := node.text("text" if node.kind == kinds.AGENT_TOOL else "message")):
                yield Defect(node, "Its prompt is empty, so n8n refuses to publish the workflow.")
                continue
        else:
            given = " ".join(text for *_, text in texts_in(node.get("workflowInputs", "value")))
            if re.search(r"\$json\.(query|input)\b", given):
                continue
        if arguments_in(given):
            yield Defect(
                node,
                "Its $fromAI stands in a fixed value, so it gets those very words and not a task.",
                WARNING,
                "Switch the field from Fixed to Expression.",
            )
            continue
        if not given.lstrip("= \n"):
            state = "Its task is empty"
        elif re.search(r"chatInput|message\.text", given):
            state = "It gets the raw chat message as its task"
        else:
            state = "Its task has no $fromAI"
        yield Defect(node, f"{state}, so the orchestrator cannot tell it what to do.", WARNING)
