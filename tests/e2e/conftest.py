from contextlib import ExitStack
from pathlib import Path

import pytest

from hardwall.n8n import nodes
from hardwall.n8n.workflow import Workflow
from hardwall.testing import start_n8n
from scripts.pack import packed_nodes


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.path.is_relative_to(Path(__file__).parent):
            item.add_marker(pytest.mark.e2e)


@pytest.fixture(scope="session")
def n8n(request):
    # The first start installs n8n, which must not look like a hang.
    capture = request.config.pluginmanager.getplugin("capturemanager")
    with ExitStack() as stack:
        with capture.global_and_fixture_disabled():
            instance = stack.enter_context(start_n8n(packages=[packed_nodes()]))
        yield instance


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
