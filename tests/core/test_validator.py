"""Verdicts, messages and limits."""

import pytest

from hardwall import compile_schema, validate

DRAFT_7 = "http://json-schema.org/draft-07/schema#"
NAN, INF = float("nan"), float("inf")


def tagged(tag, **fields):
    return {"type": "object", "properties": {"kind": tag, **fields}, "required": ["kind", *fields]}


PAYMENT = [
    tagged({"const": "card"}, digits={"type": "string"}),
    tagged({"const": "bank"}, iban={"type": "string"}, bic={"type": "string"}),
]


def nested(levels, wrap=lambda inner: [inner], core=1):
    for _ in range(levels):
        core = wrap(core)
    return core


def messages(value, schema):
    return [violation["message"] for violation in validate(value, schema)]


@pytest.mark.parametrize(
    ("schema", "value", "keyword", "message"),
    [
        ({"type": "number"}, "18.5", "type", 'x must be a number, but it is the text "18.5".'),
        ({"type": ["string", "null"]}, True, "type", "x must be text or null, but it is true."),
        ({"enum": ["a", 1]}, None, "enum", 'x must be one of "a", 1, but it is null.'),
        ({"const": 1}, [1], "const", "x must be 1, but it is the list [1]."),
        ({"minimum": 1}, 0, "minimum", "x must be at least 1, but it is the number 0."),
        (
            {"exclusiveMaximum": 1},
            1,
            "exclusiveMaximum",
            "x must be less than 1, but it is the number 1.",
        ),
        ({"multipleOf": 2}, 3, "multipleOf", "x must be a multiple of 2, but it is the number 3."),
        ({"minLength": 1}, "", "minLength", 'x must have at least 1 character, but it has 0: "".'),
        ({"maxItems": 0}, [7], "maxItems", "x must have at most 0 items, but it has 1: [7]."),
        (
            {"pattern": "^a"},
            "b",
            "pattern",
            'x must match the pattern "^a", but it is the text "b".',
        ),
        (
            {"uniqueItems": True},
            [1, 2, 1],
            "uniqueItems",
            "x must not repeat an item, but [0] and [2] are both 1.",
        ),
        (
            {"contains": {"const": 1}},
            [],
            "contains",
            'x must have at least 1 item fitting {"const": 1}, but it has 0.',
        ),
        ({"required": ["id"]}, {}, "required", "x.id is required, but it is missing."),
        (
            {"dependentRequired": {"a": ["b"]}},
            {"a": 1},
            "dependentRequired",
            'x.b is required when "a" is given, but it is missing.',
        ),
        (
            {"properties": {"a": {}}, "additionalProperties": False},
            {"b": None},
            "additionalProperties",
            'x.b must be left out (the fields are "a"), but it is null.',
        ),
        (
            {"propertyNames": {"maxLength": 1}},
            {"ab": 1},
            "propertyNames",
            'The name of x.ab must have at most 1 character, but it has 2: "ab".',
        ),
        (
            {"prefixItems": [{}], "items": False},
            [1, None],
            "items",
            "x[1] must be left out, but it is null.",
        ),
        (
            {"not": {"type": "null"}},
            None,
            "not",
            'x must not fit {"type": "null"}, but it is null.',
        ),
        (
            {"oneOf": [{}, False, {}]},
            None,
            "oneOf",
            "x must fit exactly one alternative, but it is null, which fits alternatives 1 and 3.",
        ),
    ],
)
def test_a_violation_is_a_sentence(schema, value, keyword, message):
    [violation] = compile_schema(schema, root="x")(value)
    assert (violation["keyword"], violation["message"]) == (keyword, message)
    assert violation["path"] in message.split()


@pytest.mark.parametrize(
    ("root", "key", "path"),
    [
        ("", "price", "price[0]"),
        ("", "año", "año[0]"),
        ("", "odd key", '["odd key"][0]'),
        ("", "0", '["0"][0]'),
        ("", "", '[""][0]'),
        ("", "\ud83d", '["\ufffd"][0]'),
        ("data", "price", "data.price[0]"),
        ("data", "a.b", 'data["a.b"][0]'),
    ],
)
def test_paths(root, key, path):
    check = compile_schema({"additionalProperties": {"items": False}}, root=root)
    assert [violation["path"] for violation in check({key: [1]})] == [path]


def test_the_root_has_an_empty_path():
    assert validate(None, {"type": "object"}) == [
        {"path": "", "keyword": "type", "message": "The value must be an object, but it is null."}
    ]


