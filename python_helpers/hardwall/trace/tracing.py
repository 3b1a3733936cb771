"""Makes the trace of one run."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from hardwall.n8n import Json
from hardwall.n8n.executions.copied_output import read_copied_output
from hardwall.n8n.executions.execution import DAMAGE, Execution, SubExecutions
from hardwall.n8n.executions.family import Family
from hardwall.n8n.executions.secrets import secrets_in
from hardwall.n8n.executions.steps import Step, walk
from hardwall.n8n.executions.stored_executions import StoredExecutions
from hardwall.n8n.workflows.graph import Graph
from hardwall.trace.catalog import diagnose
from hardwall.trace.diagnosis import Diagnosis
from hardwall.trace.notes import COPIED_NOTE, notes_on
from hardwall.trace.privacy import hide_secrets, remove_content
from hardwall.trace.survey import survey
from hardwall.trace.topics import bounces
from hardwall.trace.totals import AgentKey, Totals, totals_by_agent, totals_under

if TYPE_CHECKING:
    from hardwall.n8n.client import Client


@dataclass(repr=False)
class Trace:
    """One run. `tree` has a step for each turn of each agent on the workflow's main path."""

    id: str | None
    status: str
    tree: list[Step]
    findings: list[Diagnosis]
    notes: list[str]
    """What could not be known, and why."""
    workflows: dict[str | None, Graph]
    """By id: its own workflow first, then the sub-workflows that ran."""
    bounces: list[tuple[Step, Step]]
    """Each rejected delegation, with the one that gave its case to another specialist."""
    start: float | None = None
    seconds: float | None = None
    has_data: bool = True
    is_sub_execution: bool = False

    def __repr__(self) -> str:
        return f"<trace {self.id}: {self.model_calls} model calls, {len(self.findings)} findings>"

    @property
    def workflow(self) -> str | None:
        return next((graph.name for graph in self.workflows.values()), None)

    @cached_property
    def totals(self) -> Totals:
        totals = totals_under(self.tree)
        totals.has_gap |= not self.has_data
        return totals

    @property
    def model_calls(self) -> int | None:
        """With those of sub-workflows. Unless `is_complete`, it is a lower bound or None."""
        return self.totals.model_calls

    @property
    def tokens(self) -> int | None:
        return self.totals.tokens

    @property
    def is_complete(self) -> bool:
        return not self.totals.has_gap

    @property
    def agents(self) -> dict[AgentKey, Totals]:
        return totals_by_agent(self.tree)

    @property
    def answer(self) -> Any:
        """What the last agent on the main path returned."""
        return next((step.reply for step in reversed(self.tree) if step.kind == "agent"), None)

    def steps(self, name: str | None = None) -> list[Step]:
        """Every step, depth first, or those of the node `name`."""
        return [step for step in walk(self.tree) if name in (None, step.name)]

    def delegations(self, name: str | None = None) -> list[Step]:
        """The calls to specialists that ran, at any level. One that a guard refused did not."""
        return [step for step in self.steps(name) if step.is_delegation and step.state != "not-run"]

    def label(self, agent: AgentKey) -> str:
        """An agent's name, with its workflow's where that is another one."""
        graph = self.workflows.get(agent[0])
        is_own = graph is None or agent[0] == next(iter(self.workflows)) or graph.name == agent[1]
        return agent[1] if graph is None or is_own else f"{graph.name} / {agent[1]}"


def trace_execution(
    execution: Json, sub_executions: "Client | Iterable[Json]" = (), *, redact: bool = False
) -> Trace:
    """The trace of an execution, as n8n's API gives it with `includeData=true`.

    `sub_executions` is a client to fetch them with, or any executions that they are among.
    Raises `ValueError` if the data is not laid out as n8n stores it.
    """
    others: SubExecutions
    if isinstance(sub_executions, Iterable):
        others = StoredExecutions(map(Execution, sub_executions))
    else:
        from hardwall.n8n.executions.live_executions import LiveExecutions

        others = LiveExecutions(sub_executions)
    return trace_family(Execution(execution), others, redact=redact)


def trace_family(execution: Execution, others: SubExecutions, *, redact: bool = False) -> Trace:
    try:
        family = Family(execution, others)
        secrets = {secret for member in family.executions for secret in secrets_in(member)}
        trace = _trace(execution, family.steps, secrets, redact)
    except DAMAGE as error:
        raise ValueError("its runs are not laid out as n8n stores them") from error
    trace.id, trace.status, trace.start = execution.id, execution.status, execution.start
    if execution.start and execution.end:
        trace.seconds = (execution.end - execution.start) / 1000
    trace.workflows = {member.workflow_id: member.graph for member in family.executions}
    trace.has_data, trace.is_sub_execution = bool(execution.runs), execution.is_sub_execution
    trace.notes = notes_on(execution, family)
    return trace


def trace_output(output: Json, *, redact: bool = False) -> Trace:
    """The trace of an agent's output item, copied with Return Intermediate Steps on."""
    trace = _trace(None, [read_copied_output(output)], set(), redact)
    trace.notes = [COPIED_NOTE]
    return trace


def _trace(execution: Execution | None, tree: list[Step], secrets: set[str], redact: bool) -> Trace:
    run = survey(execution, tree)
    passed_on = [pair for team in run.teams for pair in bounces(team.delegations)]
    trace = Trace(None, "unknown", tree, diagnose(run), [], {}, passed_on)
    # Last, so that what is hidden changes no finding.
    if redact:
        remove_content(tree)
    else:
        hide_secrets(tree, secrets)
    return trace
