import subprocess
import sys

import pytest
import requests

from hardwall.n8n.builders import nodes
from hardwall.n8n.builders.clipboard import snippet_nodes
from hardwall.n8n.builders.parameters import from_ai
from hardwall.n8n.builders.workflow import Workflow
from hardwall.n8n.client import ApiError, Client
from hardwall.testing.server.loopback import LoopbackServer


@pytest.mark.parametrize("name", ["hard_wall", "validate", "extract"])
def test_a_snippet_that_can_refuse_comes_with_its_branch(name):
    pasted = snippet_nodes(name, "return []")
    _, code, branch, refused = pasted["nodes"]
    assert code["parameters"]["pythonCode"] == "return []"
    (condition,) = branch["parameters"]["conditions"]["conditions"]
    assert condition["leftValue"] == "={{ $json.hardwall.ok }}"
    assert pasted["connections"] == {
        code["name"]: {"main": [[{"node": branch["name"], "type": "main", "index": 0}]]},
        branch["name"]: {"main": [[], [{"node": refused["name"], "type": "main", "index": 0}]]},
    }


@pytest.mark.parametrize(
    ("per_item", "mode"), [(False, "runOnceForAllItems"), (True, "runOnceForEachItem")]
)
def test_the_normaliser_comes_alone_in_the_mode_asked_for(per_item, mode):
    _, code = snippet_nodes("normalize", "return []", per_item=per_item)["nodes"]
    assert code["parameters"]["mode"] == mode


def test_the_clipboard_does_not_load_the_http_client():
    check = "import sys, hardwall.n8n.builders.clipboard; print('requests' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", check], text=True) == "False\n"


def test_a_description_cannot_end_its_expression():
    assert from_ai("task", 'Say "hi"\n}}} {{ 1').template == (
        r'{{ $fromAI("task", "Say \"hi\" } } } {{ 1", "string") }}'
    )


def test_wiring_mistakes_are_named():
    canvas = Workflow()
    first = canvas.add(nodes.no_op("A"), (0, 0))
    with pytest.raises(ValueError, match="already has a node named 'A'"):
        canvas.add(first, (0, 0))
    with pytest.raises(ValueError, match="Add the node 'B'"):
        canvas.connect(first, nodes.no_op("B"))


@pytest.mark.parametrize(
    "answer", [(200, "{}"), (400, '{"message": "It has no node to start the workflow"}')]
)
def test_an_older_n8n_is_asked_to_activate_where_it_cannot_publish(answer):
    asked = []

    class Older(LoopbackServer):
        def respond(self, path, body):
            asked.append(path.rpartition("/")[2])
            status, text = answer if path.endswith("/activate") else (405, "{}")
            return status, "application/json", text

    with Older() as server, requests.Session() as session:
        session.trust_env = False
        Client(server.origin, "made-up-key", session).publish("1")
    assert asked == ["publish", "activate"]


def test_a_damaged_api_key_is_not_repeated():
    with pytest.raises(ApiError) as caught:
        Client("http://127.0.0.1", "made-up-key\n")
    assert "made-up-key" not in str(caught.value)
