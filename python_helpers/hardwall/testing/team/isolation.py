"""Makes the copies that a test runs. Each node in them is harmless, a stand-in, or allowed by name.

Nothing here touches n8n, so a workflow that is not safe is refused before any of it is deployed.
"""

import copy
import uuid
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

from hardwall.n8n import Json
from hardwall.n8n.workflows import kinds
from hardwall.n8n.workflows.connections import Edge, to_connections
from hardwall.n8n.workflows.graph import MAIN, MEMORY, MODEL, TOOL, Graph, GraphNode, embedded
from hardwall.n8n.workflows.library import Library
from hardwall.n8n.workflows.traversal import reachable
from hardwall.testing.errors import HarnessError, UnsafeWorkflowError
from hardwall.testing.server.chat_models import agents_served, is_relay
from hardwall.testing.team import stubs, triggers
from hardwall.testing.team.harmless import disarmed, risk
from hardwall.testing.team.sources import Start, full_name, named
from hardwall.testing.team.stubs import APPROVED, SIMPLE_MEMORY, StandIn

_NODE_KEYS = (
    *("type", "typeVersion", "position", "onError", "continueOnFail", "retryOnFail", "maxTries"),
    *("waitBetweenTries", "alwaysOutputData", "executeOnce"),
)
# A copy keeps only these settings: an error workflow or a rule on callers would not fit it.
_SETTINGS = "executionOrder", "executionTimeout", "timezone"
_LINK_TYPES = "n8n-nodes-base.executeWorkflow", "@n8n/n8n-nodes-langchain.toolWorkflow"
_INERT: Json = {"type": "n8n-nodes-base.noOp", "typeVersion": 1, "parameters": {}}


@dataclass(frozen=True)
class Choices:
    """What the test said about nodes, by name or by full name."""

    stubs: Mapping[str, Any]
    allow: Collection[str]
    stub_url: Callable[[str], str]


@dataclass(eq=False)
class Copy:
    """A workflow to deploy, and its nodes that wait for something that only n8n can give."""

    workflow: Json
    callees: list["Copy"] = field(default_factory=list)
    models: list[tuple[Json, list[str]]] = field(default_factory=list)
    """Each model node, and the names that its agent goes by, the most exact first."""
    allowed: list[tuple[Json, str]] = field(default_factory=list)


def isolate(library: Library, start: Start, choices: Choices) -> Copy:
    """The copy of the workflow that `start` is in. Its `callees` lead to the others."""
    isolation = _Isolation(library, choices)
    root = isolation.copy_of(start, is_called=False)
    while isolation.pending:
        isolation.pending.pop().fill()
    for name in *choices.stubs, *choices.allow:
        found = [full_name(*place) for place in named(library, name)]
        if not found:
            raise HarnessError(f"No node is named {name!r}. Use its name on the canvas.")
        if len(found) > 1 and name in choices.allow:
            raise HarnessError(f"More than one node is named {name!r}. Allow one of {found}.")
    if isolation.risks:
        raise UnsafeWorkflowError(isolation.risks)
    return root


class _Isolation:
    def __init__(self, library: Library, choices: Choices) -> None:
        self.library, self.choices = library, choices
        self.risks: dict[str, str] = {}
        self.pending: list[_Copier] = []
        self._copies: dict[tuple[Start, bool], Copy] = {}
        self.callers: dict[Graph, list[str]] = defaultdict(list)
        for graph in library.graphs:
            for link in graph.of_kind(kinds.LINKS):
                if isinstance(target := library.target(graph, link), Graph):
                    self.callers[target].append(link.name)

    def copy_of(self, start: Start, *, is_called: bool) -> Copy:
        if (start, is_called) not in self._copies:
            self.pending.append(_Copier(self, start, is_called))
            self._copies[start, is_called] = self.pending[-1].copy
        return self._copies[start, is_called]


