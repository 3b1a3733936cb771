"""What a rule is. Each is a module of `hardwall.trace.rules`, with one function under `rule`."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from hardwall.findings import Finding, Severity
from hardwall.n8n.executions.execution import Execution
from hardwall.n8n.executions.node_runs import compact
from hardwall.n8n.executions.steps import Step

ERROR, WARNING, HINT = Severity.ERROR, Severity.WARNING, Severity.HINT


class Survey:
    """The steps of one run, sorted for the rules. A copied output has no `execution`."""

    def __init__(self, executions: list[Execution], tree: list[Step], steps: list[Step]) -> None:
        self.execution, self.tree = executions[0] if executions else None, dict.fromkeys(tree)
        self.workflows = {each.workflow_id: each.graph for each in executions}
        self.agents = [step for step in steps if step.kind == "agent"]
        self.unfinished = [s for s in steps if s.state != "finished" and s.kind != "model"]
        self.delegations = {
            step: made
            for step in steps
            if step.children and (made := [call for call in step.children if call.is_delegation])
        }
        """By the turn that made them."""
        self.explained: set[Step] = set()
        """The evidence of earlier rules, so that one loop does not go by three names."""


class Symptom(NamedTuple):
    """One time that a rule is broken. `severity` and `fix` are the rule's unless given."""

    node: str
    message: str
    evidence: Sequence[Step]
    severity: Severity | None = None
    fix: str | None = None


@dataclass(slots=True)
class Diagnosis(Finding):
    """`message` holds names and counts, never what anyone wrote. That is in the `evidence`."""

    stop_condition: str
    evidence: list[Step]
    count: int = 1
    """How often it happened at this node. `message` describes the first time."""


Check = Callable[[Survey], Iterable[Symptom]]


class Rule(NamedTuple):
    name: str
    order: int
    """A rule that names a cause comes before one that would see only its effect."""
    severity: Severity
    stop_condition: str
    fix: str
    check: Check


def rule(order: int, severity: Severity, stop_condition: str, fix: str) -> Callable[[Check], Rule]:
    """The module names the rule. Its docstring explains it, and ends in `Bad:` and `Good:`."""

    def define(check: Check) -> Rule:
        name = check.__module__.rpartition(".")[2].replace("_", "-")
        return Rule(name, order, severity, stop_condition, fix, check)

    return define


def arguments_text(call: Step) -> str:
    """The same for the same arguments, in whatever order the model wrote them."""
    return compact(sorted((call.arguments or {}).items()))


def loop(caller: Step, message: str, evidence: Sequence[Step], needless: Sequence[Step]) -> Symptom:
    """A loop is only a hint if the guard ran none of its needless calls."""
    if all(call.state == "not-run" and call.guard for call in needless):
        fix = "The guard held. To save the wasted iterations, say in the prompt when to stop."
        return Symptom(caller.name, f"{message} The guard ran none of it.", evidence, HINT, fix)
    return Symptom(caller.name, message, evidence)


def is_innermost(step: Step) -> bool:
    """False for a call to a sub-workflow that only passes on how its agent ended."""
    return step.kind != "workflow" or all(child.state != step.state for child in step.children)
