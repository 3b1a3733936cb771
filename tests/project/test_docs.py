import json
import re

import pytest

from hardwall import normalize
from hardwall.core.tables import REFUSAL_SUMMARIES, REPAIR_NAMES, WALL_SUMMARIES
from tests.support.pages import blocks
from tests.support.replies import ROOT

PAGES = [ROOT / "README.md", ROOT / "examples/README.md", *sorted(ROOT.glob("docs/*.md"))]
# Examples that start n8n, and so are run by the end-to-end tests.
NEEDS_N8N = re.compile(r"start_n8n|def test_")


@pytest.mark.parametrize(
    "code",
    [
        pytest.param(code, id=f"{page.name}-{number}")
        for page in PAGES
        for number, code in enumerate(blocks(page, "python"), start=1)
        if not NEEDS_N8N.search(code)
    ],
)
def test_each_python_example_holds(code, monkeypatch):
    monkeypatch.chdir(ROOT)
    assert "assert " in code
    exec(code, {})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_each_link_leads_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.S)
    for path, heading in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if heading:
            titles = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert heading in [re.sub(r"[^\w -]", "", t).lower().replace(" ", "-") for t in titles]


def test_each_reason_and_repair_can_be_looked_up():
    page = ROOT / "docs/contract.md"
    named = set(re.findall(r"`(\w+)`", page.read_text("utf-8")))
    assert {*REFUSAL_SUMMARIES, *WALL_SUMMARIES, *REPAIR_NAMES} <= named
    [example] = blocks(page, "json")
    assert normalize(example) == json.loads(example) | {"hardwall": {"ok": True, "repairs": []}}
