"""Decides which specialists go behind the guard workflow, and edits their teams."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import cache, cached_property, partial
from pathlib import Path
from typing import NamedTuple

from hardwall.core.tables import GUARD_DEFAULTS
from hardwall.lint import prose
from hardwall.lint.fixes.cloud.delegation import Delegation, ObstacleError, call_the_guard, waits
from hardwall.lint.fixes.cloud.moving import Mover
from hardwall.lint.fixes.cloud.new_workflows import NewWorkflows, add_note
from hardwall.lint.fixes.cloud.routing import routed
from hardwall.lint.fixes.cloud.turns import give_own_turn, sharing_a_turn
from hardwall.lint.fixes.looping import feed_one_at_a_time, loop_obstacle
from hardwall.lint.fixes.placing import Placer
from hardwall.lint.system import System
from hardwall.n8n import Json
from hardwall.n8n.stamp import digest
from hardwall.n8n.workflows import agents, kinds
from hardwall.n8n.workflows.calls import Place
from hardwall.n8n.workflows.editing import is_editable, remove_nodes
from hardwall.n8n.workflows.graph import TOOL, Graph, GraphNode
from hardwall.n8n.workflows.guard_tools import has_guard_fields
from hardwall.n8n.workflows.items import ItemFlow
from hardwall.n8n.workflows.library import Fetch
from hardwall.n8n.workflows.traversal import depth_first, reachable

_TEAM_NOTE = (
    "Converted by Hardwall. The specialists are called through the workflow **Hardwall guard**. "
    "Each tool names its specialist's workflow in the field **specialist**."
)
_SPECIALIST_NOTE = (
    "Converted by Hardwall. This specialist gets its prompt in `task`, from its tool in the "
    "orchestrator's workflow. That tool's field **inputs** gives each `parent_` value."
)
_TOOL_KINDS = kinds.AGENT_TOOL, kinds.WORKFLOW_TOOL
_NOT_AT_HAND = "its sub-workflow is not at hand. If that runs an agent, name its file too"

_LIMITS_CALLERS = 'its sub-workflow limits who may call it. Allow "Hardwall guard" in its settings'


class _SubWorkflows(NamedTuple):
    """What is known of a team's workflow tools, by name."""

    obstacles: dict[str, str | None]
    """For each that may be a specialist, what its sub-workflow has against the guard."""
    tied: set[str]
    """Those whose sub-workflow allows only certain callers."""


def convert(
    graphs: Sequence[Graph], fetch: Fetch | None = None
) -> tuple[list[tuple[str, str]], list[Graph]]:
    """Edits the `raw` of `graphs`. Gives each sentence with its origin, and the new workflows."""
    system, new = System(graphs, fetch), NewWorkflows(graphs)
    teams = [graph for graph in filter(is_editable, graphs) if graph.of_kind(_TOOL_KINDS)]
    # A sub-workflow is judged before any is edited.
    waiting = cache(partial(_waiting_node, system))
    called = [_sub_workflows(system, graph, waiting) for graph in teams]
    notes = [
        (graph.origin, note)
        for graph, found in zip(teams, called, strict=True)
        for note in _Conversion(graph, found, new).sentences
    ]
    return notes, new.graphs


def _sub_workflows(
    system: System, graph: Graph, waiting: Callable[[Graph], str | None]
) -> _SubWorkflows:
    found = _SubWorkflows({}, set())
    specialists = {member.node for team in system.teams(graph).values() for member in team}
    for tool in graph.of_kind([kinds.WORKFLOW_TOOL]):
        if has_guard_fields(tool):
            continue
        if (workflow := system.workflow_of(graph, tool)) is None:
            found.obstacles[tool.name] = _NOT_AT_HAND
        elif workflow.settings.get("callerPolicy") in ("none", "workflowsFromAList"):
            found.tied.add(tool.name)
            if tool in specialists:
                found.obstacles[tool.name] = _LIMITS_CALLERS
        elif tool in specialists:
            node = waiting(workflow)
            found.obstacles[tool.name] = node and f'"{node}" pauses its sub-workflow'
    return found


def _waiting_node(system: System, workflow: Graph) -> str | None:
    """The name of one that can pause a call of this workflow."""

    def following(place: Place) -> Iterator[Place]:
        graph, node = place
        assert node is not None  # A workflow that can be called has an entry.
        yield from (Place(graph, each) for each in (*graph.targets(node), *graph.sub_nodes(node)))
        if not has_guard_fields(node) and (called := system.workflow_of(graph, node)):
            yield Place(called, called.entry)

    nodes = (node for _, node in reachable([Place(workflow, workflow.entry)], following))
    return next((node.name for node in nodes if node and node.enabled and waits(node)), None)


