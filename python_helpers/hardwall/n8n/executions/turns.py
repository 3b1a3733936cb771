"""Works out which turn of an agent made each call.

n8n records only the calling node. One run of that node covers all its items, and the run index in
a tool's `source` is often the tool's own. So the calls are matched by their order and, where turns
overlap, by the prompts, each of which repeats the calls that its turn has made so far.
"""

from collections import defaultdict
from dataclasses import dataclass, field
from operator import itemgetter

from hardwall.n8n.executions.model_runs import AI, HUMAN, ModelCall, message_in
from hardwall.n8n.executions.results import compact, task_in
from hardwall.n8n.executions.steps import Step

_MOST_AT_ONCE = 100
Placed = tuple[tuple[float, int], Step]
"""A step, after its place in the order of the execution."""


@dataclass(slots=True, eq=False)
class Turn:
    step: Step
    calls: list[ModelCall]
    children: list[Step] = field(default_factory=list)
    position: int = 0
    """How many of `calls` have been passed."""
    round: list[str] = field(default_factory=list)
    """What identifies each tool call since the last of those."""


def conversations(
    calls: list[ModelCall], items: int | None, lockstep: bool
) -> list[list[ModelCall]]:
    """The model calls of one run, split by item.

    In `lockstep`, as AI Agent 3 works, every item gets a call in every iteration, even a finished
    one, and its prompt holds the earlier steps of the first item in place of its own.
    """
    found: list[list[ModelCall]] = []
    by_message: dict[str | None, list[list[ModelCall]]] = defaultdict(list)
    continued: dict[str | None, int] = defaultdict(int)
    for call in calls:
        prompt = call.prompt
        alike = by_message[message := message_in(prompt)]
        is_opening = AI not in prompt.rpartition(HUMAN)[2]
        if alike and alike[-1][-1].step.error and alike[-1][-1].prompt == prompt:
            own = alike[-1]  # The fallback model was asked.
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


def _continues(last: ModelCall, prompt: str) -> tuple[bool, bool, int]:
    is_start = prompt.startswith(AI, len(last.prompt)) and prompt.startswith(last.prompt)
    return is_start, last.wants_tools, len(last.prompt)


def distribute(turns: list[Turn], tools: list[Placed]) -> None:
    """Give each turn its model calls and its share of `tools`, in order."""
    events: list[tuple[tuple[float, int], Step, Turn | None]]
    events = [(call.order, call.step, turn) for turn in turns for call in turn.calls]
    events += [(order, step, None) for order, step in tools]
    events.sort(key=itemgetter(0))
    waiting: dict[Turn, None] = {}
    latest = turns[0]
    for _, step, turn in events:
        if turn is not None:
            latest = turn
            # A failed call that is made again, or passed to a fallback, is the same iteration.
            if not turn.position or turn.calls[turn.position - 1].step.state == "finished":
                turn.step.iterations = (turn.step.iterations or 0) + 1
            turn.position += 1
            waiting.pop(turn, None)
            if turn.position < len(turn.calls) or turn.step.state != "finished":
                waiting[turn] = None
                turn.round = []
        elif len(waiting) > 1:
            turn = _caller(waiting, step)
        else:
            turn = next(iter(waiting), latest)
        step.iteration = turn.step.iterations or 0
        turn.children.append(step)
    for turn in turns:
        turn.step.children = turn.children


def _caller(waiting: dict[Turn, None], tool: Step) -> Turn:
    text = task_in(tool.arguments or {})
    mark = compact([text if text is not None else tool.arguments or {}])[1:-1].removesuffix("}")
    best, best_score = next(iter(waiting)), (False, False, False, False)
    for turn in waiting:
        last, following = (
            turn.calls[turn.position - 1],
            turn.calls[turn.position : turn.position + 1],
        )
        is_open = not (tool.start and last.step.end and tool.start < last.step.end - 1)
        is_told = False
        if following:
            prompt = following[0].prompt
            seen = len(last.prompt) if prompt.startswith(last.prompt) else 0
            is_told = prompt.count(mark, seen) > turn.round.count(mark)
        score = is_open, is_told, last.wants_tools, not turn.round
        if score > best_score or (score == best_score and turn.round):
            best, best_score = turn, score
            if all(score):
                break
    best.round.append(mark)
    # Moved to the end, it is not searched again before the turns that have made no call yet.
    del waiting[best]
    waiting[best] = None
    return best
