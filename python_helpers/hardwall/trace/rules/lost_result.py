from collections.abc import Iterator

from hardwall.core.ledger.proof import found_nothing
from hardwall.n8n.executions.execution import Execution, items_of
from hardwall.n8n.executions.node_runs import compact, sole
from hardwall.n8n.executions.steps import Step
from hardwall.trace.rule import ERROR, HINT, WARNING, Survey, Symptom, rule

_FAILURE_FIX = (
    "AI Agent 2 shows a node that fails as an empty result. Use AI Agent 3, or put the tool behind "
    "a Delegation Guard in Plain Tools mode."
)
_BRANCH_FIX = (
    "A sub-workflow returns what its last node gave. Move the side branch above the agent's on the "
    "canvas, or end both on one node that outputs the answer."
)


@rule(
    4,
    ERROR,
    "the contract",
    "In the workflow's settings, set Execution Order to v1. If it is v1 already, update n8n.",
)
def check(run: Survey) -> Iterator[Symptom]:
    """A result never reaches the model: it is shown as empty, or a sub-workflow's side branch
    answers in its place.

    A tool that really gave nothing is healthy. A side branch that returns something other than the
    task may be meant to, so it is a hint.

    Bad:
        Triage: "No such order."
          tool Search: lost

    Good:
        Triage: "No such order."
          tool Search: ""
    """
    for agent, call in run.mishaps:
        if call.mishap != "lost_result":
            continue
        if not call.error:
            message = f"{call.name} gave a result, but {agent.name} was shown an empty one."
            yield Symptom(agent.name, message, [call])
        # A specialist's failure has a rule of its own.
        elif not (call.is_delegation or found_nothing(call.error)):
            message = (
                f"{call.name} failed, but {agent.name} was shown an empty result and no error."
            )
            yield Symptom(agent.name, message, [call], WARNING, _FAILURE_FIX)
    for caller, delegations in run.delegations.items():
        for call in delegations:
            is_open = call.kind == "workflow" and call.children and not call.has_output_key
            if is_open and call.state == "finished":
                yield from _side_branch(caller, call, run.executions.get(call.execution_id))


def _side_branch(caller: Step, call: Step, execution: Execution | None) -> Iterator[Symptom]:
    answers = [step for step in call.children if step.kind == "agent" and step.reply]
    if not (answers and execution):
        return
    graph, agent = execution.graph, answers[-1]
    start = graph.entry and execution.runs.get(graph.entry.name, [None])[0]
    given = sole([item["json"] for item in items_of(start)]) if start else call.arguments
    lost = f"The agent in {call.name} answered, but its sub-workflow returned"
    if call.reply == given:
        message = f"{lost} its own task to {caller.name}, because a side branch ran last."
        yield Symptom(call.name, message, [call], ERROR, _BRANCH_FIX)
        return
    nodes = [node for step in answers if (node := graph.node(step.name))]
    last = graph.node(str(execution.last_node))
    # A node on another branch can still read the answer with an expression.
    is_apart = nodes and last and last not in graph.after(*nodes)
    if is_apart and compact([compact(agent.reply)[:100]])[2:-2] not in compact([call.reply]):
        message = f"{lost} the output of {execution.last_node}, which is on another branch."
        yield Symptom(call.name, message, [call], HINT, _BRANCH_FIX)
