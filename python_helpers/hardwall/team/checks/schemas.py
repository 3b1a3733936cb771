"""Checks a schema in a team file, or the example that stands in for it."""

import difflib

from jsonschema import Draft7Validator, Draft202012Validator

from hardwall.core.schema.examples import schema_from_example
from hardwall.n8n import Json
from hardwall.snippets.user_schema import check_schema
from hardwall.team.document import KeyPath, Objections

_KEYWORDS = sorted({*Draft7Validator.VALIDATORS, *Draft202012Validator.VALIDATORS})


def schema_faults(schema: Json | None, example: Json | None, place: KeyPath) -> Objections:
    """`place` is the schema's. The example stands beside it."""
    key = place[-1]
    beside = *place[:-1], f"{key}_example"
    if schema is not None and example is not None:
        yield beside, f'Give "{key}" or "{key}_example", not both.'
    elif example is not None:
        try:
            check_schema(schema_from_example(example))
        except ValueError as error:
            yield beside, str(error)
    elif schema is not None:
        yield from _schema(schema, place)


def _schema(schema: Json, place: KeyPath) -> Objections:
    as_example = f'as "{place[-1]}_example"'
    try:
        check_schema(schema)
    except ValueError as error:
        yield place, str(error).replace("as the example and not as the schema", as_example)
        return
    yield from _misspelled(schema, place)
    kind = schema.get("type")
    is_composed = schema.keys() & {"$ref", "allOf", "anyOf", "oneOf", "properties", "required"}
    if "object" not in str(kind) and (kind or not is_composed):
        advice = f"Write a JSON Schema with type: object and properties, or an example {as_example}"
        yield place, f"{place[-1]} is an object. {advice}."


def _misspelled(schema: object, place: KeyPath) -> Objections:
    """JSON Schema ignores a keyword that it does not know, so a typo would check nothing."""
    if not isinstance(schema, dict):
        return
    for key in schema.keys() - _KEYWORDS:
        if near := difflib.get_close_matches(key, _KEYWORDS, 1, 0.8):
            yield (*place, key), f'JSON Schema has no such keyword. Did you mean "{near[0]}"?'
    yield from _misspelled(schema.get("items"), (*place, "items"))
    for name, part in schema.get("properties", {}).items():
        yield from _misspelled(part, (*place, "properties", name))
