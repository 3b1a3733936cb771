"""The nodes' ledger and Optional contract against the pasted Python's."""

import json
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hardwall import check_delegation, check_reply
from hardwall.core.ledger.faults import text_fault
from hardwall.core.ledger.optional import read_optional
from tests.support.replies import DONE, cases, comparable, each_case, replies

OUTCOME = ("contract", "topic", "case", "attempt", "proof", "decision", "rule", "counts", "result")


def play_turn(script):
    ledger, running, steps = [], [], []
    for event in script["events"]:
        ledger = json.loads(json.dumps(ledger))
        if "reply" not in event:
            call = event["tool"], event["task"], event["topic"]
            about = {"message": event["message"], "other_calls": event.get("otherCalls", 0)}
            steps.append(check_delegation(ledger, *call, **about, settings=script["settings"]))
            running += steps[-1:] if steps[-1]["decision"] == "run" else []
        elif running:
            steps.append(check_reply(ledger, running.pop(0), event["reply"]))
    return steps


@each_case("turns")
def test_a_turn(case):
    assert [step["rule"] or step["decision"] for step in play_turn(case)] == case["decisions"]


def random_reply(rng):
    status = rng.choice(["resolved", "pending_info", "needs_human", *["out_of_scope"] * 3])
    missing = ["the order"] if status == "pending_info" else []
    said = {"status": status, "summary": 'Ask "B" {tool}.', "data": {"id": "RF-7"}}
    contract = json.dumps(said | {"missing": missing})
    outputs = [*[contract] * 6, f"```json\n{contract}\n```", "It ships.", "It ships.", ""]
    item = {"output": rng.choice([*outputs, "Agent stopped due to max iterations."])}
    if rng.random() < 0.3:
        held = '[{"hardwall":{"ok":false,"reason":"max_calls"}}]'
        seen = ["", "RF-7", '[{"error":"Down"}]', 'There was an error: "HTTP 404"', held, {"a": 1}]
        item["intermediateSteps"] = [
            {"action": {"tool": rng.choice(["Pay", "Look"])}, "observation": rng.choice(seen)}
            for _ in range(rng.randrange(3))
        ]
    return rng.choice([*[[item]] * 12, [{"error": "Down"}], [{"a": 1}, {"a": 2}]])


def random_turn(rng):
    schema = {"type": "object", "required": ["id"]}
    options = {"contract": "required", "language": "es", "dataSchema": schema, "mustCall": ["Pay"]}
    options |= {"maxAttemptsPerTopic": 3, "maxDelegations": 6, "maxOutOfScope": 9}
    tasks = ["Refund", "refund.", "Find ML-1", "Find ML-2", "Parcel 1", "Parcel 2 of ML-1", " "]
    events, others = [], 0
    for message in range(rng.randrange(1, 9)):
        others += rng.random() < 0.15
        count = rng.choice([1, 1, 1, 2, 3])
        for _ in range(count):
            call = {"tool": rng.choice("ABC"), "task": rng.choice(tasks), "message": message}
            topic = rng.choice(["", "", "late fee", "Late_Fee", "parcel", "untitled 1"])
            events.append(call | {"topic": topic, "otherCalls": others})
            events += [{"reply": random_reply(rng)}] * (rng.random() < 0.5)
        events += [{"reply": random_reply(rng)} for _ in range(count)]
    chosen = {name: value for name, value in options.items() if rng.random() < 0.2}
    return {"settings": chosen, "events": events}


def told(step):
    """What both must agree on. They write a refused item into `raw` with different spacing."""
    keys = {"wait": ["decision"], "run": ["decision", "task"]}.get(step["decision"], OUTCOME)
    kept = json.loads(json.dumps({key: step[key] for key in keys}))
    if isinstance(kept.get("result"), dict):
        report = kept["result"]["hardwall"]
        report["raw"] = report.get("raw", "").replace(" ", "")
    return kept


def test_both_ledgers_decide_alike(typescript):
    rng, rules = random.Random(13), set()
    for _ in range(1500):
        script = random_turn(rng)
        steps = play_turn(script)
        assert list(map(told, steps)) == list(map(told, typescript("turn", script))), script
        rules |= {step["rule"] for step in steps}
    assert len(rules - {None}) == 12


