import copy
import json

import pytest

from hardwall import check_attempt, extract, normalize
from hardwall.core.tables import (
    MAX_REPLY_BYTES,
    REFUSAL_SUMMARIES,
    STATUSES,
    WALL_SUMMARIES,
)
from tests.support.replies import CONTRACT, DONE, fields


def reason(reply):
    return normalize(reply)["hardwall"].get("reason")


def nested(levels):
    value = {}
    for _ in range(levels - 1):
        value = {"a": value}
    return value


def sized(size, letter="x"):
    head = '{"status":"resolved","summary":"'
    room = size - len(head) - 2
    width = len(letter.encode())
    return head + letter * (room // width) + "x" * (room % width) + '"}'


@pytest.mark.parametrize("letter", ["x", "é"])
def test_the_size_limit_counts_bytes(letter):
    largest = normalize(sized(MAX_REPLY_BYTES, letter))
    assert largest["hardwall"]["ok"]
    assert normalize(largest) == largest
    assert reason(sized(MAX_REPLY_BYTES + 1, letter)) == "too_large"


def test_the_size_limit_holds_for_values_too():
    assert reason(DONE | {"data": {"rows": ["x" * 1000] * 6000}}) == "too_large"


@pytest.mark.parametrize("write", [json.dumps, copy.copy])
def test_the_depth_limit_is_100_levels(write):
    assert reason(write(DONE | {"data": nested(99)})) is None
    assert reason(write(DONE | {"data": nested(100)})) == "too_deep"


def test_a_repair_cannot_carry_a_reply_past_the_depth_limit():
    assert reason(DONE | {"extra": nested(99)}) == "too_deep"
    assert reason(DONE | {"data": json.dumps(nested(100))}) == "too_deep"


def test_endless_nesting_is_refused():
    loop = []
    loop.append(loop)
    encoded = json.dumps(DONE)
    for _ in range(12):
        encoded = json.dumps(encoded)
    for reply in [loop, "[" * 100_000, '{"a":' * 100_000, nested(5000), encoded]:
        assert reason(reply) == "too_deep"


@pytest.mark.parametrize(
    "number", [float("nan"), float("-inf"), 10**5000], ids=["nan", "inf", "huge"]
)
def test_numbers_that_json_cannot_carry_are_refused(number):
    assert reason(DONE | {"data": {"n": number}}) == "bad_number"


def test_outside_n8n_a_long_integer_stays_an_integer():
    reply = DONE | {"data": {"id": 12345678901234567891}}
    assert fields(normalize(json.dumps(reply))) == reply
    assert reason(json.dumps(reply).replace("1234", "9" * 5000)) == "bad_number"


def test_bytes_are_read_as_utf_8():
    assert fields(normalize(json.dumps(DONE).encode("utf-8-sig"))) == DONE
    assert reason(b"\xff{}") == "malformed"


def test_a_refusal_keeps_the_start_of_the_original_text():
    prose = "No sé. " * 500
    assert normalize(prose)["hardwall"]["raw"] == prose[:2000]
    assert normalize({"output": prose})["hardwall"]["raw"] == prose[:2000]
    assert normalize({"error": "Timed out"})["hardwall"]["raw"] == "Timed out"
    assert normalize({"order": [7, None]})["hardwall"]["raw"] == '{"order": [7, null]}'


def test_a_violation_names_the_path_and_both_values():
    schema = {"properties": {"amount": {"type": "number"}}}
    report = normalize(DONE | {"data": {"amount": "18.5"}}, schema)["hardwall"]
    [violation] = report["violations"]
    assert (violation["path"], violation["keyword"]) == ("data.amount", "type")
    assert all(part in violation["message"] for part in ["data.amount", "number", '"18.5"'])
    [violation] = normalize(DONE | {"status": "done"})["hardwall"]["violations"]
    assert all(part in violation["message"] for part in ["status", *STATUSES, '"done"'])


def test_the_notes_of_an_earlier_report_are_kept():
    notes = {"text": "It ships today.", "replayed": "This is an earlier result."}
    accepted = DONE | {"hardwall": {"ok": True, "repairs": ["tool_transcript"]} | notes}
    refused = normalize("")
    refused["hardwall"] |= notes
    for result in (accepted, refused):
        CONTRACT.validate(result)
        assert normalize(result) == result
    assert "text" not in normalize(f"```json\n{json.dumps(DONE)}\n```")["hardwall"]


def test_the_reply_is_left_as_it_was():
    reply = DONE | {"data": {"a": [1]}, "extra": 2}
    before = copy.deepcopy(reply)
    normalize(reply)["data"]["a"].append(2)
    assert reply == before


def test_summaries_come_in_spanish():
    assert normalize("", language="es")["summary"].startswith("El especialista no devolvió nada.")
    refusal = check_attempt({"task": "x", "attempt": 3}, language="es")
    assert refusal["summary"].startswith("El intento 3 supera el límite de 2.")
    for summaries in (REFUSAL_SUMMARIES | WALL_SUMMARIES).values():
        assert summaries["en"] != summaries["es"]


@pytest.mark.parametrize("item", [{"task": "x", "attempt": 3}, {"task": "x", "attempt": "?"}, {}])
def test_a_refusal_by_the_wall_passes_through_unchanged(item):
    refusal = check_attempt(item)
    assert normalize(refusal) == refusal
    assert not refusal["hardwall"]["ok"]


@pytest.mark.parametrize(
    ("call", "named"),
    [
        (lambda: normalize(DONE, language="fr"), "language"),
        (lambda: normalize("", {"type": "text"}), "text"),
        (lambda: extract("", {"$ref": "https://example.com/a.json"}), "example.com"),
        (lambda: check_attempt({}, 0), "Max attempts"),
        (lambda: check_attempt({}, "2"), "Max attempts"),
        (lambda: check_attempt({}, required="order_id"), "Required fields"),
    ],
)
def test_a_bad_setting_raises_and_is_named(call, named):
    with pytest.raises(ValueError, match=named):
        call()


def test_the_schema_and_the_tables_name_the_same_statuses():
    assert CONTRACT.schema["properties"]["status"]["enum"] == STATUSES
