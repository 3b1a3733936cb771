import ast

from scripts.generate import PASTE, cloud_files, default_snippets
from scripts.tables import tables_module
from tests.support.replies import ROOT

CORE = ROOT / "python_helpers/hardwall/core"


def test_the_tables_are_fresh():
    assert (CORE / "tables.py").read_text("utf-8") == tables_module(), "run `make generate`"


def test_the_committed_snippets_are_fresh():
    committed = {path: path.read_text("utf-8") for path in PASTE.rglob("*.py")}
    assert committed == default_snippets(), "run `make generate`"


def test_the_committed_guard_workflow_is_fresh():
    committed = {path: path.read_text("utf-8") for path in PASTE.glob("*.json")}
    assert committed == cloud_files(), "run `make generate`"


def test_core_imports_only_itself_and_names_for_annotations():
    nodes = [node for path in CORE.rglob("*.py") for node in ast.walk(ast.parse(path.read_bytes()))]
    assert not any(isinstance(node, ast.Import) for node in nodes)
    modules = {node.module for node in nodes if isinstance(node, ast.ImportFrom)}
    assert {name for name in modules if not name.startswith("hardwall.core")} <= {
        "typing",
        "collections.abc",
    }
