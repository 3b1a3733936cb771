"""Makes the copies that a test runs. Each node in them is harmless, a stand-in, or allowed by name.

Nothing here touches n8n, so a workflow that is not safe is refused before any of it is deployed.
"""

import copy
import uuid
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from hardwall.n8n import Json
from hardwall.n8n.builders.ai_nodes import CHAT_TRIGGER
from hardwall.n8n.workflows import kinds
from hardwall.n8n.workflows.connections import Edge, to_connections
from hardwall.n8n.workflows.editing import set_parameter
from hardwall.n8n.workflows.graph import MAIN, MEMORY, MODEL, TOOL, Graph, GraphNode, embedded
from hardwall.n8n.workflows.library import Library
from hardwall.n8n.workflows.traversal import reachable
from hardwall.testing.errors import HarnessError, UnsafeWorkflowError
from hardwall.testing.server.chat_models import agents_served, is_relay
from hardwall.testing.team import stubs, triggers
from hardwall.testing.team.harmless import disarmed, is_on_the_ledger, risk
from hardwall.testing.team.sources import Start, full_name, named, names_of, shortest_name
from hardwall.testing.team.stubs import APPROVED, SIMPLE_MEMORY, PassOn, StandIn

_NODE_KEYS = (
    *("type", "typeVersion", "position", "onError", "continueOnFail", "retryOnFail", "maxTries"),
    *("waitBetweenTries", "alwaysOutputData", "executeOnce"),
)
# A copy keeps only these settings: an error workflow or a rule on callers would not fit it.
_SETTINGS = "executionOrder", "executionTimeout", "timezone"
_LINK_TYPES = "n8n-nodes-base.executeWorkflow", "@n8n/n8n-nodes-langchain.toolWorkflow"


@dataclass(frozen=True)
class Choices:
    """What the test said about nodes, by name or by full name."""

    stubs: Mapping[str, Any]
    allow: Collection[str]
    stub_url: Callable[[str], str] = str
    gives_items: bool = False
    """Whether a webhook is given the items that it emits, in place of a request."""


@dataclass(eq=False)
class Copy:
    """A workflow to deploy, and its nodes that wait for something that only n8n can give."""

    workflow: Json
    callees: list["Copy"] = field(default_factory=list)
    models: list[tuple[Json, list[str]]] = field(default_factory=list)
    """Each model node, and the names that its agent goes by, the most exact first."""
    allowed: list[tuple[Json, str]] = field(default_factory=list)


class Place(NamedTuple):
    """A node that can run, and the port on which it does."""

    graph: Graph
    node: GraphNode
    port: str


def survey(library: Library, start: Start, choices: Choices) -> dict[Place, str | None]:
    """Each node that would run, and how it could reach the outside, if it could."""
    return _Isolation(library, start, choices).risks


def isolate(library: Library, start: Start, choices: Choices) -> Copy:
    """The copy of the workflow that `start` is in. Its `callees` lead to the others."""
    isolation = _Isolation(library, start, choices)
    for name in *choices.stubs, *choices.allow:
        found = [full_name(*place) for place in named(library, name)]
        if not found:
            raise HarnessError(f"No node is named {name!r}. Use its name on the canvas.")
        if len(found) > 1 and name in choices.allow:
            raise HarnessError(f"More than one node is named {name!r}. Allow one of {found}.")
    if reasons := {
        shortest_name(library, graph, node): reason + _hint(node, port)
        for (graph, node, port), reason in isolation.risks.items()
        if reason
    }:
        raise UnsafeWorkflowError(reasons)
    return isolation.root


