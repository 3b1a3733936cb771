"""The Python Code nodes of the guard workflow and of its Outcome."""

import hardwall
from hardwall.cloud.steps import configured
from hardwall.n8n.builders.nodes import python_code
from hardwall.n8n.builders.workflow import Node
from hardwall.snippets.linker import link

_NO_EDITING = "# Nothing below this line needs editing."


def linked_code(part: str, purpose: str, result: str, settings: str = "") -> str:
    """The body of a Code node that returns `result`, with the part of `core` that it needs."""
    heading = f"# Hardwall {hardwall.__version__} {part}.\n# {purpose}"
    body = [definition.source for definition in link(result)]
    return "\n\n".join(filter(None, [heading, settings, _NO_EDITING, *body, f"return {result}\n"]))


def guard_step(name: str, purpose: str, call: str) -> Node:
    """`call` turns the `fields` of the item into the next. A failure leaves as an item too."""
    source = linked_code("guard workflow", purpose, f"for_each(_items, lambda fields: {call})")
    return configured(python_code(name, source), onError="continueRegularOutput")
