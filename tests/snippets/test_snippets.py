import ast
import json
import subprocess
import sys
import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hardwall import check_attempt, validate
from hardwall.core.extractor import extractor
from hardwall.core.normalizer import normalizer
from hardwall.snippets.bundle import build_snippet
from hardwall.snippets.catalog import SNIPPETS
from hardwall.snippets.linker import outside_names
from hardwall.snippets.sandbox import DENIED_BUILTINS, SandboxError, find_violations, run_code
from tests.support.replies import DONE, ROOT, cases, texts, values

each_snippet = pytest.mark.parametrize("name", SNIPPETS)
SMALL_SCHEMA = {"type": "object", "properties": {"n": {"type": "integer"}}}


def pasted(name):
    return (ROOT / f"python_helpers/paste/{name}.py").read_text("utf-8")


def run(code, *inputs):
    return [item["json"] for item in run_code(code, [{"json": fields} for fields in inputs])]


def with_setting(code, name, source):
    """The snippet as a user would have it after typing over a setting."""
    [setting] = [
        node for node in ast.parse(code).body if ast.unparse(node).startswith(f"{name} = ")
    ]
    lines = code.split("\n")
    lines[setting.lineno - 1 : setting.end_lineno] = [f"{name} = {source}"]
    return "\n".join(lines)


def variants():
    for name in SNIPPETS:
        yield pytest.param(pasted(name), id=name)
        if name != "hard_wall":
            yield pytest.param(build_snippet(name, schema=SMALL_SCHEMA), id=f"{name} with a schema")
            yield pytest.param(build_snippet(name, example={"n": 1}), id=f"{name} with an example")
            yield pytest.param(pasted(f"full/{name}"), id=f"full {name}")


@pytest.mark.parametrize("code", list(variants()))
def test_a_snippet_uses_nothing_the_sandbox_lacks_even_on_rare_paths(code):
    assert find_violations(code) == []
    assert not any(
        isinstance(node, ast.ClassDef | ast.Global) for node in ast.walk(ast.parse(code))
    )
    wrapped = "def run(_items):\n" + textwrap.indent(code, "    ")
    assert outside_names(wrapped) <= set(__builtins__) - set(DENIED_BUILTINS)


@pytest.mark.parametrize("code", list(variants()))
def test_a_snippet_carries_nothing_it_cannot_reach(code):
    body = ast.parse(code).body
    statements = [node for node in body if isinstance(node, ast.FunctionDef | ast.Assign)]
    defined = {
        node.name if isinstance(node, ast.FunctionDef) else ast.unparse(node.targets[0]): node
        for node in statements
    }
    reached, pending = set(), [node for node in body if node not in statements]
    while pending:
        used = {node.id for node in ast.walk(pending.pop()) if isinstance(node, ast.Name)}
        pending += [defined[name] for name in used - reached if name in defined]
        reached |= used
    assert set(defined) - reached <= {"(true, false, null)"}


@each_snippet
def test_a_snippet_passes_ruff_as_n8n_wraps_it(name):
    wrapped = "def run(_items):\n" + textwrap.indent(pasted(name), "    ")
    # true, false and null are there for the user.
    command = ["check", "--isolated", "--select=F,B", "--ignore=F841", "-"]
    ruff = subprocess.run(
        [sys.executable, "-m", "ruff", *command], input=wrapped.encode(), capture_output=True
    )
    assert ruff.returncode == 0, ruff.stdout.decode()


@pytest.mark.parametrize("per_item", [False, True])
def test_the_older_python_of_n8n_1_is_told_what_to_choose(per_item):
    body = textwrap.indent(build_snippet("hard_wall", per_item=per_item), "  ")
    with pytest.raises(TypeError, match=r"Language to Python \(Native\)"):
        exec(f"def main():\n{body}\nmain()", {"_items": print, "_item": print})


@pytest.mark.parametrize(
    ("name", "limit"), [("hard_wall", 100), ("validate", 850), ("normalize", 1700)]
)
def test_a_default_snippet_stays_short(name, limit):
    assert len(pasted(name).splitlines()) < limit