@pytest.mark.parametrize("keyword", ["anyOf", "oneOf"])
@pytest.mark.parametrize(
    ("branches", "value", "expected"),
    [
        (
            PAYMENT,
            {"kind": "bank", "digits": "1", "bic": "x"},
            "iban is required, but it is missing.",
        ),
        (PAYMENT, {"kind": "cash"}, 'kind must be "card" or "bank", but it is the text "cash".'),
        (PAYMENT, {}, None),
        (PAYMENT, None, "The value must be an object, but it is null."),
        (
            [tagged({"enum": ["a"]}), tagged({"enum": ["b"]}, n={})],
            {"kind": "b"},
            "n is required, but it is missing.",
        ),
        (
            [{"type": "null"}, {"type": "integer", "minimum": 1}],
            0,
            "The value must be at least 1, but it is the number 0.",
        ),
        (
            [{"type": "null"}, {"type": "string"}],
            True,
            "The value must be null or text, but it is true.",
        ),
        (
            [{"required": ["email"]}, {"required": ["phone"]}],
            {},
            'email is required unless "phone" is given, but it is missing.',
        ),
    ],
)
def test_alternatives_point_at_the_closest_branch(keyword, branches, value, expected):
    card = ["kind is required, but it is missing.", "digits is required, but it is missing."]
    assert messages(value, {keyword: branches}) == ([expected] if expected else card)


@pytest.mark.parametrize(
    ("schema", "valid", "invalid"),
    [
        ({"type": "integer"}, [1, 1.0, 1e308, 10**5000], [True, 1.5, NAN, INF, "1"]),
        ({"type": "number"}, [0, -1.5, 1.7e308, -(10**5000)], [False, NAN, INF, -INF, None]),
        ({"minimum": 0}, [0, "x", True], [-1, NAN, INF, -(10**5000)]),
        ({"multipleOf": 0.01}, [19.99, 0.07, 1e308, 10**5000, -4], [0.001, 0.1 + 0.2, 5e-324, NAN]),
        ({"multipleOf": 10**400}, [0, 10**401], [1e308, 0.5]),
        ({"enum": [1, [0], {"a": False}]}, [1.0, [0.0], {"a": False}], [True, [False], {"a": 0}]),
        (
            {"uniqueItems": True},
            [[1, True], [0, False, None], [[1], [True]], ["1", 1]],
            [[1, 1.0], [{"a": 1, "b": 2}, {"b": 2, "a": 1}]],
        ),
        ({"type": "array"}, [[]], [(), set(), b""]),
        ({"patternProperties": {"a": True}, "additionalProperties": False}, [{"a": 1}], [{1: 1}]),
        # With no $schema, both drafts' spellings work, and what stands beside $ref counts.
        ({"items": [{"type": "null"}], "additionalItems": False}, [[None]], [[1], [None, 1]]),
        (
            {"dependencies": {"a": ["b"], "c": {"maxProperties": 1}}},
            [{"c": 1}],
            [{"a": 1}, {"c": 1, "b": 1}],
        ),
        (
            {"$ref": "#n", "definitions": {"n": {"$id": "#n", "type": "integer"}}, "minimum": 1},
            [1],
            [0, "1"],
        ),
        (
            {
                "$schema": DRAFT_7,
                "$ref": "#/definitions/n",
                "definitions": {"n": {"type": "integer"}},
                "minimum": 1,
            },
            [0],
            ["1"],
        ),
        ({"$ref": "#/$defs/a~1b~0%25%C3%A9", "$defs": {"a/b~%é": {"const": 1}}}, [1], [2]),
        ({"$ref": "#/components/0", "components": [{"const": 1}]}, [1], [2]),
        (
            {
                "$id": "urn:shop:order",
                "$ref": "urn:shop:order#n",
                "$defs": {"n": {"$anchor": "n", "const": 1}},
            },
            [1],
            [2],
        ),
        (
            {
                "$id": "https://example.com/a/b/c",
                "$ref": "../d",
                "$defs": {"n": {"$id": "/a/d", "const": 1}},
            },
            [1],
            [2],
        ),
        (
            {"properties": {"obj": {"$ref": "#/properties/$ref"}, "$ref": {"const": 1}}},
            [{"obj": 1}],
            [{"obj": 2}],
        ),
        (
            {"title": "Order", "x-internal": {"type": "text"}, "default": {"$ref": "nowhere"}},
            [1],
            [],
        ),
    ],
    ids=lambda _: "",
)
def test_verdicts(schema, valid, invalid):
    check = compile_schema(schema)
    assert [bool(check(value)) for value in valid + invalid] == [False] * len(valid) + [True] * len(
        invalid
    )


