# Hardwall 0.2.0 validate, for a Python Code node set to Run Once for All Items.
# Checks each item against a JSON Schema and changes nothing. Follow it with an IF on
# {{ $json.hardwall.ok }}; hardwall.violations says what is wrong.

FIELD = ""  # The field to check. "" checks the whole item.
CHECK_FORMATS = False  # True also checks each "format", such as date or email.
true, false, null = True, False, None  # Lets a schema be pasted as JSON.

# What a valid value looks like. Paste it as JSON.
SCHEMA = {
    "type": "object",
    "required": ["status", "summary", "data", "missing"],
    "properties": {
        "status": {"enum": ["resolved", "pending_info", "out_of_scope", "needs_human"]},
        "summary": {"type": "string", "minLength": 1},
        "data": {"type": "object"},
        "missing": {"type": "array", "items": {"type": "string"}},
    },
    "additionalProperties": False,
    "if": {"required": ["status"], "properties": {"status": {"const": "resolved"}}},
    "then": {"properties": {"missing": {"maxItems": 0}}},
}

# An example, like {"city": "Lima"}, takes the place of a schema.
EXAMPLE = None

# For a keyword or format that this code lacks, paste full/validate.py.

# Nothing below this line needs editing.

# --- Tables that Hardwall's Python and its nodes share.

# How much of the original text a refusal keeps.
MAX_RAW_CHARACTERS = 2000
# The fields in which n8n's own nodes put a reply.
ITEM_KEYS = ["output", "text", "response", "body", "json"]
# What a failed validation says first of an item that holds only a reply.
REPLY_ADVICE = "Validate checks the item as it is. To read the reply in {0}, use Normalize or Extract."
# The drafts that can be checked, by their address without its scheme.
SCHEMA_DRAFTS = {
    "json-schema.org/draft/2020-12/schema": "2020-12", "json-schema.org/draft-07/schema": "7",
}
# Keywords that the named draft would ignore, which is never what an author meant.
OTHER_DRAFTS_KEYWORDS = {
    "2020-12": ["additionalItems"],
    "7": ("prefixItems, minContains, maxContains, dependentRequired, dependentSchemas, "
        "unevaluatedItems, unevaluatedProperties, $anchor, $dynamicAnchor, "
        "$dynamicRef").split(", "),
}
# Keywords of older drafts.
RETIRED_KEYWORDS = ["id", "extends", "disallow", "divisibleBy", "$recursiveRef"]
# Keywords that describe and check nothing.
ANNOTATION_KEYWORDS = ("title, description, default, examples, deprecated, readOnly, writeOnly, "
    "contentEncoding, contentMediaType, contentSchema").split(", ")
# The keys under which providers wrap a schema.
SCHEMA_HOLDERS = ["schema", "json_schema", "parameters", "input_schema"]

# --- Compare and print JSON values, without the `json` module.

# Tables for translate() start from this, as each character that a table lacks costs an exception.
UNCHANGED = {code: code for code in range(256)}
CONTROL_ESCAPES = UNCHANGED | {code: f"\\u{code:04x}" for code in [*range(32), *range(127, 160)]}
WRITTEN_ESCAPES = CONTROL_ESCAPES | {34: '\\"', 92: "\\\\", 10: "\\n", 13: "\\r", 9: "\\t"}

