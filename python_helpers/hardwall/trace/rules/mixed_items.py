from collections.abc import Iterator

from hardwall.n8n.executions.execution import Execution
from hardwall.n8n.executions.node_runs import arguments_in
from hardwall.n8n.executions.steps import Step
from hardwall.n8n.workflows.from_ai import arguments_under
from hardwall.trace.rule import ERROR, Survey, Symptom, rule

_BATCH_FIX = "Check the answers to those items. Set the agent's Batch Size to 1."
_PARALLEL_FIX = "Check what that tool did. Replace the agents with new ones, of version 3."


@rule(
    2,
    ERROR,
    "one item at a time",
    "Check the answers to those items. Put Loop Over Items before the agent, or give it a "
    "Delegation Guard.",
)
def check(run: Survey) -> Iterator[Symptom]:
    """An agent works on several items at once, and one gets the tool results of another.

    AI Agent 3 does so from the second round of calls. AI Agent 2 runs a tool with another call's
    arguments, if it has a Batch Size over 1 or asks one specialist twice at once.

    Bad:
        Triage("Order 2"): mixed

    Good:
        Triage("Order 2"): "Shipped."
    """
    mixed: dict[str, list[Step]] = {}
    for agent in run.agents:
        if agent.mishap == "mixed_items":
            mixed.setdefault(agent.name, []).append(agent)
    for name, turns in mixed.items():
        message = (
            f"{name} was given several items at once, and n8n showed {len(turns):,} of them the "
            "tool results of another item. Their answers may hold someone else's data."
        )
        yield Symptom(name, message, turns)
    if any(agent.item for agent in run.agents) or any(map(_overlap, run.delegations.values())):
        for execution in run.executions.values():
            yield from _swapped_arguments(run, execution)


def _overlap(calls: list[Step]) -> bool:
    """Whether one specialist was asked twice in one message."""
    return len(calls) > 1 and len({(call.name, call.iteration) for call in calls}) < len(calls)


def _swapped_arguments(run: Survey, execution: Execution) -> Iterator[Symptom]:
    for tool, places in _misplaced_runs(execution):
        own = [agent for agent in run.agents if agent.workflow_id == execution.workflow_id]
        calls = [(agent, call) for agent in own for call in agent.calls if call.name == tool]
        # A guarded call has the guard's place in the order, so there the turn is not known.
        known = [agent for agent, call in calls if call.order[1] in places]
        if turns := list(dict.fromkeys(known or (agent for agent, _ in calls))):
            name, is_batch = turns[0].name, any(agent.item for agent in own)
            message = (
                f"{name} worked on several {'items' if is_batch else 'tasks'} at once, and n8n ran "
                f"{tool} with the arguments of another. Answers may hold someone else's data."
            )
            yield Symptom(name, message, turns, fix=_BATCH_FIX if is_batch else _PARALLEL_FIX)


def _misplaced_runs(execution: Execution) -> Iterator[tuple[str, set[int]]]:
    """Each tool that ran with other arguments than it was given, and the places of those runs.

    Turns that overlap each number a tool's runs from the same start. So several calls read
    `$fromAI` from one run and write to it, and their own runs stay "running".
    """
    for name, runs in execution.stored_runs.items():
        shared, places = None, set()
        for run in filter(None, runs) if len(runs) > 1 else ():
            if run.get("executionStatus") != "running":
                writes = (run.get("metadata") or {}).get("subRun") or []
                shared = run if writes and writes.count(writes[0]) > 1 else shared
            elif shared and arguments_in(run) != arguments_in(shared):
                places.add(run.get("executionIndex", 0))
        if places and (node := execution.graph.node(name)) and arguments_under(node.get()):
            yield name, places
