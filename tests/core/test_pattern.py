"""Patterns follow ECMA-262, in linear time."""

import random
import re
import sys
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hardwall import compile_schema, validate
from hardwall.core.schema import pattern_search as machines
from hardwall.core.schema.pattern_search import pattern_search
from hardwall.core.schema.pattern_syntax import pattern_property
from tests.support.schemas import REGEXES


@settings(max_examples=600)
@given(REGEXES, st.lists(st.text("ab1 .\n", max_size=6), min_size=6, max_size=6))
def test_agrees_with_re(source, texts):
    search, oracle = pattern_search(source), re.compile(source.replace("$", r"\Z"), re.ASCII)
    assert [search(text) for text in texts] == [bool(oracle.search(text)) for text in texts]


@pytest.mark.parametrize(
    ("source", "matching", "others"),
    [
        ("^a$", ["a"], ["a\n", "\na"]),
        (r"^\d\w$", ["1_"], ["١a", "1é"]),
        (r"^\s$", ["\ufeff", "\xa0", "\u2028"], ["\x1c", "\x85"]),
        ("^.$", ["🐲", "\x85"], ["\r", "\u2029", ""]),
        (r"^\u00e9\xE9\u{1F432}\uD83D\uDC32\cJ\0[\b]$", ["éé🐲🐲\n\0\b"], ["é"]),
        ("[]", [], ["", "a", "[]"]),
        ("^[^]$", ["\n"], [""]),
        (r"^[\w-.]+\@\/$", ["a-b.c@/"], ["a,b@/"]),
        ("^a{b}]$", ["a{b}]"], ["a"]),
        (r"^(?<year>\d{4})-", ["2025-"], ["25-"]),
        (r"\B", ["", "ab", " "], ["a"]),
        ("(?<=^a+)b", ["aaab"], ["cab", "b"]),
        ("(?=a(?<!ba))", ["ca"], ["ba"]),
        (r"^\p{Lu}[\p{Ll}\P{L}]+$", ["Ñandú 2"], ["ñandú", "ÑAndú"]),
        (r"^(?=.*[A-Z])(?=.*\d)(?!.*\s).{8,}$", ["abcdefG1"], ["abcdefg1", "abcde G1", "G1"]),
        (r"^(?!\.)(?!.*\.\.)[\w.]+@\w+$", ["a.b@c"], [".a@c", "a..b@c"]),
        ("^(?=a)(?!.(?=c))|z", ["ab", "z"], ["ac"]),
        ("^(?=a(?!c))(?<!b)a", ["ab"], ["ac", "ba"]),
        ("^.{1,5000}$", ["x" * 5000], ["x" * 5001]),
    ],
)
def test_javascript_semantics(source, matching, others):
    search = pattern_search(source)
    assert [text for text in matching + others if search(text)] == matching


@pytest.mark.parametrize(
    ("source", "words"),
    [
        (r"(a)\1", "back-reference"),
        (r"(?<n>a)\k<n>", "back-reference"),
        ("(?i)a", "inline flag"),
        ("(?P<n>a)", "(?<name>...)"),
        (r"\Aa\Z", r"has \A"),
        ("a\\", "no escape"),
        ("[[:alpha:]]", "POSIX"),
        (r"\p{Script=Greek}", "Unicode property"),
        ("a{,3}", "Give the least first"),
        ("a{3,2}", "Give the least first"),
        ("*a", "nothing to repeat"),
        ("a++", "nothing to repeat"),
        ("(?=a)*", "nothing to repeat"),
        (r"\b+", "word boundary"),
        ("[z-a]", "backwards"),
        ("(a", "never closed"),
        ("[a-", "never closed"),
        ("a)", "closes nothing"),
        (r"\u12", "character code"),
        (r"\u{110000}", "character code"),
        ("(a{1000}){1000}", "too large"),
        ("(){99999999999}", "too large"),
        ("(" * 50 + ")" * 50, "more than 40 groups"),
        pytest.param("a" * 30_000, "longer than", id="long"),
    ],
)
def test_refusals(source, words):
    with pytest.raises(ValueError, match="^In the schema, pattern .*" + re.escape(words)):
        compile_schema({"pattern": source})


@pytest.mark.parametrize("name", ["L", "Lu", "Ll", "Lt", "N", "Nd", "Z", "Zs", "Cc"])
def test_a_general_category_is_exact(name):
    test, _ = pattern_property(f"{{{name}}}", 0)
    # Planes 4 and up hold no character of these categories.
    chars = map(chr, range(min(sys.maxunicode, 0x40000)))
    assert [c for c in chars if test(c) != unicodedata.category(c).startswith(name)] == []


@pytest.mark.parametrize(
    "source", ["^(a+)+$", "(a|aa)*b", "(.*){20}x", "(?=(a*)*b)", r"(?<=a*a*)\bx"]
)
def test_patterns_that_stall_a_backtracking_matcher(source):
    assert len(validate("a" * 100_000 + "!", {"pattern": source})) == 1


def test_the_cache_is_bounded_and_may_empty_in_mid_text(monkeypatch):
    monkeypatch.setattr(machines, "MAX_PATTERN_CACHE", 2000)
    sizes, forget = [], machines.forget_states
    monkeypatch.setattr(
        machines, "forget_states", lambda m: (sizes.append(len(m.get("states", ()))), forget(m))
    )
    search = pattern_search("a[ab]{15}$")
    noise = "".join(random.Random(1).choices("ab", k=3000))
    assert search(noise + "a" + "b" * 15)
    assert not search(noise + "b" * 16)
    assert 0 < max(sizes) < 30