def whole_characters(text):
    """Replace half an emoji with U+FFFD: n8n fails a node whose result holds a lone surrogate."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")

def same_json(left, right):
    """Equality as JSON sees it: 1 equals 1.0, but true does not equal 1."""
    if left != right:
        return False
    if isinstance(left, dict):
        return all(same_json(value, right[key]) for key, value in left.items())
    if isinstance(left, list):
        return all(map(same_json, left, right))
    return isinstance(left, bool) == isinstance(right, bool)

def json_text(value, room, depth=0, gap=" "):
    """The JSON text of a value, which is left unfinished once it has filled the room."""
    if isinstance(value, str):
        text = value[:room] if room > 0 else ""
        is_plain = text.isprintable() and '"' not in text and "\\" not in text
        return f'"{text if is_plain else whole_characters(text).translate(WRITTEN_ESCAPES)}"'
    if value is None or value is True or value is False:
        return "null" if value is None else "true" if value else "false"
    if (isinstance(value, int) and value.bit_length() < 2000) or isinstance(value, float):
        return str(value)
    if not isinstance(value, (dict, list, tuple)):
        return "(a huge number)" if isinstance(value, int) else "(not JSON)"
    text = ""
    for member in value:
        if len(text) >= room or depth > 300:
            return ("{" if isinstance(value, dict) else "[") + text + "…"
        text += (f",{gap}" if text else "") + json_text(member, room - len(text), depth + 1, gap)
        if isinstance(value, dict):
            text += f":{gap}" + json_text(value[member], room - len(text), depth + 1, gap)
    return "{" + text + "}" if isinstance(value, dict) else "[" + text + "]"

def show(value, limit=60):
    """A value as JSON text of at most `limit` characters, whatever its size or depth."""
    text = json_text(value, limit)
    return text if len(text) <= limit else text[: limit - 1] + "…"

# --- Applies a helper to n8n's items.

def sendable(value):
    if isinstance(value, dict):
        return {whole_characters(key): sendable(member) for key, member in value.items()}
    if isinstance(value, list):
        return [sendable(member) for member in value]
    return whole_characters(value) if isinstance(value, str) and not value.isascii() else value

def for_each(items, helper):
    """One item out for each item in, linked to it and with its binary data."""
    if callable(items) or any(map(callable, items)):  # n8n 1's older Python passes JsProxy.
        raise TypeError("On n8n 1, set this node's Language to Python (Native).")
    made = [{"json": helper(it["json"]), "pairedItem": {"item": n}} for n, it in enumerate(items)]
    files = [{key: item[key] for key in ["binary"] if key in item} for item in items]
    return [sendable(result | file) for result, file in zip(made, files, strict=True)]

def field_values(fields, name):
    """A list of the value at a name such as "body.reply", which is empty if there is none."""
    value = fields
    for step in [name] if name in fields else name.split("."):
        if not isinstance(value, dict) or step not in value:
            return []
        value = value[step]
    return [value]

def reply_advice(item, violations):
    """A pointer to the other helpers, if the item is a reply and lacks the schema's fields."""
    path, *others = [key for key in item if key != "intermediateSteps"] or [""]
    lacks = any(
        it["keyword"] == "required" and not it["path"].startswith(path) for it in violations
    )
    advice = {"path": path, "keyword": "reply", "message": REPLY_ADVICE.replace("{0}", path)}
    return [advice] if lacks and path in ITEM_KEYS and not others else []

def with_verdict(fields, name, check):
    """The item as it is, plus a report on whether it, or its named field, is valid."""
    own = {key: value for key, value in fields.items() if key != "hardwall"}
    found = field_values(own, name) if name else [own]
    if not found:
        message = f"The item must have the field {show(name)}, but it does not."
        violations = [{"path": name, "keyword": "required", "message": message}]
    else:
        violations = check(found[0])
    if not violations:
        return own | {"hardwall": {"ok": True, "repairs": []}}
    violations = violations if name else reply_advice(own, violations) + violations
    raw = show(found[0] if found else own, MAX_RAW_CHARACTERS)
    return own | {
        "hardwall": {"ok": False, "reason": "invalid_data", "violations": violations, "raw": raw}
    }

# --- What a failed check returns, and how it is put into words.

MAX_VIOLATIONS = 100
MAX_VALUE_LEVELS = 100

def json_kind(value):
    """The narrowest JSON Schema type of a value. NaN, a set and the like have none."""
    if value is None:
        return "null"
    if isinstance(value, str):
        return "string"
    if isinstance(value, int):
        return "boolean" if value is True or value is False else "integer"
    if isinstance(value, float):
        return "integer" if value.is_integer() else "number" if value - value == 0 else "not finite"
    if isinstance(value, dict):
        return "object"
    return "array" if isinstance(value, list) else "not JSON"

FOUND_WORDS = {
    "object": "the object ",
    "array": "the list ",
    "integer": "the number ",
    "number": "the number ",
}

