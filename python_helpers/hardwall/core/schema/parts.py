"""Compile one schema object: find its keywords in the table, and join their checks into one."""

from typing import Any

from hardwall.core.schema.faults import (
    MAX_VIOLATIONS,
    Check,
    Faults,
    it_is,
    json_kind,
    new_rule,
    written_path,
)
from hardwall.core.schema.shortcuts import shortcut_check
from hardwall.core.tables import (
    ANNOTATION_KEYWORDS,
    OTHER_DRAFTS_KEYWORDS,
    RETIRED_KEYWORDS,
    SCHEMA_DRAFTS,
    SCHEMA_HOLDERS,
)
from hardwall.core.values import show

# A compiled schema object. Its "job" holds what all the parts of one schema share.
Part = dict[str, Any]

MAX_SCHEMA_LEVELS = 100
MAX_SCHEMA_PARTS = 50_000

# Every keyword that we know, with the kind of value that it looks at.
KNOWN_KEYWORDS = {
    keyword: kind
    for kind, keywords in [
        ("any", "type enum const allOf anyOf oneOf not if then else $ref $dynamicRef"),
        ("any", "$defs definitions $id $anchor $dynamicAnchor"),
        ("string", "minLength maxLength pattern format"),
        ("number", "minimum maximum exclusiveMinimum exclusiveMaximum multipleOf"),
        ("array", "items prefixItems additionalItems unevaluatedItems uniqueItems"),
        ("array", "minItems maxItems contains minContains maxContains"),
        ("object", "properties patternProperties additionalProperties unevaluatedProperties"),
        ("object", "required minProperties maxProperties propertyNames"),
        ("object", "dependencies dependentRequired dependentSchemas"),
    ]
    for keyword in keywords.split()
}
KEYWORD_SPELLINGS = {keyword.lower(): keyword for keyword in KNOWN_KEYWORDS}
TYPE_WORDS = {
    "string": "text",
    "number": "a number",
    "integer": "a whole number",
    "boolean": "true or false",
    "array": "a list",
    "object": "an object",
    "null": "null",
}
TYPE_WANTS = {name: lambda words=words: "must be " + words for name, words in TYPE_WORDS.items()}
TYPE_CLASSES = {"string": str, "boolean": bool, "array": list, "object": dict}
LEFT_OUT_OF_SNIPPET = (
    "cannot be checked by this short snippet. Paste python_helpers/paste/full/NAME.py in its place"
)


def schema_error(part: Part, problem: str, *steps: Any) -> ValueError:
    place = written_path("", (*part["location"], *steps))
    return ValueError(f"In the schema, {place} {problem}." if place else f"The schema {problem}.")


def keyword_error(part: Part, keyword: str, wanted: str) -> ValueError:
    return schema_error(part, f"must be {wanted}, but {it_is(part['schema'][keyword])}", keyword)


def unknown_keys(schema: dict[Any, Any]) -> list[str]:
    """The keys that JSON Schema gives no meaning, and that no prefix marks as an extension."""
    keys = [str(key) for key in schema if key not in KNOWN_KEYWORDS]
    return [
        key for key in keys if key not in ANNOTATION_KEYWORDS and not key.startswith(("$", "x-"))
    ]


def holds_only_fields(value: Any) -> bool:
    """Whether this has fields and no keyword. `format` and `items` are everyday field names too."""
    if not isinstance(value, dict):
        return False
    items = value.get("items")
    lists_fields = isinstance(items, list) and all(map(holds_only_fields, items[:1]))
    keywords = (value.keys() & KNOWN_KEYWORDS) - {"format", "items" if lists_fields else ""}
    return not keywords and bool(unknown_keys(value) or (lists_fields and items))


def advice_on(schema: Any) -> str:
    """What to add to the refusal of a schema that may be a wrapper or an example."""
    advice = " If it is an example, give it as the example and not as the schema."
    if not isinstance(schema, dict) or "properties" in schema or "$schema" in schema:
        return advice if isinstance(schema, list) else ""
    holders = [key for key in SCHEMA_HOLDERS if isinstance(schema.get(key), dict)]
    if holders:
        return f" Use only the part under {show(holders[0])}."
    return advice if unknown_keys(schema) or holds_only_fields(schema) else ""


def compile_part(schema: Any, location: tuple[Any, ...], parent: Part, draft: str) -> Part:
    job = parent["job"]
    part = {"schema": schema, "location": location, "parent": parent, "job": job, "draft": draft}
    part["source"], part["children"], part["types"], part["walkers"] = schema, {}, (), {}
    job["parts"].append(part)
    if len(location) > MAX_SCHEMA_LEVELS:
        raise schema_error(part, f"is nested more than {MAX_SCHEMA_LEVELS} levels deep. Flatten it")
    if len(job["parts"]) > MAX_SCHEMA_PARTS:
        raise ValueError(f"The schema has more than {MAX_SCHEMA_PARTS} parts. Make it smaller.")
    if isinstance(schema, dict):
        checks = keyword_checks(part)
    elif isinstance(schema, bool):
        checks = {} if schema else {"not": forbidding_check("false")}
    else:
        wanted = 'must be an object such as {"type": "string"}, with no quotes around it'
        raise schema_error(part, f"{wanted}, but {it_is(schema)}")
    types, walkers = part["types"], part["walkers"]
    check = shortcut_check(schema, types, {*checks}, joined_check(types, checks))
    # `properties` and `items` are where the time goes, so they stand in front of the other checks.
    for kind, walker in walkers.items():
        if not types or kind in types:
            check = walker(checks_for_kind(kind, checks), check)
    # A field or item of this Python class is valid, so its walker need not call the check.
    part["passes"] = TYPE_CLASSES.get(types[0], ()) if types and not checks and not walkers else ()
    part["check"] = check
    return part