@each_snippet
@pytest.mark.parametrize("per_item", [False, True])
def test_one_item_comes_out_for_each_with_its_link_and_files(name, per_item):
    files = {"receipt": {"data": "aGk=", "mimeType": "text/plain"}}
    items = [
        {"json": {"task": "Half \ud83c", "\ud83c": 1}, "pairedItem": {"item": 7}},
        {"json": {}, "binary": files},
        {"json": {"error": "Timed out", "json": 1, "index": 2}},
        {"json": DONE},
    ]
    results = run_code(build_snippet(name, per_item=per_item), items, per_item=per_item)
    assert [item["pairedItem"] for item in results] == [{"item": index} for index in range(4)]
    assert [item.get("binary") for item in results] == [None, files, None, None]
    assert all(isinstance(item["json"]["hardwall"]["ok"], bool) for item in results)


def test_the_pasted_normaliser_and_wall_answer_as_the_library_does():
    items = [{"output": case["reply"]} for case in cases("recovered") + cases("refused")]
    assert run(pasted("normalize"), *items) == list(map(normalizer(), items))
    assert run(pasted("full/normalize"), *items) == list(map(normalizer(), items))
    extract = extractor({"type": "object"})
    assert run(pasted("extract"), *items) == list(map(extract, items))
    tasks = [case["item"] for case in cases("wall")]
    assert run(pasted("hard_wall"), *tasks) == list(map(check_attempt, tasks))


def test_validate_checks_the_contract_and_changes_nothing():
    forged = DONE | {"missing": ["id"], "hardwall": {"ok": True}}
    valid, invalid = run(pasted("validate"), DONE, forged)
    assert valid == DONE | {"hardwall": {"ok": True, "repairs": []}}
    assert invalid["missing"] == ["id"]
    assert [violation["path"] for violation in invalid["hardwall"]["violations"]] == ["missing"]
    assert invalid["hardwall"]["ok"] is False


def test_a_field_setting_picks_the_value():
    code = build_snippet("validate", schema={"type": ["integer", "null"]}, field="n")
    results = run(code, {"n": 1, "other": "x"}, {"n": "1"}, {})
    assert [result["hardwall"]["ok"] for result in results] == [True, False, False]


def test_a_reply_field_never_hides_what_happened():
    code = build_snippet("normalize", field="body.reply")
    text = json.dumps(DONE)
    done, failed, cut, absent = run(
        code,
        {"body": {"reply": text}, "text": "{", "status": "in_progress"},
        {"error": "Timed out"},
        {"body": {"reply": text[:-1]}, "finish_reason": "length"},
        {"output": "Sent."},
    )
    reasons = [result["hardwall"].get("reason") for result in (done, failed, cut, absent)]
    assert reasons == [None, "agent_error", "truncated", "field_not_found"]
    assert absent["hardwall"]["raw"] == 'No field "body.reply" in {"output": "Sent."}'
    assert run(code, done, absent) == [done, absent]


def test_settings_can_be_edited_in_place():
    schema = r'{"properties": {"sku": {"pattern": "^K-\\d$"}}, "additionalProperties": false}'
    code = with_setting(
        with_setting(pasted("full/normalize"), "DATA_SCHEMA", schema), "LANGUAGE", '"es"'
    )
    good, bad = run(code, DONE, DONE | {"data": {"sku": "L-8"}})
    assert good["hardwall"]["ok"]
    assert bad["summary"].startswith("Los datos")
    wall = with_setting(with_setting(pasted("hard_wall"), "MAX_ATTEMPTS", 3), "REQUIRED", '["id"]')
    results = run(wall, {"task": "x", "attempt": 3, "id": 1}, {"task": "x"})
    assert [result.get("missing") for result in results] == [None, ["id"]]


def test_a_broken_schema_fails_the_node_and_is_named():
    with pytest.raises(SandboxError, match="text"):
        run(with_setting(pasted("validate"), "SCHEMA", '{"type": "text"}'), {})


def test_a_snippet_built_for_a_schema_is_shorter_and_refuses_what_it_left_out():
    code = build_snippet("validate", schema=SMALL_SCHEMA)
    assert len(code) < len(pasted("full/validate")) / 2
    with pytest.raises(SandboxError, match="pattern"):
        run(with_setting(code, "SCHEMA", '{"pattern": "a"}'), {})


