import json
from functools import partial

from hypothesis import given, settings
from hypothesis import strategies as st

from hardwall import extract, normalize
from hardwall.core.extractor import extractor
from hardwall.core.normalizer import normalizer
from hardwall.core.parser import read_value
from tests.support.replies import CONTRACT, contracts, damaged, fields, spelled, texts, values, wire

read_exactly = partial(read_value, in_n8n=False)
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
    for result in extract(pair[1], {}), extractor({}, read=read_exactly)(pair[1]):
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


PASSAGES = [
    *["I cannot say that it failed.", "See [1] and [the guide](x).", "Use {name} or {{ id }}."],
    *['```json\n{"status": "ok", "summary": "x"}\n```', '```json\n{"error": "x", ...}\n```'],
    *["```js\nreturn { status, data: [1, };\n```", "> {\n> a: 1", 'An open ["bracket', "- [ ] Do"],
    *["The `<think>` tag.", "p { color: #333 }", '{"name": "a", "arguments": {}}', "Día 1 🎉"],
]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(PASSAGES), max_size=6), spelled(contracts()), st.booleans())
def test_an_article_before_the_contract_is_kept_whole(passages, pair, is_fenced):
    contract, written = pair
    article = "\n\n".join(["# Title", *passages])
    result = normalize(f"{article}\n\n" + (f"```json\n{written}\n```" if is_fenced else written))
    assert wire(fields(result)) == wire(contract)
    assert result["hardwall"]["text"] == article
    assert normalize(result) == result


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


numbers = st.from_regex(
    r"-?(0|[1-9][0-9]{0,22})(\.[0-9]{1,22})?([eE][+-]?[0-9]{1,3})?", fullmatch=True
)
odd_members = st.sampled_from(['"a": 1, "a": 2', '"a": 1, "a": "\\u003a"', '"a": "\\ud83c"'])


@settings(max_examples=400)
@given(
    damaged()
    | spelled(contracts()).map(lambda pair: pair[1])
    | (numbers.map('"n": {}'.format) | odd_members).map(
        lambda members: f'{{"status": "resolved", "summary": "S", "data": {{{members}}}}}'
    )
)
def test_orjson_changes_no_answer(reply):
    plain = normalizer(read=read_exactly)
    assert wire(normalize(reply)) == wire(plain(reply))
