import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
MANUAL = (ROOT / "docs" / "pytest.md").read_text(encoding="utf-8")
EXAMPLES = [c for c in re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL) if "def test_" in c]


@pytest.mark.parametrize("example", EXAMPLES, ids=range(len(EXAMPLES)))
def test_the_examples_of_the_manual_pass(example, hardwall_team, monkeypatch):
    monkeypatch.chdir(ROOT)
    scope = {}
    exec(example, scope)
    [test] = [value for name, value in scope.items() if name.startswith("test_")]
    test(hardwall_team)
