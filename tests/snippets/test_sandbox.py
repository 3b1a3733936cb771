import pytest

from hardwall.snippets.sandbox import (
    DENIED_BUILTINS,
    CodeFailedError,
    CodeRefusedError,
    SandboxError,
    execute,
    find_violations,
    run_code,
)
from hardwall.snippets.sandbox_rules import literal_is_refused

ONE = [{"json": {"n": 1}}]
THREE = [{"json": {"n": n}} for n in (1, 2, 3)]
FILE = {"file": {"data": "aGk=", "mimeType": "text/plain"}}


def value_of(expression):
    return run_code(f"return {{'value': {expression}}}", ONE)[0]["json"]["value"]


@pytest.mark.parametrize(
    ("code", "said"),
    [
        ("import json", "import"),
        ("from . import x", "import"),
        ("from __future__ import annotations", "import"),
        ("__import__('o' + 's')", "import"),
        ("x = __name__", "__name__"),
        ("def __spec__(): pass", "__spec__"),
        ("f = lambda __loader__: 1", "__loader__"),
        ("global __builtins__", "__builtins__"),
        ("x.obj", "obj"),
        ("x.__class__", "__class__"),
        ("x._a__b", "_a__b"),
        ("x = {'obj': 1}", "obj"),
        ("x = 'o' + 'b' + 'j'", "obj"),
        ("x = 'o' 'bj'", "obj"),
        ("x = f'{y}obj'", "obj"),
        ("x = 'see {a.obj}'", "obj"),
        ("f = '{}'.format", "format"),
        ("match x:\n case int(y): pass", "positional"),
        ("match x:\n case Exception(obj=y): pass", "obj"),
        ("x = (", "not valid Python"),
        ("x = '\ud800'", "surrogate"),
    ],
    ids=ascii,
)
def test_static_rules_refuse(code, said):
    (violation,) = find_violations(code)
    assert said in violation.message


@pytest.mark.parametrize(
    "code",
    [
        "obj = type = input = 1",
        "x = 'object', 'an obj', b'obj', '{obj}'",
        "x = ''.join(['o', 'bj'])",
        "f.__name__, x._a, x.__len__()",
        "'{}'.format(1), format(1), f'{1}', '%s' % 1",
        "match x:\n case int() as y: pass",
        "class A: pass",
        "return 1",
    ],
)
def test_static_rules_allow(code):
    assert find_violations(code) == []


def test_dead_code_is_refused_with_every_line():
    with pytest.raises(CodeRefusedError, match=r"Line 3: .*\nLine 4: ") as caught:
        run_code("return []\nif False:\n    import re\n    x.obj", ONE)
    assert [violation.line for violation in caught.value.violations] == [3, 4]


@pytest.mark.parametrize("text", ["obj", "__name__", "{a[obj]}", "{a['f_back']}", "{a:{b.obj}}"])
def test_refused_literals(text):
    assert literal_is_refused(text)


@pytest.mark.parametrize("text", ["", "Obj", "a.obj", "{a.object}", "{{a.obj}}", "{a.obj} {"])
def test_allowed_literals(text):
    assert not literal_is_refused(text)


@pytest.mark.parametrize("name", sorted(DENIED_BUILTINS))
def test_a_denied_builtin_fails_only_when_reached(name):
    assert run_code(f"if False:\n    {name}\nreturn []", ONE) == []
    with pytest.raises(CodeFailedError, match=name):
        run_code(f"return [{name}]", ONE)


@pytest.mark.parametrize(
    ("code", "said"),
    [
        ("class A: pass", "__build_class__"),
        ("load = __import__\nload('os')", "not allowed"),
        ("print(1, end='')", "end"),
        ("# only a comment", "indented block"),
        ("await x", "await"),
        ("_items = _items[:1]", "_items"),
        ("x = 1\ndef f():\n    global x\n    return x\nf()", "'x' is not defined"),
        ("def f(x: object): pass", "object"),
        ("return _item", "_item"),
        ("raise SystemExit('stop')", "stop"),
        ("return {}['x']", "^'x'$"),
        ("return {(1, 2): 3}", "keys must be"),
        ("return {'text': chr(0xD800)}", "surrogates"),
    ],
)
def test_run_time_failures(code, said):
    with pytest.raises(CodeFailedError, match=said):
        run_code(code, ONE)


