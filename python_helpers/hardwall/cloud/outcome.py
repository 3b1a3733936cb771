"""The Outcome for the guard workflow: nodes that follow an agent and report what it left undone."""

from hardwall.cloud import steps
from hardwall.cloud.python import linked_code
from hardwall.cloud.steps import code
from hardwall.cloud.table import Values, on_rows, open_table, rows_of
from hardwall.core.settings import check_language
from hardwall.n8n import Json
from hardwall.n8n.builders import nodes
from hardwall.n8n.builders.workflow import Node, Position, Workflow

NOTE = """## Outcome
Connect the agent to **Agent's answer**. Connect both outputs of **Handled?** on to your reply: \
**true** directly, and **false** through whatever tells a person. `hardwall.unhandled` lists what \
was left undone.
"""


def add_outcome(canvas: Workflow, at: Position, *, language: str = "en") -> tuple[Node, Node]:
    """Gives the first node, for the agent, and the last: an IF whose false needs attention."""
    check_language(language)
    first, table = nodes.no_op("Agent's answer"), open_table("Find the ledger")
    execution = code("$execution.id")
    # A table that takes no row has also kept the guard from noting its calls, so fail too.
    values: Values = {"execution": execution, "state": "outcome"}
    probe = on_rows("Try the ledger", table, "insert", values=values)
    take = on_rows("Take the calls", table, "deleteRows", ("execution", "eq", execution))
    calls = steps.set_values("Calls", {"rows": code(rows_of(take))}, "array")
    source = linked_code(
        "Outcome for the guard workflow",
        "Adds hardwall.ok and hardwall.unhandled to the agent's answer.",
        "outcome_items(_items, LANGUAGE)",
        f'LANGUAGE = "{language}"  # The language of hardwall.message: "en" or "es".',
    )
    join, judge = steps.append("Answer and calls"), nodes.python_code("Outcome", source)
    last = nodes.if_true("Handled?", code("$json.hardwall.ok"))
    x, y = at
    canvas.add(first, at)
    for column, node in enumerate([table, probe, take, calls], start=1):
        canvas.add(node, (x + 192 * column, y + 144))
    for column, node in enumerate([join, judge, last], start=5):
        canvas.add(node, (x + 192 * column, y))
    canvas.chain(first, join, judge, last)
    canvas.chain(first, table, probe, take, calls)
    canvas.connect(calls, join, input=1)
    return first, last


def outcome_clipboard() -> Json:
    canvas = Workflow()
    canvas.add(nodes.sticky_note("About the Outcome", NOTE, width=640, height=130), (176, -150))
    add_outcome(canvas, (0, 0))
    return canvas.to_clipboard()
