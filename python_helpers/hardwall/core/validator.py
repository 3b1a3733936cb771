"""Check values against a JSON Schema of draft 2020-12 or 7."""

from collections.abc import Callable
from typing import Any

from hardwall.core.schema.assertions import (
    bound_keyword,
    const_keyword,
    enum_keyword,
    multiple_keyword,
    required_keyword,
    size_keyword,
    type_keyword,
    unique_keyword,
)
from hardwall.core.schema.branches import (
    all_of_keyword,
    any_of_keyword,
    dependent_keyword,
    if_keyword,
    not_keyword,
    one_of_keyword,
    outcome_keyword,
)
from hardwall.core.schema.faults import (
    MAX_VALUE_LEVELS,
    MAX_VIOLATIONS,
    Rule,
    new_rule,
    written_path,
    written_wants,
)
from hardwall.core.schema.formats import format_keyword
from hardwall.core.schema.members import (
    additional_items_keyword,
    additional_properties_keyword,
    contains_keyword,
    contains_limit_keyword,
    items_keyword,
    prefix_items_keyword,
    properties_keyword,
    property_names_keyword,
)
from hardwall.core.schema.parts import Part, advice_on, compile_part, holds_only_fields
from hardwall.core.schema.patterns import pattern_keyword, pattern_properties_keyword
from hardwall.core.schema.references import (
    definitions_keyword,
    identifier_keyword,
    reference_keyword,
)
from hardwall.core.schema.unevaluated import unevaluated_keyword

SchemaCheck = Callable[[Any], list[dict[str, str]]]

# Each builder takes the part, the keyword and its value, and returns a check if it needs one.
KEYWORDS = {
    "type": type_keyword,
    "enum": enum_keyword,
    "const": const_keyword,
    "minimum": bound_keyword,
    "maximum": bound_keyword,
    "exclusiveMinimum": bound_keyword,
    "exclusiveMaximum": bound_keyword,
    "multipleOf": multiple_keyword,
    "minLength": size_keyword,
    "maxLength": size_keyword,
    "pattern": pattern_keyword,
    "format": format_keyword,
    "items": items_keyword,
    "prefixItems": prefix_items_keyword,
    "additionalItems": additional_items_keyword,
    "unevaluatedItems": unevaluated_keyword,
    "minItems": size_keyword,
    "maxItems": size_keyword,
    "uniqueItems": unique_keyword,
    "contains": contains_keyword,
    "minContains": contains_limit_keyword,
    "maxContains": contains_limit_keyword,
    "properties": properties_keyword,
    "patternProperties": pattern_properties_keyword,
    "additionalProperties": additional_properties_keyword,
    "unevaluatedProperties": unevaluated_keyword,
    "propertyNames": property_names_keyword,
    "required": required_keyword,
    "minProperties": size_keyword,
    "maxProperties": size_keyword,
    "dependencies": dependent_keyword,
    "dependentRequired": dependent_keyword,
    "dependentSchemas": dependent_keyword,
    "allOf": all_of_keyword,
    "anyOf": any_of_keyword,
    "oneOf": one_of_keyword,
    "not": not_keyword,
    "if": if_keyword,
    "then": outcome_keyword,
    "else": outcome_keyword,
    "$ref": reference_keyword,
    "$dynamicRef": reference_keyword,
    "$defs": definitions_keyword,
    "definitions": definitions_keyword,
    "$id": identifier_keyword,
    "$anchor": identifier_keyword,
    "$dynamicAnchor": identifier_keyword,
}
TOO_DEEP_RULE = new_rule(
    "depth",
    lambda: f"must be nested at most {MAX_VALUE_LEVELS} levels deep",
    lambda _: "it is too deep to check",
)


def compile_whole(schema: Any, formats: bool) -> Part:
    """The compiled top of a schema. Its job holds all the parts, and the check to start from."""
    job: dict[str, Any] = {"keywords": KEYWORDS, "formats": formats, "parts": [], "memo": {}}
    try:
        whole = compile_part(schema, (), {"job": job}, "")
        # An example or a provider's wrapper is a valid schema too, but one that allows anything.
        if holds_only_fields(schema):
            raise ValueError('The schema has no keyword such as "type", so it checks nothing.')
        job["check"] = job["finish"](job["parts"]) if "finish" in job else whole["check"]
    except RecursionError:
        raise ValueError("The schema is nested too deeply. Flatten it.") from None
    except ValueError as refusal:
        raise ValueError(f"{refusal}{advice_on(schema)}") from None
    return whole


def violation_lister(whole: Part, root: str) -> SchemaCheck:
    check, memo = whole["job"]["check"], whole["job"]["memo"]
    # The words for rules and places that were at fault before, as replies repeat their mistakes.
    written: dict[Any, Any] = {}

    def path_and_opening(steps: tuple[Any, ...], rule: Rule) -> tuple[str, str]:
        if len(written) > 10 * MAX_VIOLATIONS:
            written.clear()
        path, (keyword, wants, _) = written_path(root, steps), rule
        subject = f"The name of {path}" if keyword == "propertyNames" else path or "The value"
        wanted = written[wants] = written.get(wants) or written_wants(wants)
        words = written[steps, rule] = path, f"{subject} {wanted}, but "
        return words

    def violations(value: Any) -> list[dict[str, str]]:
        try:
            faults = check(value)
        except RecursionError:
            faults = (((), TOO_DEEP_RULE, value),)
        finally:
            if memo:
                memo.clear()
        if not faults:
            return []
        is_alone, listed = len(faults) == 1, {}
        for steps, rule, actual in faults if is_alone else faults[:MAX_VIOLATIONS]:
            path, opening = written.get((steps, rule)) or path_and_opening(steps, rule)
            message = f"{opening}{rule[2](actual)}."
            violation = {"path": path, "keyword": rule[0], "message": message}
            if is_alone:
                return [violation]
            listed[message] = violation
        return [*listed.values()]

    return violations


def compile_schema(schema: Any, *, formats: bool = False, root: str = "") -> SchemaCheck:
    """Compile a schema into a function that lists a value's violations, 100 at most.

    `formats` turns on the `format` keyword, and `root` is the name that paths start with.
    Raises ValueError, naming the place, when the schema is wrong or cannot be checked.
    """
    return violation_lister(compile_whole(schema, formats), root)