def it_is(value):
    if value is None:
        return "it is null"
    if isinstance(value, str):
        return f"it is the text {show(value)}"
    if isinstance(value, int) and value is not True and value is not False:
        return f"it is the number {show(value)}"
    return f"it is {FOUND_WORDS.get(json_kind(value), '')}{show(value)}"

def counted(count, noun):
    return f"{show(count)} {noun}{'' if count == 1 else 's'}"

def first_few(values):
    more = f" and {len(values) - 10} more" if len(values) > 10 else ""
    return ", ".join(map(show, values[:10])) + more

def new_rule(keyword, wanted, found=it_is):
    return keyword, (wanted,), found

def faults_under(step, faults):
    if len(faults) == 1:  # One fault is the usual case, and needs no comprehension.
        [(steps, rule, value)] = faults
        return (((step,) + steps, rule, value),)  # noqa: RUF005  Unpacking is slower.
    return tuple([((step, *steps), rule, value) for steps, rule, value in faults])

def member_faults(value, checks):
    """The faults of the members of a list or object, given each member's key and check."""
    faults = ()
    for step, check in checks:
        if found := check(value[step]):
            faults += faults_under(step, found)
            if len(faults) >= MAX_VIOLATIONS:
                break
    return faults

def written_path(root, steps):
    path = root
    for step in steps:
        if not isinstance(step, str):
            path += f"[{json_text(step, 200)}]"
        elif (step.isidentifier() or step.removeprefix("$").isidentifier()) and len(step) <= 200:
            path = f"{path}.{step}" if path else step
        else:
            path += f"[{show(step, 200)}]"
    return path

def written_wants(wants):
    first, *others = dict.fromkeys([want() for want in wants])
    lead = "must be " if first.startswith("must be ") else ""
    return " or ".join([first, *[other.removeprefix(lead) for other in others]])

# Finite, so that NaN and the infinities fall outside every range.
WIDEST_BOUND = 1e308

def shortcut_check(schema, types, keywords, full):
    if keywords == {"enum"} and (not types or "string" in types):
        texts = {option for option in schema["enum"] if isinstance(option, str)}
        return lambda value: () if isinstance(value, str) and value in texts else full(value)
    if "string" in types and (keywords or types[1:]) and keywords <= {"minLength", "maxLength"}:
        low, high = schema.get("minLength", 0), schema.get("maxLength", 2**30 - 1)
        return lambda value: (
            () if isinstance(value, str) and low <= len(value) <= high else full(value)
        )
    if ("number" in types or "integer" in types) and keywords <= {"minimum", "maximum"}:
        low, high = schema.get("minimum", -WIDEST_BOUND), schema.get("maximum", WIDEST_BOUND)
        classes = (float, int) if "number" in types else int
        return lambda value: (
            ()
            if isinstance(value, classes)
            and low <= value <= high
            and value is not True
            and value is not False
            else full(value)
        )
    return full

# --- Compile one schema object: find its keywords in the table, and join their checks into one.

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
    "cannot be checked by this short snippet. Paste python_helpers/paste/full/validate.py in its place"
)

def schema_error(part, problem, *steps):
    place = written_path("", (*part["location"], *steps))
    return ValueError(f"In the schema, {place} {problem}." if place else f"The schema {problem}.")

def keyword_error(part, keyword, wanted):
    return schema_error(part, f"must be {wanted}, but {it_is(part['schema'][keyword])}", keyword)

def unknown_keys(schema):
    """The keys that JSON Schema gives no meaning, and that no prefix marks as an extension."""
    keys = [str(key) for key in schema if key not in KNOWN_KEYWORDS]
    return [
        key for key in keys if key not in ANNOTATION_KEYWORDS and not key.startswith(("$", "x-"))
    ]

def holds_only_fields(value):
    """Whether this has fields and no keyword. `format` and `items` are everyday field names too."""
    if not isinstance(value, dict):
        return False
    items = value.get("items")
    lists_fields = isinstance(items, list) and all(map(holds_only_fields, items[:1]))
    keywords = (value.keys() & KNOWN_KEYWORDS) - {"format", "items" if lists_fields else ""}
    return not keywords and bool(unknown_keys(value) or (lists_fields and items))

