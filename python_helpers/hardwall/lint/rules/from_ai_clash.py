from collections.abc import Iterator

from hardwall.lint.rule import ERROR, TOOLS, WARNING, Defect, Subject, rule
from hardwall.n8n.workflows import kinds
from hardwall.n8n.workflows.from_ai import Argument


@rule(
    ERROR,
    {TOOLS, kinds.MCP_TRIGGER},
    "Give each value a key of its own, or the same description and type wherever a key repeats.",
)
def check(subject: Subject) -> Iterator[Defect]:
    """One tool uses a `$fromAI` key twice, with different descriptions or types.

    n8n refuses to load such a node tool, and its agent fails on every message. A workflow tool
    loads, but gives both inputs one value, which is a warning.

    Bad:
        AI Agent "Triage"
          HTTP Request Tool "Refund"
            URL: https://example.com/{{ $fromAI("id", "The order") }}
            Body: {{ $fromAI("id", "The charge") }}

    Good:
        AI Agent "Triage"
          HTTP Request Tool "Refund"
            URL: https://example.com/{{ $fromAI("order_id", "The order") }}
            Body: {{ $fromAI("charge_id", "The charge") }}
    """
    for node, found in subject.tool_arguments.items():
        first: dict[str, Argument] = {}
        for argument in found:
            if (first.setdefault(argument.key, argument)[:3]) == argument[:3]:
                continue
            clash = f'The $fromAI key "{argument.key}" has two different descriptions or types'
            if node.kind != kinds.WORKFLOW_TOOL:
                yield Defect(node, f"{clash}. n8n refuses to load the tool, so its agent fails.")
                break
            if argument.is_described and first[argument.key].is_described:
                yield Defect(node, f"{clash}. The model sees one, and both get its value.", WARNING)
                break