class _Conversion:
    """Converts one team, and then each specialist that it moved, which may have a team too."""

    def __init__(self, team: Graph, called: _SubWorkflows, new: NewWorkflows) -> None:
        self._team, self._new = team, new
        self._obstacles, self._tied = called
        self._placed: dict[str, Graph] = {}
        self.sentences: list[str] = []
        if self._convert(team):
            add_note(team.raw, _TEAM_NOTE)

    @cached_property
    def _guard_id(self) -> str:
        if (guard := self._new.private_guard(self._team)) is None:
            return self._new.guard_id(self._team)
        self.sentences.append(
            f"Gave this team a guard of its own, {self._place_of(guard)}, which saves and shows no "
            "more runs than the team does. Its Data Table keeps a turn's last reply for a day."
        )
        return str(guard.id)

    def _place_of(self, added: Graph) -> str:
        return Path(added.origin).name if added.origin != self._team.origin else f'"{added.name}"'

    def _convert(self, graph: Graph) -> bool:
        """Whether anything changed."""
        flow = ItemFlow(graph)

        def needs_a_loop(agent: GraphNode) -> bool:
            return graph is self._team and not flow.gets_one(agent)

        @cache
        def objection(caller: GraphNode) -> str | None:
            reason = _caller_obstacle(caller)
            if not reason and needs_a_loop(caller) and (reason := loop_obstacle(graph, caller)):
                return f'"{caller.name}" may get several items, which needs a loop, but {reason}'
            return reason

        chosen = self._choose(graph, objection)
        if not chosen:
            return False
        callers = dict.fromkeys(caller for group in chosen.values() for caller in group)
        batched = [agent for agent in callers if needs_a_loop(agent)]
        crowded = sharing_a_turn(graph, [agent for agent in callers if agent not in batched])
        if batched or crowded:
            placer = Placer(graph)
            for agent in batched:
                loop = feed_one_at_a_time(graph, agent, placer)
                self.sentences.append(
                    f'Added "{loop}" round "{agent.name}": the guard takes one item at a time.'
                )
            self.sentences += (give_own_turn(graph, agent, placer) for agent in crowded)
            graph = Graph(graph.raw)
            same = {node.name: node for node in graph.nodes}
            chosen = {same[t.name]: [same[c.name] for c in group] for t, group in chosen.items()}
        self._rewire(graph, chosen)
        return True

    def _choose(
        self, graph: Graph, objection: Callable[[GraphNode], str | None]
    ) -> dict[GraphNode, list[GraphNode]]:
        """The tools to convert, each with the agents that will still call it."""
        mover, chosen = Mover(graph, self._tied), {}
        leaving: set[GraphNode] = set()
        order, _ = depth_first(graph.of_kind(_TOOL_KINDS), partial(graph.sources, port=TOOL))
        for tool in reversed(order):
            users = graph.targets(tool, TOOL)
            callers = [user for user in users if user not in leaving]
            if users and not callers:
                leaving.add(tool)
            is_agent = tool.kind == kinds.AGENT_TOOL
            if not callers or not (is_agent or tool.name in self._obstacles):
                continue
            try:
                if reason := self._obstacles.get(tool.name):
                    raise ObstacleError(reason)
                # This is a trial, since a loop may still change what the tool reads.
                mover.move(tool, callers) if is_agent else routed(tool)
                if reason := next(filter(None, map(objection, callers)), None):
                    raise ObstacleError(reason)
            except ObstacleError as obstacle:
                self.sentences.append(f'Left "{tool.name}" unguarded: {obstacle}.')
            else:
                chosen[tool] = callers
                leaving.add(tool)
        return dict(sorted(chosen.items(), key=lambda entry: entry[0].name))

    def _rewire(self, graph: Graph, chosen: Mapping[GraphNode, list[GraphNode]]) -> None:
        mover = Mover(graph, self._tied)
        # No tool changes until all have moved, since one may be copied with another.
        calls = {tool: self._delegation(mover, tool, callers) for tool, callers in chosen.items()}
        names = {tool.name for tool in chosen}
        remove_nodes(graph, mover.only_under(names), emptied=names)
        for tool, callers in chosen.items():
            call_the_guard(tool, calls[tool], self._guard_id, _options(callers))

    def _delegation(self, mover: Mover, tool: GraphNode, callers: list[GraphNode]) -> Delegation:
        if tool.kind == kinds.WORKFLOW_TOOL:
            self.sentences.append(f'Sent "{tool.name}" through the guard. Its inputs are the same.')
            return routed(tool)
        workflow, delegation = mover.move(tool, callers)
        # A specialist that several others call gets one workflow.
        if (key := digest(workflow)) not in self._placed:
            self._convert(Graph(workflow))
            add_note(workflow, _SPECIALIST_NOTE)
            self._placed[key] = self._new.add(workflow, tool.name, self._team)
            place = self._place_of(self._placed[key])
            effect = " A short note on how to decline will follow its task."
            effect = effect if delegation.options["note"] else ""
            self.sentences.append(f'Moved "{tool.name}" to {place}, behind the guard.{effect}')
        return delegation._replace(specialist=str(self._placed[key].id))


def _caller_obstacle(caller: GraphNode) -> str | None:
    if caller.kind == kinds.GUARD:
        return f'it is behind "{caller.name}". Connect it to its agent first'
    if caller.kind == kinds.APPROVAL:
        return "an approval cannot pause behind a guard"
    if caller.kind == kinds.AGENT_TOOL:
        return f'it works for "{caller.name}", which stays'
    if not agents.is_tools_agent(caller):
        return f'the guard works under a Tools Agent only, which "{caller.name}" is not'
    return None


def _options(callers: Collection[GraphNode]) -> Json:
    """The guard may also serve teams that are held to the contract, so each tool opts out."""
    options: Json = {"contract": "optional"}
    defaults: Json = GUARD_DEFAULTS
    # A builder who raised Max Iterations expects that many calls in a healthy turn.
    budget = max(agents.max_iterations(caller) or 0 for caller in callers)
    if budget > defaults["maxDelegations"]:
        options["maxDelegations"] = budget
    if {prose.language(agents.system_prompt(caller)) for caller in callers} == {"es"}:
        options["language"] = "es"
    return options