def test_a_dynamic_reference_follows_the_route_that_reached_it():
    def list_of(name):
        item = {"$dynamicAnchor": "item", "type": name}
        return {"$id": name, "$ref": "list", "$defs": {"item": item}}

    generic = {
        "$id": "list",
        "items": {"$dynamicRef": "#item"},
        "$defs": {"any": {"$dynamicAnchor": "item"}},
    }
    fields = {"words": list_of("string"), "counts": list_of("integer"), "mixed": generic}
    value = {"words": ["a", 1], "counts": ["a", 1], "mixed": ["a", 1]}
    violations = validate(value, {"properties": fields})
    assert [violation["path"] for violation in violations] == ["words[1]", "counts[0]"]


def test_a_failed_alternative_does_not_make_its_fields_unevaluated():
    schema = {"anyOf": PAYMENT, "unevaluatedProperties": False}
    assert messages({"kind": "card", "digits": None}, schema) == [
        "digits must be text, but it is null."
    ]


@pytest.mark.parametrize(
    "schema",
    [
        {"items": False},
        {"unevaluatedItems": False},
        {"allOf": [{"items": False}, {"items": {"type": "null"}}]},
    ],
)
def test_at_most_100_violations_are_listed(schema):
    assert len(validate([0] * 5000, schema)) == 100


def test_collecting_stops_at_the_cap():
    class Endless(list):
        def __iter__(self):
            yield from range(100)
            pytest.fail("read past the cap")

    assert len(validate(Endless(), {"items": False})) == 100


@pytest.mark.parametrize(
    "schema",
    [
        {"items": {"$ref": "#"}},
        {"anyOf": [{"type": "integer"}, {"type": "array", "items": {"$ref": "#"}}]},
        {"not": {"not": {"items": {"$ref": "#/not/not"}}}},
        {"uniqueItems": True},
    ],
)
def test_deep_and_cyclic_values_give_a_violation(schema):
    cyclic = []
    cyclic += [cyclic, cyclic]
    check = compile_schema(schema)
    assert check(nested(100)) == []
    for value in nested(101), nested(5000), cyclic:
        assert [violation["keyword"] for violation in check(value)] == ["depth"]


class Counted(dict):
    """An object that fails the test when it is walked too often."""

    walks = 0

    def items(self):
        self.walks += 1
        assert self.walks < 2000
        return super().items()


@pytest.mark.parametrize("keyword", ["allOf", "anyOf", "oneOf"])
@pytest.mark.parametrize("extra", [{}, {"unevaluatedProperties": False}])
def test_doubled_references_do_not_double_the_work(keyword, extra):
    levels = {f"d{n}": {keyword: [{"$ref": f"#/$defs/d{n + 1}"}] * 2, **extra} for n in range(40)}
    levels["d40"] = {"properties": {"a": {"type": "string"}}}
    assert messages(Counted(a=None), {"$ref": "#/$defs/d0", "$defs": levels}) == [
        "a must be text, but it is null."
    ]


@pytest.mark.parametrize(
    "schema",
    [
        {
            "anyOf": [
                {"properties": {"a": {"$ref": "#"}}, "required": ["b"]},
                {"properties": {"a": {"$ref": "#"}}},
            ]
        },
        {"properties": {"a": {"$ref": "#"}}, "patternProperties": {"a": {"$ref": "#"}}},
        {"anyOf": [{"properties": {"a": {"$ref": "#"}}}], "unevaluatedProperties": False},
        nested(
            20,
            lambda inner: {"anyOf": [{"properties": {"a": inner}}], "unevaluatedProperties": False},
            {},
        ),
    ],
)
def test_nested_values_do_not_double_the_work(schema):
    assert validate(nested(40, lambda inner: Counted(a=inner)), schema) == []


def test_unique_items_survives_numbers_whose_hashes_collide():
    numbers = [n * (2**61 - 1) for n in range(50_000)]
    assert validate(numbers, {"uniqueItems": True}) == []
    assert len(validate([*numbers, 0.0], {"uniqueItems": True})) == 1


def test_a_compiled_schema_remembers_no_value():
    check = compile_schema({"type": "array", "allOf": [{"items": {"$ref": "#"}}] * 2})
    value = [[]]
    assert check(value) == []
    value[0].append(1)
    assert [violation["path"] for violation in check(value)] == ["[0][0]"]
