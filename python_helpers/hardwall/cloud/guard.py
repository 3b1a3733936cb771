"""The guard workflow: it decides on a call, runs the specialist, checks the reply and returns."""

from collections.abc import Mapping

from hardwall.cloud import steps
from hardwall.cloud.python import guard_step
from hardwall.cloud.steps import code, configured
from hardwall.cloud.table import TABLE, Condition, Values, on_rows, open_table, rows_of
from hardwall.cloud.tool import FIELDS, GUARD_NAME, call_text
from hardwall.cloud.usual import LEFT_OUT, RARE_KEYWORDS
from hardwall.core.ledger.admission import RULE_SETTINGS, guard_settings
from hardwall.n8n import Json
from hardwall.n8n.builders import nodes
from hardwall.n8n.builders.workflow import Node, Workflow

LOG_NODE = "Log"
"""The node whose item holds a call's entry, under `log`."""
SETTINGS = RULE_SETTINGS | {"taskFields": "task, query, chatInput", "keepHours": 24}

# Only `id` has an index, so rows are sought among the latest. Older ones are deleted too, because
# on SQLite n8n measures every table anew before each write.
ROWS_SEARCHED = 10_000
ROWS_SPARE = 500
# n8n hands on each row that it deletes, so one call deletes no more than this.
ROWS_PRUNED = 10_000
# A wait grows from a tenth of a second to five, so these last about ten minutes.
MAX_WAITS = 150

NOTE = f"""## Hardwall guard
It stops loops between your specialists and checks their replies. Publish it once: it serves all \
your teams. Only **Settings** ever needs editing.

In each specialist's **Call n8n Workflow Tool**, choose this workflow and fill in two fields. They \
appear when you come back from another browser tab, or open the tool again.

**specialist**: the address of the specialist's workflow, copied from the browser

**call** (double-click this note to copy the text):
```
{call_text(with_task=True).template}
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
_RECENT: Condition = "id", "gt", code(f"{_ROW}.id - {ROWS_SEARCHED}")
_IN_TURN: list[Condition] = [_RECENT, ("turn", "eq", code(f"{_ROW}.turn"))]
_JSON_FIELDS = "call", "data_schema", "data_example", "inputs", "options"
# A field may be named like a rare keyword. Its reply then only takes longer.
_WHICH_CHECK = (
    "(({ dataSchema, formats }) => !dataSchema ? 'no schema' : formats"
    f" || JSON.stringify(dataSchema).split('\"').some(word => {RARE_KEYWORDS}.includes(word))"
    " ? 'whole' : 'usual')($json.step.settings)"
)


def _parsed(field: str) -> str:
    """JavaScript for a field of JSON. Text that is not JSON stays, so that Python can name it."""
    reading = "text => { try { return JSON.parse(text); } catch (error) { return text; } }"
    return f"({reading})({_REQUEST}.{field} ?? null)"


def _row(canvas: Workflow, row: float, column: int, *chain: Node) -> None:
    for offset, node in enumerate(chain):
        canvas.add(node, (208 * (column + offset), int(288 * row)))
    canvas.chain(*chain)


def _add_arrival(canvas: Workflow, settings: Json, table: Node, read: Node) -> None:
    """Expired rows go before the call's own is written, so that a full table empties itself."""
    order: Json = {"orderBy": True, "orderByColumn": "id", "orderByDirection": "ASC"}
    oldest = on_rows("Oldest row", table, "get", limit=1, **order)
    oldest_id = f"$('{oldest.name}').first().json.id"
    is_old = nodes.if_true("Is it old?", code(f"!!$json.id && $json.createdAt < {_CUTOFF}"))
    few: Condition = "id", "lt", code(f"{oldest_id} + {ROWS_PRUNED}")
    prune = on_rows("Prune", table, "deleteRows", few, ("createdAt", "lt", code(_CUTOFF)))
    values = {key: code(f"{_parsed('call')}?.{key} ?? ''") for key in ("execution", "turn")}
    arrive = on_rows("Note the call", table, "insert", values={**values, "state": "arrived"})
    span = f"$json.id - ({oldest_id} ?? $json.id)"
    crowded = nodes.if_true("Too many rows?", code(f"{span} > {ROWS_SEARCHED + ROWS_SPARE}"))
    unread: Condition = "id", "lte", _RECENT[2]
    trim = on_rows("Trim", table, "deleteRows", few, unread)
    start = nodes.sub_workflow_trigger("Call", FIELDS), steps.set_values("Settings", settings)
    _row(canvas, 0, 0, *start, table, oldest, is_old, prune, arrive, crowded, trim)
    canvas.connect(is_old, arrive, output=nodes.FALSE)
    canvas.connect(crowded, read, output=nodes.FALSE)
    canvas.connect(trim, read)


