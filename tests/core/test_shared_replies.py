import json

from hardwall import normalize
from tests.support.replies import CONTRACT, fields, wire


def lines_of(path):
    return [json.loads(line) for line in path.read_text("utf-8").split("\n") if line]


def test_every_labelled_reply_is_right(shared):
    labelled = lines_of(shared / "replies/cases.jsonl")
    results = {case["id"]: normalize(case["input"]) for case in labelled}
    verdicts = {
        name: wire(fields(result) if result["hardwall"]["ok"] else "reject")
        for name, result in results.items()
    }
    assert verdicts == {case["id"]: wire(case["expect"]) for case in labelled}


def test_a_small_model_gets_valid_contracts_in_its_own_words(shared):
    for reply in lines_of(shared / "replies/small-model.jsonl"):
        result = normalize(reply)
        CONTRACT.validate(result)
        if result["hardwall"]["ok"]:
            written, _ = json.JSONDecoder().raw_decode(reply)
            assert all(result[key] == written[key] for key in ["status", "summary", "data"])
