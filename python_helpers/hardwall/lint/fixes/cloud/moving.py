"""Moves an AI Agent Tool, with all that is plugged into it, to a workflow of its own."""

import copy
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from itertools import count

from hardwall.lint import tasks
from hardwall.lint.fixes.cloud.delegation import RETRY_KEYS, Delegation, ObstacleError, waits
from hardwall.lint.fixes.cloud.expressions import Inputs, as_text, fixed_text, nodes_read_in
from hardwall.lint.fixes.cloud.new_workflows import PRIVATE_SETTINGS
from hardwall.n8n import Json
from hardwall.n8n.builders.ai_nodes import AGENT
from hardwall.n8n.builders.parameters import string_literal
from hardwall.n8n.builders.workflow import Node
from hardwall.n8n.workflows import agents, kinds
from hardwall.n8n.workflows.connections import Edge, to_connections
from hardwall.n8n.workflows.graph import MAIN, MEMORY, TOOL, Graph, GraphNode, embedded, texts_in
from hardwall.n8n.workflows.traversal import depth_first, reachable

MOST_NODES = 200
"""Under one specialist. Shared ones are copied, so without a limit the files could be huge."""

_SIMPLE_MEMORY = "memoryBufferWindow"
_SHARED_SETTINGS = "timezone", "binaryMode", "credentialResolverId", *PRIVATE_SETTINGS
_COLUMN, _ROW = 208, 224