def _add_decision(canvas: Workflow, read: Node, failure: Node) -> Node:
    """Parallel calls decide in the order of their rows. One that waits starts no Python."""
    rows = f"$('{read.name}').all().map(item => item.json)"
    is_behind = f"{rows}.some(row => row.id < {_ROW}.id && row.state === 'arrived')"
    is_unchanged = (
        f"$('Decide').isExecuted && {_ADMITTED}.running"
        f" === {rows}.filter(row => row.state === 'running').length"
    )
    is_due = code(f"!!{_parsed('call')}?.serial || !({is_behind} || {is_unchanged})")
    due = configured(nodes.if_true("Is it next?", is_due), executeOnce=True)
    fields = ", ".join(f"{field}: {_parsed(field)}" for field in _JSON_FIELDS)
    question = steps.set_item(
        "Question",
        f"{{ request: {{ ...{_REQUEST}, {fields} }}, settings: $('Settings').first().json,"
        f" row: {_ROW}.id, rows: {rows_of(read)}.sort((a, b) => a.id - b.id) }}",
    )
    decide = guard_step("Decide", "Decides whether a specialist may run.", "decide_on_rows(fields)")
    route = steps.switch_on("What next?", "$json.next", ["run", "read", "answer", "vet", "wait"])
    _row(canvas, 1, 2, read, due, question, decide, route)

    patient = nodes.if_true("Keep waiting?", code(f"$runIndex < {MAX_WAITS}"))
    wait = steps.pause("Wait", code("Math.min(0.1 * ($runIndex + 1), 5)"))
    _row(canvas, 1, 0, patient, wait)
    canvas.connect(wait, read)
    canvas.connect(due, patient, output=nodes.FALSE)
    canvas.connect(route, patient, output=4)
    canvas.connect(patient, failure, output=nodes.FALSE)
    canvas.connect(route, failure, output=5)
    return route


def _add_vetting(canvas: Workflow, table: Node, check: Node, count: Node) -> tuple[Node, Node]:
    """Gives the way in, and the node for a sound schema. A row spares later calls the check."""
    mark = code(f"{_ADMITTED}.schema")
    find = on_rows("Find the schema", table, "get", _RECENT, ("turn", "eq", mark), limit=1)
    is_new = nodes.if_true("Is it new?", code("!$json.id"))
    _row(canvas, 2, 0, find, is_new, schema := steps.set_item("Schema", _ADMITTED))
    canvas.connect(schema, check)
    canvas.connect(is_new, count, output=nodes.FALSE)
    note = on_rows("Note the schema", table, "insert", values={"turn": mark, "state": "schema"})
    _row(canvas, 2, 8, note)
    canvas.connect(note, count)
    return find, note


