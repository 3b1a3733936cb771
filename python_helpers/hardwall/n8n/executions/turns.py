"""Splits the runs of an agent into turns, and works out which turn made each call.

n8n records only the calling node. One run of that node covers all its items, and the run index in
a tool's `source` is often the tool's own. So the calls are matched by their order and, where turns
overlap, by the prompts, each of which repeats the calls that its turn has made so far.
"""

import math
from collections import defaultdict, deque
from dataclasses import dataclass
from operator import attrgetter, itemgetter
from typing import Any, NamedTuple

from hardwall.n8n import Json
from hardwall.n8n.executions.execution import Execution, item_index, items_of, outputs_of, source_of
from hardwall.n8n.executions.model_runs import ModelRun
from hardwall.n8n.executions.node_runs import (
    Ending,
    compact,
    ending_of,
    failure,
    returned,
    task_in,
)
from hardwall.n8n.executions.prompts import AI, Made, is_first_of_turn, message_in, mixed_items
from hardwall.n8n.executions.steps import Kind, Step
from hardwall.n8n.workflows import agents
from hardwall.n8n.workflows.graph import MAIN

BY_ORDER = attrgetter("order")
_MOST_AT_ONCE = 100


class Turn(NamedTuple):
    run_index: int
    ending: Ending
    model_runs: list[ModelRun]
    over_by: float = math.inf
    """When it is known to have ended, which a turn that shares its run is not."""
    is_in_lockstep: bool = False
    """Whether AI Agent 3 served it together with other items."""
    is_mixed: bool = False


def turns_of(
    execution: Execution,
    name: str,
    kind: Kind,
    runs: dict[int, Json],
    by_run: dict[int, list[ModelRun]],
) -> list[Turn]:
    """One run can hold several turns, and AI Agent 3 stores none for a turn that has not ended."""
    # Turns that overlap can all write to the first one's run, and leave their own "running".
    abandoned: deque[int] = deque()
    indexes, turns = {*by_run}, []
    for index, run in runs.items():
        if index not in by_run and run.get("executionStatus") == "running":
            abandoned.append(index)
        else:
            indexes.add(index)
    for index in sorted(indexes) or [0]:
        run, calls = runs.get(index, {}), sorted(by_run.get(index, ()), key=BY_ORDER)
        is_tool, whole = "inputOverride" in run, ending_of(run, kind, execution)
        items = None if is_tool else item_count(execution, run)
        is_one = not abandoned if is_tool else items == 1
        if is_one:
            split, lockstep = [calls], False
        else:
            node = execution.graph.node(name)
            lockstep = node is not None and agents.uses_engine(node)
            split = _by_item(calls) or _conversations(calls, items, lockstep and not is_tool)
        if len(split) < 2:
            outputs = outputs_of(run)
            if len(outputs) > 1 and not outputs[0] and outputs[-1]:
                whole = _ending_of_item(outputs[-1][0], kind, whole)
            turns.append(Turn(index, whole, split[0] if split else calls, whole.end or math.inf))
        elif is_tool:
            for number, own in enumerate(split):
                place = abandoned.popleft() if number and abandoned else index
                turns.append(Turn(place, _ending_by_model(own), own))
        else:
            endings = _endings_of_items(run, kind, whole, split)
            mixed = mixed_items(split) if lockstep else ()
            for item, each in enumerate(zip(endings, split, strict=True)):
                turns.append(Turn(index, *each, math.inf, lockstep, item in mixed))
    for index in abandoned:
        turns.append(Turn(index, ending_of(runs[index], kind, execution), []))
    return turns


def item_count(execution: Execution, run: Json) -> int | None:
    try:
        source = source_of(run)
        before: Any = execution.stored_runs[source["previousNode"]][
            source.get("previousNodeRun") or 0
        ]
        return len(before["data"][MAIN][source.get("previousNodeOutput") or 0])
    except (LookupError, TypeError):
        return None


def _by_item(calls: list[ModelRun]) -> list[list[ModelRun]]:
    """The model calls of one run, split as the Model Guard logged them. Empty if it missed any."""
    found: dict[int, list[ModelRun]] = defaultdict(list)
    for call in calls:
        if call.entry is None or call.entry.item is None:
            return []
        own = found[call.entry.item]
        last = own[-1].entry if own else None
        # While AI Agent 3 goes on with other items, the guard repeats a wound-down item's answer.
        is_past_end = last and last.ends_turn and last.iteration < call.entry.iteration
        if not (is_past_end and call.entry.purpose == "fallback"):
            own.append(call)
    return [found[item] for item in sorted(found)]


def _conversations(
    calls: list[ModelRun], items: int | None, lockstep: bool
) -> list[list[ModelRun]]:
    """The model calls of one run, split by item.

    In `lockstep`, as AI Agent 3 works, every item gets a call in every iteration, even a finished
    one, and its prompt holds the earlier steps of the first item in place of its own.
    """
    found: list[list[ModelRun]] = []
    by_message: dict[str | None, list[list[ModelRun]]] = defaultdict(list)
    continued: dict[str | None, int] = defaultdict(int)
    for call in calls:
        prompt = call.prompt
        alike = by_message[message := message_in(prompt)]
        is_steered = call.entry is not None and call.entry.reason is not None
        is_opening = is_first_of_turn(prompt)
        if alike and alike[-1][-1].prompt == prompt and (alike[-1][-1].error or is_steered):
            own = alike[-1]  # The fallback model was asked, or a Model Guard asked again.
        elif found and is_steered and not prompt:
            own = max(found, key=lambda other: other[-1].order)
        elif not alike or (is_opening and not (lockstep and items and len(found) >= items)):
            own = []
            found.append(own)
            alike.append(own)
        elif lockstep:
            # Items that share a message take their calls in turn.
            own = alike[continued[message] % len(alike)]
            continued[message] += 1
        else:
            own = max(alike[-_MOST_AT_ONCE:], key=lambda other: _continues(other[-1], prompt))
        own.append(call)
    return found


