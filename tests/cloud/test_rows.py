"""The guard workflow's Python as it is pasted, under the sandbox's rules, with no n8n."""

import json

import pytest

from hardwall.cloud.guard import SETTINGS, guard_workflow
from hardwall.cloud.outcome import outcome_clipboard
from hardwall.cloud.tool import FIELDS, call_text
from hardwall.core.ledger.rows import LOOP_ADVICE
from hardwall.snippets.sandbox import CodeFailedError, execute
from tests.support.guard_rig import contract
from tests.support.replies import ROOT

CODE = {
    node["name"]: node["parameters"]["pythonCode"]
    for node in guard_workflow()["nodes"] + outcome_clipboard()["nodes"]
    if "pythonCode" in node["parameters"]
}
WHOLE = "Check reply and data"
CALL = {"topic": "fee", "turn": "1", "at": 0, "serial": True, "items": 1}


def step(node, fields):
    return execute(CODE[node], [{"json": fields}])[0]["json"]


def decide(rows=(), **fields):
    request = dict.fromkeys(FIELDS) | {"specialist": "w1", "task": "Refund", "call": CALL} | fields
    question = {"request": request, "settings": SETTINGS, "row": len(rows) + 1, "rows": list(rows)}
    return step("Decide", question)


def delegate(rows, output, beside=(), **fields):
    """Adds the call's row, as the workflow does, and gives its log entry."""
    made = decide(rows, **fields)
    if made["next"] != "answer":
        node = WHOLE if made["step"]["settings"]["dataSchema"] else "Check reply"
        made = step(node, {"reply": [{"output": output, **dict(beside)}]} | made)
    row = {"id": len(rows) + 1, "turn": "1", "state": "done", "ended": 1}
    kept = {"delegation": made["delegation"], "verdict": made["verdict"]}
    rows.append(row | kept | {"result": made["log"]["result"]})
    return made["log"]


def outcome(rows, *answers):
    items = [{"json": fields} for fields in [*(answers or [{"output": "Hi."}]), {"rows": rows}]]
    return [item["json"]["hardwall"] for item in execute(CODE["Outcome"], items)]


@pytest.mark.parametrize(
    "address", ["w1", " https://shop.example/workflow/w1?new=true ", "/workflow/w1/executions/3"]
)
def test_a_specialist_is_named_by_its_id_or_its_address(address):
    assert decide(specialist=address)["workflow"] == "w1"


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"specialist": None}, "address of the specialist's workflow"),
        ({"call": "{{ broken"}, "field call must hold"),
        ({"call": CALL | {"items": 3}}, "several items at once.*Loop Over Items"),
        ({"data_schema": "{not JSON"}, "data_schema must be empty or hold a JSON object"),
        ({"data_schema": {"type": "object"}, "data_example": {"a": 1}}, "not both"),
        ({"options": {"contrat": "required"}}, "no setting 'contrat'"),
    ],
)
def test_a_wrong_field_is_named_before_anything_runs(fields, message):
    with pytest.raises(CodeFailedError, match=message):
        decide(**fields)


def test_a_specialist_gets_its_inputs_and_may_go_without_the_note():
    made = decide(inputs={"order": 7}, options={"note": False, "taskFields": "brief"})
    assert made["input"] == {"order": 7, "brief": "Refund"}


def test_the_wall_asks_for_a_required_field_and_reads_no_attempt_from_the_task():
    options = {"requiredFields": "order"}
    result = delegate([], "Never asked.", inputs={"order": ""}, options=options)["result"]
    assert (result["status"], result["missing"]) == ("pending_info", ["order"])
    assert decide(task="Attempt 3: go", inputs={"order": 7}, options=options)["next"] == "run"


def test_a_copied_tool_that_kept_its_name_is_another_specialist():
    rows = []
    delegate(rows, "Mine.", name="Specialist")
    log = delegate(rows, "Theirs.", name="Specialist", specialist="w2")
    assert log["result"] == [{"output": "Theirs."}]


