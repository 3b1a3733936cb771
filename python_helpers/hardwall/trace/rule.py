"""What a rule is. Each is a module of `hardwall.trace.rules`, with one function under `rule`."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from hardwall.findings import Finding, Severity
from hardwall.n8n.executions.execution import Execution
from hardwall.n8n.executions.node_runs import compact, is_shared
from hardwall.n8n.executions.steps import Step
from hardwall.trace.totals import AgentKey

ERROR, WARNING, HINT = Severity.ERROR, Severity.WARNING, Severity.HINT
_IGNORED_FIX = (
    "The agent ignored the guard's refusals. Say in its prompt that a refusal is final, or give it "
    "a Model Guard, which makes it answer."
)
_WORDS = {
    "max_out_of_scope": "Max Failures",
    "max_attempts": "Max Attempts per Topic",
    "last_iteration": "Max Iterations",
    "topic_closed": "case already closed",
    "unproven_id": "unproven identifier",
    "call_missing": "Must Call not met",
}


class Survey:
    """The steps of one run, sorted for the rules. A copied output has no `execution`."""

    def __init__(self, executions: list[Execution], tree: list[Step], steps: list[Step]) -> None:
        self.execution, self.tree = executions[0] if executions else None, dict.fromkeys(tree)
        self.workflows = {each.workflow_id: each.graph for each in executions}
        self.executions = {each.id: each for each in executions}
        self.agents: list[Step] = []
        self.unfinished: list[Step] = []
        self.delegations: dict[Step, list[Step]] = {}
        """By the turn that made them."""
        self.mishaps: list[tuple[Step, Step]] = []
        """Each call that did not finish or whose result was lost, after its caller."""
        for step in steps:
            if step.usage:
                continue
            if step.kind == "agent":
                self.agents.append(step)
            if step.state != "finished":
                self.unfinished.append(step)
            for call in step.children:
                if call.is_delegation:
                    self.delegations.setdefault(step, []).append(call)
                is_odd = call.state != "finished" or call.mishap
                if is_odd and not call.usage and step.kind != "workflow":
                    self.mishaps.append((step, call))
        self.explained: dict[Step, str] = {}
        """The first rule that has each step as evidence, so that no fault goes by three names."""
        self._successes: dict[Step, dict[str | None, int]] = {}
        self._muddled: set[AgentKey] | None = None

    def named(self, call: Step) -> set[str]:
        """The rules that explain a call, or the agent of the sub-workflow that it started."""
        steps = (call, *call.children) if call.kind == "workflow" else (call,)
        return {self.explained[step] for step in steps if step in self.explained}

    def is_muddled(self, agent: Step, tool: str) -> bool:
        """Whether calls of this tool share a run. n8n then keeps one caller and one result."""
        if self._muddled is None:
            self._muddled = {
                (execution.workflow_id, name)
                for execution in self.executions.values()
                for name, runs in execution.runs.items()
                if len(runs) > 1 and any(map(is_shared, filter(None, runs)))
            }
        return (agent.workflow_id, tool) in self._muddled

    def last_success(self, agent: Step, tool: str | None) -> int:
        """The last iteration in which a call of this tool worked, or with None, of any tool."""
        if agent not in self._successes:
            worked = [call for call in agent.calls if call.state == "finished"]
            self._successes[agent] = {n: c.iteration for c in worked for n in (c.name, None)}
        return self._successes[agent].get(tool, 0)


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
    items: Sequence[int] = ()
    """From 1, the items in which it happened, where an agent had several."""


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
    """A loop is only a hint if the guard ran none of its needless calls, and the agent answered."""
    stopped = [call for call in evidence if call.state == "not-run" and call.guard]
    if not stopped:
        return Symptom(caller.name, message, evidence)
    ran = len(evidence) - len(stopped)
    message += f" The guard ran {ran:,} of the {len(evidence):,} calls, and stopped the rest."
    if not set(needless) <= set(stopped):
        return Symptom(caller.name, message, evidence)
    if caller.state == "cut-off":
        return Symptom(caller.name, message, evidence, fix=_IGNORED_FIX)
    fix = "The guard held. To save the wasted iterations, say in the prompt when to stop."
    return Symptom(caller.name, message, evidence, HINT, fix)


def in_words(code: str) -> str:
    """A guard's rule, reason or parameter, as the editor labels it or in plain words."""
    code = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", code).lower()
    words = code.replace("_", " ")
    is_setting = code.startswith("max_") or code == "run_once"
    return _WORDS.get(code) or (words.title().replace(" Per ", " per ") if is_setting else words)


def is_innermost(step: Step) -> bool:
    """False for a call to a sub-workflow that only passes on how its agent ended."""
    return step.kind != "workflow" or all(child.state != step.state for child in step.children)