def advice_on(schema):
    """What to add to the refusal of a schema that may be a wrapper or an example."""
    advice = " If it is an example, give it as the example and not as the schema."
    if not isinstance(schema, dict) or "properties" in schema or "$schema" in schema:
        return advice if isinstance(schema, list) else ""
    holders = [key for key in SCHEMA_HOLDERS if isinstance(schema.get(key), dict)]
    if holders:
        return f" Use only the part under {show(holders[0])}."
    return advice if unknown_keys(schema) or holds_only_fields(schema) else ""

def compile_part(schema, location, parent, draft):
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

def child_part(part, *steps):
    children = part["children"]
    if steps not in children:
        schema = part["schema"]
        for step in steps:
            schema = schema[step]
        children[steps] = compile_part(schema, part["location"] + steps, part, part["draft"])
    return children[steps]

def keyword_checks(part):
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

def refuse_unless_annotation(part, keyword):
    if keyword in KNOWN_KEYWORDS:
        raise schema_error(part, LEFT_OUT_OF_SNIPPET, keyword)
    if keyword in RETIRED_KEYWORDS:
        problem = "belongs to an older draft. Remove it or, if it is a field, put it in properties"
        raise schema_error(part, problem, keyword)
    if not isinstance(keyword, str):
        raise schema_error(part, "must have its name in quotes", keyword)
    if meant := KEYWORD_SPELLINGS.get(keyword.lower().replace("_", "").strip()):
        raise schema_error(part, f"must be spelled {show(meant)}", keyword)

def forbidding_check(keyword):
    rule = new_rule(keyword, lambda: "must be left out")
    return lambda value: (((), rule, value),)

def checks_for_kind(kind, checks):
    kinds = ("any", "number" if kind == "integer" else kind)
    return [check for keyword, check in checks.items() if KNOWN_KEYWORDS[keyword] in kinds]

def joined_check(types, checks):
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

    def check_kind(value):
        kind = likely if isinstance(value, likely_class) else json_kind(value)
        if kind not in table:
            return (((), rule, value),)
        faults = ()
        for check in table[kind]:
            faults += check(value)
        return faults

    return check_kind

# --- The keywords that judge a value by itself, with no schema inside them.

def type_keyword(part, keyword, names):
    names = names if isinstance(names, list) and names else [names]
    for name in names:
        if not isinstance(name, str) or name not in TYPE_WORDS:
            raise keyword_error(
                part, keyword, f"one of {first_few([*TYPE_WORDS])}, or a list of them"
            )
    part["types"] = tuple(names)

def enum_keyword(part, keyword, options):
    if not isinstance(options, list):
        raise keyword_error(part, keyword, 'a list of the allowed values, such as ["open", "shut"]')
    texts = {option for option in options if isinstance(option, str)}
    others = [option for option in options if not isinstance(option, str)]
    wholes = {option for option in others if json_kind(option) == "integer"}
    lead = "must be " if len(options) == 1 else "must be one of "
    rule = new_rule(keyword, lambda: lead + first_few(options) if options else "must be left out")

    def check(value):
        if isinstance(value, str):
            return () if value in texts else (((), rule, value),)
        if isinstance(value, int) and value is not True and value is not False:
            return () if value in wholes else (((), rule, value),)
        for option in others:
            # `==` is quick, but takes true for 1.
            if value is option or (value == option and same_json(value, option)):
                return ()
        return (((), rule, value),)

    return check

def const_keyword(part, keyword, option):
    return enum_keyword(part, keyword, [option])

def bound_keyword(part, keyword, bound):
    if json_kind(bound) not in ("integer", "number"):
        raise keyword_error(part, keyword, "the limit itself, as a number")
    rule = new_rule(keyword, lambda: f"must be {BOUND_WORDS[keyword]} {show(bound)}")
    if keyword == "minimum":
        return lambda value: () if value >= bound else (((), rule, value),)
    if keyword == "maximum":
        return lambda value: () if value <= bound else (((), rule, value),)
    if keyword == "exclusiveMinimum":
        return lambda value: () if value > bound else (((), rule, value),)
    return lambda value: () if value < bound else (((), rule, value),)

