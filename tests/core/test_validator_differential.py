"""Generated schemas and values get the same verdict from us as from jsonschema."""

import jsonschema
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hardwall.core.validator import compile_schema

# Small pools, so that schemas and values often meet. Halves are exact in binary.
NAMES = st.sampled_from(["a", "b", "ab"])
NUMBERS = st.sampled_from([-1, 0, 1, 1.0, 1.5, 2, 3])
COUNTS = st.integers(0, 3)
TYPES = st.sampled_from(["string", "number", "integer", "boolean", "null", "array", "object"])
PATTERNS = st.sampled_from(["^a", "b", "^.$"])
NAME_LISTS = st.lists(NAMES, max_size=2, unique=True)
VALUES = st.recursive(
    st.none() | st.booleans() | NUMBERS | NAMES,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(NAMES, inner, max_size=3),
    max_leaves=6,
)
LEAVES = {
    "type": TYPES | st.lists(TYPES, min_size=1, max_size=3, unique=True),
    "enum": st.lists(VALUES, max_size=3),
    "const": VALUES,
    "multipleOf": st.sampled_from([0.5, 2]),
    "pattern": PATTERNS,
    "uniqueItems": st.booleans(),
    "required": NAME_LISTS,
    **dict.fromkeys(["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"], NUMBERS),
    **{end + size: COUNTS for end in ("min", "max") for size in ("Length", "Items", "Properties")},
}


def objects_of(keywords):
    entries = st.one_of([st.tuples(st.just(name), value) for name, value in keywords.items()])
    return st.lists(entries, min_size=1, max_size=4).map(dict)


def schemas(modern, levels):
    if not levels:
        return st.booleans() | objects_of(LEAVES)
    inner = schemas(modern, levels - 1)
    member = inner | st.just({"$ref": "#"})
    several = st.lists(inner, min_size=1, max_size=3)
    keywords = {
        "properties": st.dictionaries(NAMES, member, max_size=2),
        "patternProperties": st.dictionaries(PATTERNS, member, max_size=2),
        **dict.fromkeys(["additionalProperties", "propertyNames", "contains", "items"], member),
        **dict.fromkeys(["allOf", "anyOf", "oneOf"], several),
        **dict.fromkeys(["not", "if", "then", "else"], inner),
    }
    if modern:
        keywords |= {
            "prefixItems": several,
            "dependentRequired": st.dictionaries(NAMES, NAME_LISTS, max_size=2),
            "dependentSchemas": st.dictionaries(NAMES, inner, max_size=2),
            **dict.fromkeys(["minContains", "maxContains"], COUNTS),
            **dict.fromkeys(["unevaluatedItems", "unevaluatedProperties"], inner),
        }
    else:
        keywords |= {
            # jsonschema crashes on additionalItems beside a boolean `items`.
            "items": several | objects_of(LEAVES),
            "additionalItems": inner,
            "dependencies": st.dictionaries(NAMES, NAME_LISTS | inner, max_size=2),
        }
    return st.builds(dict.__or__, st.just({}) | objects_of(LEAVES), objects_of(keywords)) | inner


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
