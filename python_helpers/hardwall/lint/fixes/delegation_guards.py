"""Puts a Delegation Guard between each orchestrator and its specialists.

A tool moves only where the workflow will go on running as it did.
"""

import re
from collections.abc import Iterator

from hardwall.core.tables import GUARD_DEFAULTS
from hardwall.lint import prose, tasks
from hardwall.lint.fixes.placing import Placer, batch_obstacle
from hardwall.lint.system import System
from hardwall.n8n import Json
from hardwall.n8n.builders.ai_nodes import delegation_guard
from hardwall.n8n.workflows import agents, kinds
from hardwall.n8n.workflows.editing import connect_tool, move_tool, set_setting
from hardwall.n8n.workflows.graph import TOOL, Graph, GraphNode
from hardwall.n8n.workflows.traversal import reachable

_NAME = "Delegation Guard"
_AGENT_LIKE = re.compile(r"agent|specialist|especialista", re.IGNORECASE)
_DELEGATES = kinds.AGENTS | kinds.SPECIALIST_TOOLS | {kinds.WORKFLOW_TOOL}


def add_delegation_guards(system: System, graph: Graph, placer: Placer) -> Iterator[str]:
    """Edits `graph.raw`, and yields a sentence on each tool of each orchestrator."""
    editor = _Editor(system, graph, placer)
    # From the top down, so that no guard is placed and then left behind by its team.
    for orchestrator in sorted(system.tools(graph), key=system.rank.__getitem__):
        if any(
            node.kind in _DELEGATES and not (guard or system.library.calls_guard(graph, node))
            for node, guard, _ in system.tools(graph)[orchestrator]
        ):
            yield from editor.guard_team(orchestrator)


class _Editor:
    def __init__(self, system: System, graph: Graph, placer: Placer) -> None:
        self._system, self._graph, self._placer = system, graph, placer
        self._specialists = {each.node for team in system.teams(graph).values() for each in team}
        approvals = graph.of_kind((kinds.APPROVAL,))
        self._pausing = reachable(approvals, lambda node: graph.targets(node, TOOL))

    def guard_team(self, orchestrator: GraphNode) -> Iterator[str]:
        obstacle, members = self._team_obstacle(orchestrator), []
        for tool in dict.fromkeys(self._graph.sources(orchestrator, TOOL)):
            if tool.kind == kinds.GUARD or self._system.library.calls_guard(self._graph, tool):
                continue
            if reason := self._reason_to_leave(tool, orchestrator) or obstacle:
                yield f'Left "{tool.name}" unguarded: {reason}.'
            else:
                members.append(tool)
        if not members:
            return
        guard = self._guard_at_hand(orchestrator)
        if guard is None:
            guard, sentence = self._add_guard(orchestrator, members)
            yield sentence
        for member in members:
            move_tool(self._graph, member.name, orchestrator.name, guard)
            is_guess = member not in self._specialists
            why = ", going by its name, since its sub-workflow is not at hand" if is_guess else ""
            yield f'Moved "{member.name}" behind "{guard}"{why}. {self._effect_on(member)}'
        if self._lacks_order(orchestrator):
            set_setting(self._graph, "executionOrder", "v1")
            yield f'Set Execution Order to v1, without which "{orchestrator.name}" gets no results.'

    def _effect_on(self, tool: GraphNode) -> str:
        if task := tasks.noted_task(self._graph, tool):
            return f'A short note on how to decline will follow its "{task}".'
        return "Its arguments pass unchanged."

    def _team_obstacle(self, orchestrator: GraphNode) -> str | None:
        """Why no guard can stand under this agent, if none can."""
        name = orchestrator.name
        if not agents.is_tools_agent(orchestrator):
            return f'a guard works under a Tools Agent only. Replace "{name}" with a new AI Agent'
        if obstacle := batch_obstacle(self._graph, orchestrator):
            return obstacle
        if self._lacks_order(orchestrator) and self._graph.has_parallel_branches:
            return (
                "a guard needs Execution Order v1, which would reorder this workflow's branches. "
                "Check them, and set it first"
            )
        return None

    def _reason_to_leave(self, tool: GraphNode, orchestrator: GraphNode) -> str | None:
        if tool in self._pausing:
            return "an approval cannot pause behind a guard"
        if tool not in self._specialists:
            if tool.kind != kinds.WORKFLOW_TOOL:
                return "it is not a specialist"
            if self._system.workflow_of(self._graph, tool):
                return "its sub-workflow runs no agent"
            if not _AGENT_LIKE.search(tool.name):
                return "its sub-workflow is not at hand. If that runs an agent, name its file too"
        if agents.uses_engine(orchestrator) and "tool" in (a.key for a in tasks.arguments_of(tool)):
            return 'n8n would overwrite its argument "tool" behind a guard. Rename that first'
        return None

    def _lacks_order(self, orchestrator: GraphNode) -> bool:
        is_top = orchestrator.kind == kinds.AGENT and agents.uses_engine(orchestrator)
        return is_top and self._graph.settings.get("executionOrder") != "v1"

    def _guard_at_hand(self, orchestrator: GraphNode) -> str | None:
        """A guard of this agent alone that will pass a newcomer's answers on."""
        for guard in self._graph.sources(orchestrator, TOOL):
            if (
                guard.kind == kinds.GUARD
                and agents.guards_specialists(guard)
                and guard.get("contract") in (None, "optional")
                and set(self._graph.targets(guard, TOOL)) == {orchestrator}
            ):
                return guard.name
        return None

    def _add_guard(self, orchestrator: GraphNode, members: list[GraphNode]) -> tuple[str, str]:
        """Its name, and the sentence about it."""
        defaults: Json = GUARD_DEFAULTS
        parameters: Json = {}
        # A builder who raised Max Iterations expects that many calls in a healthy turn.
        budget = max(defaults["maxDelegations"], agents.max_iterations(orchestrator) or 0)
        if budget > defaults["maxDelegations"]:
            parameters["maxDelegations"] = budget
        if prose.language(agents.system_prompt(orchestrator)) == "es":
            parameters["language"] = "es"
        name = self._placer.add(delegation_guard(_NAME, **parameters), orchestrator, members)
        connect_tool(self._graph, name, orchestrator.name)
        return (
            name,
            f'Added "{name}" under "{orchestrator.name}". It allows {budget} delegations a turn.',
        )
