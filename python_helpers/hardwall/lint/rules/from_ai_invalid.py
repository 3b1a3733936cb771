from collections.abc import Iterator

from hardwall.lint.rule import ERROR, TOOLS, Defect, Subject, rule
from hardwall.n8n.workflows import kinds


@rule(
    ERROR,
    {TOOLS, kinds.MCP_TRIGGER},
    "Write $fromAI(key, description, type) with plain strings. A key has 1 to 64 letters, "
    "digits, _ or -.",
)
def check(subject: Subject) -> Iterator[Defect]:
    """A tool has a `$fromAI` that n8n cannot read.

    n8n reads these calls from the text, without evaluating it. A bad key, an unknown type or an
    unclosed quote keeps the tool from loading, and its agent fails on every message.

    Bad:
        AI Agent "Triage"
          HTTP Request Tool "Refund"
            Body: {{ $fromAI("order id", "The order") }}

    Good:
        AI Agent "Triage"
          HTTP Request Tool "Refund"
            Body: {{ $fromAI("order_id", "The order") }}
    """
    for node, found in subject.tool_arguments.items():
        for argument in found:
            fault = argument.parse_fault
            if not (fault or argument.has_valid_key or node.kind == kinds.WORKFLOW_TOOL):
                fault = f'"{argument.key[:80]}" is not a valid $fromAI key'
            if fault:
                yield Defect(node, f"n8n refuses to load the tool, so its agent fails: {fault}.")
                break
