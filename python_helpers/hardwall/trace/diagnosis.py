"""What a diagnosis is. Each is a module of `hardwall.trace.rules` with a `check` function."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from hardwall.findings import Finding, Severity
from hardwall.n8n.executions.execution import Execution
from hardwall.n8n.executions.results import compact
from hardwall.n8n.executions.steps import Step

ERROR, WARNING, HINT = Severity.ERROR, Severity.WARNING, Severity.HINT


@dataclass(slots=True)
class Diagnosis(Finding):
    """`message` holds names and counts, never what anyone wrote. That is in the `evidence`."""

    stop_condition: str
    evidence: list[Step]
    count: int = 1
    """How often it happened at this node. `message` describes the first time."""


class Fault(NamedTuple):
    """`fix` is the rule's unless given."""

    severity: Severity
    node: str
    message: str
    evidence: Sequence[Step]
    fix: str | None = None


class Team(NamedTuple):
    """One turn of an agent, and the delegations that it made."""

    caller: Step
    delegations: list[Step]


@dataclass(slots=True)
class Run:
    """What the rules look at."""

    execution: Execution | None
    tree: dict[Step, None]
    agents: list[Step] = field(default_factory=list)
    teams: list[Team] = field(default_factory=list)
    troubled: list[Step] = field(default_factory=list)
    """The steps, other than model calls, that did not finish."""
    explained: set[Step] = field(default_factory=set)
    """The evidence of earlier rules, so that one loop does not go by three names."""


def told(delegation: Step) -> str | None:
    """The status that the orchestrator got, which a guard may have changed."""
    if delegation.guard and delegation.guard.told:
        return delegation.guard.told.get("status")
    return delegation.status


def arguments_text(call: Step) -> str:
    """The same for the same arguments, in whatever order the model wrote them."""
    return compact(sorted((call.arguments or {}).items()))


def loop_fault(calls: Sequence[Step], message: str, evidence: Sequence[Step], node: str) -> Fault:
    """A loop is only a hint if the guard ran none of the needless `calls`."""
    if all(call.state == "not-run" and call.guard for call in calls):
        fix = "The guard held. To save the wasted iterations, say in the prompt when to stop."
        return Fault(HINT, node, f"{message} The guard ran none of it.", evidence, fix)
    return Fault(WARNING, node, message, evidence)


def is_innermost(step: Step) -> bool:
    """False for a call to a sub-workflow that only passes on how its agent ended."""
    return step.kind != "workflow" or all(child.state != step.state for child in step.children)
