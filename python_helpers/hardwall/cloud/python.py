"""The Python Code nodes of the guard workflow and of its Outcome."""

import re
from collections.abc import Collection

import hardwall
from hardwall.cloud.steps import configured
from hardwall.n8n.builders.nodes import python_code
from hardwall.n8n.builders.workflow import Node
from hardwall.snippets.linker import link

_NO_EDITING = "# Nothing below this line needs editing."
_COMMENTS = re.compile(r'(?<=\n) *(?:#.*|"""(?s:.*?)""")\n')


def linked_code(
    part: str, purpose: str, result: str, settings: str = "", left_out: Collection[str] = ()
) -> str:
    """The body of a Code node that returns `result`, with the part of `core` that it needs."""
    heading = f"# Hardwall {hardwall.__version__} {part}.\n# {purpose}"
    body = [definition.source for definition in link(result, left_out=left_out)]
    return "\n\n".join(filter(None, [heading, settings, _NO_EDITING, *body, f"return {result}\n"]))


def guard_step(name: str, purpose: str, call: str, left_out: Collection[str] = ()) -> Node:
    """`call` turns the `fields` of the item into the next. A failure leaves as an item too."""
    result = f"for_each(_items, lambda fields: {call})"
    source = linked_code("guard workflow", purpose, result, left_out=left_out)
    # n8n loads and stores the whole workflow for each call, and its nodes repeat much of `core`.
    heading, rule, body = source.partition(_NO_EDITING)
    source = heading + rule + _COMMENTS.sub("", body)
    return configured(python_code(name, source), onError="continueRegularOutput")
