"""Input at and past the limits, with the answer that every interface must give."""

import json

from tests.support.replies import DONE

TEXT = json.dumps(DONE)
BACKTRACKING = {"properties": {"sku": {"pattern": "^(a+)+$|^K-8$"}}}
REF_LOOP = {"$defs": {"a": {"$ref": "#/$defs/b"}, "b": {"$ref": "#/$defs/a"}}, "$ref": "#/$defs/a"}


def with_data(text):
    return TEXT.replace('{"sku": "K-8"}', text)


# Each reply with its reason under the data schema BACKTRACKING, or None if it is accepted.
REPLIES = [
    ("x" * 6_000_000, "too_large"),
    (with_data('{"a":' * 100_000), "too_deep"),
    ("[" * 1_000_000, "too_deep"),
    ("{" * 500_000, "too_deep"),
    ('"' * 500_000, "prose"),
    ('{"summary": "' + '7", ' * 100_000, "truncated"),
    ("<think>{</think>" * 50_000, "reasoning_only"),
    (with_data(json.dumps({"sku": "a" * 200_000 + "!"})), "invalid_data"),
    (with_data('{"n": 1' + "0" * 100_000 + "}"), "bad_number"),
    (with_data('{"n": 1e99999}'), "bad_number"),
    (with_data('{"__proto__": {"sku": 1}, "constructor": null}'), None),
    (with_data(json.dumps({"rows": [{"n": n} for n in range(100_000)]})), None),
]
ONE_BAD_AMONG_MANY = [
    (TEXT[:40], "truncated") if n == 6_789 else (TEXT, None) for n in range(10_000)
]
