"""The guard workflow's two steps, on a ledger that is kept as one row of a table for each call."""

from typing import Any

from hardwall.core.ledger.admission import GUARD_LIMITS, check_delegation, fingerprint, listed_names
from hardwall.core.ledger.cases import Ledger
from hardwall.core.ledger.cuts import refusing_cuts
from hardwall.core.ledger.replies import ReplyReader, schema_reader, settle_reply
from hardwall.core.schema.examples import schema_from_example
from hardwall.core.tables import MAX_RAW_CHARACTERS
from hardwall.core.wall import check_attempt

Row = dict[str, Any]

LOOP_ADVICE = (
    "The agent was given several items at once, and n8n does not tell a tool which one it serves. "
    "Put a Loop Over Items node before the agent, and a No Operation node between the two."
)
LOST_ENDING = {"status": "needs_human", "failure": "agent_error", "summary": "", "missing": []}
LOGGED_KEYS = ("tool", "contract", "topic", "case", "attempt", "proof", "doubt", "decision", "rule")


def ledger_in(rows: list[Row], is_serial: bool) -> Ledger:
    """Where calls run one by one, an earlier one that has not ended never will."""
    ledger = []
    for row in [row for row in rows if row["delegation"]]:
        ending = row["delegation"]["ending"]
        if ending:
            ending = ending | {"result": row["result"]}
        elif is_serial or row["state"] == "failed":
            ending = LOST_ENDING | {"result": {"error": "The guard failed on this call."}}
        ledger.append(row["delegation"] | {"ending": ending})
    return ledger


def message_of(rows: list[Row], own: int, call: dict[str, Any]) -> int:
    """The row of the first call in this message. AI Agent 2 starts a message's calls together."""
    overlapping = [row["id"] for row in rows if not row["ended"] or row["ended"] > call["at"]]
    return own if call["serial"] else min([own, *overlapping])


def object_field(request: dict[str, Any], name: str) -> dict[str, Any]:
    value = request.get(name) or {}
    if not isinstance(value, dict):
        raise ValueError(f"The tool's field {name} must be empty or hold a JSON object.")
    return value


def data_schema_in(request: dict[str, Any]) -> dict[str, Any]:
    schema, example = object_field(request, "data_schema"), object_field(request, "data_example")
    if schema and example:
        raise ValueError("Fill in the tool's field data_schema or data_example, not both.")
    return schema_from_example(example) if example else schema


def specialist_id(address: Any) -> str:
    """The id of a workflow, from itself or from the address of its page."""
    found = str(address or "").strip().rpartition("/workflow/")[2]
    found = found.replace("?", "/").replace("#", "/").partition("/")[0]
    if not found.replace("-", "").replace("_", "").isalnum():
        raise ValueError(
            "The tool's field specialist must hold the address of the specialist's workflow. "
            "Open that workflow and copy the address from the browser."
        )
    return found


def checked_call(call: Any, rows: list[Row]) -> dict[str, Any]:
    if not isinstance(call, dict) or not call.get("turn"):
        raise ValueError(
            "The tool's field call must hold the text from the note on the guard's canvas, "
            "pasted as it is."
        )
    # AI Agent 3 names its source best at first, so the first call's count decides. Where it names
    # none, a batch shows in two items that have the same fields and other values.
    sent = [row["delegation"].get("item") for row in rows if row["delegation"]]
    item = call.get("item")
    is_batch = (call["items"] > 1 and not sent) or any(
        item and other and other[0] == item[0] and other != item for other in sent
    )
    if is_batch or any(LOOP_ADVICE in (row["verdict"] or {}).get("error", "") for row in rows):
        raise ValueError(LOOP_ADVICE)
    return call


def left_undone(step: dict[str, Any]) -> dict[str, Any] | None:
    """What the Outcome is to list for this call, if it brought no answer that can be trusted."""
    result = step["result"]
    work = {"topic": step["topic"], "specialist": step["tool"], "status": "needs_human"}
    if step["decision"] == "passed" and step["doubt"]:
        warning = result[-1]["hardwall"]["warning"]
        return work | {"reason": step["doubt"]["reason"], "summary": warning, "missing": []}
    if step["decision"] in ("passed", "replayed") or result.get("status") == "resolved":
        return None
    return work | {
        "status": result.get("status", "needs_human"),
        "reason": result["hardwall"].get("reason"),
        "summary": result.get("summary", result.get("error"))[:MAX_RAW_CHARACTERS],
        "missing": result.get("missing", []),
    }


