import pytest

from hardwall.lint.catalog import RULES
from hardwall.lint.reports.reference import explain
from tests.support.lint_canvas import found
from tests.support.outlines import canvases_in


@pytest.mark.parametrize("name", RULES)
def test_the_bad_example_is_reported_and_the_good_one_is_not(name):
    bad, good = RULES[name].examples
    assert found(name, *canvases_in(bad))
    assert found(name, *canvases_in(good)) == {}
    assert all(line in explain(name) for line in [*bad.splitlines(), *good.splitlines()])
