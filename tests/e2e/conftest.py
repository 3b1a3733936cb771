import copy
from pathlib import Path

import pytest

from hardwall.n8n.builders import ai_nodes, nodes
from hardwall.n8n.builders.workflow import Workflow
from hardwall.n8n.client import Client
from scripts.pack import packed_nodes
from tests.support.browser import chromium
from tests.support.older_n8n import LACKS_AGENT_3_1, marker_for


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.path.is_relative_to(Path(__file__).parent):
            item.add_marker(pytest.mark.e2e)
            if marker := marker_for(item.name):
                item.add_marker(marker)
    # Each starts an n8n of its own, which should be gone before the session's is up.
    items.sort(key=lambda item: item.path.name not in ("test_plugin_wheel.py", "test_queue.py"))


@pytest.fixture(scope="session", autouse=True)
def create_unchanged():
    """`Client.create_workflow` as users have it.

    For every other caller in an n8n that lacks them, AI Agent 3 stands in for 3.1, and AI Agent
    Tool 2.2 for 3.
    """
    newest = {ai_nodes.AGENT: 3, ai_nodes.AGENT_TOOL: 2.2}
    create, update = Client.create_workflow, Client.update_workflow

    def lowered(workflow):
        workflow = copy.deepcopy(workflow)
        for node in workflow["nodes"]:
            if node["type"] in newest:
                node["typeVersion"] = min(node["typeVersion"], newest[node["type"]])
        return workflow

    with pytest.MonkeyPatch.context() as patch:
        if LACKS_AGENT_3_1:
            patch.setattr(Client, "create_workflow", lambda c, w: create(c, lowered(w)))
            patch.setattr(Client, "update_workflow", lambda c, id, w: update(c, id, lowered(w)))
        yield create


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
    with chromium() as browser:
        context = browser.new_context(
            base_url=n8n.url,
            viewport={"width": 1500, "height": 800},
            permissions=["clipboard-read", "clipboard-write"],
        )
        account = {"emailOrLdapLoginId": n8n.owner.email, "password": n8n.owner.password}
        assert context.request.post("/rest/login", data=account).ok
        yield context.new_page()