def assert_read_alike(typescript, reply):
    both = read_optional(reply, "en"), typescript("optional", reply)
    ours, theirs = (result and comparable(result) for result in both)
    assert ours == theirs, reply


def test_both_read_the_shared_replies_alike_when_the_contract_is_optional(typescript):
    for name in "recovered", "refused", "standing", "extract":
        for case in cases(name):
            assert_read_alike(typescript, case["reply"])


PIECES = [
    "<think>", "</think>", "<x:thought>", "<|/think|>", "[THINK]", "[/think]", "<|message|>",
    "<|channel|>analysis", "<|channel|>final", "\n", "\n\n", " ", "# ", "```", "```json\n",
    "```tool_code", "TypeError: ", "The ", "Max iterations (3)", 'There was an error: "x"',
    "<tool_call>", "Action: a\nInput: ", "_", "Hi.",
    "{", "}", "[", '{"a": ', '{"status": "resolved", ', '"data": {}, ',
    "{status: 'Out of scope'", '"summary": "Done"', ', "missing": []',
    '{"name": "a.b", "arguments": {}}', json.dumps(DONE),
]  # fmt: skip


@settings(max_examples=500, deadline=None, derandomize=True)
@given(reply=replies | st.builds(lambda reply: {"output": reply}, replies))
def test_both_read_any_reply_alike_when_the_contract_is_optional(typescript, reply):
    assert_read_alike(typescript, reply)


def test_both_see_the_same_faults_in_a_text(typescript):
    rng = random.Random(13)
    for _ in range(8000):
        assert_read_alike(typescript, "".join(rng.choices(PIECES, k=rng.randrange(1, 6))))


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        ({"maxDelegation": 3}, "no setting 'maxDelegation'"),
        ({"maxDelegations": 0}, "whole number from 1"),
        ({"contract": "yes"}, '"optional" or "required"'),
        ({"mustCall": 3}, "commas between them"),
    ],
)
def test_a_wrong_setting_is_named(wrong, message):
    with pytest.raises(ValueError, match=message):
        check_delegation([], "Billing", "Refund", settings=wrong)


def agent_message(text, structured=None, ending="stop", **others):
    item = {"text": text, "structuredOutput": structured, "usage": None, "toolCalls": []}
    return item | {"finishReason": ending, "session": None} | others


@pytest.mark.parametrize(
    ("reply", "verdict"),
    [
        (agent_message("The parcel left on Friday."), None),
        (agent_message('{"city": "Lugo"}', {"city": "Lugo"}), None),
        (agent_message(json.dumps(DONE), ticket="T-4"), None),
        (agent_message(json.dumps(DONE)), "resolved"),
        (agent_message("", DONE), "resolved"),
        (agent_message(""), "empty"),
        (agent_message("<tool_call>lookup"), "tool_call"),
        (agent_message(json.dumps(DONE)[:-25]), "truncated"),
        (agent_message("The parcel left on", ending="length"), "truncated"),
        (agent_message("The parcel left on", ending="length", ticket="T-4"), "truncated"),
        (agent_message("Let me look again.", ending="max-iterations"), "max_iterations"),
        (agent_message(json.dumps(DONE), DONE, "max-iterations"), "max_iterations"),
    ],
)
def test_message_an_agent_is_an_answer_only_when_it_finished(typescript, reply, verdict):
    result = read_optional(reply, "en")
    assert (result and result["hardwall"].get("reason", result["status"])) == verdict
    assert_read_alike(typescript, reply)


@pytest.mark.parametrize(
    ("text", "is_call"),
    [
        ("functions.php is the file to edit.", False),
        ("Tool rental returned: two drills.", False),
        ("Action: call the supplier\nInput: the figures", False),
        ("<function>Head of Billing</function>", False),
        ("Observation: it is warm.\nFinal answer: exothermic.", False),
        ("Calling the function with input: 5 gives 25.", False),
        ('functions.refund(order="7")', True),
        ('Tool Refund returned: [{"ok": true}]', True),
        ("Action: web_search\nInput: tea", True),
        ('<function>Refund</function>{"order": 7}', True),
        ("Calling tools: Billing, Orders", True),
    ],
)
def test_everyday_words_are_a_call_only_beside_a_sign_of_code(typescript, text, is_call):
    assert text_fault(text) == ("tool_call" if is_call else "")
    assert_read_alike(typescript, text)
