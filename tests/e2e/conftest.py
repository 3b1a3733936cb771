import os
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from hardwall.n8n import nodes
from hardwall.n8n.workflow import Workflow
from scripts.pack import packed_nodes


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.path.is_relative_to(Path(__file__).parent):
            item.add_marker(pytest.mark.e2e)
    # These start an n8n of their own, which should end before the shared one starts.
    items.sort(key=lambda item: item.path.name != "test_queue.py")
    # It starts an n8n of its own, which should be gone before the session's is up.
    items.sort(key=lambda item: item.path.name != "test_plugin_wheel.py")


@pytest.fixture(scope="session")
def hardwall_packages():
    return [packed_nodes()]


@pytest.fixture(scope="session")
def n8n(hardwall_n8n):
    return hardwall_n8n


@pytest.fixture(scope="session")
def run_node(n8n):
    """Runs one node on `items` in n8n, and returns its run as the execution records it."""

    def run(node, items):
        canvas = Workflow()
        source = nodes.javascript_code("Items", "return $input.first().json.body.items;")
        steps = nodes.webhook("In", "in"), source, node
        canvas.chain(*(canvas.add(step, (200 * n, 0)) for n, step in enumerate(steps)))
        workflow = n8n.deploy(canvas.to_json(node.name))
        n8n.post(workflow, {"items": items})
        return n8n.last_execution(workflow)["data"]["resultData"]["runData"][node.name][0]

    return run


@pytest.fixture(scope="module")
def page(n8n):
    """A page of the editor, signed in, that can reach no other host."""
    on_path = filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome")))
    chromium = os.environ.get("HARDWALL_CHROMIUM") or next(on_path, None)
    if not chromium:
        pytest.skip("no Chromium on PATH, and HARDWALL_CHROMIUM is not set")
    only_loopback = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    with sync_playwright() as playwright:
        playwright.selectors.set_test_id_attribute("data-test-id")
        browser = playwright.chromium.launch(
            executable_path=chromium, args=[only_loopback, "--no-proxy-server"]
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
