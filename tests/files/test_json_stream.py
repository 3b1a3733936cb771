import json
from unittest.mock import patch

from hypothesis import given
from hypothesis import strategies as st

from hardwall.files import json_stream
from hardwall.files.json_stream import Brackets
from hardwall.files.limits import WORKFLOW

TEXTS = st.text('a"\\[]{},:\né🙂', max_size=60)
VALUES = st.recursive(
    st.none() | st.integers(-9, 9) | TEXTS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXTS, inner, max_size=3),
)
OBJECTS = st.lists(st.fixed_dictionaries({"id": VALUES, "more": VALUES}), min_size=1, max_size=5)


def objects_read(data, size):
    chunks = [data[at : at + size] for at in range(0, len(data), size)]
    with patch.object(json_stream, "WHOLE_BYTES", 512):
        pieces = list(json_stream.values_in(chunks, WORKFLOW))
    found = []
    for value in (piece.value for piece in pieces):
        value = value.get("data", value) if isinstance(value, dict) else value
        found += value if isinstance(value, list) else [value] * isinstance(value, dict)
    return found, [piece.fault for piece in pieces if piece.fault]


@given(
    OBJECTS,
    st.sampled_from(["list", "page", "one after another"]),
    st.sampled_from([None, 0, 2]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.integers(1, 300),
)
def test_every_object_arrives_however_the_bytes_do(objects, form, indent, encoding, size):
    values = {"list": [objects], "page": [{"data": objects, "nextCursor": None}]}.get(form, objects)
    text = "\n".join(json.dumps(each, indent=indent, ensure_ascii=False) for each in values)
    assert objects_read(text.encode(encoding), size) == (objects, [])


@given(OBJECTS, st.data(), st.integers(1, 300))
def test_a_line_that_is_cut_short_is_named_after_those_before_it(objects, data, size):
    lines = [json.dumps(each) for each in objects]
    cut = data.draw(st.integers(0, len(lines) - 1))
    lines[cut] = lines[cut][: data.draw(st.integers(2, len(lines[cut]) - 1))]
    found, faults = objects_read("\n".join(lines).encode(), size)
    assert (found, len(faults)) == (objects[:cut], 1)


@given(st.lists(VALUES), st.integers(1, 40))
def test_brackets_end_where_the_value_does(value, size):
    written = json.dumps(value, ensure_ascii=False)
    text, brackets = written + ', "]"] ', Brackets()
    ends = (
        brackets.end_in(text, at, min(at + size, len(text))) for at in range(1, len(text), size)
    )
    assert next(filter(None, ends)) == len(written)


def test_a_large_value_may_have_its_objects_at_the_margin():
    value = {"meta": {"v": 1}, "nodes": [{"name": "x" * 100}] * 100}
    for newline in ("\n", "\r\n"):
        for written, objects in (value, [value]), ([value, value], [value, value]):
            data = json.dumps(written, indent=0).replace("\n", newline).encode()
            assert objects_read(data, 64) == (objects, [])


@given(OBJECTS, st.data(), st.integers(1, 300))
def test_a_value_knows_its_place_after_any_mix_of_lines_and_blocks(objects, data, size):
    text, places = "", []
    for each in objects * 3:
        places.append((text.count("\n") + 1, len(text.rpartition("\n")[2]) + 1))
        text += json.dumps(
            each, indent=data.draw(st.sampled_from([None, None, 1])), ensure_ascii=False
        )
        text += data.draw(st.sampled_from(["\n", "\n", "\r\n", "\n\n", " "]))
    written = text.encode()
    chunks = [written[at : at + size] for at in range(0, len(written), size)]
    found = list(json_stream.values_in(chunks, WORKFLOW))
    assert [each.value for each in found] == objects * 3
    assert [(each.line, each.column) for each in found] == places


def test_lines_are_read_past_half_an_emoji_and_up_to_the_zeros_that_a_crash_leaves():
    data = b'{"a": "\\ud83d"}\n{"b": 1}\n' + bytes(7)
    found = list(json_stream.values_in([data], WORKFLOW))
    assert [each.value for each in found if not each.is_note] == [{"a": "\ud83d"}, {"b": 1}]
