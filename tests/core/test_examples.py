"""An example in place of a schema."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hardwall import compile_schema, extract, normalize, schema_from_example, validate
from tests.support.replies import DONE

KEYS = st.sampled_from(["type", "items", "format", "a", "b"])
VALUES = st.recursive(
    st.sampled_from([None, True, 0, 1.5, "", "a"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
)
EXAMPLES = st.lists(VALUES, max_size=3) | st.dictionaries(KEYS, VALUES, max_size=3)


@given(EXAMPLES)
def test_an_example_fits_its_own_schema(example):
    assert validate(example, example=example) == []


@given(EXAMPLES)
def test_both_languages_make_the_same_schema_and_know_an_example(typescript, example):
    assert typescript("example", example) == schema_from_example(example)
    theirs = typescript("validate", [], example)
    refusal = ""
    try:
        compile_schema(example)
    except ValueError as error:
        refusal = str(error)
    assert bool(theirs) == bool(refusal)
    assert ("If it is an example" in theirs) == ("If it is an example" in refusal)


def test_each_field_is_required_with_its_type_and_others_are_allowed():
    example = {"id": "A", "total": 1, "note": None, "lines": [{"n": 1, "gift": True}, {"n": 2}]}
    good = {"id": "B", "total": 2.5, "note": "Late", "lines": [{"n": 3}], "more": 1}
    assert validate(good, example=example) == []
    found = validate({"id": 7, "total": 1, "lines": [{"gift": True}]}, example=example)
    assert {violation["path"] for violation in found} == {"id", "note", "lines[0].n"}


def test_each_function_takes_an_example():
    assert extract('{"type": "refund"}', example={"type": "string"})["output"] == {"type": "refund"}
    assert normalize(DONE, data_example={"absent": 1})["hardwall"]["reason"] == "invalid_data"
    with pytest.raises(ValueError, match="not both"):
        validate({}, {}, example={})
    with pytest.raises(ValueError, match="only JSON values"):
        validate({}, example={"a": {1}})


@pytest.mark.parametrize(
    "example",
    [
        {"city": "Lima"},
        [{"city": "Lima"}],
        {"type": "refund", "amount": 3},
        {"id": 7, "name": "Ana"},
        {"name": "report", "format": "pdf"},
        {"total": 3, "items": [{"sku": "A"}]},
    ],
)
def test_an_example_given_as_a_schema_is_refused_with_advice(example):
    with pytest.raises(ValueError, match="give it as the example"):
        compile_schema(example)
