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

# A compiled schema object. Its "job" holds what all the nodes of one schema share.
Node = dict[str, Any]

MAX_SCHEMA_LEVELS = 100
MAX_SCHEMA_NODES = 50_000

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
    "cannot be checked, because this snippet was built without that keyword or format. Build it "
    "again with `hardwall snippet`, or use the full one from python_helpers/paste/"
)


def schema_error(node: Node, problem: str, *steps: Any) -> ValueError:
    place = written_path("", (*node["location"], *steps))
    return ValueError(f"In the schema, {place} {problem}." if place else f"The schema {problem}.")


def keyword_error(node: Node, keyword: str, wanted: str) -> ValueError:
    return schema_error(node, f"must be {wanted}, but {it_is(node['schema'][keyword])}", keyword)


def refuse_unless_schema(schema: Any) -> None:
    """An example or a provider's wrapper is a valid schema too, but one that allows anything."""
    keys = [key for key in schema if isinstance(key, str)] if isinstance(schema, dict) else []
    known = [*ANNOTATION_KEYWORDS, *RETIRED_KEYWORDS]
    strange = [key for key in keys if key not in known and not key.startswith(("$", "x-"))]
    if strange and not any(key.lower().replace("_", "") in KEYWORD_SPELLINGS for key in keys):
        inner = [key for key in strange if key in SCHEMA_HOLDERS]
        advice = (
            f"Use only the part under {show(inner[0])}" if inner else "It looks like an example"
        )
        raise ValueError(
            f'The schema has no keyword such as "type", so it checks nothing. {advice}.'
        )


def compile_node(schema: Any, location: tuple[Any, ...], parent: Node, draft: str) -> Node:
    job = parent["job"]
    node = {"schema": schema, "location": location, "parent": parent, "job": job, "draft": draft}
    node["source"], node["children"], node["types"], node["walkers"] = schema, {}, (), {}
    job["nodes"].append(node)
    if len(location) > MAX_SCHEMA_LEVELS:
        raise schema_error(node, f"is nested more than {MAX_SCHEMA_LEVELS} levels deep. Flatten it")
    if len(job["nodes"]) > MAX_SCHEMA_NODES:
        raise ValueError(f"The schema has more than {MAX_SCHEMA_NODES} parts. Make it smaller.")
    if isinstance(schema, dict):
        checks = keyword_checks(node)
    elif isinstance(schema, bool):
        checks = {} if schema else {"not": forbidding_check("false")}
    else:
        wanted = 'must be an object such as {"type": "string"}, with no quotes around it'
        raise schema_error(node, f"{wanted}, but {it_is(schema)}")
    types, walkers = node["types"], node["walkers"]
    check = shortcut_check(schema, types, {*checks}, joined_check(types, checks))
    # `properties` and `items` are where the time goes, so they stand in front of the other checks.
    for kind, walker in walkers.items():
        if not types or kind in types:
            check = walker(checks_for_kind(kind, checks), check)
    # A member of this class passes with no call at all.
    node["passes"] = TYPE_CLASSES.get(types[0], ()) if types and not checks and not walkers else ()
    node["check"] = check
    return node


def child_node(node: Node, *steps: Any) -> Node:
    children: dict[tuple[Any, ...], Node] = node["children"]
    if steps not in children:
        schema = node["schema"]
        for step in steps:
            schema = schema[step]
        children[steps] = compile_node(schema, node["location"] + steps, node, node["draft"])
    return children[steps]


def keyword_checks(node: Node) -> dict[str, Check]:
    schema, builders = node["schema"], node["job"]["keywords"]
    if "$schema" in schema:
        address = schema["$schema"] if isinstance(schema["$schema"], str) else ""
        node["draft"] = SCHEMA_DRAFTS.get(address.partition("://")[2].rstrip("#"))
        if not node["draft"]:
            raise keyword_error(node, "$schema", "the address of draft 2020-12 or 7, or left out")
    if node["draft"] == "7" and "$ref" in schema:
        # Draft 7 ignores whatever stands beside $ref.
        schema = {key: schema[key] for key in ("$ref", "definitions", "$defs") if key in schema}
        node["schema"] = schema
    checks, foreign = {}, OTHER_DRAFTS_KEYWORDS.get(node["draft"], ())
    for keyword in schema:
        if keyword in foreign:
            problem = f"is not part of draft {node['draft']}. Remove $schema to have it checked"
            raise schema_error(node, problem, keyword)
        if keyword not in builders:
            refuse_unless_annotation(node, keyword)
        elif check := builders[keyword](node, keyword, schema[keyword]):
            checks[keyword] = check
    return checks


def refuse_unless_annotation(node: Node, keyword: Any) -> None:
    if keyword in KNOWN_KEYWORDS:
        raise schema_error(node, LEFT_OUT_OF_SNIPPET, keyword)
    if keyword in RETIRED_KEYWORDS:
        problem = "belongs to an older draft. Remove it or, if it is a field, put it in properties"
        raise schema_error(node, problem, keyword)
    if not isinstance(keyword, str):
        raise schema_error(node, "must have its name in quotes", keyword)
    if meant := KEYWORD_SPELLINGS.get(keyword.lower().replace("_", "").strip()):
        raise schema_error(node, f"must be spelled {show(meant)}", keyword)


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
    kinds = [*types] or [*TYPE_WORDS, "not JSON"]
    if "number" in kinds:
        kinds.append("integer")
    if not types and all(KNOWN_KEYWORDS[keyword] != "number" for keyword in checks):
        kinds.append("not finite")
    table = {kind: checks_for_kind(kind, checks) if checks else [] for kind in kinds}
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


def remembered_check(node: Node) -> Check:
    """A node's check, run once a value: schemas that reach it by many routes stay polynomial."""
    check, memo, node_id = node["check"], node["job"]["memo"], id(node)

    def check_once(value: Any) -> Faults:
        key = node_id, id(value)
        known: tuple[Faults, Any] | None = memo.get(key)
        if known is None:
            # Holding the value keeps its id from passing to another.
            known = memo[key] = check(value)[:MAX_VIOLATIONS], value
        return known[0]

    return check_once
