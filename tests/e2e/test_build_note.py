"""The note of a built file, as n8n's editor shows it."""

import json

from playwright.sync_api import expect

from tests.support.replies import ROOT


def test_the_checksum_is_not_shown(n8n, page):
    text = (ROOT / "examples/guarded-team.json").read_text("utf-8")
    assert "[checksum]" in text
    page.goto(f"/workflow/{n8n.client.create_workflow(json.loads(text))}")
    expect(page.get_by_text("Built by Hardwall.")).to_be_visible(timeout=30_000)
    expect(page.get_by_text("checksum").filter(visible=True)).to_have_count(0)
