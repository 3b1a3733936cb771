"""Pastes the clipboard JSON into n8n's editor, in a real browser."""

import json
import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from hardwall.n8n.clipboard import snippet_nodes
from hardwall.n8n.workflow import Workflow
from hardwall.snippets.bundle import build_snippet

CHROMIUM = next(
    filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
)
CHROMIUM = os.environ.get("HARDWALL_CHROMIUM") or CHROMIUM
pytestmark = pytest.mark.skipif(
    not CHROMIUM, reason="no Chromium on PATH, and HARDWALL_CHROMIUM is not set"
)


@pytest.fixture(scope="module")
def page(n8n):
    """A page of the editor, signed in, that can reach no other host."""
    only_loopback = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=CHROMIUM, args=[only_loopback, "--no-proxy-server"]
        )
        context = browser.new_context(
            base_url=n8n.url,
            viewport={"width": 1500, "height": 800},
            permissions=["clipboard-read", "clipboard-write"],
        )
        account = {"emailOrLdapLoginId": n8n.owner.email, "password": n8n.owner.password}
        assert context.request.post("/rest/login", data=account).ok
        yield context.new_page()
        browser.close()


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

    # The editor saves by itself after a change.
    with page.expect_response(
        lambda response: response.request.method == "PATCH" and workflow_id in response.url
    ):
        page.keyboard.press("ControlOrMeta+V")

    for node in clipboard["nodes"][1:]:
        expect(page.locator(f'[data-node-name="{node["name"]}"]').first).to_be_visible()
    for source, target in wires:
        edge = f'[data-source-node-name="{source}"][data-target-node-name="{target}"]'
        expect(page.locator(edge).first).to_be_attached()
    saved = n8n.client.workflow(workflow_id)
    assert saved["connections"] == clipboard["connections"]
    assert [node["parameters"].get("pythonCode") for node in saved["nodes"]].count(code) == 1
