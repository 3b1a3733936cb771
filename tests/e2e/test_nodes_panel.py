"""Finds each community node in the editor's panel, in a real browser."""

import pytest
from playwright.sync_api import expect

from hardwall.n8n.builders.workflow import Workflow


@pytest.mark.parametrize(
    ("name", "action", "parameter"),
    [
        ("Contract Gate", "Normalize a reply into the contract", "Input Field"),
        ("Hard Wall", "Add to workflow", "Max Attempts"),
        ("Delegation Guard", "Add to workflow", "Mode"),
    ],
)
def test_a_node_is_found_by_name_and_opens(n8n, page, tmp_path, name, action, parameter):
    page.goto(f"/workflow/{n8n.client.create_workflow(Workflow().to_json(name))}")
    expect(page.get_by_text("Add first step")).to_be_visible(timeout=60_000)
    page.get_by_test_id("node-creator-plus-button").click()
    page.get_by_test_id("node-creator-search-bar").fill(name)
    entry = page.get_by_test_id("item-iterator-item").filter(has=page.get_by_text(name, exact=True))
    expect(entry.locator("img").first).not_to_have_js_property("naturalWidth", 0)
    page.screenshot(path=tmp_path / "panel.png")
    entry.click()
    page.get_by_text(action).click()
    parameters = page.get_by_test_id("node-parameters")
    expect(parameters.get_by_text(parameter, exact=True)).to_be_visible()
    page.screenshot(path=tmp_path / "parameters.png")