@pytest.mark.parametrize(
    ("name", "setting"),
    [("validate", "SCHEMA"), ("extract", "SCHEMA"), ("normalize", "DATA_SCHEMA")],
)
def test_what_a_default_snippet_lacks_names_the_file_that_has_it(name, setting):
    schema = '{"properties": {"status": {"pattern": "^r"}}}'
    with pytest.raises(SandboxError, match=f"Paste python_helpers/paste/full/{name}.py"):
        run(with_setting(pasted(name), setting, schema), DONE)
    [result] = run(with_setting(pasted(f"full/{name}"), setting, schema), DONE)
    assert result["hardwall"]["ok"]


def test_a_format_needs_the_full_snippet_only_when_it_is_checked():
    code = with_setting(pasted("validate"), "SCHEMA", '{"properties": {"at": {"format": "date"}}}')
    assert run(code, {"at": "soon"})[0]["hardwall"]["ok"]
    with pytest.raises(SandboxError, match=r"full/validate\.py"):
        run(with_setting(code, "CHECK_FORMATS", True), {})


def test_a_field_named_like_a_keyword_brings_no_code():
    named = {"type": "object", "properties": {"pattern": {"type": "integer"}}}
    lengths = {build_snippet("validate", schema=s).count("\n") for s in (named, SMALL_SCHEMA)}
    assert len(lengths) == 1


@pytest.mark.parametrize(
    ("name", "setting"),
    [("validate", "EXAMPLE"), ("extract", "EXAMPLE"), ("full/normalize", "DATA_EXAMPLE")],
)
def test_an_example_takes_the_place_of_the_schema(name, setting):
    typed = with_setting(pasted(name), setting, '{"paid": true}')
    built = build_snippet(name.removeprefix("full/"), example={"paid": True})
    items = [{"paid": False}, {"paid": 3}]
    if setting == "DATA_EXAMPLE":
        items = [DONE | {"data": data} for data in items]
    for code in typed, built:
        assert [result["hardwall"]["ok"] for result in run(code, *items)] == [True, False]


hostile = st.sampled_from(
    ["obj", "__class__", "{a.obj}", "{x[__name__]}", '"""', "\u2028", "\x85", "\\", "\x00", "a\nb"]
)


@settings(max_examples=25)
@given(hostile | texts, hostile | values)
def test_any_text_in_a_schema_stays_text(key, constant):
    schema = {"required": [key], "properties": {key: {"const": constant}}}
    items = [{key: constant}, {key: [constant]}, {}]
    results = run(build_snippet("validate", schema=schema), *items)
    assert [result["hardwall"].get("violations", []) for result in results] == [
        validate(item, schema) for item in items
    ]


@pytest.mark.parametrize("draft", ["draft2020-12", "draft7"])
def test_a_snippet_built_for_each_schema_of_the_suite_keeps_what_it_needs(shared, draft):
    for path in sorted((shared / "json-schema-suite" / draft).glob("*.json")):
        group = json.loads(path.read_text("utf-8"))[-1]
        try:
            expected = [not validate(test["data"], group["schema"]) for test in group["tests"]]
        except ValueError:
            continue
        code = build_snippet("validate", schema=group["schema"], field="value")
        results = run(code, *({"value": test["data"]} for test in group["tests"]))
        assert [result["hardwall"]["ok"] for result in results] == expected, path.name


@pytest.mark.parametrize(
    ("name", "options", "named"),
    [
        ("walls", {}, "hard_wall, normalize"),
        ("hard_wall", {"schema": {}}, "no setting schema"),
        ("hard_wall", {"max_attempts": 0}, "Max attempts"),
        ("normalize", {"language": "fr"}, "language"),
        ("extract", {"schema": {"properties": {"a": {"minimum": "1"}}}}, "properties.a.minimum"),
        ("extract", {"schema": {"name": "x", "schema": {}}}, 'the part under "schema"'),
        ("extract", {"schema": {"order_id": "1", "title": "Lamp"}}, "give it as the example"),
        ("extract", {"schema": {}, "example": {"a": 1}}, "not both"),
        ("extract", {"example": "Lima"}, "an object or a list"),
        ("extract", {"schema": {"pattern": "(a)\\1"}}, "back-reference"),
    ],
)
def test_a_bad_option_is_named(name, options, named):
    with pytest.raises(ValueError, match=named):
        build_snippet(name, **options)