class _Copier:
    """Copies one workflow, as it is entered at one trigger."""

    def __init__(self, isolation: _Isolation, start: Start, is_called: bool) -> None:
        self._isolation, self._choices = isolation, isolation.choices
        self._graph, self._trigger = start
        self._is_called = is_called
        self._nodes = {node.name: node for node in self._graph.all_nodes}
        self._steps = reachable([self._trigger], self._graph.targets)
        self._users: dict[str, GraphNode] = {}
        """The one node that each Model Guard serves."""
        self._edges = self._with_own_guards(self._without_approvals(self._graph.edges()))
        self._plugged: dict[str, list[Edge]] = defaultdict(list)
        for edge in self._edges:
            if edge.port != MAIN and self._nodes[edge.source].enabled:
                self._plugged[edge.target].append(edge)
        settings = {key: value for key, value in self._graph.settings.items() if key in _SETTINGS}
        self.copy = Copy({"name": self._graph.label or "Workflow", "settings": settings})

    def fill(self) -> None:
        live = reachable(self._steps, lambda node: map(self._source, self._inputs(node)))
        edges = [edge for edge in self._edges if edge.port == MAIN]
        edges += [edge for node in live for edge in self._inputs(node)]
        ports = {edge.source: edge.port for edge in edges if edge.port != MAIN}
        # What cannot run stays as a No Operation, since an expression may ask whether it ran.
        nodes = {name: _kept(node) | _INERT for name, node in self._nodes.items()}
        for node in live:
            if node.enabled:
                nodes[node.name] = self._converted(node, ports.get(node.name, MAIN))
        taken: set[str] = set()
        running = {node for node in live if self._inputs(node)}
        for agent in live:
            for edge in self._inputs(agent, scripted=True):
                # Agents that share a model get one each, so that each can have its script.
                name = edge.source
                while (
                    name in taken
                    or (name in nodes and name != edge.source)
                    or (self._nodes.get(name) in live)
                ):
                    name = f"{name} ({agent.name})"
                taken.add(name)
                nodes[name] = _kept(self._source(edge)) | {"name": name}
                self.copy.models.append((nodes[name], self._script_names(edge, running)))
                edges.append(edge._replace(source=name))
        self.copy.workflow |= {"nodes": list(nodes.values()), "connections": to_connections(edges)}

    def _source(self, edge: Edge) -> GraphNode:
        return self._nodes[edge.source]

    def _inputs(self, node: GraphNode, *, scripted: bool = False) -> list[Edge]:
        """The sub-nodes that `node` runs with: either its models, or all the others."""
        if not node.enabled or self._key(node, self._choices.stubs):
            return []
        return [
            edge
            for edge in self._plugged[node.name]
            if (edge.port == MODEL and not is_relay(self._source(edge))) == scripted
        ]

    def _key(self, node: GraphNode, names: Collection[str]) -> str | None:
        return next((n for n in (full_name(self._graph, node), node.name) if n in names), None)

    def _script_names(self, edge: Edge, running: Collection[GraphNode]) -> list[str]:
        """A model goes by its agent's names, or by its own behind a relay that several share."""
        model, target = self._source(edge), self._users.get(edge.target, self._nodes[edge.target])
        agents = agents_served(self._graph, target, running) if is_relay(target) else [target]
        if len(agents) == 1:
            return self._agent_names(agents[0])
        return [full_name(self._graph, model), model.name]

    def _agent_names(self, agent: GraphNode) -> list[str]:
        names = [full_name(self._graph, agent), agent.name]
        # The one agent of a sub-workflow is the specialist that the tool and the workflow name.
        if self._graph.entry is self._trigger and [agent] == [
            node for node in self._steps if node.enabled and node.kind == kinds.AGENT
        ]:
            names += [*self._isolation.callers[self._graph], self._graph.label]
        return names

    def _without_approvals(self, edges: list[Edge]) -> list[Edge]:
        """With the tools of each approval that is granted plugged straight into its agent."""
        for node in self._graph.of_kind([kinds.APPROVAL]):
            if self._choices.stubs.get(self._key(node, self._choices.stubs) or "") is APPROVED:
                onward = [edge for edge in edges if edge.source == node.name]
                tools = [edge.source for edge in edges if edge.target == node.name]
                edges = [edge for edge in edges if node.name not in (edge.source, edge.target)]
                edges += [edge._replace(source=tool) for tool in tools for edge in onward]
        return edges

    def _with_own_guards(self, edges: list[Edge]) -> list[Edge]:
        """Agents that share a Model Guard get one each, so that each can have its script."""
        for guard in self._graph.of_kind([kinds.MODEL_GUARD]):
            models = [edge for edge in edges if edge.target == guard.name]
            for number, user in enumerate(dict.fromkeys(self._graph.targets(guard, MODEL))):
                name = guard.name
                while number and name in self._nodes:
                    name = f"{name} ({user.name})"
                self._users[name] = user
                if number:
                    self._nodes[name] = GraphNode(name, guard.kind, guard.raw)
                    wire = guard.name, user.name
                    edges = [
                        edge._replace(source=name) if (edge.source, edge.target) == wire else edge
                        for edge in edges
                    ] + [edge._replace(target=name) for edge in models]
        return edges

    def _converted(self, node: GraphNode, port: str) -> Json:
        kept = _kept(node)
        if node is self._trigger:
            return kept | triggers.opened(node, is_called=self._is_called)
        if stub := self._key(node, self._choices.stubs):
            return self._stubbed(node, port, stub)
        reason = risk(node)
        if kept.get("type") in _LINK_TYPES:
            target = self._isolation.library.target(self._graph, node)
            if isinstance(target, Graph) and target.entry:
                callee = self._isolation.copy_of(Start(target, target.entry), is_called=True)
                return self._linked(kept, callee)
            reason = f"its sub-workflow cannot be checked, because {target}"
        if name := self._key(node, self._choices.allow):
            self.copy.allowed.append((kept, name))
            return kept
        if reason:
            is_unique = len(named(self._isolation.library, node.name)) == 1
            name = node.name if is_unique else full_name(self._graph, node)
            self._isolation.risks[name] = reason + _hint(node, port)
        return disarmed(kept)

    def _stubbed(self, node: GraphNode, port: str, name: str) -> Json:
        stub, kept, url = self._choices.stubs[name], _kept(node), self._choices.stub_url(name)
        if port == MEMORY and stub is SIMPLE_MEMORY:
            return kept | stubs.simple_memory(node)
        if isinstance(stub, StandIn):
            raise HarnessError(f"{stub.name} is the stub of {stub.value}, which {name!r} is not.")
        if hint := _hint(node, port):
            raise HarnessError(f"{name!r} has no result to stub{hint}.")
        if kept.get("type") in _LINK_TYPES:
            return self._linked(kept, Copy(_stub_workflow(node.name, url)))
        return kept | (stubs.step_stub if port == MAIN else stubs.tool_stub)(node, url)

    def _linked(self, link: Json, callee: Copy) -> Json:
        parameters = link["parameters"]
        if parameters.pop("source", "database") != "database":
            for key in "workflowJson", "workflowPath", "workflowUrl", "workflowInputs":
                parameters.pop(key, None)
        target = callee.workflow.setdefault("id", uuid.uuid4().hex)
        locator = {"__rl": True, "mode": "id", "value": target}
        locator["cachedResultName"] = callee.workflow["name"]
        is_plain = link["typeVersion"] < (1.2 if link["type"].endswith("toolWorkflow") else 1.1)
        parameters["workflowId"] = target if is_plain else locator
        self.copy.callees.append(callee)
        return link