def _continues(last: ModelRun, prompt: str) -> tuple[bool, bool, int]:
    is_start = prompt.startswith(AI, len(last.prompt)) and prompt.startswith(last.prompt)
    return is_start, last.wants_tools, len(last.prompt)


def _ending_by_model(calls: list[ModelRun]) -> Ending:
    """For a turn that shares its run with others, and so is known only by its model calls."""
    last = calls[-1]
    state = "unknown" if last.wants_tools and not last.error else last.state
    return Ending(state, last.reply, last.error, calls[0].order[0], last.end)


def _endings_of_items(
    run: Json, kind: Kind, whole: Ending, split: list[list[ModelRun]]
) -> list[Ending]:
    items = sorted(items_of(run), key=item_index)
    answers = {text for item in items if type(text := item["json"].get("output")) is str}
    endings = []
    for number, ending in enumerate(map(_ending_by_model, split)):
        if len(items) == len(split) and not (ending.reply and ending.reply in answers):
            endings.append(_ending_of_item(items[number], kind, ending))
        elif ending.state != "finished" and whole.state != "finished":
            endings.append(ending._replace(state=whole.state, error=whole.error))
        else:
            endings.append(ending)
    if whole.error and all(ending.state == "finished" for ending in endings):
        endings[-1] = failure(whole.error, endings[-1].start, endings[-1].end)
    return endings


def _ending_of_item(item: Json, kind: Kind, times: Ending) -> Ending:
    # On the error output, n8n merges the message into the item that came in.
    if error := item["json"].get("error"):
        return failure(error, times.start, times.end)
    return returned(item["json"], kind, times.start, times.end)


def calls_by_turn(turns: list[Turn], tools: list[Step]) -> list[Made]:
    """For each turn, its model calls and its share of `tools`, each after its iteration."""
    return list(map(_numbered, turns, _shares(turns, tools) if len(turns) > 1 else [tools]))


def _numbered(turn: Turn, tools: list[Step]) -> Made:
    made: Made = []
    iteration, has_answered = 0, True
    calls: list[Step | ModelRun] = [*turn.model_runs, *tools]
    if tools:
        calls.sort(key=BY_ORDER)
    for call in calls:
        if type(call) is ModelRun:
            # A failed call that is made again, or passed to a fallback, is the same iteration.
            iteration = call.entry.iteration if call.entry else iteration + has_answered
            has_answered = call.state == "finished"
        made.append((iteration, call))
    return _until_its_answer(made) if turn.is_in_lockstep else made


@dataclass(slots=True, eq=False)
class _Progress:
    """How far one turn has come, as the calls of all turns are passed in their order."""

    turn: Turn
    tools: list[Step]
    round: list[str]
    """What identifies each tool call since the last model call."""
    model_calls: int = 0


def _shares(turns: list[Turn], tools: list[Step]) -> list[list[Step]]:
    if not tools:
        return [[] for _ in turns]
    progress = [_Progress(turn, [], []) for turn in turns]
    events: list[tuple[tuple[float, int], _Progress | Step]]
    events = [(call.order, own) for own in progress for call in own.turn.model_runs]
    events += [(call.order, call) for call in tools]
    events.sort(key=itemgetter(0))
    waiting: dict[_Progress, None] = {}
    latest = progress[0]
    for (start, _), event in events:
        if isinstance(event, _Progress):
            latest = event
            latest.model_calls += 1
            waiting.pop(latest, None)
            turn = latest.turn
            if latest.model_calls < len(turn.model_runs) or turn.ending.state != "finished":
                waiting[latest], latest.round = None, []
            continue
        # A turn that was cut off must not take the calls of the turns after it.
        if len(waiting) > 1 and start < math.inf:
            waiting = {each: None for each in waiting if each.turn.over_by >= start} or waiting
        own = _caller(waiting, event) if len(waiting) > 1 else next(iter(waiting), latest)
        own.tools.append(event)
    return [own.tools for own in progress]


def _until_its_answer(made: Made) -> Made:
    """An item that has answered is asked again while others go on. That is no iteration of its."""
    first = len(made)
    while first and type(call := made[first - 1][1]) is ModelRun and not call.wants_tools:
        first -= 1
    return made[:first] + [(made[first][0], call) for _, call in made[first:]]


def _caller(waiting: dict[_Progress, None], tool: Step) -> _Progress:
    text, start = task_in(tool.arguments or {}), tool.start
    mark = compact([text if text is not None else tool.arguments or {}])[1:-1].removesuffix("}")
    best, best_score = next(iter(waiting)), (False, False, False, False)
    for own in waiting:
        calls = own.turn.model_runs
        last = calls[own.model_calls - 1]
        is_open = not (start and last.end and start < last.end - 1)
        prompt = calls[own.model_calls].prompt if own.model_calls < len(calls) else ""
        seen = len(last.prompt) if prompt.startswith(last.prompt) else 0
        is_in_next_prompt = prompt.count(mark, seen) > own.round.count(mark)
        score = is_open, is_in_next_prompt, last.wants_tools, not own.round
        if score > best_score or (score == best_score and own.round):
            best, best_score = own, score
            if all(score):
                break
    best.round.append(mark)
    # The chosen turn moves to the end, behind the turns that have made no call yet.
    waiting[best] = waiting.pop(best)
    return best