BOUND_WORDS = {
    "minimum": "at least",
    "maximum": "at most",
    "exclusiveMinimum": "more than",
    "exclusiveMaximum": "less than",
}

def stated_count(part, keyword):
    count = part["schema"][keyword]
    if json_kind(count) != "integer" or count < 0:
        raise keyword_error(part, keyword, "a whole number, 0 or more")
    return int(count)

SIZE_NOUNS = {"string": "character", "array": "item", "object": "field"}

def size_keyword(part, keyword, _):
    limit, noun = stated_count(part, keyword), SIZE_NOUNS[KNOWN_KEYWORDS[keyword]]
    least = keyword.startswith("min")
    rule = new_rule(
        keyword,
        lambda: f"must have at {'least' if least else 'most'} {counted(limit, noun)}",
        lambda value: f"it has {len(value)}: {show(value)}",
    )
    if least:
        return lambda value: () if len(value) >= limit else (((), rule, value),)
    return lambda value: () if len(value) <= limit else (((), rule, value),)

def is_name_list(names):
    return isinstance(names, list) and all(isinstance(name, str) for name in names)

def presence_check(keyword, names, condition):
    rule = new_rule(keyword, lambda: "is required" + condition, lambda _: "it is missing")

    def check(value):
        faults = ()
        for name in names:
            if name not in value and len(faults) < MAX_VIOLATIONS:
                faults += (((name,), rule, None),)
        return faults

    return check

def required_keyword(part, keyword, names):
    if not is_name_list(names):
        wanted = 'a list of field names, such as ["id"], that stands beside properties'
        raise keyword_error(part, keyword, wanted)
    if "properties" not in part["schema"]:
        return presence_check(keyword, names, "")
    # The walk over the fields calls this check, and only when a field may be missing.
    part["required"] = presence_check(keyword, names, "")
    return None

def schema_of_samples(samples, depth):
    """The schema that all the values found at one place of the example fit."""
    # Each level of an example takes up to two of its schema.
    if 2 * depth > MAX_SCHEMA_LEVELS:
        raise ValueError("The example is nested too deeply. Flatten it.")
    types = [*{json_kind(sample).replace("integer", "number"): None for sample in samples}]
    if any(name.startswith("not ") for name in types):
        raise ValueError("The example must hold only JSON values.")
    if types == ["null"]:
        return {}
    schema = {"type": types if len(types) > 1 else types[0]}
    objects = [sample for sample in samples if isinstance(sample, dict)]
    fields = {}
    for sample in objects:
        for name, value in sample.items():
            fields.setdefault(name, []).append(value)
    if fields:
        schema["properties"] = {name: schema_of_samples(fields[name], depth + 1) for name in fields}
        schema["required"] = [name for name in fields if len(fields[name]) == len(objects)]
    members = [member for sample in samples if isinstance(sample, list) for member in sample]
    return schema | {"items": schema_of_samples(members, depth + 1)} if members else schema

def schema_from_example(example):
    """A schema that requires each field of the example, with its type, and allows others.

    A field that is only ever null may hold anything. One that a list's member lacks is optional.
    """
    if not isinstance(example, (dict, list)):
        wanted = 'an object or a list, such as {"city": "Lima"}'
        raise ValueError(f"The example must be {wanted}, but {it_is(example)}.")
    return schema_of_samples([example], 0)

def chosen_schema(schema, example):
    return schema if example is None else schema_from_example(example)

# --- The `format` keyword, and a test for each format that can be checked.

FORMATS = {
}
KNOWN_FORMATS = (
    "date time date-time duration email hostname ipv4 ipv6 uri uri-reference uuid json-pointer"
)
UNCHECKED_FORMATS = (
    "idn-email idn-hostname iri iri-reference uri-template regex relative-json-pointer"
)

def format_keyword(part, keyword, name):
    if not isinstance(name, str):
        raise keyword_error(part, keyword, 'the name of a format, such as "date"')
    if not part["job"]["formats"]:
        return None
    if name in FORMATS:
        test, words = FORMATS[name]
        rule = new_rule(keyword, lambda: "must be " + words)
        return lambda value: () if test(value) else (((), rule, value),)
    if name in KNOWN_FORMATS.split():
        raise schema_error(part, f'("{name}") {LEFT_OUT_OF_SNIPPET}', keyword)
    if name in UNCHECKED_FORMATS.split():
        raise schema_error(part, f'("{name}") cannot be checked. Use a pattern instead', keyword)
    return None

