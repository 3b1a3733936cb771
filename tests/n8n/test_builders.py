import subprocess
import sys

import pytest

from hardwall.n8n.builders import nodes
from hardwall.n8n.builders.clipboard import snippet_nodes
from hardwall.n8n.builders.parameters import from_ai
from hardwall.n8n.builders.workflow import Workflow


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