def test_a_row_holds_neither_the_task_nor_an_answer_outside_its_result():
    rows = []
    delegate(rows, contract("resolved", "Private words."), task="Secret task")
    stored = str(rows[0]["delegation"]) + str(rows[0]["verdict"])
    assert "Private" not in stored
    assert "ecret" not in stored


def test_a_call_that_never_ended_holds_up_no_later_one_and_needs_attention():
    lost = {"id": 1, "turn": "1", "state": "running", "ended": None, "verdict": None}
    rows = [lost | {"delegation": decide()["ledger"][0], "result": None}]
    assert decide(rows, task="Go on")["next"] == "run"
    assert decide(rows, call=CALL | {"serial": False}) == {"next": "wait", "running": 1}
    assert outcome(rows)[0]["unhandled"][0]["reason"] == "guard_error"


def test_the_outcome_lists_only_what_no_later_call_made_up_for():
    rows = []
    delegate(rows, contract("out_of_scope"))
    assert outcome(rows)[0]["ok"] is False
    delegate(rows, "It is refunded.", specialist="w2")
    assert outcome(rows) == [{"ok": True, "endedBy": "answer", "unhandled": [], "message": ""}]
    for task in "Track", "Track it":
        delegate(rows, contract("pending_info", missing=["the order"]), task=task)
    (report,) = outcome(rows)
    assert (report["ok"], len(report["unhandled"])) == (True, 1)
    assert report["message"] == "To go on, I need: the order."
    assert [r["unhandled"][0]["reason"] for r in outcome(rows, {}, {})] == ["batch"] * 2


@pytest.mark.parametrize(
    ("text", "finish", "decision", "failures"),
    [
        ("It ships.", "stop", "passed", 0),
        (contract("out_of_scope"), "stop", "allowed", 1),
        ("It shi", "length", "refused", 1),
    ],
)
def test_a_specialist_may_end_in_message_an_agent(text, finish, decision, failures):
    reply = {"text": text, "structuredOutput": None, "finishReason": finish, "toolCalls": []}
    log = step("Check reply", decide() | {"reply": [reply]})["log"]
    assert log["decision"].replace("repaired", "allowed") == decision
    assert log["counts"]["failures"] == failures


def reasons(rows):
    return [work["reason"] for work in outcome(rows)[0]["unhandled"]]


def test_the_outcome_lists_an_answer_that_proof_doubts():
    rows, options = [], {"mustCall": "Pay"}
    delegate(rows, "All done.", {"intermediateSteps": []}, options=options)
    (report,) = outcome(rows)
    assert (report["ok"], reasons(rows)) == (False, ["call_missing"])
    assert "Pay" in report["unhandled"][0]["summary"]


def test_other_work_on_the_topic_makes_up_for_no_failure_and_nothing_for_an_escalation():
    rows = []
    delegate(rows, "Agent stopped due to max iterations.", task="Write a")
    delegate(rows, "Written.", task="Write b", specialist="w2")
    delegate(rows, "Written.", task="Write c")
    assert reasons(rows) == ["max_iterations"]
    delegate(rows, "Written.", task="Write a")
    assert reasons(rows) == []
    delegate(rows, contract("needs_human"), task="Pay")
    delegate(rows, "Found.", task="Find", specialist="w2")
    assert delegate(rows, "Paid.", task="Pay")["decision"] == "passed"
    assert reasons(rows) == [None]


def test_an_answer_to_a_question_is_seen_without_a_topic():
    rows, call = [], CALL | {"topic": ""}
    delegate(rows, contract("pending_info", missing=["the order"]), call=call)
    delegate(rows, "Refunded.", task="Refund ML-1042", call=call)
    assert reasons(rows) == []


def test_the_outcome_sees_an_agent_that_stopped():
    (report,) = outcome([], {"output": "Agent stopped due to max iterations."})
    assert (report["ok"], report["endedBy"]) == (False, "max_iterations")


def test_the_page_gives_the_text_of_the_note():
    assert call_text(with_task=True).template in (ROOT / "docs/cloud.md").read_text("utf-8")


