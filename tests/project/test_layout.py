"""The shape of the package and of its tests."""

import re
from collections import Counter

from tests.support.replies import ROOT

PACKAGE = ROOT / "python_helpers/hardwall"
TESTS = [path for path in ROOT.glob("tests/**/*.py") if "node_modules" not in path.parts]


def test_tests_share_only_the_support_package():
    other_import = re.compile(r"^\s*(?:from|import) tests\b(?!\.support\b).*", re.M)
    found = {path.name: other_import.findall(path.read_text("utf-8")) for path in TESTS}
    assert {name: lines for name, lines in found.items() if lines} == {}
    assert not list(ROOT.glob("tests/support/**/test_*.py"))


def test_each_folder_of_tests_is_named_after_a_package():
    packages = {path.parent.name for path in PACKAGE.glob("*/__init__.py")}
    tested = {path.parent.name for path in ROOT.glob("tests/*/test_*.py")}
    assert tested - {"e2e", "project"} <= packages


def test_a_folder_can_be_taken_in_at_a_glance():
    modules = [path for path in PACKAGE.rglob("*.py") if path.name != "__init__.py"]
    sizes = Counter(path.parent for path in modules if path.parent.name != "rules")
    assert {folder: size for folder, size in sizes.items() if size > 20} == {}
