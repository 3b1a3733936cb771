"""Seeded prose made of the cues themselves, around a value."""

import json
import random

import pytest

from hardwall import extract, normalize
from hardwall.core.extractor import extractor
from hardwall.core.normalizer import normalizer
from hardwall.core.tables import CUES
from tests.support.replies import cases, comparable

CUE_WORDS = [cue.strip("^$ ").replace("|", ",") for cues in CUES.values() for cue in cues]
PLAIN_WORDS = ["the", "table", "booked", "Here", "is", "following", "cambié", "salió", "'a'", "😀"]
MARKS = [" "] * 12 + [". ", ", ", ": ", "! ", "?\n", "\n", " (", ") ", "n't ", " — ", "\xa0"]
CONTRACT = {"status": "resolved", "summary": "The table is booked.", "data": {}, "missing": []}
VALUES = [
    (json.dumps(CONTRACT), None),
    (repr(CONTRACT | {"summary": "No draft failed."}), None),
    ('{"id": 7, "status": "resolved", "summary": "Late."}', None),
    ('{"guest": "Noa"}', {"type": "object", "required": ["guest"]}),
    ("[4, 5]", {"type": "array", "items": {"type": "integer"}}),
    ("[4]", {"type": "array", "items": {"type": "integer"}}),
]


def replies(count):
    draw = random.Random(0)

    def prose():
        words = draw.choice([PLAIN_WORDS, PLAIN_WORDS * 40 + CUE_WORDS, CUE_WORDS])
        text = "".join(draw.choice(words) + draw.choice(MARKS) for _ in range(draw.randrange(6)))
        return text.strip().capitalize() + draw.choice(["", ".", ":"]) if text else ""

    for _ in range(count):
        value, schema = draw.choice(VALUES)
        thought = draw.choice(["", "", "", "<think>Or {} no.</think>\n"])
        value = draw.choice(["\n{}\n", "\n{}\n", "\n```json\n{}\n```\n", " {} "]).format(value)
        yield thought + prose() + value + prose(), schema


def test_both_languages_weigh_prose_alike(typescript):
    for reply, schema in replies(3000):
        theirs = typescript("extract", reply, schema) if schema else typescript("normalize", reply)
        ours = (extractor(schema) if schema else normalizer())(reply)
        assert comparable(theirs) == comparable(ours), reply


def test_the_short_cut_for_plain_prose_changes_no_answer():
    labelled = [case["reply"] for name in ("standing", "wordings") for case in cases(name)]
    plain = normalizer()
    for reply in [*labelled, *(reply for reply, _ in replies(10000))]:
        assert normalize(reply) == plain(reply), reply
    for reply in labelled:
        assert normalize({"output": reply}) == plain({"output": reply}), reply


def test_the_short_cut_changes_no_extraction():
    labelled = [case for name in ("standing", "wordings", "extract") for case in cases(name)]
    pairs = [*((case["reply"], case.get("schema")) for case in labelled), *replies(2000)]
    for reply, schema in pairs:
        for form in (reply, {"output": reply}) if schema else ():
            assert extract(form, schema) == extractor(schema)(form), form


@pytest.mark.parametrize("after", ["}", "}\n{}", ', "more": 1}', " é {x}", "\n" + VALUES[0][0]])
def test_valid_json_with_more_after_it_is_read_as_without_the_short_cut(after):
    for summary in "Booked.", "Reservé 😀 {mesa} } 4.":
        reply = json.dumps(CONTRACT | {"summary": summary}, ensure_ascii=False) + after
        assert normalize(reply) == normalizer()(reply)