def _add_run(canvas: Workflow, table: Node, route: Node, log: Node, failure: Node) -> None:
    delegation = code(f"JSON.stringify({_ADMITTED}.ledger.at(-1))")
    values: Values = {"state": "running", "delegation": delegation}
    count = on_rows("Count the call", table, "update", _OWN_ROW, values=values)
    has_replies = nodes.if_true("Earlier replies?", code(f"{_ADMITTED}.ledger.length > 1"))
    earlier: list[Condition] = [("id", "lt", code(f"{_ROW}.id")), ("result", "neq", "")]
    forget = on_rows("Forget replies", table, "update", *_IN_TURN, *earlier, values={"result": ""})
    task = steps.set_item("Task", f"{_ADMITTED}.input", undefined=f"{_ADMITTED}.absent")
    specialist = steps.run_workflow("Specialist", code(f"{_ADMITTED}.workflow"))
    items = f"$('{specialist.name}').all().map(item => item.json)"
    # A Python node that cannot run passes its item on, which must then not say "run" again.
    fields = f"{{ ...{_ADMITTED}, next: 'read', input: null, reply: {items} }}"
    reply = steps.set_item("Reply", fields)
    # n8n parses a Code node on every run, so a reply goes to the shortest that can judge it.
    which = steps.switch_on("Which check?", _WHICH_CHECK, ["no schema", "usual", "whole"])
    usual = guard_step(
        "Check usual reply",
        "Checks a usual reply against a usual Data Schema, and passes any other on.",
        "conclude_if_usual(fields)",
        LEFT_OUT,
    )
    with_schema = guard_step(
        "Check reply and data",
        "Checks the Data Schema, and a specialist's reply against it.",
        "conclude_with_schema(fields)",
    )
    without = guard_step(
        "Check reply",
        "Reads a specialist's reply.",
        'conclude_on_reply(fields, plain_reader(fields["step"]["settings"]))',
    )
    # If the whole check cannot run, its item still says "reread" and would go round for ever.
    is_stuck = f"$json.next === 'reread' && $prevNode.name !== '{usual.name}'"
    checked = steps.switch_on(
        "Checked?", f"{is_stuck} ? 'failed' : $json.next", ["answer", "run", "reread"]
    )
    _row(canvas, 2.7, 0, count, has_replies, forget, task, specialist, reply, which)
    canvas.connect(has_replies, task, output=nodes.FALSE)
    canvas.add(checked, (208 * 8, 778))
    for output, check in enumerate([without, usual, with_schema]):
        canvas.add(check, (208 * 7, 618 + 160 * output))
        canvas.connect(which, check, output=output)
        canvas.connect(check, checked)
    vet, vetted = _add_vetting(canvas, table, with_schema, count)
    for output, target in enumerate([count, which, log, vet]):
        canvas.connect(route, target, output=output)
    for output, target in enumerate([log, vetted, with_schema, failure]):
        canvas.connect(checked, target, output=output)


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
    _row(canvas, 4.1, 6, log, record, result, steps.split_out("Answer", "items"))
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
    _row(canvas, 4.1, 0, failure, record, steps.stop_with("Stop", message))
    return failure


def guard_workflow(
    settings: Mapping[str, object] | None = None, *, name: str = GUARD_NAME, id: str | None = None
) -> Json:
    """A file to import. `settings` replace those of `SETTINGS`; a wrong one is a `ValueError`."""
    chosen = SETTINGS | dict(settings or {})
    guard_settings({key: chosen[key] for key in chosen.keys() - (SETTINGS.keys() - RULE_SETTINGS)})
    canvas, table = Workflow(), open_table("Ledger")
    canvas.add(nodes.sticky_note("How to use it", NOTE, width=900, height=340), (-32, -400))
    canvas.add(nodes.sticky_note("Its settings", SETTINGS_NOTE, width=640, height=340), (900, -400))
    read = on_rows("Read the turn", table, "get", *_IN_TURN, returnAll=True)
    failure, log = _add_failure(canvas, table), _add_answer(canvas, table)
    _add_run(canvas, table, _add_decision(canvas, read, failure), log, failure)
    _add_arrival(canvas, chosen, table, read)
    return canvas.to_json(name, id=id)
