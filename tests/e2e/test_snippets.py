"""The snippets in real n8n: the committed files, and their per-item variants."""

from pathlib import Path

import pytest

from hardwall.n8n.builders import nodes
from hardwall.snippets.bundle import build_snippet
from tests.support.items import CONTRACT, FENCED, with_file

PASTE = Path(__file__).parents[2] / "python_helpers" / "paste"
GOOD_AND_BAD = {
    "hard_wall": ({"task": "Señal 😀"}, {"task": "Again", "attempt": 3}),
    "validate": (CONTRACT, {"status": 5}),
    "normalize": ({"output": FENCED}, {"error": "The provider is down."}),
    "extract": ({"output": FENCED}, {"output": "No JSON here."}),
}


@pytest.mark.parametrize("per_item", [False, True], ids=["all items", "per item"])
@pytest.mark.parametrize("name", GOOD_AND_BAD)
def test_each_input_gives_one_linked_item_with_its_file(run_node, name, per_item):
    committed = (PASTE / f"{name}.py").read_text(encoding="utf-8")
    code = build_snippet(name, per_item=True) if per_item else committed
    good, bad = GOOD_AND_BAD[name]
    items = [with_file(good, "first"), with_file(bad, "second"), {"json": good}]
    (emitted,) = run_node(nodes.python_code(name, code, per_item=per_item), items)["data"]["main"]
    assert [item["json"]["hardwall"]["ok"] for item in emitted] == [True, False, True]
    assert [item["pairedItem"] for item in emitted] == [{"item": n} for n in range(3)]
    assert [item.get("binary") for item in emitted] == [item.get("binary") for item in items]


@pytest.mark.parametrize("name", ["validate", "normalize", "extract"])
def test_a_full_snippet_runs(run_node, name):
    code = (PASTE / f"full/{name}.py").read_text(encoding="utf-8")
    items = [{"json": fields} for fields in GOOD_AND_BAD[name]]
    (emitted,) = run_node(nodes.python_code(name, code), items)["data"]["main"]
    assert [item["json"]["hardwall"]["ok"] for item in emitted] == [True, False]


def test_a_schema_with_a_blocked_word_as_a_key_gets_through(run_node):
    schema = {"type": "object", "required": ["obj"], "properties": {"obj": {"type": "integer"}}}
    node = nodes.python_code("Validate", build_snippet("validate", schema=schema))
    (emitted,) = run_node(node, [{"json": {"obj": 1}}, {"json": {"obj": "1"}}])["data"]["main"]
    assert [item["json"]["hardwall"]["ok"] for item in emitted] == [True, False]