# --- The keywords that apply a schema to the fields of an object or the items of a list.

def named_children(part, keyword):
    schemas = part["schema"][keyword]
    if not isinstance(schemas, dict) or not all(isinstance(name, str) for name in schemas):
        raise keyword_error(part, keyword, 'an object such as {"id": {"type": "string"}}')
    return {name: child_part(part, keyword, name) for name in schemas}

def listed_checks(part, keyword):
    schemas = part["schema"][keyword]
    if not isinstance(schemas, list) or not schemas:
        raise keyword_error(part, keyword, 'a list of schemas, such as [{"type": "string"}]')
    return [child_part(part, keyword, index)["check"] for index in range(len(schemas))]

def leftover_check(part, keyword):
    """The check for members that nothing else covers. `false` is reported under its keyword."""
    check = child_part(part, keyword)["check"]
    return forbidding_check(keyword) if part["schema"][keyword] is False else check

def walk_fields(part, children):
    """One walk over the fields, which also serves `required` and `additionalProperties`."""
    schema = part["schema"]
    fields = {name: (child["passes"], child["check"]) for name, child in children.items()}

    def walker(others, not_an_object):
        unlisted = part.get("unlisted", ((str, int, float, dict, list), lambda _: ()))
        required, needed = part.get("required"), {*schema.get("required", ())}
        # An object with all the listed fields cannot lack a required one that is among them.
        complete = len(fields) if fields.keys() >= needed else float("inf")
        needs_all = fields.keys() == needed

        def check(value):
            if not isinstance(value, dict):
                return not_an_object(value)
            faults = ()
            enough = complete
            for name in value:  # Quicker than items() on objects of a usual size.
                if name in fields:
                    passes, check_member = fields[name]
                else:
                    passes, check_member = unlisted
                    enough += 1
                member = value[name]
                if not isinstance(member, passes) and (found := check_member(member)):
                    faults += faults_under(name, found)
                    if len(faults) >= MAX_VIOLATIONS:
                        return faults
            if required and len(value) < enough and (needs_all or not value.keys() >= needed):
                faults = required(value) + faults
            if others:
                for other in others:
                    faults += other(value)
            return faults

        return check

    part["walkers"]["object"] = walker

def properties_keyword(part, keyword, _):
    walk_fields(part, named_children(part, keyword))

def stray_field_check(keyword, names):
    rule = new_rule(keyword, lambda: f"must be left out (the fields are {first_few(names)})")
    return lambda member: (((), rule, member),)

def additional_properties_keyword(part, keyword, schema):
    fields = named_children(part, "properties") if "properties" in part["schema"] else {}
    check_member = leftover_check(part, keyword)
    if "patternProperties" not in part["schema"]:
        if fields and schema is False:
            check_member = stray_field_check(keyword, [*fields])
        part["unlisted"] = child_part(part, keyword)["passes"], check_member
        walk_fields(part, fields)
        return None
    # patternProperties fills `searches`, so a snippet without that keyword needs no matcher.
    searches = part.setdefault("searches", [])

    def check(value):
        extra = [name for name in value if name not in fields]
        for search in searches:
            extra = [name for name in extra if not (isinstance(name, str) and search(name))]
        return member_faults(value, ((name, check_member) for name in extra))

    return None if schema is True else check

def prefix_items_keyword(part, keyword, _):
    checks = listed_checks(part, keyword)
    return lambda value: member_faults(value, enumerate(checks[: len(value)]))