def concluded(step: dict[str, Any], workflow: str, sent: Any) -> dict[str, Any]:
    """The log's entry, and the row's new values. Only a replay needs an answer's words."""
    limits = {name: step["settings"][name] for name in GUARD_LIMITS}
    entry = {"format": 2, "mode": "specialists", "workflow": workflow}
    entry |= {key: step[key] for key in LOGGED_KEYS}
    verdict = entry | {"id": sent and sent["id"], "unhandled": left_undone(step)}
    if sent:
        kept = sent["ending"]["summary"] if sent["ending"]["status"] == "out_of_scope" else ""
        sent = sent | {"ending": sent["ending"] | {"result": None}}
        sent["ending"]["summary"] = kept[:MAX_RAW_CHARACTERS]
    log = entry | {"counts": step["counts"], "limits": limits, "result": step["result"]}
    return {"next": "answer", "log": log, "verdict": verdict, "delegation": sent}


def decide_on_rows(question: dict[str, Any]) -> dict[str, Any]:
    """What to do `next` with a call: "answer" it, "wait", "run" its specialist, or "read" a reply.

    "vet" is "run" once the Data Schema is known to be sound.
    `question` has the tool's `request`, the `settings`, the turn's `rows` and the call's `row`.
    """
    request, rows = question["request"], question["rows"]
    call, workflow = checked_call(request["call"], rows), specialist_id(request["specialist"])
    inputs = object_field(request, "inputs")
    settings = question["settings"] | object_field(request, "options")
    if schema := data_schema_in(request):
        settings["dataSchema"] = schema
    task_fields = listed_names(settings.pop("taskFields"))
    required = listed_names(settings.pop("requiredFields", []))
    absent = [name for name in listed_names(settings.pop("inputFields", [])) if name not in inputs]
    del settings["keepHours"]
    ledger = ledger_in(rows, call["serial"])
    name = str(request["name"] or "").strip() or f"Specialist {workflow}"
    # A copied tool that was not renamed is another specialist, even if it runs the same workflow.
    node = call.get("node") or workflow
    if any(sent["tool"] == name and sent["node"] != node for sent in ledger):
        name = f"{name} ({node})"
    message = message_of(rows, question["row"], call)
    task, topic = request["task"] or call.get("task"), call.get("topic")
    step = check_delegation(
        ledger, name, task, topic, inputs=inputs, message=message, settings=settings
    )
    if step["decision"] == "wait":
        return {"next": "wait", "running": sum(row["state"] == "running" for row in rows)}
    if step["decision"] != "run":
        return concluded(step, workflow, None)
    ledger[-1] |= {"node": node, "item": call.get("item")}
    for sent in ledger:
        (sent["ending"] or {}).pop("result", None)
    # The ledger has counted the attempt, so the wall reads none from the task's own words.
    language = step["settings"]["language"]
    walled = check_attempt(
        inputs | {"task": name, "attempt": 1}, required=required, language=language
    )
    given = dict.fromkeys(task_fields, step.pop("task")) | inputs
    admitted = {"next": "run", "workflow": workflow, "input": given, "step": step, "ledger": ledger}
    admitted["absent"] = absent
    if not walled["hardwall"]["ok"]:
        walled["hardwall"]["raw"] = str(task)[:MAX_RAW_CHARACTERS]
        return admitted | {"next": "read", "reply": [walled]}
    if schema := step["settings"]["dataSchema"]:
        mark = fingerprint([schema, step["settings"]["formats"]])
        return admitted | {"next": "vet", "schema": f"schema {mark}"}
    return admitted


def conclude_on_reply(run: dict[str, Any], read: ReplyReader) -> dict[str, Any]:
    """`run` is what `decide_on_rows` gave, with the specialist's items as its `reply`."""
    read = refusing_cuts(read, run["step"]["settings"]["language"])
    step = settle_reply(run["ledger"], run["step"], run["reply"], read)
    return concluded(step, run["workflow"], run["ledger"][step["index"]])


def conclude_with_schema(run: dict[str, Any]) -> dict[str, Any]:
    """As `conclude_on_reply`. Before there is a reply, it only vets the schema."""
    try:
        read = schema_reader(run["step"]["settings"])
    except ValueError as fault:
        raise ValueError(f"The tool's field data_schema cannot be used. {fault}") from None
    return conclude_on_reply(run, read) if "reply" in run else {"next": "run"}


def conclude_if_usual(run: dict[str, Any]) -> dict[str, Any]:
    """As `conclude_with_schema`, in a node that has left out what few replies need."""
    try:
        return conclude_with_schema(run)
    except NotImplementedError:
        return run | {"next": "reread"}
