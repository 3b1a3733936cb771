"""Generated schemas, values and patterns, and the groups of the official test suite."""

import json

from hypothesis import strategies as st

DRAFT_7 = "http://json-schema.org/draft-07/schema#"


def groups(shared, folder, declared=None):
    for path in sorted((shared / "json-schema-suite" / folder).glob("*.json")):
        for group in json.loads(path.read_text(encoding="utf-8")):
            if declared and isinstance(group["schema"], dict):
                group["schema"] = {"$schema": declared, **group["schema"]}
            yield path.stem, group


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


ATOMS = st.sampled_from(["a", "b", ".", "[ab]", "[^a]", "[0-9-]", r"\d", r"\W", r"\s", r"\."])
REPEATS = st.sampled_from(["*", "+", "?", "{2}", "{0,2}", "{1,}", "{0}", "*?", "{1,2}?"])
REGEXES = st.recursive(
    ATOMS | st.sampled_from(["^", "$", r"\b", ""]),
    lambda inner: st.one_of(
        st.lists(inner, min_size=2, max_size=4).map("".join),
        st.builds("({}|{})".format, inner, inner),
        st.builds("(?:{}){}".format, inner, REPEATS),
        st.builds("{}{}".format, ATOMS, REPEATS),
        st.builds("{}(?{}{})".format, st.sampled_from(["", "^"]), st.sampled_from("=!"), inner),
        # `re` takes only look-behinds of a fixed width.
        st.builds("(?<{}{})".format, st.sampled_from("=!"), ATOMS),
    ),
    max_leaves=8,
)
