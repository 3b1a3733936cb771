"""The nodes' validator against the pasted Python's, on the same schemas and values."""

import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hardwall.core.schema.pattern_syntax import PATTERN_PROPERTIES
from hardwall.core.validator import KEYWORDS, compile_schema
from tests.support.schemas import DRAFT_7, REGEXES, VALUES, groups, schemas

# What the nodes refuse, by name, although Python can check it.
ONLY_PYTHON = re.compile(r"\$dynamicRef cannot be checked|has a look-ahead")


def python(values, schema):
    """Each value's violations, or the message that refuses the schema."""
    try:
        return [*map(compile_schema(schema, formats=True), values)]
    except ValueError as error:
        return str(error)


def verdicts(results):
    return "refused" if isinstance(results, str) else [found == [] for found in results]


def from_javascript(value):
    """JavaScript cannot tell 1.0 from 1."""
    return json.loads(json.dumps(value), parse_float=lambda n: float(n) if float(n) % 1 else 1)


@pytest.mark.parametrize(
    ("folder", "declared", "least"),
    [
        ("draft2020-12", None, 1100),
        ("draft7", DRAFT_7, 850),
        ("draft7", None, 850),
        ("draft2020-12/optional", None, 100),
        ("draft7/optional", DRAFT_7, 90),
        ("draft2020-12/optional/format", None, 400),
        ("draft7/optional/format", None, 350),
    ],
)
def test_the_official_suite(shared, typescript, folder, declared, least):
    agreed, differing = 0, []
    for _, group in groups(shared, folder, declared):
        values = [test["data"] for test in group["tests"]]
        theirs, ours = (
            typescript("validate", values, group["schema"]),
            python(values, group["schema"]),
        )
        if verdicts(theirs) == verdicts(ours):
            agreed += 0 if isinstance(ours, str) else len(values)
        elif not (isinstance(theirs, str) and ONLY_PYTHON.search(theirs)):
            differing.append(group["description"])
    assert differing == []
    assert agreed >= least


@pytest.mark.parametrize(
    ("draft", "strategy"),
    [({}, schemas(True, 2)), ({"$schema": DRAFT_7}, schemas(False, 2))],
    ids=["2020-12", "7"],
)
@settings(max_examples=500)
@given(data=st.data(), values=st.lists(VALUES, min_size=8, max_size=8))
def test_violations_agree_word_for_word(typescript, draft, strategy, data, values):
    values, schema = from_javascript([values, draft | {"allOf": [data.draw(strategy)]}])
    theirs, ours = typescript("validate", values, schema), python(values, schema)
    assert [sorted(found, key=str) for found in theirs] == [
        sorted(found, key=str) for found in ours
    ]


@settings(max_examples=600)
@given(st.dictionaries(st.sampled_from(sorted(KEYWORDS)), VALUES, max_size=2), VALUES)
def test_the_same_schemas_are_refused(typescript, schema, value):
    theirs = typescript("validate", [value], schema)
    assert verdicts(theirs) == verdicts(python([value], schema)) or ONLY_PYTHON.search(theirs)


SCRAPS = st.lists(
    st.sampled_from([*r"ab1-^$.*+?|(){}[],", r"\w", r"\-", r"\@", r"\b", "(?:", "(?<=", "😀"]),
    max_size=6,
).map("".join)


@settings(max_examples=1500)
@given(
    REGEXES | SCRAPS | SCRAPS.map("[{}]".format),
    st.lists(st.text("ab1 .-{]\n\r😀", max_size=5), min_size=8, max_size=8),
)
def test_patterns_agree(typescript, source, texts):
    theirs = typescript("validate", texts, {"pattern": source})
    ours = python(texts, {"pattern": source})
    assert verdicts(theirs) == verdicts(ours) or (
        isinstance(theirs, str) and ONLY_PYTHON.search(theirs)
    )


@pytest.mark.parametrize("name", " ".join(PATTERN_PROPERTIES).split())
def test_unicode_properties_agree(typescript, name):
    characters = [*map(chr, range(0x250)), *"Ⅷ٣\u2028\u3000😀"]
    for pattern in (rf"\p{{{name}}}", rf"[^a\P{{{name}}}]"):
        schema = {"pattern": pattern}
        assert verdicts(typescript("validate", characters, schema)) == verdicts(
            python(characters, schema)
        )


SAMPLES = {
    "date": "2024-02-29",
    "time": "23:59:60.5-00:00",
    "date-time": "2025-03-31T14:30:00Z",
    "duration": "P1Y2M3DT4H5M",
    "email": "a.b@shop.example.com",
    "hostname": "a-b.example.com",
    "ipv4": "192.0.2.1",
    "ipv6": "2001:db8::192.0.2.1",
    "uri": "https://me@[::1]:80/a%20b?c#d",
    "uri-reference": "//a.b/c?d#e",
    "uuid": "3f2b8c1e-7d4a-4e9b-a6c5-0d1e2f3a4b5c",
    "json-pointer": "/a~0/b",
}
EDITS = st.lists(
    st.tuples(st.integers(0, 36), st.integers(0, 3), st.text('019aTZ.:-/@"% \né', max_size=2)),
    min_size=1,
    max_size=2,
)


@pytest.mark.parametrize("name", SAMPLES)
@settings(max_examples=60)
@given(st.lists(EDITS, min_size=10, max_size=10))
def test_formats_agree_on_damaged_values(typescript, name, damages):
    texts = [SAMPLES[name]]
    for edits in damages:
        text = SAMPLES[name]
        for at, length, piece in edits:
            text = text[:at] + piece + text[at + length :]
        texts.append(text)
    assert typescript("validate", texts, {"format": name}) == python(texts, {"format": name})
