"""A snippet as ready-wired nodes, in the JSON that n8n's editor takes from the clipboard."""

from typing import NamedTuple

from hardwall.n8n import Json
from hardwall.n8n.builders import nodes
from hardwall.n8n.builders.parameters import Expression
from hardwall.n8n.builders.workflow import Workflow

HARDWALL_OK = Expression("{{ $json.hardwall.ok }}")


class _Layout(NamedTuple):
    title: str
    question: str | None
    note: str


_LAYOUTS = {
    "hard_wall": _Layout(
        "Hard Wall",
        "Proceed?",
        "Give the trigger the fields `task` and `attempt` (a number). "
        "Wire the trigger into **Hard Wall**, and **true** into the agent.\n\n"
        "The wall counts nothing: `attempt` must come from your own records, never from the "
        "model. To have the attempts counted for you, use the guard workflow.",
    ),
    "validate": _Layout(
        "Validate",
        "Valid?",
        "Put your schema at the top of the code.\n\n"
        "Valid items leave by **true**. The others say what is wrong in `hardwall.violations`.",
    ),
    # A refusal is itself a contract, so there is nothing to branch on.
    "normalize": _Layout(
        "Normalize",
        None,
        "Wire the agent into **Normalize** and make it the last node.\n\n"
        "In the agent's settings, set **On Error** to **Continue**, so that a failure "
        "also comes back as `needs_human`.",
    ),
    "extract": _Layout(
        "Extract",
        "Extracted?",
        "Wire the agent into **Extract**, and put your schema at the top of the code.\n\n"
        "After **true** the value is in `output`. A refused reply says why in `hardwall.reason`.",
    ),
}


def snippet_nodes(name: str, code: str, *, per_item: bool = False) -> Json:
    """The Code node for the snippet `name`, the branch that it needs, and a note on wiring it."""
    title, question, note = _LAYOUTS[name]
    canvas = Workflow()
    sticky = nodes.sticky_note(f"About {title}", f"### {title}\n{note}", width=560, height=160)
    canvas.add(sticky, (0, -192))
    snippet = canvas.add(nodes.python_code(title, code, per_item=per_item), (0, 0))
    if question is not None:
        branch = canvas.add(nodes.if_true(question, HARDWALL_OK), (224, 0))
        canvas.connect(snippet, branch)
        # A sub-workflow returns only the first output of its last node. Without a node on the
        # false branch, the caller would get an error in place of the refusal.
        refused = canvas.add(nodes.no_op("Refused"), (464, 128))
        canvas.connect(branch, refused, output=nodes.FALSE)
    return canvas.to_clipboard()