def walk_later_items(part, keyword, start):
    passes, check_member = child_part(part, keyword)["passes"], leftover_check(part, keyword)

    def walker(others, not_a_list):
        # A list whose size is from `least` to `most` passes `others` with no call.
        least, most = part["schema"].get("minItems", 0), part["schema"].get("maxItems", 2**30 - 1)
        if len(others) > len(part["schema"].keys() & {"minItems", "maxItems"}):
            most = -1

        def check(value):
            if not isinstance(value, list):
                return not_a_list(value)
            faults = ()
            if others and not least <= len(value) <= most:
                for other in others:
                    faults += other(value)
            index = start  # Counting by hand is quicker than enumerate() on short lists.
            for member in value[start:] if start else value:
                if not isinstance(member, passes) and (found := check_member(member)):
                    faults += faults_under(index, found)
                    if len(faults) >= MAX_VIOLATIONS:
                        break
                index += 1
            return faults

        return check

    part["walkers"]["array"] = walker

def items_keyword(part, keyword, schema):
    prefix = listed_checks(part, "prefixItems") if "prefixItems" in part["schema"] else []
    if not isinstance(schema, list):
        walk_later_items(part, keyword, len(prefix))
        return None
    if prefix or part["draft"] == "2020-12":
        raise keyword_error(part, keyword, "one schema (a list of schemas goes in prefixItems)")
    return prefix_items_keyword(part, keyword, schema)

def all_of_keyword(part, keyword, _):
    branches = listed_checks(part, keyword)

    def check(value):
        faults = ()
        for branch in branches:
            faults += branch(value)
            if faults and len(faults) >= MAX_VIOLATIONS:
                break
        return faults

    return check

def if_keyword(part, keyword, _):
    condition, then, otherwise = (
        child_part(part, name)["check"] if name in part["schema"] else lambda _: ()
        for name in (keyword, "then", "else")
    )
    return lambda value: otherwise(value) if condition(value) else then(value)

def outcome_keyword(part, keyword, _):
    child_part(part, keyword)

# --- Check values against a JSON Schema of draft 2020-12 or 7.

# Each builder takes the part, the keyword and its value, and returns a check if it needs one.
KEYWORDS = {
    "type": type_keyword,
    "enum": enum_keyword,
    "const": const_keyword,
    "minimum": bound_keyword,
    "maximum": bound_keyword,
    "exclusiveMinimum": bound_keyword,
    "exclusiveMaximum": bound_keyword,
    "minLength": size_keyword,
    "maxLength": size_keyword,
    "format": format_keyword,
    "items": items_keyword,
    "minItems": size_keyword,
    "maxItems": size_keyword,
    "properties": properties_keyword,
    "additionalProperties": additional_properties_keyword,
    "required": required_keyword,
    "allOf": all_of_keyword,
    "if": if_keyword,
    "then": outcome_keyword,
    "else": outcome_keyword,
}
TOO_DEEP_RULE = new_rule(
    "depth",
    lambda: f"must be nested at most {MAX_VALUE_LEVELS} levels deep",
    lambda _: "it is too deep to check",
)

def compile_whole(schema, formats):
    """The compiled top of a schema. Its job holds all the parts, and the check to start from."""
    job = {"keywords": KEYWORDS, "formats": formats, "parts": [], "memo": {}}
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

def violation_lister(whole, root):
    check, memo = whole["job"]["check"], whole["job"]["memo"]
    # The words for rules and places that were at fault before, as replies repeat their mistakes.
    written = {}

    def path_and_opening(steps, rule):
        if len(written) > 10 * MAX_VIOLATIONS:
            written.clear()
        path, (keyword, wants, _) = written_path(root, steps), rule
        subject = f"The name of {path}" if keyword == "propertyNames" else path or "The value"
        wanted = written[wants] = written.get(wants) or written_wants(wants)
        words = written[steps, rule] = path, f"{subject} {wanted}, but "
        return words

    def violations(value):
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

def compile_schema(schema, *, formats=False, root=""):
    """Compile a schema into a function that lists a value's violations, 100 at most.

    `formats` turns on the `format` keyword, and `root` is the name that paths start with.
    Raises ValueError, naming the place, when the schema is wrong or cannot be checked.
    """
    return violation_lister(compile_whole(schema, formats), root)

helper = compile_schema(sendable(chosen_schema(SCHEMA, EXAMPLE)), formats=CHECK_FORMATS)
handle = lambda fields: with_verdict(fields, FIELD, helper)
return for_each(_items, handle)
