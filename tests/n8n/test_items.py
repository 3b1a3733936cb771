import pytest

from hardwall.n8n.workflows.graph import Graph
from hardwall.n8n.workflows.items import ItemFlow
from tests.support.flows import AS_TEXT, BY_POSITION
from tests.support.lint_canvas import AI, BASE, Canvas

SPLIT = "splitOut", {}
FIRST_MATCH = {"returnFirstMatch": True}


def supply(*steps, trigger=None):
    """Each step is a kind and its parameters, and perhaps the output by which it is left."""
    canvas = Canvas()
    last, output = canvas.add("Start", BASE + trigger) if trigger else canvas.chat(), 0
    for number, (kind, parameters, *leaving) in enumerate(steps):
        settings = {key: parameters[key] for key in parameters.keys() & {"executeOnce", "disabled"}}
        last = canvas.step(f"N{number}", kind, last, parameters, 3, output, **settings)
        output = sum(leaving)
    canvas.agent("A", last, output=output)
    graph = Graph(canvas.json)
    flow, agent = ItemFlow(graph), graph.node("A")
    assert not (flow.batch_origin(agent) and flow.gets_one(agent))
    return "several" if flow.batch_origin(agent) else "one" if flow.gets_one(agent) else "unknown"


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ([], "one"),
        ([("set", {}), ("if", {}, 1)], "one"),
        ([("httpRequest", {})], "unknown"),
        ([SPLIT, ("httpRequest", {}), ("filter", {})], "several"),
        ([SPLIT, ("aggregate", {})], "one"),
        ([SPLIT, ("aggregate", {"disabled": True})], "several"),
        ([SPLIT, ("limit", {})], "one"),
        ([SPLIT, ("limit", {"maxItems": 5})], "several"),
        ([SPLIT, ("set", {"executeOnce": True})], "one"),
        ([SPLIT, ("splitInBatches", {}, 1)], "one"),
        ([SPLIT, ("splitInBatches", {}, 0)], "several"),
        ([("splitInBatches", {"batchSize": 5}, 1)], "several"),
        ([SPLIT, ("merge", {"mode": "chooseBranch"})], "unknown"),
        ([SPLIT, ("code", {"mode": "runOnceForEachItem"})], "several"),
        ([SPLIT, ("code", {"jsCode": "return $input.all().map(f);"})], "several"),
        ([SPLIT, ("code", {"jsCode": "return [{json: {a: [1, {b: 2}], c: '}, {'}}];"})], "one"),
        ([("code", {"jsCode": "const all = $input.all();\nreturn all.map(f);"})], "one"),
        ([("code", {"jsCode": "const rows = $json.rows;\nreturn rows.map(f);"})], "several"),
        ([("code", {"jsCode": "return [{json: {}},\n {json: {}}];"})], "several"),
        ([("googleSheets", {"documentId": "a"})], "several"),
        ([("googleSheets", {})], "unknown"),
        ([("googleSheets", {"filtersUI": {"values": [{"v": "={{ $json.id }}"}]}})], "unknown"),
        ([("dataTable", {"operation": "get", "filters": [{"keyName": "key"}]})], "unknown"),
        ([("dataTable", {"operation": "get", "filters": [{"keyName": "status"}]})], "several"),
        ([("gmail", {"operation": "getAll"})], "several"),
        ([("gmail", {"operation": "getAll", "limit": 1})], "one"),
        ([("httpRequest", AS_TEXT), ("telegram", {"text": "Wait."})], "one"),
        ([SPLIT, ("slack", {"text": "Working."})], "several"),
        ([("googleDrive", {"resource": "fileFolder"})], "unknown"),
        ([("googleSheets", {"filtersUI": {"values": [{}]}, "options": FIRST_MATCH})], "one"),
        ([("postgres", {"operation": "update"})], "unknown"),
        ([("merge", BY_POSITION)], "one"),
        ([("merge", {"mode": "combine", "joinMode": "keepEverything"})], "unknown"),
        ([(AI + "openAi", {"options": {"n": 3}})], "unknown"),
    ],
)
def test_how_many_items_reach_an_agent(steps, expected):
    assert supply(*steps) == expected


@pytest.mark.parametrize(
    ("trigger", "expected"),
    [("gmailTrigger", "several"), ("formTrigger", "one"), ("executeWorkflowTrigger", "unknown")],
)
def test_what_a_trigger_starts_with(trigger, expected):
    assert supply(trigger=trigger) == expected
