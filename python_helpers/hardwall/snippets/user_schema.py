"""Checks a user's schema before it is used or written into a snippet."""

from typing import Any

from jsonschema import Draft7Validator, Draft202012Validator
from jsonschema.exceptions import best_match
from jsonschema.validators import validator_for

from hardwall.core.schema.faults import written_path
from hardwall.core.validator import compile_schema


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
