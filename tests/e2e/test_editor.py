"""Pastes the clipboard JSON into n8n's editor, in a real browser."""

import json

import pytest
from playwright.sync_api import expect

from hardwall.n8n.builders.clipboard import snippet_nodes
from hardwall.n8n.builders.workflow import Workflow
from hardwall.snippets.bundle import build_snippet
from tests.support.older_n8n import IS_EARLY


@pytest.mark.parametrize(
    ("name", "wires"),
    [("hard_wall", [("Hard Wall", "Proceed?"), ("Proceed?", "Refused")]), ("normalize", [])],
)
def test_pasted_nodes_arrive_wired_with_their_code(n8n, page, name, wires):
    code = build_snippet(name)
    clipboard = snippet_nodes(name, code)
    workflow_id = n8n.client.create_workflow(Workflow().to_json("Paste here"))
    page.goto(f"/workflow/{workflow_id}")
    expect(page.get_by_text("Add first step")).to_be_visible(timeout=60_000)
    page.evaluate("text => navigator.clipboard.writeText(text)", json.dumps(clipboard))

    with page.expect_response(
        lambda response: response.request.method == "PATCH" and workflow_id in response.url
    ):
        page.keyboard.press("ControlOrMeta+V")
        # A later editor saves by itself after a change.
        if IS_EARLY:
            expect(page.locator(".vue-flow__node")).to_have_count(len(clipboard["nodes"]))
            page.keyboard.press("ControlOrMeta+S")

    for node in clipboard["nodes"][1:]:
        expect(page.locator(f'[data-node-name="{node["name"]}"]').first).to_be_visible()
    for source, target in wires:
        edge = f'[data-source-node-name="{source}"][data-target-node-name="{target}"]'
        expect(page.locator(edge).first).to_be_attached()
    saved = n8n.client.workflow(workflow_id)
    assert saved["connections"] == clipboard["connections"]
    assert [node["parameters"].get("pythonCode") for node in saved["nodes"]].count(code) == 1
