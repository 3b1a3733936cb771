"""Readies a stranger's workflow for the harness: where it is entered, and what is stubbed.

The harness refuses to run whatever could still reach the outside.
"""

import copy
import json
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from hardwall.n8n import Json
from hardwall.n8n.builders.ai_nodes import CHAT_TRIGGER, with_agent_version
from hardwall.n8n.workflows import agents, kinds
from hardwall.n8n.workflows.connections import Edge, to_connections
from hardwall.n8n.workflows.editing import set_parameter, set_setting
from hardwall.n8n.workflows.graph import MAIN, MODEL, Graph, GraphNode
from hardwall.n8n.workflows.library import Library
from hardwall.n8n.workflows.traversal import reachable
from hardwall.testing.team.automatic import places_to_stub, stand_in
from hardwall.testing.team.isolation import Choices, Place
from hardwall.testing.team.sources import possible_starts

_START = "Benchmark start"
_CHAT: Json = {"type": CHAT_TRIGGER, "typeVersion": 1.1, "parameters": {}, "disabled": False}
_NO_OPERATION: Json = {"type": "n8n-nodes-base.noOp", "typeVersion": 1, "parameters": {}}
# These are harmless, but wait for a person or a clock, or need the trigger that was replaced.
_ALSO_STUBBED = "wait", "chat", "respondToWebhook"
_TIMEOUT_SECONDS = 40
# n8n does not publish a node that lacks these, and some shared workflows have had them removed.
_REQUIRED = {
    kinds.AGENT_TOOL: ("text", "={{ $fromAI('Prompt__User_Message_', ``, 'string') }}"),
    kinds.AGENT: ("text", "={{ $json.chatInput }}"),
    "stopAndError": ("errorMessage", "Stopped."),
    "markdown": ("html", "<p>Text</p>"),
    kinds.SPLIT_OUT: ("fieldToSplitOut", "output"),
}


@dataclass(frozen=True)
class Staged:
    """A workflow whose `trigger` is a chat trigger, since that takes any item as it is."""

    workflow: Json
    trigger: str


def as_imported(workflow: Json, version: float) -> Json:
    """A copy with agents of this version, and with what a user would have to fill in."""
    graph = Graph(copy.deepcopy(with_agent_version(workflow, version)))
    for node in graph.of_kind(_REQUIRED):
        name, value = _REQUIRED[node.kind]
        is_needed = node.kind != kinds.AGENT or node.text("promptType") == "define"
        if is_needed and not node.text(name):
            set_parameter(node, name, value=value)
    for node in graph.of_kind([kinds.WORKFLOW_TOOL]):
        if not agents.tool_name(node):
            set_parameter(node, "name", value=agents.tool_name_of(node.name))
    for node in graph.of_kind(kinds.AGENTS):
        if len(graph.sources(node, MODEL)) == 2:
            set_parameter(node, "needsFallback", value=True)
    if version >= 3:
        # AI Agent 3 gets no tool results under the older order.
        set_setting(graph, "executionOrder", "v1")
    return graph.raw


def from_its_trigger(workflow: Json, agent: str) -> Staged | None:
    """Entered at the trigger nearest to `agent`, if there is one."""
    graph = _steadied(workflow)
    for node in _steps_before(graph, agent):
        if node.enabled and kinds.is_trigger(node.kind):
            node.raw.update(_CHAT)
            return Staged(graph.raw, node.name)
    return None


def from_the_agent(workflow: Json, agent: str) -> Staged:
    """The steps before `agent` hand the item on in one row, so that its expressions find them."""
    graph = _steadied(workflow)
    steps = _steps_before(graph, agent)[::-1]
    for step in steps:
        step.raw.update(_NO_OPERATION, disabled=False, onError="stopWorkflow")
    row = [_START, *(step.name for step in steps), agent]
    edges = [
        edge
        for edge in graph.edges()
        if edge.target not in row or (edge.target == agent and edge.port != MAIN)
        if edge.source not in row[:-1]
    ]
    edges += [Edge(source, MAIN, 0, target, 0) for source, target in pairwise(row)]
    nodes = [{"name": _START, **_CHAT}, *graph.raw["nodes"]]
    return Staged(graph.raw | {"nodes": nodes, "connections": to_connections(edges)}, _START)


def _steps_before(graph: Graph, name: str) -> list[GraphNode]:
    """The nearest first."""
    starts = [node for node in graph.nodes if node.name == name]
    return [node for node in reachable(starts, graph.sources) if node.name != name]


def _steadied(workflow: Json) -> Graph:
    """A copy that draws no random numbers, does not wait between tries, and cannot run for long."""
    graph = Graph(json.loads(json.dumps(workflow).replace("Math.random()", "(0.5)")))
    for node in graph.nodes:
        node.raw["waitBetweenTries"] = 1
    graph.raw["settings"] = graph.settings | {"executionTimeout": _TIMEOUT_SECONDS}
    return graph


def stubs_for(graph: Graph, *, step: Any, tool: Any, sub_workflow: Any) -> Json:
    """A stub for each node that is not harmless. The keywords are the stubs of each kind."""
    library = Library([graph])

    def is_also_stubbed(place: Place) -> bool:
        is_link = (
            place.node.kind in kinds.LINKS and library.target(place.graph, place.node) is not graph
        )
        return is_link or place.node.kind in _ALSO_STUBBED

    def stub(place: Place) -> Any:
        if place.port == MAIN:
            return step
        return stand_in(place) or (sub_workflow if place.node.kind == kinds.WORKFLOW_TOOL else tool)

    return {
        name: stub(place)
        for start in possible_starts(library)
        for name, place in places_to_stub(library, start, Choices({}, ()), is_also_stubbed).items()
    }
