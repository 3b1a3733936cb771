import json

import pytest

from hardwall.n8n.builders.workflow import Node
from tests.support.extremes import BACKTRACKING, ONE_BAD_AMONG_MANY, REF_LOOP, REPLIES


def gate(schema):
    return Node("Gate", "n8n-nodes-hardwall.contractGate", 1, {"dataSchema": json.dumps(schema)})


@pytest.mark.parametrize("replies", [REPLIES, ONE_BAD_AMONG_MANY], ids=["extremes", "one bad"])
def test_each_reply_gets_its_own_verdict(run_node, replies):
    run = run_node(gate(BACKTRACKING), [{"json": {"output": reply}} for reply, _ in replies])
    reasons = {
        item["pairedItem"]["item"]: item["json"]["hardwall"].get("reason")
        for output in run["data"]["main"]
        for item in output
    }
    assert reasons == {index: reason for index, (_, reason) in enumerate(replies)}


def test_a_reference_loop_fails_the_node_by_name(run_node):
    run = run_node(gate(REF_LOOP), [{"json": {}}])
    assert "leads back to itself" in run["error"]["message"]