def _kept(node: GraphNode) -> Json:
    """The node without what belongs to the user's n8n, such as its credentials."""
    kept = {key: node.raw[key] for key in _NODE_KEYS if node.raw.get(key) is not None}
    parameters = copy.deepcopy(embedded(node.raw.get("parameters"), dict))
    return {"name": node.name, "typeVersion": 1, "position": [0, 0], **kept} | {
        "parameters": parameters
    }


def _hint(node: GraphNode, port: str) -> str:
    """What to do about a node that cannot be given a result."""
    if node.kind == kinds.APPROVAL:
        return " (its stub is hardwall.testing.APPROVED)"
    if port == MEMORY:
        return " (its stub is hardwall.testing.SIMPLE_MEMORY)"
    return "" if port in (MAIN, TOOL) else " (stub the tool or the step that it is plugged into)"


def _stub_workflow(name: str, url: str) -> Json:
    nodes = [
        {"name": "In", **triggers.PASS_THROUGH},
        {"name": "Stub", **stubs.step_stub(None, url)},
    ]
    return {
        "name": f"Stub of {name}",
        "nodes": [{**node, "position": [0, 0]} for node in nodes],
        "connections": to_connections([Edge("In", MAIN, 0, "Stub")]),
        "settings": {"executionOrder": "v1"},
    }