class Mover:
    """Reads one workflow. `tied` names its nodes whose sub-workflows allow no other caller."""

    def __init__(self, graph: Graph, tied: Collection[str]) -> None:
        self._graph, self._tied = graph, tied
        self._nodes = {node.name: node for node in graph.all_nodes}
        # Unlike the graph's own wiring this has disabled nodes, which move with their agent.
        self._plugged: dict[str, list[Edge]] = defaultdict(list)
        self._users: dict[str, set[str]] = defaultdict(set)
        self._tools: set[str] = set()
        for edge in graph.edges():
            if edge.port != MAIN:
                self._plugged[edge.target].append(edge)
                self._users[edge.source].add(edge.target)
                self._tools |= {edge.source} if edge.port == TOOL else set()
        self._has_run: dict[tuple[str, GraphNode], bool] = {}

    def move(self, tool: GraphNode, callers: Sequence[GraphNode]) -> tuple[Json, Delegation]:
        """A workflow, with no name or id, and how to call it. This workflow is left as it is."""
        if not (prompt := tool.text("text")).removeprefix("=").strip():
            raise ObstacleError("it has no prompt")
        below = self._below(tool)
        self._check_ties(tool, below)
        trigger = next(name for n in count() if (name := f"Task{n or ''}") not in below)
        inputs = Inputs(trigger, lambda name: all(self._runs_before(name, c) for c in callers))
        agent, options = self._as_agent(tool)
        inputs.rewrite(agent, is_tool=False)
        copies = {tool.name: agent.raw}
        for node in (self._nodes[name] for name in below if name != tool.name):
            moved = GraphNode(node.name, node.kind, copy.deepcopy(node.raw))
            if node.enabled:
                inputs.rewrite(moved, is_tool=node.name in self._tools)
            copies[node.name] = moved.raw
        agent.raw["parameters"] |= {"promptType": "define", "text": "={{ $json.task }}"}
        self._lay_out(tool.name, copies)
        fields = inputs.fields
        if any(self._needs_session(self._nodes[name]) for name in below):
            fields["sessionId"] = self._session
        edges = [Edge(trigger, MAIN, 0, tool.name), *(e for n in below for e in self._plugged[n])]
        settings = {k: value for k, value in self._graph.settings.items() if k in _SHARED_SETTINGS}
        workflow = {
            "nodes": [_trigger(trigger), *copies.values()],
            "connections": to_connections(edges),
            "settings": {"executionOrder": "v1", **settings},
        }
        pinned = embedded(self._graph.raw.get("pinData"), dict)
        if pinned := {name: pinned[name] for name in below if name in pinned and name != tool.name}:
            workflow["pinData"] = pinned
        description = tool.text("toolDescription")
        description = description if description.strip() else agents.DEFAULT_DESCRIPTION
        return workflow, Delegation("", description, as_text(prompt), fields, options)

    def only_under(self, tools: Collection[str]) -> set[str]:
        """The sub-nodes that nothing but `tools` uses."""
        covered = set(tools)
        for name in reversed(depth_first(tools, self._sources)[0]):
            if self._users[name] <= covered:
                covered.add(name)
        return covered - set(tools)

    def _sources(self, name: str) -> Iterable[str]:
        return (edge.source for edge in self._plugged[name])

    def _below(self, tool: GraphNode) -> list[str]:
        """The tool and all its sub-nodes."""
        visits = count(1)

        def sources(name: str) -> Iterable[str]:
            if next(visits) > MOST_NODES:
                raise ObstacleError(f"it has more than {MOST_NODES} nodes")
            return self._sources(name)

        order, back_edges = depth_first([tool.name], sources)
        if back_edges:
            raise ObstacleError(f'"{min(back_edges)[1]}" is in a cycle of agents')
        return order[::-1]

    def _check_ties(self, tool: GraphNode, below: list[str]) -> None:
        own = {tool.name, *self.only_under([tool.name])}
        for node in (self._nodes[name] for name in below if self._nodes[name].enabled):
            if waits(node):
                raise ObstacleError(f'"{node.name}" waits for a person')
            if node.name in self._tied:
                raise ObstacleError(f'the sub-workflow of "{node.name}" limits who may call it')
            # As an input the id would still work, but lint and tests could no longer follow it.
            if node.kind in kinds.LINKS and "$workflow" in str(node.choice("workflowId")):
                raise ObstacleError(f'"{node.name}" calls this workflow by $workflow.id')
            if reader := self._readers.get(node.name):
                raise ObstacleError(f'"{reader}" reads "{node.name}"')
            if node.kind == "vectorStoreInMemory" and node.version < 1.2:
                raise ObstacleError(f'n8n keeps the store of "{node.name}" for one workflow only')
            sharing = self._histories[_session_pattern(node)] if node.kind == _SIMPLE_MEMORY else ()
            if (other := next((name for name in sharing if name not in own), None)) is not None:
                user = min(self._users[other] - own)
                raise ObstacleError(
                    f'it shares the history in "{node.name}" with "{user}", and Simple Memory '
                    "does not reach another workflow. Give it its own session key, or use a "
                    "database memory"
                )

    @cached_property
    def _readers(self) -> dict[str, str]:
        """For each node that an expression or code reads, one node that does."""
        return {
            name: node.name
            for node in self._graph.nodes
            for *_, text in texts_in(node.get())
            for name in nodes_read_in(text)
        }

    @cached_property
    def _histories(self) -> dict[str, list[str]]:
        """All Simple Memory nodes of a workflow have one history for each session key."""
        histories: dict[str, list[str]] = defaultdict(list)
        for node in self._graph.of_kind([_SIMPLE_MEMORY]):
            if self._graph.targets(node, MEMORY):
                histories[_session_pattern(node)].append(node.name)
        return histories

    def _needs_session(self, node: GraphNode) -> bool:
        is_memory = node.enabled and bool(self._graph.targets(node, MEMORY))
        return is_memory and node.get("sessionIdType") != "customKey"

    @cached_property
    def _session(self) -> str:
        """A memory takes the session from the item, or else from the chat trigger."""
        for chat in self._graph.of_kind(["chatTrigger"]):
            node = f"$({string_literal(chat.name)})"
            return f"$json.sessionId || ({node}.isExecuted ? {node}.first().json.sessionId : null)"
        return "$json.sessionId"

    def _runs_before(self, name: str, agent: GraphNode) -> bool:
        """Whether every way from a trigger to the agent passes the node of that name."""
        if agent.kind != kinds.AGENT:
            return True  # Under such a caller nothing moves, for a reason that says more.
        if (name, agent) not in self._has_run:
            node, sources = self._nodes.get(name), self._graph.sources
            before = reachable(sources(agent), lambda step: () if step is node else sources(step))
            has_other_way = any(kinds.is_trigger(s.kind) and s is not node for s in before)
            self._has_run[name, agent] = node in before and not has_other_way
        return self._has_run[name, agent]

    def _as_agent(self, tool: GraphNode) -> tuple[GraphNode, Json]:
        """The AI Agent, still without its prompt, and the guard's options for it."""
        parameters = copy.deepcopy(tool.get())
        for key in "text", "toolDescription":
            parameters.pop(key, None)
        # A specialist's words must not stream to the customer.
        own = parameters["options"] = embedded(parameters.get("options"), dict)
        own["enableStreaming"] = False
        options: Json = {"taskFields": "task", "note": bool(tasks.noted_task(self._graph, tool))}
        if self._graph.sources(tool, TOOL) and not own.get("returnIntermediateSteps"):
            own["returnIntermediateSteps"] = options["hideSteps"] = True  # For Proof.
        raw = {key: tool.raw[key] for key in ("id", "name", *RETRY_KEYS) if key in tool.raw}
        version = 3.1 if agents.uses_engine(tool) else 2.2
        raw |= {"type": AGENT, "typeVersion": version, "parameters": parameters}
        return GraphNode(tool.name, kinds.AGENT, raw), options

    def _lay_out(self, top: str, nodes: dict[str, Json]) -> None:
        """A row for each level, since shared nodes may have stood far away."""
        rows: dict[str | None, int] = {None: -1}
        widths: dict[int, int] = defaultdict(int)
        for name, user in reachable([top], self._sources).items():
            row = rows[name] = rows[user] + 1
            nodes[name]["position"] = [widths[row], row * _ROW]
            widths[row] += _COLUMN * (2 if self._plugged[name] else 1)


def _trigger(name: str) -> Json:
    """It lists no fields, since a listed one that is absent would arrive as null."""
    kind = f"n8n-nodes-base.{kinds.SUB_WORKFLOW_TRIGGER}"
    return Node(name, kind, 1.1, {"inputSource": "passthrough"}).to_json((-_COLUMN, 0))


def _session_pattern(memory: GraphNode) -> str:
    """The same for two Simple Memory nodes whose session keys may be equal."""
    is_own_key = memory.get("sessionIdType") == "customKey" or memory.version < 1.2
    if is_own_key and memory.text("sessionKey"):
        return fixed_text(memory.text("sessionKey")).strip()
    # From version 1.4, n8n adds the node's name to a session that it takes from the chat.
    return f"{{{{}}}}__{memory.name}" if memory.version >= 1.4 else "{{}}"
