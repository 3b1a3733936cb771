"""What a rule is. Each one is a module of `hardwall.lint.rules`, with one function under `rule`."""

import inspect
import re
import textwrap
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import hardwall
from hardwall.findings import Severity
from hardwall.lint.system import System
from hardwall.n8n.workflows import kinds
from hardwall.n8n.workflows.agents import tools_of
from hardwall.n8n.workflows.from_ai import Argument, arguments_under
from hardwall.n8n.workflows.graph import Graph, GraphNode

if TYPE_CHECKING:
    from hardwall.lint.fixes.placing import Placer

ERROR, WARNING, HINT = Severity.ERROR, Severity.WARNING, Severity.HINT

DELEGATION = "(delegation)"
"""Among the `needs` of a rule: a workflow that is part of a system that delegates."""
TOOLS = "(tools)"
"""Among the `needs` of a rule: an agent that has tools."""
GUARD_WORKFLOW = "(guard workflow)"
"""Among the `needs` of a rule: the guard workflow, which no other rule checks."""


class Subject:
    """One workflow as a rule sees it."""

    def __init__(self, system: System, graph: Graph) -> None:
        self.system, self.graph = system, graph
        self.tools = system.tools(graph)
        self.teams = system.teams(graph)
        members = {member.node: member for team in self.teams.values() for member in team}
        self.specialists = list(members.values())
        """The specialists that this workflow's agents can call."""
        self.workers = dict.fromkeys(node for node in members if node.kind in kinds.AGENTS)
        """The agents in this workflow that work as specialists, by either mechanism."""
        if graph.entry is not None:
            called = system.called_agents
            self.workers |= dict.fromkeys(node for node in graph.nodes if node in called)
        self.delegates = bool(self.teams or self.workers)
        """Whether this workflow is part of a system that delegates."""

    @property
    def answers_one_message(self) -> bool:
        """Whether every execution starts with one item whose sender waits for the answer."""
        triggers = set(filter(kinds.is_trigger, self.graph.kinds)) - {"manualTrigger"}
        is_batch = not self.graph.kinds.isdisjoint((kinds.LOOP, kinds.SPLIT_OUT))
        return bool(triggers) and triggers <= kinds.MESSAGE_TRIGGERS and not is_batch

    def is_guarded(self, agent: GraphNode) -> bool:
        """Whether the agent delegates or is delegated to, and only ever through a guard."""
        team = self.teams.get(agent, ())
        if agent in self.workers and agent in self.system.unguarded_agents:
            return False
        return bool(team or agent in self.workers) and all(each.is_checked for each in team)

    @cached_property
    def placer(self) -> "Placer":
        """For a repair that adds a node."""
        from hardwall.lint.fixes.placing import Placer

        return Placer(self.graph)

    @cached_property
    def tool_arguments(self) -> dict[GraphNode, list[Argument]]:
        """The `$fromAI` calls of each tool in use that n8n builds its arguments from."""
        servers = self.graph.of_kind((kinds.MCP_TRIGGER,))
        offered = [*self.tools.values(), *(tools_of(self.graph, server) for server in servers)]
        return {
            node: arguments_under(node.get())
            for tools in offered
            for node, _, _ in tools
            if kinds.is_node_tool(node.kind) or node.get("workflowInputs", "schema")
        }


class Defect(NamedTuple):
    """`severity` and `fix` are the rule's unless given. `repair` edits the workflow in place."""

    node: GraphNode
    message: str
    severity: Severity | None = None
    fix: str | None = None
    repair: Callable[[], object] | None = None


Check = Callable[[Subject], Iterable[Defect]]


@dataclass(frozen=True)
class Rule:
    name: str
    severity: Severity
    """The gravest that it reports."""
    needs: Collection[str]
    """Kinds of node, `DELEGATION` or `TOOLS`. A workflow with none of them is not checked."""
    fix: str
    check: Check
    repairs: str
    """What `--fix` does, if anything."""
    costs_an_answer: bool
    """Whether the fault loses or spoils answers. It then leads those of its severity."""
    covered_by: str | None
    """The rule whose fix also settles this one, so that a text report folds them."""

    @property
    def explanation(self) -> str:
        return self._sections[0]

    @property
    def examples(self) -> tuple[str, str]:
        """An outline of a workflow that has the defect, and of the same one without it."""
        _, bad, good = (textwrap.dedent(section) for section in self._sections)
        return bad, good.replace("<this version>", hardwall.__version__)

    @property
    def _sections(self) -> list[str]:
        return re.split(r"\n\n(?:Bad|Good):\n", inspect.getdoc(self.check) or "")

    @property
    def summary(self) -> str:
        return self.explanation.partition("\n")[0]


def rule(
    severity: Severity,
    needs: Collection[str],
    fix: str,
    repairs: str = "",
    *,
    costs_an_answer: bool = False,
    covered_by: str | None = None,
) -> Callable[[Check], Rule]:
    """The module names the rule. Its docstring explains it, and ends in `Bad:` and `Good:`."""

    def define(check: Check) -> Rule:
        name = check.__module__.rpartition(".")[2].replace("_", "-")
        return Rule(
            name,
            severity,
            needs,
            fix,
            check,
            repairs,
            costs_an_answer or severity is ERROR,
            covered_by,
        )

    return define


def listed(names: Iterable[str], most: int = 4) -> str:
    """The first few names in quotes, and how many more there are."""
    quoted = [f'"{name}"' for name in names]
    rest = f" and {len(quoted) - most} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest
