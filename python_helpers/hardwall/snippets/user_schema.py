"""Reads and checks a user's schema before it is used or written into a snippet."""

from difflib import get_close_matches
from pathlib import Path
from typing import Any

from jsonschema import Draft7Validator, Draft202012Validator
from jsonschema.exceptions import best_match
from jsonschema.validators import validator_for

from hardwall.core.schema.faults import written_path
from hardwall.core.schema.parts import KNOWN_KEYWORDS, unknown_keys
from hardwall.core.validator import compile_schema, compile_whole
from hardwall.files.strict_json import read_strict_json


def read_schema(path: Path, formats: bool) -> Any:
    schema = read_strict_json(path)
    if not isinstance(schema, dict | bool | list):
        raise ValueError(f'{path} must hold a JSON Schema, such as {{"type": "object"}}.')
    check_schema(schema, formats=formats)
    return schema


def read_example(path: Path) -> Any:
    example = read_strict_json(path)
    if not isinstance(example, dict | list):
        raise ValueError(f'{path} must hold an object or a list, such as {{"city": "Lima"}}.')
    return example


def misspelt_keywords(schema: Any) -> list[str]:
    """A warning for each key such as `requried`, which JSON Schema ignores."""
    # The shortest keywords are left out: too many ordinary words are one slip away from them.
    keywords = KNOWN_KEYWORDS.keys() - {"not", "if", "then", "else"}
    return [
        f"In the schema, {written_path('', (*part['location'], key))} is not a keyword, so it "
        f'checks nothing. Did you mean "{meant}"?'
        for part in compile_whole(schema, False)["job"]["parts"]
        if isinstance(part["schema"], dict)
        for key in unknown_keys(part["schema"])
        for meant in get_close_matches(key, keywords - part["schema"].keys(), 1, 0.8)
    ]


def check_schema(schema: Any, *, formats: bool = False) -> None:
    """Raise `ValueError` unless this is a JSON Schema and we can check every part of it."""
    # Our messages say how to fix a fault, and our limits spare jsonschema a schema past them.
    compile_schema(schema, formats=formats)
    drafts: list[Any] = [Draft202012Validator, Draft7Validator]
    if isinstance(schema, dict) and isinstance(schema.get("$schema"), str):
        drafts = [validator_for(schema, default=Draft202012Validator)]
    try:
        faults = [best_match(draft(draft.META_SCHEMA).iter_errors(schema)) for draft in drafts]
    except RecursionError:
        raise ValueError("The schema is nested too deeply to check.") from None
    if all(faults):
        place = written_path("", tuple(faults[0].absolute_path))
        raise ValueError(f"In the schema, {place} is not valid: {faults[0].message}.")
