"""The nodes' reader and wall against the pasted Python's, on the same generated input."""

from hypothesis import given, settings
from hypothesis import strategies as st

from hardwall import check_attempt
from hardwall.core.extractor import extractor
from hardwall.core.normalizer import normalizer
from tests.support.replies import cases, comparable, replies, texts, values


@settings(max_examples=1500)
@given(replies)
def test_normalising_agrees(typescript, reply):
    assert comparable(typescript("normalize", reply)) == comparable(normalizer()(reply))


@settings(max_examples=700)
@given(
    replies | st.sampled_from([case["reply"] for case in cases("extract")]),
    st.sampled_from([case["schema"] for case in cases("extract")] + [{"required": ["status"]}]),
)
def test_extracting_agrees(typescript, reply, schema):
    assert comparable(typescript("extract", reply, schema)) == comparable(extractor(schema)(reply))


openings = st.lists(
    st.sampled_from(["Attempt ", "intento ", " of ", " de ", *"0123/#:*.,-[) \n\xa0²٣x"]),
    max_size=7,
).map("".join)


@settings(max_examples=500)
@given(
    st.fixed_dictionaries(
        {"task": openings | openings.map("Attempt {}: go".format) | values},
        optional={"attempt": st.integers(0, 3) | openings | values, "id": texts | values},
    )
)
def test_the_wall_agrees(typescript, item):
    theirs, ours = typescript("wall", item), check_attempt(item, required=["id"])
    if ours["hardwall"].get("reason") == "unreadable_attempt":
        # Each language quotes the attempt in its own notation.
        ours["summary"] = theirs.get("summary")
    assert comparable(theirs) == comparable(ours)
