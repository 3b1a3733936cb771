"""Makes the trace of one run."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from hardwall.findings import counted
from hardwall.n8n import Json
from hardwall.n8n.executions.copied_output import read_copied_output
from hardwall.n8n.executions.execution import DAMAGE, Execution
from hardwall.n8n.executions.family import (
    MAX_DEPTH,
    Family,
    StoredExecutions,
    SubExecutions,
    family_of,
)
from hardwall.n8n.executions.guard_workflow import is_guard
from hardwall.n8n.executions.outcomes import Outcome, outcomes_of
from hardwall.n8n.executions.steps import Step, walk
from hardwall.n8n.executions.tree import tree_of
from hardwall.n8n.workflows.graph import Graph
from hardwall.trace.cases import bounces
from hardwall.trace.catalog import diagnose
from hardwall.trace.privacy import without_content, without_secrets
from hardwall.trace.rule import Diagnosis, Survey
from hardwall.trace.totals import AgentKey, Totals, totals_by_agent, totals_under

if TYPE_CHECKING:
    from hardwall.n8n.client import Client

_COPIED = (
    "A copied output does not hold the model calls, tokens, times, limits, prompts or the "
    "customer's message, nor the steps of a specialist that does not return its own. For those, "
    "trace the execution."
)
_NO_DATA = (
    "It holds no run data. Fetch it with includeData=true, and over 100 MB also with "
    "ignoreDataSizeLimit=true. If you did, n8n has pruned or redacted the data, has not stored it "
    "yet, or is set not to save it."
)
_UNKNOWN_STOP = (
    "It is unknown whether the token limit cut the answer of {}, because n8n does not keep how "
    "that model stopped. A Model Guard records it."
)


@dataclass(repr=False)
class Trace:
    """One run. `tree` has a step for each turn of each agent on the workflow's main path."""

    tree: list[Step]
    findings: list[Diagnosis]
    bounces: list[tuple[Step, Step]]
    """Each rejected delegation, with the one that gave its case to another specialist."""
    notes: list[str]
    """What could not be known, and why."""
    id: str | None = None
    status: str = "unknown"
    workflows: dict[str | None, Graph] = field(default_factory=dict)
    """By id: its own workflow first, then the sub-workflows that ran."""
    start: float | None = None
    seconds: float | None = None
    has_data: bool = True
    is_sub_execution: bool = False
    outcomes: list[Outcome] = field(default_factory=list)
    """What its own workflow's Outcome nodes made of each item."""
    retry_of: str | None = None
    """The execution that this one retries. What ran there is left out of this tree."""
    may_be_cut: bool = False
    """Whether n8n did not keep how a model stopped, so that the token limit may have cut it."""

    def __repr__(self) -> str:
        return f"<trace {self.id}: {self.model_calls} model calls, {len(self.findings)} findings>"

    @property
    def workflow(self) -> str | None:
        return next((graph.name for graph in self.workflows.values()), None)

    @cached_property
    def totals(self) -> Totals:
        return totals_under(self.tree) if self.has_data else Totals(has_gap=True)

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
        from hardwall.n8n.executions.live import LiveExecutions

        others = LiveExecutions(sub_executions)
    return trace_family(Execution(execution), others, redact=redact)


def trace_family(
    execution: Execution, others: SubExecutions, *, redact: bool = False, is_shown: bool = True
) -> Trace:
    """Unless `is_shown`, only its bounces may be quoted: a run with none keeps its secrets."""
    try:
        family = family_of(execution, others)
        tree = tree_of(family)
        executions, steps = [member.execution for member in family.members()], walk(tree)
        diagnosed = _diagnosed(tree, steps, executions, redact, is_shown)
        outcomes = list(outcomes_of(execution))
    except DAMAGE as error:
        raise ValueError("its runs are not laid out as n8n stores them") from error
    start, end, notes = execution.start, execution.end, _notes(family, steps)
    vague = [u for s in steps if (u := s.usage) and (u.is_lower_bound or not u.is_stop_known)]
    if any(usage.is_lower_bound for usage in vague):
        notes.append("n8n drops Gemini's thinking tokens, so its tokens are a lower bound.")
    if unsure := vague and _without_stop(steps):
        notes.append(_UNKNOWN_STOP.format(unsure))
    return Trace(
        *diagnosed,
        notes,
        execution.id,
        execution.status,
        {each.workflow_id: each.graph for each in executions},
        start,
        (end - start) / 1000 if start and end else None,
        bool(execution.runs),
        execution.is_sub_execution,
        outcomes,
        execution.retry_of,
        bool(unsure),
    )


