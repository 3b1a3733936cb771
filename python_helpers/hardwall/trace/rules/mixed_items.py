from collections import defaultdict
from collections.abc import Iterator

from hardwall.n8n import Json
from hardwall.n8n.executions.execution import Execution, source_of
from hardwall.n8n.executions.inputs import field_at, input_places
from hardwall.n8n.executions.node_runs import arguments_in, is_shared
from hardwall.n8n.executions.steps import Step, walk
from hardwall.n8n.workflows import kinds
from hardwall.n8n.workflows.first_item import Reading, first_item_readings
from hardwall.n8n.workflows.from_ai import arguments_under
from hardwall.trace.rule import ERROR, Survey, Symptom, rule

_BATCH_FIX = "Check the answers to those items. Set the agent's Batch Size to 1."
_LOOP_FIX = "Check those items, and clear any shared session. Put Loop Over Items before the agent."
_PARALLEL_FIX = "Check what that tool did. Give each agent a Delegation Guard, or use version 3."


@rule(
    2,
    ERROR,
    "one item at a time",
    "Check the answers to those items. Put Loop Over Items before the agent, or give it a "
    "Delegation Guard.",
)
def check(run: Survey) -> Iterator[Symptom]:
    """An agent works on several items at once, and one gets the data of another.

    AI Agent 3 mixes tool results from the second round of calls. AI Agent 2 runs a tool with
    another call's arguments when two turns share it. In any version, a memory or tool may read the
    first item for all.

    Bad:
        Triage("Order 2"): mixed

    Good:
        Triage("Order 2"): "Shipped."
    """
    mixed: dict[str, list[Step]] = {}
    has_items = False
    for agent in run.agents:
        if agent.item:
            has_items = True
        if agent.mishap == "mixed_items":
            mixed.setdefault(agent.name, []).append(agent)
    for name, turns in mixed.items():
        message = (
            f"{name} was given several items at once, and n8n showed {len(turns):,} of them the "
            "tool results of another item. Their answers may hold someone else's data."
        )
        yield Symptom(name, message, turns)
    for execution in run.executions.values():
        if _has_open_run(execution):
            for tool, places in _misplaced_runs(execution):
                yield from _swapped_arguments(run, execution, tool, places)
    if has_items:
        turns_of: dict[tuple[str | None, str], list[Step]] = defaultdict(list)
        for turn in run.agents:
            turns_of[turn.workflow_id, turn.name].append(turn)
        for turns in turns_of.values():
            yield from _served_as_the_first(run, turns)


def _served_as_the_first(run: Survey, turns: list[Step]) -> Iterator[Symptom]:
    """Of one agent's turns, those whose memory or tool read what their own item does not hold."""
    name, workflow = turns[0].name, turns[0].workflow_id
    executions = [each for each in run.executions.values() if each.workflow_id == workflow]
    runs = [(each, stored) for each in executions for stored in each.runs.get(name, ()) if stored]
    agent = executions[0].graph.node(name) if 0 < len(runs) < len(turns) else None
    if agent is None or agent.kind != kinds.AGENT:
        return
    readings = list(first_item_readings(executions[0].graph, agent))
    by_item = [wrong for each, stored in runs for wrong in _misread(each, stored, name, readings)]
    # A run that failed has fewer turns than items, and then no turn's item is known.
    if len(by_item) != len(turns):
        return
    found: dict[str, list[Step]] = defaultdict(list)
    for turn, wrong in zip(turns, by_item, strict=True):
        ran = {step.name for step in walk([turn]) if step.state != "not-run"} if wrong else ()
        for effect in dict.fromkeys(_effect(each) for each in wrong if each.user.name in ran):
            found[effect].append(turn)
    for effect, evidence in found.items():
        message = (
            f"{name} was given several items at once, and for {len(evidence):,} of them {effect}. "
            "Their answers may hold someone else's data."
        )
        yield Symptom(name, message, evidence, fix=_LOOP_FIX)


def _misread(
    execution: Execution, run: Json, agent: str, readings: list[Reading]
) -> list[list[Reading]]:
    """For each item of an agent's run, the readings that gave it another value than its own."""
    places = input_places(execution, agent, run)
    by_item: list[list[Reading]] = [[] for _ in places]
    for reading in readings:
        if places and reading.path and reading.node.name in execution.runs:
            first, *others = (
                field_at(execution, at, reading.source, reading.path) for at in places
            )
            for wrong, own in zip(by_item[1:], others, strict=True):
                if None not in (first, own) and str(own) != str(first):
                    wrong.append(reading)
    return by_item


def _effect(reading: Reading) -> str:
    what = "used the first item's session" if reading.is_memory else "read the first item's data"
    return f"{reading.node.name} {what}"


def _swapped_arguments(
    run: Survey, execution: Execution, tool: str, places: set[int]
) -> Iterator[Symptom]:
    own = [agent for agent in run.agents if agent.workflow_id == execution.workflow_id]
    calls = [(agent, call) for agent in own for call in agent.calls if call.name == tool]
    known = [agent for agent, call in calls if call.order[1] in places]
    if turns := list(dict.fromkeys(known or (agent for agent, _ in calls))):
        name, is_batch = turns[0].name, any(agent.item for agent in own)
        message = (
            f"n8n ran {tool} for {name} with the arguments of another "
            f"{'item' if is_batch else 'call'}. Answers may hold someone else's data."
        )
        yield Symptom(name, message, turns, fix=_BATCH_FIX if is_batch else _PARALLEL_FIX)


def _has_open_run(execution: Execution) -> bool:
    """Every execution is asked this, and plain loops take half the time of `any`."""
    for runs in execution.stored_runs.values():
        if len(runs) > 1:
            for run in runs:
                if run and run.get("executionStatus") == "running":
                    return True
    return False


def _misplaced_runs(execution: Execution) -> Iterator[tuple[str, set[int]]]:
    """Each tool that ran with other arguments than it was given, and the places of those runs.

    Turns that overlap each number a tool's runs from the same start. So several calls read
    `$fromAI` from one run and write to it, and their own runs stay "running".
    """
    for name, runs in execution.stored_runs.items():
        shared, places = None, set()
        for run in filter(None, runs):
            if run.get("executionStatus") != "running":
                shared = run if is_shared(run) else shared
            elif shared and arguments_in(run) != arguments_in(shared):
                places.add(_as_called(execution, run).get("executionIndex", 0))
        if places and (node := execution.graph.node(name)) and arguments_under(node.get()):
            yield name, places


def _as_called(execution: Execution, run: Json) -> Json:
    """A guarded call has the place of the guard's run."""
    source = source_of(run)
    caller = execution.graph.node(source.get("previousNode", ""))
    if caller is None or caller.kind != kinds.GUARD:
        return run
    runs = execution.stored_runs.get(caller.name, [])
    index = source.get("previousNodeRun") or 0
    return (runs[index] if index < len(runs) else None) or run