def child_part(part: Part, *steps: Any) -> Part:
    children: dict[tuple[Any, ...], Part] = part["children"]
    if steps not in children:
        schema = part["schema"]
        for step in steps:
            schema = schema[step]
        children[steps] = compile_part(schema, part["location"] + steps, part, part["draft"])
    return children[steps]


def keyword_checks(part: Part) -> dict[str, Check]:
    schema, builders = part["schema"], part["job"]["keywords"]
    if "$schema" in schema:
        address = schema["$schema"] if isinstance(schema["$schema"], str) else ""
        part["draft"] = SCHEMA_DRAFTS.get(address.partition("://")[2].rstrip("#"))
        if not part["draft"]:
            raise keyword_error(part, "$schema", "the address of draft 2020-12 or 7, or left out")
    if part["draft"] == "7" and "$ref" in schema:
        # Draft 7 ignores whatever stands beside $ref.
        schema = {key: schema[key] for key in ("$ref", "definitions", "$defs") if key in schema}
        part["schema"] = schema
    checks, foreign = {}, OTHER_DRAFTS_KEYWORDS.get(part["draft"], ())
    for keyword in schema:
        if keyword in foreign:
            problem = f"is not part of draft {part['draft']}. Remove $schema to have it checked"
            raise schema_error(part, problem, keyword)
        if keyword not in builders:
            refuse_unless_annotation(part, keyword)
        elif check := builders[keyword](part, keyword, schema[keyword]):
            checks[keyword] = check
    return checks


def refuse_unless_annotation(part: Part, keyword: Any) -> None:
    if keyword in KNOWN_KEYWORDS:
        raise schema_error(part, LEFT_OUT_OF_SNIPPET, keyword)
    if keyword in RETIRED_KEYWORDS:
        problem = "belongs to an older draft. Remove it or, if it is a field, put it in properties"
        raise schema_error(part, problem, keyword)
    if not isinstance(keyword, str):
        raise schema_error(part, "must have its name in quotes", keyword)
    if meant := KEYWORD_SPELLINGS.get(keyword.lower().replace("_", "").strip()):
        raise schema_error(part, f"must be spelled {show(meant)}", keyword)


def forbidding_check(keyword: str) -> Check:
    rule = new_rule(keyword, lambda: "must be left out")
    return lambda value: (((), rule, value),)


def checks_for_kind(kind: str, checks: dict[str, Check]) -> list[Check]:
    kinds = ("any", "number" if kind == "integer" else kind)
    return [check for keyword, check in checks.items() if KNOWN_KEYWORDS[keyword] in kinds]


def joined_check(types: tuple[str, ...], checks: dict[str, Check]) -> Check:
    """One check that tests the type once, so that each keyword can take its kind for granted."""
    if not types and not checks:
        return lambda _: ()
    if not types and len(checks) == 1 and KNOWN_KEYWORDS[min(checks)] == "any":
        return checks[min(checks)]
    rule = "type", tuple([TYPE_WANTS[name] for name in types or ["number"]]), it_is
    if len(types) == 1 and types[0] in TYPE_CLASSES and not checks:
        wanted_class = TYPE_CLASSES[types[0]]
        return lambda value: () if isinstance(value, wanted_class) else (((), rule, value),)
    kinds = [*types] or [*TYPE_WORDS, "not JSON"]
    if "number" in kinds:
        kinds.append("integer")
    if not types and all(KNOWN_KEYWORDS[keyword] != "number" for keyword in checks):
        kinds.append("not finite")
    if not checks:
        return lambda value: () if json_kind(value) in kinds else (((), rule, value),)
    table = {kind: checks_for_kind(kind, checks) for kind in kinds}
    likely = types[0] if types else KNOWN_KEYWORDS[min(checks)]
    likely_class = TYPE_CLASSES.get(likely, ())

    def check_kind(value: Any) -> Faults:
        kind = likely if isinstance(value, likely_class) else json_kind(value)
        if kind not in table:
            return (((), rule, value),)
        faults: Faults = ()
        for check in table[kind]:
            faults += check(value)
        return faults

    return check_kind


def remembered_check(part: Part) -> Check:
    """A part's check, run once a value: schemas that reach it by many routes stay polynomial."""
    check, memo, part_id = part["check"], part["job"]["memo"], id(part)

    def check_once(value: Any) -> Faults:
        key = part_id, id(value)
        known: tuple[Faults, Any] | None = memo.get(key)
        if known is None:
            # Holding the value keeps its id from passing to another.
            known = memo[key] = check(value)[:MAX_VIOLATIONS], value
        return known[0]

    return check_once
