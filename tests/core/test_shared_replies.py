import json

import pytest

from hardwall import extract, normalize
from tests.support.replies import CONTRACT, fields, wire


def lines_of(path):
    return [json.loads(line) for line in path.read_text("utf-8").split("\n") if line]


def verdict(case):
    schema = case.get("schema")
    result = extract(case["input"], schema) if schema else normalize(case["input"])
    if not result["hardwall"]["ok"]:
        return "reject"
    return result["output"] if schema else fields(result)


@pytest.mark.parametrize("name", ["cases", "faults"])
def test_every_labelled_reply_is_right(shared, name):
    labelled = lines_of(shared / f"replies/{name}.jsonl")
    verdicts = {case["id"]: wire(verdict(case)) for case in labelled}
    assert verdicts == {case["id"]: wire(case["expect"]) for case in labelled}


# The status or the reason for each line of small-model.jsonl, counted from 0. Model-labelled.
SMALL_MODEL_VERDICTS = {
    "resolved": [0, 4, 7, 12, 13, 15],
    "pending_info": [1, 6, 14, 18, 20, 22, 26, 27, 28, 29, 31],
    "truncated": [5, 8, 10, 16, 30, 32, 35, 42, 45],
    "prose": [17, 33, 36, 37, 40, 41, 44, 46],
    "unknown_status": [9, 19, 21, 23, 24, 25],
    "no_summary": [2, 3, 11, 34],
    "wrong_shape": [38, 47],
    "resolved_with_missing": [39],
    "malformed": [43],
}


def test_a_small_model_gets_its_verdicts_and_keeps_its_own_words(shared):
    verdicts = {}
    for line, reply in enumerate(lines_of(shared / "replies/small-model.jsonl")):
        result = normalize(reply)
        CONTRACT.validate(result)
        verdicts.setdefault(result["hardwall"].get("reason", result["status"]), []).append(line)
        if result["hardwall"]["ok"]:
            written, _ = json.JSONDecoder().raw_decode(reply)
            assert all(result[key] == written[key] for key in ["status", "summary", "data"])
    assert verdicts == SMALL_MODEL_VERDICTS