def test_the_field_task_outranks_a_task_in_call():
    call, options = CALL | {"task": "From call"}, {"note": False}
    assert decide(call=call, options=options)["input"]["task"] == "Refund"
    assert decide(call=call, options=options, task=None)["input"]["task"] == "From call"


@pytest.mark.parametrize(
    ("schema", "message"),
    [({"type": "objet"}, "objet"), ({"refund_id": "RF-1"}, "give it as the example")],
)
def test_a_broken_schema_is_named_before_there_is_a_reply(schema, message):
    made = decide(data_schema=schema)
    assert made["next"] == "vet"
    with pytest.raises(CodeFailedError, match=f"data_schema cannot be used.*{message}"):
        step(WHOLE, made)


def test_a_schema_is_vetted_again_when_it_or_formats_changes():
    schema = {"type": "object"}
    first = decide(data_schema=schema)
    assert step(WHOLE, first) == {"next": "run"}
    assert decide(data_schema=schema, task="Other")["schema"] == first["schema"]
    assert decide(data_schema=schema, options={"formats": True})["schema"] != first["schema"]
    assert decide(data_schema={"type": "objet"})["schema"] != first["schema"]


@pytest.mark.parametrize(("days", "decision"), [(3, "allowed"), ("soon", "refused")])
def test_an_example_takes_the_place_of_a_schema(days, decision):
    reply = contract("resolved", data={"days": days})
    assert delegate([], reply, data_example={"days": 1})["decision"] == decision


@pytest.mark.parametrize("setting", ["optional", "required"])
@pytest.mark.parametrize("output", ["Paid.", "", '{"status": "reso', contract("resolved")])
@pytest.mark.parametrize("must_call", ["Pay", "Ship"])
def test_hidden_steps_serve_proof_and_reach_nobody(setting, output, must_call):
    steps = {"intermediateSteps": [{"action": {"tool": "Pay"}, "observation": "Card 4242"}]}
    options = {"contract": setting, "mustCall": must_call}
    shown, hidden = (
        delegate([], output, steps, options=options | {"hideSteps": hide}) for hide in (False, True)
    )
    assert "4242" not in str(hidden)
    assert [hidden[key] for key in ("rule", "proof")] == [shown[key] for key in ("rule", "proof")]
    if shown["decision"] == "passed":
        assert (hidden["result"][0], shown["result"][0]) == (
            {"output": output},
            {"output": output} | steps,
        )


@pytest.mark.parametrize("name", ["guard.json", "guard_tool.json", "guard_outcome.json"])
def test_the_files_use_only_built_in_nodes(name):
    pasted = json.loads((ROOT / "python_helpers/paste" / name).read_bytes())
    packages = {node["type"].rpartition(".")[0] for node in pasted["nodes"]}
    assert set() < packages <= {"n8n-nodes-base", "@n8n/n8n-nodes-langchain"}


def test_the_short_check_gives_what_the_whole_one_does_or_passes_the_reply_on():
    usual = contract("resolved", data={"days": 3})
    judged = [
        usual,
        f"```json\n{usual}\n```",
        f"<think>Three.</think>{usual}",
        json.loads(usual),
        usual[:-1] + ",}",
        contract("resolved", data={"days": "soon"}),
        contract("out_of_scope"),
        "It takes three days.",
    ]
    passed_on = [f"Here it is: {usual}", usual + usual, usual.replace("resolved", 're"solved')]
    for reply in judged + passed_on:
        run = decide(data_example={"days": 1}) | {"reply": [{"output": reply}]}
        whole = run | {"next": "reread"} if reply in passed_on else step(WHOLE, run)
        assert step("Check usual reply", run) == whole


@pytest.mark.parametrize("field", [{"pattern": "^a"}, {"$ref": "#"}, {"format": "date"}])
def test_the_short_check_passes_on_a_schema_that_it_cannot_check(field):
    schema = {"properties": {"day": field}}
    reply = contract("resolved", data={"day": "soon"})
    run = decide(data_schema=schema, options={"formats": True}) | {"reply": [{"output": reply}]}
    assert step("Check usual reply", run) == run | {"next": "reread"}


