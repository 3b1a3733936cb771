"""Generated schemas and values get the same verdict from us as from jsonschema."""

import jsonschema
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hardwall.core.validator import compile_schema
from tests.support.schemas import LEAVES, VALUES, schemas


@pytest.mark.parametrize(
    ("oracle", "strategy"),
    [
        (jsonschema.Draft202012Validator, schemas(True, 2)),
        (jsonschema.Draft7Validator, schemas(False, 2)),
    ],
    ids=["2020-12", "7"],
)
@settings(max_examples=250)
@given(data=st.data(), values=st.lists(VALUES, min_size=8, max_size=8))
def test_verdicts_agree(oracle, strategy, data, values):
    schema = {"$schema": oracle.META_SCHEMA["$id"], "allOf": [data.draw(strategy)]}
    check, reference = compile_schema(schema), oracle(schema)
    for value in values:
        violations = check(value)
        assert (violations == []) == reference.is_valid(value)
        assert all(violation["path"] in violation["message"] for violation in violations)


@settings(max_examples=400)
@given(
    st.dictionaries(
        st.sampled_from([*LEAVES, "properties", "items", "anyOf", "$ref"]), VALUES, max_size=3
    ),
    VALUES,
)
def test_any_schema_is_refused_or_gives_a_verdict(schema, value):
    try:
        check = compile_schema(schema)
    except ValueError:
        check = None
    # The metaschema also forbids repeats in `required` and `type`, which change no verdict.
    faults = [
        error
        for error in jsonschema.Draft7Validator(jsonschema.Draft7Validator.META_SCHEMA).iter_errors(
            schema
        )
        if error.validator != "uniqueItems"
    ]
    if faults:
        assert check is None
    elif check:
        assert isinstance(check(value), list)
