"""What `extract` converts, on generated schemas and values. The single cases are conformance's."""

import copy
import json

from hypothesis import given, settings
from hypothesis import strategies as st

from hardwall import extract, validate
from hardwall.core.tables import CONVERSION_NAMES
from tests.support.replies import cases, wire

KEYS = st.sampled_from("ab")
LEAVES = st.sampled_from(
    [{"type": name} for name in ("integer", "number", "boolean", "null", "string", "array")]
    + [{"enum": ["on", "off_duty", 1]}, {"const": "On"}, {"maxLength": 1}, {"minimum": 2}]
)
SCHEMAS = st.recursive(
    LEAVES,
    lambda inner: st.one_of(
        st.dictionaries(KEYS, inner).map(lambda fields: {"type": "object", "properties": fields}),
        inner.map(lambda items: {"type": "array", "items": items}),
        inner.map(lambda others: {"additionalProperties": others}),
        st.dictionaries(
            st.sampled_from(["anyOf", "oneOf", "allOf"]),
            st.lists(inner, min_size=1, max_size=2),
            max_size=1,
        ),
    ),
    max_leaves=4,
)
TEXTS = ["1", "2.5", "-0", "3.0", "01", "1.", "True", "null", "ON", "*Off duty*.", "[]", "", "٣"]
VALUES = st.recursive(
    st.sampled_from([*TEXTS, 1, None]),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner) | inner.map(json.dumps)
    ),
    max_leaves=3,
)


def within(schema):
    return {"type": "object", "properties": {"a": schema}, "required": ["a"]}


@settings(max_examples=1000)
@given(SCHEMAS.map(within), VALUES)
def test_only_an_invalid_value_changes_and_both_languages_agree(typescript, schema, value):
    reply = {"a": value}
    before = copy.deepcopy(reply)
    result = extract(reply, schema)
    assert reply == before
    if not validate(reply, schema):
        assert (wire(result["output"]), result["hardwall"]["repairs"]) == (wire(reply), [])
    elif result["hardwall"]["ok"]:
        assert validate(result["output"], schema) == []
        assert set(result["hardwall"]["repairs"]) & set(CONVERSION_NAMES.values())
    theirs = typescript("extract", reply, schema)
    assert theirs["output"] == result["output"]
    assert theirs["hardwall"].get("repairs") == result["hardwall"].get("repairs")


@given(st.integers(-(10**15) + 1, 10**15 - 1))
def test_a_whole_number_survives_being_text(number):
    assert extract({"a": str(number)}, within({"type": "integer"}))["output"] == {"a": number}


def test_a_recursive_choice_is_not_tried_by_every_route(typescript):
    branch = {"properties": {"a": {"$ref": "#"}, "n": {"type": "integer"}}}
    schema = {"anyOf": [branch, branch | {"required": ["n"]}]}
    reply, expected = {"n": "1"}, {"n": 1}
    for _ in range(40):
        reply, expected = {"a": reply}, {"a": expected}
    assert extract(reply, schema)["output"] == expected
    assert typescript("extract", reply, schema)["output"] == expected


def test_the_cases_cover_every_conversion():
    named = {name for case in cases("extract") for name in case.get("repairs", [])}
    assert named >= set(CONVERSION_NAMES.values())
