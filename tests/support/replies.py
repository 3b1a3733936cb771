"""Cases and generators that several test modules share."""

import json
from pathlib import Path

import pytest
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from hardwall.core.tables import STATUSES

ROOT = Path(__file__).parents[2]
CONTRACT = Draft202012Validator(
    json.loads((ROOT / "schemas/specialist-result.schema.json").read_text("utf-8"))
)
DONE = {"status": "resolved", "summary": "Kettle K-8 ships.", "data": {"sku": "K-8"}, "missing": []}


def cases(name):
    return json.loads((ROOT / f"tests/conformance/{name}.json").read_text("utf-8"))


def each_case(*names):
    listed = [case for name in names for case in cases(name)]
    return pytest.mark.parametrize("case", listed, ids=lambda case: case["name"])


def wire(value):
    """JSON text that tells true from 1, and fails on what n8n could not be sent."""
    return json.dumps(value, sort_keys=True, allow_nan=False, ensure_ascii=False).encode()


def fields(result):
    return {key: value for key, value in result.items() if key != "hardwall"}


TOKENS = [
    *"{}[]()\"'\\,:#\n\t “”’é🎁0",
    *["//", "/*", "*/", "```", "<think>", "</think>", "\\u", '", "', '": ', '"}', "True", "NaN"],
    *["status", "output", "error", "Error: ", repr(DONE), json.dumps(DONE)],
]
texts = st.one_of(st.text(max_size=12), st.lists(st.sampled_from(TOKENS), max_size=6).map("".join))
scalars = st.one_of(
    st.none(), st.booleans(), st.integers(), st.floats(allow_nan=False, allow_infinity=False), texts
)
values = st.recursive(
    scalars,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
    max_leaves=8,
)


@st.composite
def contracts(draw):
    status = draw(st.sampled_from(STATUSES))
    contract = {
        "status": status,
        "summary": "S" + draw(texts),
        "data": draw(st.dictionaries(texts, values, max_size=3)),
        "missing": [] if status == "resolved" else draw(st.lists(texts, max_size=2)),
    }
    return dict(draw(st.permutations(list(contract.items()))))


@st.composite
def spelled(draw, strategy):
    """A value and one way to write it as valid JSON."""
    value = draw(strategy)
    style = draw(st.sampled_from([{}, {"indent": 2}, {"indent": "\t"}, {"separators": ",:"}]))
    return value, json.dumps(value, ensure_ascii=draw(st.booleans()), **style)


@st.composite
def damaged(draw):
    """A reply from the conformance cases with a few pieces cut out or put in."""
    reply = draw(st.sampled_from(SEEDS))
    for _ in range(draw(st.integers(1, 3))):
        start = draw(st.integers(0, len(reply)))
        piece = draw(st.sampled_from(["", "\ud83c", *TOKENS]))
        reply = reply[:start] + piece + reply[start + draw(st.integers(0, 3)) :]
    return reply


SEEDS = [
    case["reply"] if isinstance(case["reply"], str) else json.dumps(case["reply"])
    for case in cases("recovered") + cases("refused") + cases("standing")
]


def comparable(result):
    """Verdict, value, reason, repairs and prose, with numbers as JavaScript has them."""
    compared = ["ok", "reason", "repairs", "text", "attempt"]
    report = {key: result["hardwall"].get(key) for key in compared}
    text = json.dumps(result | {"hardwall": report})
    number = {"parse_int": lambda n: float(n) + 0.0, "parse_float": lambda n: float(n) + 0.0}
    return json.dumps(json.loads(text, **number), sort_keys=True)


keys = st.sampled_from(
    "status summary data missing output text content type role error finish_reason __proto__ "  # noqa: SIM905
    "constructor hardwall Status thought properties city".split()
)
words = st.sampled_from(["resolved", "text", "message", "assistant", "user", "length", "object"])
replies = damaged() | st.recursive(
    damaged() | contracts() | spelled(contracts()).map(lambda pair: pair[1]) | words | values,
    lambda inner: st.one_of(
        st.lists(inner, max_size=3),
        st.dictionaries(keys, inner, max_size=3),
        st.builds(dict.__or__, contracts(), st.dictionaries(keys, inner, max_size=2)),
        inner.map(json.dumps),
    ),
    max_leaves=4,
)
