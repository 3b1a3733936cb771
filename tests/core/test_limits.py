"""Replies and schemas at and past the limits, through each Python interface."""

import json

import pytest

from tests.support.capped import run_capped
from tests.support.extremes import BACKTRACKING, ONE_BAD_AMONG_MANY, REF_LOOP, REPLIES

LOAD = """
import json, sys
schema = json.load(open("schema.json"))
items = [json.loads(line) for line in open("replies.jsonl")]
"""
LIBRARY = "import hardwall; json.dump([hardwall.normalize(i, schema) for i in items], sys.stdout)"
SNIPPET = """
from hardwall.snippets.bundle import build_snippet
from hardwall.snippets.sandbox import run_code
results = run_code(build_snippet("normalize", schema=schema), [{"json": i} for i in items])
json.dump([item["json"] for item in results], sys.stdout)
"""
CHECK = "check --data-schema=schema.json --format=json replies.jsonl"
INTERFACES = {
    "library": ["-c", LOAD + LIBRARY],
    "snippet": ["-c", LOAD + SNIPPET],
    "command": ["-m", "hardwall", *CHECK.split()],
}
each_interface = pytest.mark.parametrize("arguments", INTERFACES.values(), ids=INTERFACES)


def normalize_capped(folder, arguments, schema, replies):
    (folder / "schema.json").write_text(json.dumps(schema))
    lines = (json.dumps({"output": reply}) + "\n" for reply, _ in replies)
    (folder / "replies.jsonl").write_text("".join(lines))
    return run_capped(folder, arguments)


@each_interface
@pytest.mark.parametrize("replies", [REPLIES, ONE_BAD_AMONG_MANY], ids=["extremes", "one bad"])
def test_each_reply_gets_its_own_verdict(tmp_path, arguments, replies):
    done = normalize_capped(tmp_path, arguments, BACKTRACKING, replies)
    assert done.stderr == ""
    results = json.loads(done.stdout)
    if isinstance(results, dict):
        results = [row["result"] for row in results["replies"]]
    assert [result["hardwall"].get("reason") for result in results] == [r for _, r in replies]


def nested_schema(levels):
    schema = {"type": "object"}
    for _ in range(levels):
        schema = {"items": schema}
    return schema


@each_interface
@pytest.mark.parametrize(
    ("schema", "named"),
    [
        (REF_LOOP, "leads back to itself"),
        (nested_schema(400), "nested"),
        ({"pattern": "((a{100}){100}){100}"}, "pattern"),
        ({"anyOf": [{"const": n} for n in range(60_000)]}, "50000 parts"),
    ],
    ids=["loop", "deep", "pattern", "wide"],
)
def test_a_schema_past_a_limit_is_refused_by_name(tmp_path, arguments, schema, named):
    done = normalize_capped(tmp_path, arguments, schema, ONE_BAD_AMONG_MANY[:1])
    assert done.returncode > 0
    assert named in done.stderr.splitlines()[-1]