@pytest.mark.parametrize("number", ["nan", "inf", "-inf"])
def test_a_number_that_json_lacks_is_an_error(number):
    with pytest.raises(SandboxError, match="hang"):
        value_of(f"float('{number}')")


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("'''a\nb\n\nc'''", "a\n    b\n\n    c"),
        ("(1, {2}, b'x')", [1, "{2}", "b'x'"]),
        ("{1: 'a', None: 'b'}", {"1": "a", "null": "b"}),
        ("[1.0, 0.5, 2**53 + 1, 10**21, 10**400]", [1, 0.5, 2**53, 1e21, None]),
        ("'ñ😀'", "ñ😀"),
        ("_query", None),
    ],
)
def test_values_arrive_as_in_n8n(expression, expected):
    assert repr(value_of(expression)) == repr(expected)


def test_input_is_a_linked_copy():
    items = [{"json": {"n": 1.0}}]
    code = "seen = repr(_items)\n_items[0]['json'].clear()\nreturn {'seen': seen}"
    assert run_code(code, items)[0]["json"] == {
        "seen": "[{'json': {'n': 1}, 'pairedItem': {'item': 0}}]"
    }
    assert items == [{"json": {"n": 1.0}}]


@pytest.mark.parametrize(
    ("returned", "expected"),
    [
        ("[{'json': {'a': 1}}]", {"json": {"a": 1}}),
        ("[{'a': 1}]", {"json": {"a": 1}}),
        ("{'a': 1, 'error': 'x'}", {"json": {"a": 1, "error": "x"}}),
        ("{'json': {}}", {"json": {}}),
        ("[{'error': 'x'}]", {"json": {"error": "x"}}),
        (f"[{{'binary': {FILE}}}]", {"json": {}, "binary": FILE}),
    ],
)
def test_accepted_shapes(returned, expected):
    assert run_code(f"return {returned}", ONE) == [{**expected, "pairedItem": {"item": 0}}]


@pytest.mark.parametrize(
    "returned",
    [
        "None",
        "'text'",
        "[1]",
        "[{'ok': False, 'error': 'x'}]",
        "[{'json': {}}, {'a': 1}]",
        "[{'json': {}}, {}]",
        "[{'json': []}]",
        "[{'json': {}, 'binary': None}]",
    ],
)
def test_refused_shapes(returned):
    with pytest.raises(SandboxError, match="return"):
        run_code(f"return {returned}", ONE)


@pytest.mark.parametrize(
    ("items", "outputs", "links"),
    [(ONE, 2, [0, 0]), (THREE, 3, [0, 1, 2]), (THREE, 1, [0]), (THREE, 2, [None, None])],
)
def test_missing_links_are_filled_only_where_obvious(items, outputs, links):
    emitted = run_code(f"return [{{'a': 1}}] * {outputs}", items)
    assert [item.get("pairedItem", {}).get("item") for item in emitted] == links


def test_per_item_drops_none_and_sets_its_own_links():
    code = (
        "if _item['json']['n'] == 2:\n    return None\n"
        f"return {{'json': _item['json'], 'binary': {FILE}, 'pairedItem': 9, 'other': 1}}"
    )
    assert run_code(code, THREE, per_item=True) == [
        {"json": {"n": 1}, "binary": FILE, "pairedItem": {"item": 0}},
        {"json": {"n": 3}, "binary": FILE, "pairedItem": {"item": 2}},
    ]


def test_per_item_wraps_any_plain_dict():
    (item,) = run_code("return {'error': 'x', 'ok': False}", ONE, per_item=True)
    assert item["json"] == {"error": "x", "ok": False}


@pytest.mark.parametrize(("code", "said"), [("return [{}]", "not a dict"), ("_items", "_items")])
def test_per_item_failures(code, said):
    with pytest.raises(SandboxError, match=said):
        run_code(code, ONE, per_item=True)


def test_a_code_tool_gets_its_query():
    assert execute("return _query['id'] + str(_items)", [], query={"id": "A"}) == "A[]"
