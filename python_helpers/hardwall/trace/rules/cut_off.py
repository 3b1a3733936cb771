from collections.abc import Iterator

from hardwall.findings import counted
from hardwall.n8n.executions.steps import Step
from hardwall.trace.rule import (
    ERROR,
    Survey,
    Symptom,
    is_innermost,
    rule,
)

TOKEN_FIX = "Raise the model's Maximum Number of Tokens, or ask for a shorter reply."
_CAUSES = ("lost-result", "bad-call", "ping-pong", "retry-after-terminal", "repeated-call")
_LOOP_FIX = (
    "Fix the other finding, whose calls used its iterations. A higher limit only costs more."
)


@rule(
    50,
    ERROR,
    "exit criteria",
    "If the agent was looping, tell it when to stop. If it was making progress, raise its Max "
    "Iterations: `hardwall calibrate` finds the number.",
)
def check(run: Survey) -> Iterator[Symptom]:
    """Max Iterations stops an agent, or the token limit cuts an answer short. n8n often shows a
    success.

    An answer on the last allowed iteration is not a cut-off.

    Bad:
        Triage: "Agent stopped due to max iterations."

    Good:
        Triage: "Refunded."
    """
    for step in run.unfinished:
        if step.state == "cut-off" and is_innermost(step):
            limit = f" ({step.max_iterations})" if step.max_iterations is not None else ""
            calls = step.calls
            work = f", after {counted(len(calls), 'tool call')}" if calls else ""
            message = f"{step.name} reached Max Iterations{limit} with no answer{work}."
            has_cause = any(run.explained.get(call) in _CAUSES for call in calls)
            fix = _LOOP_FIX if has_cause else None
            yield Symptom(step.name, message + _visibility(run, step), [step], fix=fix)
    for step in (*run.agents, *(step for step in run.tree if step.kind == "chain")):
        if step.hit_token_limit and run.explained.get(step) != "contract-violation":
            message = f"The answer of {step.name} was cut short by its model's token limit."
            yield Symptom(step.name, message, [step], fix=TOKEN_FIX)


def _visibility(run: Survey, step: Step) -> str:
    if run.execution is None or run.execution.status != "success":
        return ""
    if step in run.tree and step.reply:
        return " n8n shows a success, and passed its own notice on as the answer."
    return " n8n shows a success."
