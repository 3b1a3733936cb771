"""The guard workflow: it decides on a call, runs the specialist, checks the reply and returns."""

from collections.abc import Mapping

from hardwall.cloud import steps
from hardwall.cloud.python import guard_step
from hardwall.cloud.steps import code, configured
from hardwall.cloud.table import TABLE, Condition, Values, on_rows, open_table, rows_of
from hardwall.cloud.tool import FIELDS, GUARD_NAME, TASK, call_text
from hardwall.core.ledger.admission import GUARD_LIMITS, guard_settings
from hardwall.core.tables import GUARD_DEFAULTS
from hardwall.n8n import Json
from hardwall.n8n.builders import nodes
from hardwall.n8n.builders.workflow import Node, Workflow

LOG_NODE = "Log"
"""The node whose item holds a call's entry, under `log`."""
RULE_SETTINGS = {name: GUARD_DEFAULTS[name] for name in ("contract", "language", *GUARD_LIMITS)}
SETTINGS = RULE_SETTINGS | {"taskFields": "task, query, chatInput", "keepHours": 24}

# Only `id` has an index, so a turn's rows are sought among the latest. Older ones cost nothing.
ROWS_SEARCHED = 10_000
ROWS_PRUNED = 50
# A wait grows from a tenth of a second to five, so these last about ten minutes.
MAX_WAITS = 150

NOTE = f"""## Hardwall guard
It stops loops between your specialists and checks their replies. Publish it once: it serves all \
your teams. Only **Settings** ever needs editing.

In each specialist's **Call n8n Workflow Tool**, choose this workflow. Close the tool, open it \
again and fill in three fields. Double-click this note to copy the texts.

**specialist**: the address of the specialist's workflow, copied from the browser

**task**:
```
{TASK.template}
```
**call**:
```
{call_text().template}
```
The other fields may stay empty. Each run under **Executions** is one call: its **Log** node says \
what was decided. The calls are counted in the Data Table `{TABLE}`, which makes and empties itself.
"""
SETTINGS_NOTE = """## Settings
- **contract**: `optional` lets a usual answer through. `required` refuses all but the contract.
- **language**: `en` or `es`.
- **maxAttemptsPerTopic**: specialists that may reject one request.
- **maxDelegations**: calls for one message.
- **maxOutOfScope**: rejections and errors for one message.
- **taskFields**: the fields in which a specialist gets its task.
- **keepHours**: how long the table keeps a call.
"""

_REQUEST = "$('Call').first().json"
_ROW = "$('Note the call').first().json"
_ADMITTED = "$('Decide').last().json"
_CUTOFF = "$now.minus({ hours: Math.max($('Settings').first().json.keepHours, 1) }).toUTC().toISO()"
_OWN_ROW: Condition = "id", "eq", code(f"{_ROW}.id")
_IN_TURN: list[Condition] = [
    ("id", "gt", code(f"{_ROW}.id - {ROWS_SEARCHED}")),
    ("turn", "eq", code(f"{_ROW}.turn")),
]


def _parsed(field: str) -> str:
    """JavaScript for a field of JSON. Text that is not JSON stays, so that Python can name it."""
    reading = "text => { try { return JSON.parse(text); } catch (error) { return text; } }"
    return f"({reading})({_REQUEST}.{field} ?? null)"


def _row(canvas: Workflow, row: float, column: int, *chain: Node) -> None:
    for offset, node in enumerate(chain):
        canvas.add(node, (208 * (column + offset), int(288 * row)))
    canvas.chain(*chain)


def _add_arrival(canvas: Workflow, settings: Json, table: Node) -> Node:
    """Pruning comes before the call's own row, so that a full table empties itself."""
    order: Json = {"orderBy": True, "orderByColumn": "id", "orderByDirection": "ASC"}
    oldest = on_rows("Oldest row", table, "get", limit=1, **order)
    is_old = nodes.if_true("Is it old?", code(f"!!$json.id && $json.createdAt < {_CUTOFF}"))
    few: Condition = "id", "lt", code(f"$json.id + {ROWS_PRUNED}")
    prune = on_rows("Prune", table, "deleteRows", few, ("createdAt", "lt", code(_CUTOFF)))
    values = {key: code(f"{_parsed('call')}?.{key} ?? ''") for key in ("execution", "turn")}
    arrive = on_rows("Note the call", table, "insert", values={**values, "state": "arrived"})
    start = nodes.sub_workflow_trigger("Call", FIELDS), steps.set_values("Settings", settings)
    _row(canvas, 0, 0, *start, table, oldest, is_old, prune, arrive)
    canvas.connect(is_old, arrive, output=nodes.FALSE)
    return arrive


def _add_decision(canvas: Workflow, table: Node, arrive: Node, failure: Node) -> Node:
    """Parallel calls decide in the order of their rows. One that waits starts no Python."""
    read = on_rows("Read the turn", table, "get", *_IN_TURN, returnAll=True)
    rows = f"$('{read.name}').all().map(item => item.json)"
    is_behind = f"{rows}.some(row => row.id < {_ROW}.id && row.state === 'arrived')"
    is_unchanged = (
        f"$('Decide').isExecuted && {_ADMITTED}.running"
        f" === {rows}.filter(row => row.state === 'running').length"
    )
    is_due = code(f"!!{_parsed('call')}?.serial || !({is_behind} || {is_unchanged})")
    due = configured(nodes.if_true("Is it next?", is_due), executeOnce=True)
    fields = ", ".join(f"{f}: {_parsed(f)}" for f in ("call", "data_schema", "inputs", "options"))
    question = steps.set_item(
        "Question",
        f"{{ request: {{ ...{_REQUEST}, {fields} }}, settings: $('Settings').first().json,"
        f" row: {_ROW}.id, rows: {rows_of(read)}.sort((a, b) => a.id - b.id) }}",
    )
    decide = guard_step("Decide", "Decides whether a specialist may run.", "decide_on_rows(fields)")
    route = steps.switch_on("What next?", "next", ["run", "read", "answer", "wait"])
    _row(canvas, 1, 2, read, due, question, decide, route)
    canvas.connect(arrive, read)

    patient = nodes.if_true("Keep waiting?", code(f"$runIndex < {MAX_WAITS}"))
    wait = steps.pause("Wait", code("Math.min(0.1 * ($runIndex + 1), 5)"))
    _row(canvas, 1, 0, patient, wait)
    canvas.connect(wait, read)
    canvas.connect(due, patient, output=nodes.FALSE)
    canvas.connect(route, patient, output=3)
    canvas.connect(patient, failure, output=nodes.FALSE)
    canvas.connect(route, failure, output=4)
    return route


