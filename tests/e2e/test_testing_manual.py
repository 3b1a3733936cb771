import re
from contextlib import nullcontext
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_the_examples_of_the_manual_run(n8n, monkeypatch):
    monkeypatch.chdir(ROOT)
    monkeypatch.setattr("hardwall.testing.start_n8n", lambda: nullcontext(n8n))
    manual = (ROOT / "docs" / "testing.md").read_text(encoding="utf-8")
    examples = re.findall(r"```python\n(.*?)```", manual, re.DOTALL)
    assert examples
    for example in examples:
        exec(example, {})