def test_a_turns_first_call_decides_whether_it_is_a_batch():
    rows = []
    delegate(rows, "Done.")
    assert decide(rows, task="Track", call=CALL | {"items": 3})["next"] == "run"
    verdict = {"error": f"{LOOP_ADVICE} [line 9]"}
    with pytest.raises(CodeFailedError, match="Loop Over Items"):
        decide([{"id": 1, "state": "failed", "ended": 1, "delegation": None, "verdict": verdict}])


def test_a_row_holds_no_key_address_or_short_task_that_can_be_read_back():
    rows, secrets = [], ["pin 4711", "tok-9f8e7d6c", "jo@shop.example"]
    delegate(rows, "Done.", task=secrets[0], inputs={"token": secrets[1], "to": secrets[2]})
    delegate(rows, "Done.", task=secrets[0])
    for secret in secrets:
        assert secret not in str(rows)
        assert secret.encode().hex() not in str(rows)


def test_an_input_that_names_both_orders_does_not_make_them_one_case():
    rows, inputs = [], {"message": "Where are ML-1042 and ML-2077?"}
    delegate(rows, contract("needs_human"), task="Trace ML-1042", inputs=inputs)
    assert delegate(rows, "Lost.", task="Find ML-1042", inputs=inputs)["rule"] == "nothing_new"
    assert delegate(rows, "In Lugo.", task="Trace ML-2077", inputs=inputs)["decision"] == "passed"


@pytest.mark.parametrize(
    "fields", [{}, {"options": {"contract": "required"}}, {"data_schema": {"type": "object"}}]
)
@pytest.mark.parametrize(
    ("words", "status"),
    [
        ("\n\nHowever, the refund", "needs_human"),
        (" However,", "needs_human"),
        ("\nAll set. It is on its way, but the bank", "needs_human"),
        ("\nPlease note that your", "needs_human"),
        ("\nSin embargo, el pago", "needs_human"),
        ("\nHowever, refunds take five days.", "resolved"),
        ("\nHope this helps", "resolved"),
        ("\nBest regards,\nBilling", "resolved"),
        ("\nButter makes it better", "resolved"),
        ("\nSmall but mighty", "resolved"),
        ("\n- Plan A", "resolved"),
        ("\nhttps://shop.example/a", "resolved"),
    ],
)
def test_no_resolved_stands_before_words_that_break_off(fields, words, status):
    text = contract("resolved") + words
    result = delegate([], text, **fields)["result"]
    assert result["status"] == status
    assert words.strip() in result["hardwall"]["text"]
    assert result["hardwall"].get("reason", "truncated") == "truncated"


def test_an_input_named_like_a_task_field_arrives_and_hides_no_task():
    rows, inputs = [], {"task": "translate", "chatInput": "Hola"}
    given = decide(inputs=inputs, options={"note": False})["input"]
    assert given == inputs | {"query": "Refund"}
    delegate(rows, "One.", task="Uno", inputs=inputs)
    assert delegate(rows, "Two.", task="Dos", inputs=inputs)["result"] == [{"output": "Two."}]


def test_two_tools_that_run_one_workflow_are_two_specialists():
    rows = []
    delegate(rows, contract("out_of_scope"), call=CALL | {"node": "a"}, inputs={"as": "Billing"})
    log = delegate(rows, "Mine.", call=CALL | {"node": "b"}, inputs={"as": "Orders"})
    assert (log["decision"], log["attempt"]) == ("passed", 2)


def test_two_items_with_the_same_fields_and_other_values_are_a_batch():
    rows = []
    delegate(rows, "Done.", call=CALL | {"item": ["fields", "Ana"]})
    for item in ["fields", "Ana"], ["other fields", "Luis"], None:
        assert decide(rows, task="Track", call=CALL | {"item": item})["next"] == "run"
    with pytest.raises(CodeFailedError, match="Loop Over Items"):
        decide(rows, call=CALL | {"item": ["fields", "Luis"]})
