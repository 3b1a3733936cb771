"""The shape of the package and of its tests."""

import re

from tests.support.replies import ROOT

TESTS = [path for path in ROOT.glob("tests/**/*.py") if "node_modules" not in path.parts]


def test_tests_share_only_the_support_package():
    other_import = re.compile(r"^\s*(?:from|import) tests\b(?!\.support\b).*", re.M)
    found = {path.name: other_import.findall(path.read_text("utf-8")) for path in TESTS}
    assert {name: lines for name, lines in found.items() if lines} == {}
    assert not list(ROOT.glob("tests/support/**/test_*.py"))