class _Isolation:
    def __init__(self, library: Library, start: Start, choices: Choices) -> None:
        self.library, self.choices = library, choices
        self.risks: dict[Place, str | None] = {}
        self.pending: list[_Copier] = []
        self._copies: dict[tuple[Start, bool], Copy] = {}
        self.root = self.copy_of(start, is_called=False)
        while self.pending:
            self.pending.pop().fill()

    @cached_property
    def callers(self) -> dict[Graph | str, list[str]]:
        """The names of the nodes that call each workflow."""
        found = defaultdict(list)
        for graph in self.library.graphs:
            for link in graph.of_kind(kinds.LINKS):
                found[self.library.callee(graph, link)].append(link.name)
        return found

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
        if self._graph.is_fragment:
            settings["executionOrder"] = "v1"  # That of a new canvas, onto which it is pasted.
        self.copy = Copy({"name": self._graph.label or "Workflow", "settings": settings})

    def fill(self) -> None:
        live = reachable(self._steps, lambda node: map(self._source, self._inputs(node)))
        edges = [edge for edge in self._edges if edge.port == MAIN]
        edges += [edge for node in live for edge in self._inputs(node)]
        ports = {edge.source: edge.port for edge in edges if edge.port != MAIN}
        # What cannot run stays as a No Operation, since an expression may ask whether it ran.
        nodes = {name: _kept(node) | stubs.NO_OPERATION for name, node in self._nodes.items()}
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
        return next(
            (n for n in names_of(self._isolation.library, self._graph, node) if n in names), None
        )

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
        kept, choices = _kept(node), self._choices
        if node is self._trigger:
            return kept | self._opened()
        place, risks = Place(self._graph, node, port), self._isolation.risks
        reason = risks[place] = None
        if stub := self._key(node, choices.stubs):
            return self._stubbed(node, port, stub)
        if node.kind == "respondToWebhook" and not self._has_caller():
            return kept | stubs.NO_OPERATION
        if kept.get("type") in _LINK_TYPES:
            # The guard calls what a tool names, and each tool is made to name a copy.
            is_guard = self._is_called and self._isolation.library.is_guard(self._graph)
            if is_guard and node.name == "Specialist" and node.text("source") in ("", "database"):
                return kept
            target = self._callee(node)
            if isinstance(target, Graph):
                return self._calling(node, self._copy_of(target))
            reason = f"its sub-workflow cannot be checked, because {target}"
        elif not is_on_the_ledger(self._graph, node):
            reason = risk(node)
        if name := self._key(node, choices.allow):
            self.copy.allowed.append((kept, name))
            del risks[place]
            return kept
        risks[place] = reason
        return disarmed(kept)

    def _callee(self, link: GraphNode) -> Graph | str:
        """The workflow that does the work for `link`, or else why that is unknown."""
        library = self._isolation.library
        if isinstance(first := library.target(self._graph, link), str):
            return first
        callee = library.callee(self._graph, link)
        is_guard = isinstance(callee, Graph) and library.is_guard(callee)
        return "the guard workflow is given no specialist" if is_guard else callee

    def _has_caller(self) -> bool:
        """Whether the trigger stays one that a request starts."""
        is_kept = not (self._is_called or self._choices.gives_items)
        is_chat = self._trigger.raw.get("type") == CHAT_TRIGGER and not self._is_called
        return is_chat or (is_kept and triggers.is_webhook(self._trigger))

    def _opened(self) -> Json:
        if not self._has_caller():
            return triggers.called(self._trigger)
        replies = (node for node in self._steps if node.enabled and node.kind == "chat")
        has_replies = any(not self._key(node, self._choices.stubs) for node in replies)
        return triggers.opened(self._trigger, has_reply_nodes=has_replies)

    def _copy_of(self, callee: Graph) -> Copy:
        assert callee.entry is not None
        return self._isolation.copy_of(Start(callee, callee.entry), is_called=True)

    def _calling(self, link: GraphNode, callee: Copy) -> Json:
        """`link`, leading to `callee`: through the guard workflow, if it did so before."""
        library, kept = self._isolation.library, _kept(link)
        guard = library.target(self._graph, link)
        if isinstance(guard, str) or not library.calls_guard(self._graph, link):
            return self._linked(kept, callee)
        field = "workflowInputs", "value", "specialist"
        set_parameter(GraphNode(link.name, link.kind, kept), *field, value=self._id_of(callee))
        return self._linked(kept, self._copy_of(guard))

    def _id_of(self, callee: Copy) -> str:
        self.copy.callees.append(callee)
        return str(callee.workflow.setdefault("id", uuid.uuid4().hex))

    def _stubbed(self, node: GraphNode, port: str, name: str) -> Json:
        stub, kept, url = self._choices.stubs[name], _kept(node), self._choices.stub_url(name)
        if isinstance(stub, PassOn):
            if port != MAIN:
                raise HarnessError(f"PassOn is the stub of a step, which {name!r} is not.")
            return kept | stubs.passing_on(stub.output)
        if isinstance(stub, stubs.ByCall) and port == MAIN:
            kept.pop("retryOnFail", None)  # An execution holds only a step's last try.
        if port == MEMORY and stub is SIMPLE_MEMORY:
            return kept | stubs.simple_memory(node)
        if isinstance(stub, StandIn):
            raise HarnessError(f"{stub.name} is the stub of {stub.value}, which {name!r} is not.")
        if hint := _hint(node, port):
            raise HarnessError(f"{name!r} has no result to stub{hint}.")
        if kept.get("type") in _LINK_TYPES:
            return self._calling(node, Copy(_stub_workflow(node.name, url)))
        return kept | (stubs.step_stub if port == MAIN else stubs.tool_stub)(node, url)

    def _linked(self, link: Json, callee: Copy) -> Json:
        parameters = link["parameters"]
        if parameters.pop("source", "database") != "database":
            for key in "workflowJson", "workflowPath", "workflowUrl", "workflowInputs":
                parameters.pop(key, None)
        target = self._id_of(callee)
        locator = {"__rl": True, "mode": "id", "value": target}
        locator["cachedResultName"] = callee.workflow["name"]
        is_plain = link["typeVersion"] < (1.2 if link["type"].endswith("toolWorkflow") else 1.1)
        parameters["workflowId"] = target if is_plain else locator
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
