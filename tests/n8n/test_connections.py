from hypothesis import given
from hypothesis import strategies as st

from hardwall.n8n.workflows.connections import Edge, to_connections
from hardwall.n8n.workflows.editing import linked
from hardwall.n8n.workflows.graph import Graph

NAMES, INDEXES = st.sampled_from("ABC"), st.integers(0, 2)
PORTS = st.sampled_from(["main", "ai_tool"])
NODES = [{"name": name} for name in "ABC"]


@given(st.lists(st.builds(Edge, NAMES, PORTS, INDEXES, NAMES, INDEXES)))
def test_what_is_written_is_read_back(edges):
    graph = Graph({"nodes": NODES, "connections": to_connections(edges)})
    assert sorted(graph.edges()) == sorted(edges)
    for edge in edges:
        source, target = graph.node(edge.source), graph.node(edge.target)
        assert target in graph.outputs(source, edge.port)[edge.output]
        assert source in graph.sources(target, edge.port)


def test_broken_connections_are_passed_over():
    outputs = [None, [7, {}, {"node": ["B"]}, {"node": "Gone"}, {"node": "B"}]]
    connections = {"A": {"main": outputs, "ai_tool": 3}, "B": None, "Gone": {"main": outputs}}
    graph = Graph({"nodes": NODES, "connections": connections})
    assert graph.edges() == [Edge("A", "main", 1, "B")]
    assert graph.outputs(graph.node("A")) == [[], [graph.node("B")]]


def test_a_link_follows_its_workflow_in_either_spelling():
    def calling(*ids):
        kind = "n8n-nodes-base.executeWorkflow"
        links = [{"name": str(n), "parameters": {"workflowId": id}} for n, id in enumerate(ids)]
        return {"nodes": [link | {"type": kind} for link in links]}

    before = calling("old", {"value": "old"}, "other", None)
    assert linked(before, {"old": "new"}) == calling("new", {"value": "new"}, "other", None)
    assert before == calling("old", {"value": "old"}, "other", None)
