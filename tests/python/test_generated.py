import ast

import pytest

from hardwall.snippets.bundle import build_snippet
from hardwall.snippets.catalog import SNIPPETS
from scripts.tables import tables_module
from tests.python.replies import ROOT

CORE = ROOT / "python_helpers/hardwall/core"


def test_the_tables_are_fresh():
    assert (CORE / "tables.py").read_text("utf-8") == tables_module(), "run `make generate`"


@pytest.mark.parametrize("name", SNIPPETS)
def test_the_committed_snippet_is_fresh(name):
    committed = (ROOT / f"python_helpers/paste/{name}.py").read_text("utf-8")
    assert committed == build_snippet(name), "run `make generate`"


def test_core_imports_only_itself_and_names_for_annotations():
    nodes = [node for path in CORE.rglob("*.py") for node in ast.walk(ast.parse(path.read_bytes()))]
    assert not any(isinstance(node, ast.Import) for node in nodes)
    modules = {node.module for node in nodes if isinstance(node, ast.ImportFrom)}
    assert {name for name in modules if not name.startswith("hardwall.core")} <= {
        "typing",
        "collections.abc",
    }
