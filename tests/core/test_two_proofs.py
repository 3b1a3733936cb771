"""The pasted Python's Proof against the conformance cases and against the nodes' own."""

import json
import random
from collections import Counter

import pytest

from hardwall.core.ledger.proof import find_doubt
from tests.support.replies import ROOT

CASES = json.loads((ROOT / "tests/conformance/proof.json").read_text("utf-8"))
FIELDS = ["id", "refundId", "Order_ID", "ids", "código", "ticket_no", "ticket", "paid", "a_id_b"]
VALUES = ["RF-7", "rf7", "RF-70", "7", "12345", "1234", "Ñu 9", "", "-", "٣٤", "x²", "a<1>2"]
VALUES += [7, 12345, 7.0, 1.5, True, None]
TEXTS = [*map(str, VALUES), "\\n", "\n", " ", "HTTP 404", "status code 500", "é", "😀", "><"]
TOOLS = ["Track Order", "Track_Order", "track-order-2", "Refund", "退款", "!", "?"]


@pytest.mark.parametrize("case", CASES, ids=[case["name"] for case in CASES])
def test_conformance(case):
    assert find_doubt(case["data"], case["evidence"], case["demands"]) == case["doubt"]


def some(rng, choices, most):
    return rng.sample(choices, rng.randint(0, most))


def value(rng, depth):
    if depth == 0 or rng.random() < 0.5:
        return rng.choice(VALUES)
    if rng.random() < 0.3:
        return [value(rng, depth - 1) for _ in range(rng.randint(0, 2))]
    return {field: value(rng, depth - 1) for field in some(rng, FIELDS, 4)}


def schema(rng, depth):
    if depth == 0 or rng.random() < 0.1:
        return rng.choice([True, None, {}, {"required": "id"}, {"required": FIELDS}])
    keywords = {
        "properties": {field: schema(rng, depth - 1) for field in some(rng, FIELDS, 4)},
        "items": schema(rng, depth - 1),
        "allOf": [schema(rng, depth - 1)],
        "$ref": rng.choice(["#/items", "#/properties/id", "#/allOf/0", "other", 3]),
    }
    return {"required": some(rng, FIELDS, 9), **dict(some(rng, list(keywords.items()), 2))}


def run(rng):
    calls = [
        {"tool": tool, "failed": rng.random() < 0.25, "text": "".join(some(rng, TEXTS, 6))}
        for tool in some(rng, TOOLS, 3)
    ]
    return [
        {field: value(rng, 2) for field in some(rng, FIELDS, 3)},
        {"hasTools": rng.random() < 0.9, "given": " ".join(some(rng, TEXTS, 6)), "calls": calls},
        {
            "dataSchema": schema(rng, 2),
            "mustCall": some(rng, TOOLS, 1),
            "exempt": some(rng, FIELDS, 1),
        },
    ]


def test_both_doubt_the_same_runs(typescript):
    rng, reasons = random.Random(12), Counter()
    for given in (run(rng) for _ in range(4000)):
        doubt = find_doubt(*given)
        assert doubt == typescript("proof", given), given
        reasons[doubt and doubt["reason"]] += 1
    assert len(reasons) == 4
    assert min(reasons.values()) > 200
