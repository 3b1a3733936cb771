import json

from hypothesis import given, settings
from hypothesis import strategies as st

from hardwall import extract, normalize
from tests.python.replies import CONTRACT, contracts, damaged, fields, spelled, texts, values, wire

surrogates = st.text(st.characters(categories=["Cs", "Lu"]), max_size=3)
keys = st.sampled_from(
    ["status", "summary", "data", "missing", "hardwall", "output", "text", "type", "error", "ok"]
)
anything = st.recursive(
    st.one_of(
        *[values, damaged(), contracts(), surrogates, st.floats(), st.binary(max_size=8)],
        *[st.just("resolved"), st.sets(st.integers(), max_size=1)],
    ),
    lambda inner: st.one_of(
        st.lists(inner, max_size=2),
        st.tuples(inner),
        st.dictionaries(keys | surrogates | st.integers(0, 1), inner, max_size=4),
        st.builds(
            lambda base, more: base | more, contracts(), st.dictionaries(keys, inner, max_size=2)
        ),
    ),
    max_leaves=5,
)


@settings(max_examples=600)
@given(anything | damaged())
def test_any_input_gives_a_sendable_contract_that_normalises_to_itself(reply):
    result = normalize(reply)
    CONTRACT.validate(result)
    assert wire(normalize(result)) == wire(result)
    assert wire(normalize(wire(result).decode())) == wire(result)


@settings(max_examples=300)
@given(anything | damaged(), st.sampled_from([True, {"type": "array"}, {"required": ["data"]}]))
def test_extract_never_raises_and_gives_nothing_when_it_refuses(reply, schema):
    result = json.loads(wire(extract(reply, schema)))
    assert result["hardwall"]["ok"] or result["output"] is None


@settings(max_examples=400)
@given(spelled(values))
def test_valid_json_reads_as_json_loads_reads_it(pair):
    result = extract(pair[1], {})
    assert result["hardwall"] == {"ok": True, "repairs": []}
    assert wire(result["output"]) == wire(json.loads(pair[1]))


WRAPPINGS = [
    lambda text: text,
    lambda text: f"Here it is:\n```json\n{text}\n```\nAnything else?",
    lambda text: f'<think>{{"status": "needs_human"</think>{text}',
    lambda text: json.dumps(text),
    lambda text: json.dumps([{"output": text}]),
]


@settings(max_examples=200)
@given(spelled(contracts()), st.lists(st.sampled_from(WRAPPINGS), max_size=3))
def test_wrapping_never_alters_a_value(pair, wrappings):
    contract, reply = pair
    for wrap in wrappings:
        reply = wrap(reply)
    assert wire(fields(normalize(reply))) == wire(contract)


@given(contracts())
def test_a_python_dict_written_out_reads_as_itself(contract):
    assert wire(fields(normalize(repr(contract)))) == wire(contract)


@given(spelled(contracts()), st.sampled_from(WRAPPINGS))
def test_a_prefix_is_accepted_only_with_every_field_whole(pair, wrap):
    contract, text = pair
    reply = wrap(text)
    for length in range(len(reply)):
        result = normalize(reply[:length])
        if result["hardwall"]["ok"]:
            assert wire(fields(result)) == wire(contract), reply[:length]
    for length in range(len(text[:-1].rstrip())):
        assert not normalize(text[:length])["hardwall"]["ok"], text[:length]


@given(contracts(), contracts(), texts)
def test_two_differing_contracts_are_never_accepted(first, second, between):
    second["summary"] += "2" + first["summary"]
    between = between.replace("think>", "")
    assert not normalize(json.dumps(first) + between + json.dumps(second))["hardwall"]["ok"]


phrases = st.lists(
    st.sampled_from(['"', '"', " ", " ", "word", "27", ",", ":", "#", ".", "]", "}", "//"]),
    max_size=9,
).map("".join)


@settings(max_examples=1000)
@given(phrases, st.sampled_from([None, 1]), st.booleans())
def test_unescaped_quotes_give_the_whole_summary_or_a_refusal(phrase, indent, last):
    summary = f"It {phrase} ends"
    contract = {"status": "resolved", "summary": "@", "data": {}, "missing": []}
    if last:
        contract["summary"] = contract.pop("summary")
    result = normalize(json.dumps(contract, indent=indent).replace("@", summary))
    assert not result["hardwall"]["ok"] or fields(result) == contract | {"summary": summary}