def trace_output(output: Json, *, redact: bool = False) -> Trace:
    """The trace of an agent's output item, copied with Return Intermediate Steps on."""
    try:
        tree = [read_copied_output(output)]
    except DAMAGE as error:
        raise ValueError("its intermediateSteps are not laid out as n8n writes them") from error
    return Trace(*_diagnosed(tree, walk(tree), [], redact, True), [_COPIED])


def _diagnosed(
    tree: list[Step], steps: list[Step], executions: list[Execution], redact: bool, is_shown: bool
) -> tuple[list[Step], list[Diagnosis], list[tuple[Step, Step]]]:
    run = Survey(executions, tree, steps)
    findings = diagnose(run)
    passed_on = [pair for made in run.delegations.values() for pair in bounces(made)]
    if not (is_shown or passed_on):
        return tree, findings, passed_on
    # The rules have read the steps as they were, so what is hidden changes no finding.
    if not (shown := without_content(steps) if redact else without_secrets(steps, executions)):
        return tree, findings, passed_on
    return (
        [shown[step] for step in tree],
        [replace(each, evidence=[shown[step] for step in each.evidence]) for each in findings],
        [(shown[first], shown[second]) for first, second in passed_on],
    )


def _without_stop(steps: list[Step]) -> str:
    """The agents and chains whose answer may have been cut, with nothing to show it."""
    lasts = ((step, step.last_model_call) for step in steps if step.children)
    unsure = (step for step, last in lasts if last and last.usage and not last.usage.is_stop_known)
    return ", ".join(dict.fromkeys(step.name for step in unsure if step.state == "finished"))


def _absent_from(family: Family, tool: str | None = None) -> Iterator[str]:
    """The caller of each sub-execution that is missing. The guard workflow calls for its `tool`."""
    for (node, _), subs in family.started.items():
        name = tool if tool and is_guard(family.execution) else node
        for _, sub in subs:
            yield from _absent_from(sub, name) if sub else [name]


def _notes(family: Family, steps: list[Step]) -> list[str]:
    execution, notes = family.execution, []
    if not execution.runs:
        return [_NO_DATA]
    if execution.status in ("waiting", "running"):
        notes.append(f"It is still {execution.status}, so this is only the run so far.")
    if execution.retry_of:
        notes.append(f"It retries execution {execution.retry_of}. What ran there is left out here.")
    gaps = [step for step in steps if step.has_gap]
    unseen = {step.name for step in gaps}
    if absent := [name for name in _absent_from(family) if name in unseen] if gaps else []:
        notes.append(
            f"{counted(len(absent), 'sub-execution')} of {', '.join(dict.fromkeys(absent))} could "
            f"not be read (not among the input, pruned, never saved, too large, or over "
            f"{MAX_DEPTH} levels deep), so the totals are lower bounds."
        )
    unsure = ("workflow",) if execution.graph.nodes else ("workflow", "tool")
    if unlogged := dict.fromkeys(step.name for step in gaps if step.kind not in unsure):
        names = ", ".join(unlogged)
        notes.append(
            f"n8n does not log each model call of {names}, so the totals are lower bounds."
        )
    if not execution.graph.nodes:
        notes.append("It holds no workflowData, so limits and prompts are unknown.")
    return notes if steps else [*notes, "No agent ran."]