def _add_run(canvas: Workflow, table: Node, route: Node, log: Node, failure: Node) -> None:
    delegation = code("JSON.stringify($json.ledger.at(-1))")
    values: Values = {"state": "running", "delegation": delegation}
    count = on_rows("Count the call", table, "update", _OWN_ROW, values=values)
    earlier: list[Condition] = [("id", "lt", code(f"{_ROW}.id")), ("result", "neq", "")]
    forget = on_rows("Forget replies", table, "update", *_IN_TURN, *earlier, values={"result": ""})
    task = steps.set_item("Task", f"{_ADMITTED}.input")
    specialist = steps.run_workflow("Specialist", code(f"{_ADMITTED}.workflow"))
    items = f"$('{specialist.name}').all().map(item => item.json)"
    reply = steps.set_item("Reply", f"{{ ...{_ADMITTED}, input: null, reply: {items} }}")
    # n8n parses a Code node on every run, so only a reply with a schema pays for the validator.
    has_schema = nodes.if_true("Data Schema?", code("!!$json.step.settings.dataSchema"))
    with_schema = guard_step(
        "Check reply and data",
        "Reads a specialist's reply, and checks its data against the Data Schema.",
        'conclude_on_reply(fields, reply_reader(fields["step"]["settings"]))',
    )
    without = guard_step(
        "Check reply",
        "Reads a specialist's reply.",
        'conclude_on_reply(fields, contract_reader(fields["step"]["settings"]["language"]))',
    )
    checked = nodes.if_true("Checked?", code("$json.next === 'answer'"))
    _row(canvas, 2, 0, count, forget, task, specialist, reply, has_schema, with_schema, checked)
    canvas.add(without, (208 * 6, 288 * 2 + 176))
    canvas.connect(has_schema, without, output=nodes.FALSE)
    canvas.chain(without, checked, log)
    canvas.connect(checked, failure, output=nodes.FALSE)
    for output, target in enumerate([count, has_schema, log]):
        canvas.connect(route, target, output=output)


def _add_answer(canvas: Workflow, table: Node) -> Node:
    values: Values = {
        "state": "done",
        "ended": code("Date.now()"),
        "delegation": code("JSON.stringify($json.delegation)"),
        "verdict": code("JSON.stringify($json.verdict)"),
        "result": code("$json.delegation ? JSON.stringify($json.log.result) : ''"),
    }
    record = on_rows("Record", table, "update", _OWN_ROW, values=values)
    # A checked reply is not lost to a full table. The Outcome reports the row that stays open.
    record = configured(record, onError="continueRegularOutput")
    log = nodes.no_op(LOG_NODE)
    items = code(f"[].concat($('{LOG_NODE}').first().json.log.result)")
    result = steps.set_values("Result", {"items": items}, "array")
    _row(canvas, 3.5, 4, log, record, result, steps.split_out("Answer", "items"))
    return log


def _add_failure(canvas: Workflow, table: Node) -> Node:
    cause = (
        "$json.error ?? ($prevNode.name === 'Keep waiting?' ? 'An earlier call never finished.'"
        " : 'A Python node did not run. Check that this n8n can run Python.')"
    )
    failure = steps.set_values("Failure", {"error": code(cause)}, "string")
    verdict = code(f"JSON.stringify({{ tool: {_REQUEST}.name, error: $json.error }})")
    values: Values = {"state": "failed", "ended": code("Date.now()"), "verdict": verdict}
    record = on_rows("Record failure", table, "update", _OWN_ROW, values=values)
    message = code(f"'{GUARD_NAME}: ' + $('{failure.name}').first().json.error")
    _row(canvas, 3.5, 0, failure, record, steps.stop_with("Stop", message))
    return failure


def guard_workflow(
    settings: Mapping[str, object] | None = None, *, name: str = GUARD_NAME, id: str | None = None
) -> Json:
    """A file to import. `settings` replace those of `SETTINGS`; a wrong one is a `ValueError`."""
    chosen = SETTINGS | dict(settings or {})
    guard_settings({key: chosen[key] for key in chosen.keys() - (SETTINGS.keys() - RULE_SETTINGS)})
    canvas, table = Workflow(), open_table("Ledger")
    canvas.add(nodes.sticky_note("How to use it", NOTE, width=900, height=440), (-32, -500))
    canvas.add(nodes.sticky_note("Its settings", SETTINGS_NOTE, width=640, height=440), (900, -500))
    arrive = _add_arrival(canvas, chosen, table)
    failure, log = _add_failure(canvas, table), _add_answer(canvas, table)
    _add_run(canvas, table, _add_decision(canvas, table, arrive, failure), log, failure)
    return canvas.to_json(name, id=id)
