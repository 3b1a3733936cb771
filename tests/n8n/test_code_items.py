import pytest
from hypothesis import given
from hypothesis import strategies as st

from hardwall.n8n.workflows.code_items import code_gives
from hardwall.n8n.workflows.gives import Gives


def filled(*lines):
    return "\n".join(["const out = [];", *lines, "return out;"])


CODE = {
    Gives.ONE: [
        "return [{json: {a: [1, 2], b: `${x}, ${y}`}},];",
        "return {json: $json}",
        "return $input.first();",
        "const result = {};\nresult[key] = 1;\nreturn result;",
        "if (!text) return [];\n// return items;\nreturn [\n  { json }, // one, only\n];",
        "function all(x) {\n  if (x) {\n    return x.list;\n  }\n}\nreturn [{json: all(a)}];",
        "const names = rows.map(r => { return r.name; });\nreturn [{json: {names}}];",
        "try {\n  return [{json: JSON.parse(t)}];\n} catch (e) {\n  return [{json: {e}}];\n}",
        "def rows():\n    return data\nreturn [{'json': {'rows': rows()}}]",
    ],
    Gives.SAME: [
        "for (const item of $input.all()) {\n  item.json.a = 1;\n}\nreturn $input.all();",
        "return items.filter(item => {\n  return item.json.ok;\n});",
        "const all = $input.all();\nconst out = all\n  .map(f);\nreturn out;",
        filled("for (const item of $input.all()) {", "  out.push({json: item.json});", "}"),
        filled("for (let i = 0; i < items.length; i++) {", "  if (i) out.push(items[i]);", "}"),
        filled("$input.all().forEach(item => {", "  out.push(item);", "});"),
        "out = []\nfor item in _items:\n    out.append(item)\nreturn out",
    ],
    Gives.ONE_FOR_ONE: ["if (ok) {\n  return items;\n}\nreturn [{json: {}}];"],
    Gives.EACH: [
        "return items.map(item => item.json.rows).flat();",
        filled("for (const item of items) {", "  out.push(a);", "  out.push(b);", "}"),
    ],
    Gives.SEVERAL: [
        "return [first, second];",
        "const leads = [{a: 1}, {a: 2}];\nreturn leads.map(json => ({json}));",
        "try {\n  return data.items.map(f);\n} catch (e) {\n  return [{json: {e}}];\n}",
        filled(
            "for (const item of items) {", "  for (const x of item.json.a) {", "    out.push(x);"
        ),
        filled("items.forEach(item => item.json.rows.forEach(row => out.push(row)));"),
        filled("for (const [key, value] of Object.entries($json)) {", "  out.push({key});", "}"),
        "out = []\nfor row in data['rows']:\n    out.append({'json': row})\nreturn out",
    ],
    Gives.UNKNOWN: [
        "",
        "return JSON.parse($json.text);",
        "return [...a];",
        "return [{json: {}}].concat(more);",
        "return [{'json': row} for row in rows]",
        "return $json.rows;",
        "return $('Rows').all();",
        "return $('Rows').all().map(f);",
        "const { items } = $json;\nreturn items;",
        "const items = $json.items;\nreturn items;",
        "items.push({json: {}});\nreturn items;",
        "let out = {};\nif (a) out = rows;\nreturn out;",
        "if (rows.some(r => r.ok)) return rows;\nreturn [{json: {}}];",
        "function f() {\n  return 1;\n}\nif (a) {\n  return rows;\n}\nreturn [{json: {}}];",
        filled("collect(tree, out);"),
        filled("out[0] = a;", "out[1] = b;"),
        filled("for (const item of items) {", "  out.push(...item.json.rows);", "}"),
        filled("for (const item of items) {", "  out.push(a, b);", "}"),
        filled("for (const item of items) {", "  while (more()) {", "    out.push(a);"),
        filled("for (const item of items) {", "  for (const x of item.json.a) {", "  out.push(x);"),
        "const a = b;\nconst b = a;\nreturn a;",
    ],
}


@pytest.mark.parametrize(("code", "gives"), [(c, g) for g, codes in CODE.items() for c in codes])
def test_what_code_returns(code, gives):
    assert code_gives(code) is gives


@given(st.sampled_from([c for codes in CODE.values() for c in codes]), st.data())
def test_unfinished_code_gets_an_answer(code, data):
    start, end = sorted(data.draw(st.integers(0, len(code))) for _ in range(2))
    assert code_gives(code[:start] + code[end:]) in Gives
