"""A schema that is wrong, or that cannot be checked, is refused when it is compiled."""

import re

import pytest

from hardwall.core.schema.parts import KNOWN_KEYWORDS
from hardwall.core.validator import KEYWORDS, compile_schema

DRAFT_7 = "http://json-schema.org/draft-07/schema#"
DRAFT_2020 = "https://json-schema.org/draft/2020-12/schema"


@pytest.mark.parametrize(
    ("schema", "words"),
    [
        ('{"type": "object"}', "The schema must be an object such as"),
        (None, "but it is null"),
        ({"properties": {"id": {"type": "text"}}}, 'properties.id.type must be one of "string"'),
        ({"properties": {"id": "string"}}, "properties.id must be an object"),
        ({"properties": {"id": {"required": True}}}, "properties.id.required must be a list"),
        ({"required": "id"}, "required must be a list of field names"),
        ({"properties": ["id"]}, "properties must be an object"),
        ({"type": []}, "type must be one of"),
        ({"type": str}, "type must be one of"),
        ({"minLength": -1}, "minLength must be a whole number"),
        ({"maxItems": True}, "maxItems must be a whole number"),
        ({"maximum": "5"}, "maximum must be the limit itself"),
        ({"maximum": float("nan")}, "maximum must be the limit itself"),
        ({"multipleOf": 0}, "multipleOf must be a number above 0"),
        ({"additionalProperties": "false"}, "additionalProperties must be an object"),
        ({"anyOf": []}, "anyOf must be a list of schemas"),
        ({"dependentRequired": {"a": "b"}}, "dependentRequired.a must list field names"),
        ({"$defs": {"unused": {"enum": "a"}}}, "$defs.unused.enum must be a list"),
        ({"max_length": 3}, 'max_length must be spelled "maxLength"'),
        ({"Required": ["id"]}, 'must be spelled "required"'),
        ({1: 2}, "must have its name in quotes"),
        ({"minimum": 0, "exclusiveMinimum": True}, "exclusiveMinimum must be the limit itself"),
        ({"id": "order"}, "id belongs to an older draft"),
        ({"$recursiveRef": "#"}, "belongs to an older draft"),
        ({"$schema": "http://json-schema.org/draft-04/schema#"}, "$schema must be the address"),
        ({"$schema": DRAFT_7, "prefixItems": [{}]}, "prefixItems is not part of draft 7"),
        ({"$schema": DRAFT_2020, "items": [{}]}, "goes in prefixItems"),
        ({"$schema": DRAFT_2020, "$id": "#name"}, "goes in $anchor"),
        ({"prefixItems": [{}], "additionalItems": False}, "Rename it to items"),
        (
            {"items": {"$ref": "https://example.com/a"}},
            'items.$ref ("https://example.com/a") is outside',
        ),
        ({"$ref": "#/$defs/absent"}, "points to nothing"),
        ({"$ref": "#absent"}, "points to nothing"),
        ({"$ref": "#/allOf/1", "allOf": [{}]}, "points to nothing"),
        ({"$ref": "#/title", "title": "Order"}, "title must be an object"),
        ({"$ref": "#"}, "leads back to itself"),
        ({"anyOf": [{"type": "null"}, {"not": {"$ref": "#"}}]}, "leads back to itself"),
        ({"$defs": {"a": {"$ref": "#/$defs/b"}, "b": {"$ref": "#/$defs/a"}}}, "$defs.a leads back"),
        (
            {"$ref": "#a", "$defs": {"a": {"$anchor": "a"}, "b": {"$anchor": "a", "const": 1}}},
            "$defs.b has the same",
        ),
        (
            {"patternProperties": {"(a)\\1": {}}},
            'patternProperties["(a)\\\\1"] has a back-reference',
        ),
    ],
)
def test_the_message_names_the_place_and_the_fix(schema, words):
    with pytest.raises(ValueError, match=re.escape(words)):
        compile_schema(schema)


@pytest.mark.parametrize("keyword", sorted(set(KEYWORDS) - {"const"}))
def test_every_keyword_checks_its_own_value(keyword):
    with pytest.raises(ValueError, match=re.escape(f"In the schema, {keyword} must be")):
        compile_schema({keyword: None})


def test_a_schema_that_holds_itself_is_too_deep():
    schema = {}
    schema["not"] = schema
    with pytest.raises(ValueError, match="more than 100 levels"):
        compile_schema(schema)


def test_a_schema_that_unfolds_without_end_is_too_large():
    schema = {}
    for _ in range(40):
        schema = {"allOf": [schema, schema]}
    with pytest.raises(ValueError, match="more than 50000 parts"):
        compile_schema(schema)


def test_a_chain_of_references_too_long_to_follow():
    chain = {str(n): {"$ref": f"#/$defs/{n + 1}"} for n in range(2000)} | {"2000": {}}
    with pytest.raises(ValueError, match="more than 100 steps"):
        compile_schema({"$ref": "#/$defs/0", "$defs": chain})


def test_every_known_keyword_has_an_entry():
    assert set(KNOWN_KEYWORDS) == set(KEYWORDS)


@pytest.mark.parametrize("keyword", sorted(KEYWORDS))
def test_a_keyword_left_out_of_a_snippet_is_never_ignored(monkeypatch, keyword):
    monkeypatch.delitem(KEYWORDS, keyword)
    with pytest.raises(ValueError, match=r"cannot be checked by this short snippet.*paste/full/"):
        compile_schema({keyword: {}})
