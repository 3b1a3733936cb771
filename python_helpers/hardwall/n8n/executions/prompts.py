"""Reads a turn's logged prompts, which show what the model was told of its calls.

A call that reached no tool leaves no run, and a tool's run does not say what its agent was shown.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise, zip_longest
from operator import itemgetter

import orjson

from hardwall.n8n import Json
from hardwall.n8n.executions.model_runs import ModelRun
from hardwall.n8n.executions.node_runs import Ending, as_arguments, compact
from hardwall.n8n.executions.steps import UNNAMED_TOOL, Mishap, Step

# LangChain logs a prompt as one text, with these marks before the messages.
HUMAN, AI, _TOOL = "\nHuman: ", "\nAI: ", "\nTool: "
_NO_SUCH_TOOL = " is not a valid tool, try another "
_EMPTY = ("", '""', "[]")
_shows_empty = re.compile(rf'{_TOOL}(?:""|\[\])?(?:\n|$)').search
_CALLS = re.compile(r'\[\{"(?:name|id|type)":')

Made = list[tuple[int, Step | ModelRun]]
"""The model calls and tool calls of one turn, each after its iteration."""


def message_in(prompt: str) -> str | None:
    """The message that is being answered: the last one, since memory comes before it."""
    _, mark, rest = prompt.rpartition(HUMAN)
    if not mark and not prompt.startswith(HUMAN[1:]):
        return None
    # A message may quote a chat, so only the model's message before a tool's result ends it.
    message, has_results, _ = (rest if mark else rest[len(HUMAN) - 1 :]).partition(_TOOL)
    return message.rsplit(AI, 1)[0] if has_results else message


def is_first_of_turn(prompt: str) -> bool:
    before, has_results, _ = prompt.rpartition(HUMAN)[2].rpartition(_TOOL)
    return not (has_results and AI in before)


def _messages_in(prompt: str) -> list[str]:
    """Each message of the model's in this turn, with the results that follow it."""
    return prompt.rpartition(HUMAN)[2].split(AI)[1:]


def _exchanges_in(first: str, last: str) -> Iterator[tuple[int, Json, str]]:
    """The number of its message, the call, and its result. Older n8n logs no call, only results."""
    # The message or a result may hold the marks too, so the first prompt shows where calls begin.
    is_continued = first and last.startswith(first)
    messages = last[len(first) :].split(AI)[1:] if is_continued else _messages_in(last)
    for number, message in enumerate(messages, 1):
        words, *results = message.split(_TOOL)
        calls = []
        if start := _CALLS.search(words):
            with suppress(orjson.JSONDecodeError):
                calls = orjson.loads(words[start.start() :])
        if calls and len(results) > len(calls):
            results = [message] * len(calls)  # A result holds the mark, so its ends are unknown.
        for call, result in zip_longest(calls[: len(results)], results):
            yield number, call if type(call) is dict else {}, result


def unrun_call(name: str, mishap: Mishap, arguments: Json | None = None) -> Step:
    return Step("tool", name, (0, 0), *Ending("not-run"), arguments=arguments, mishap=mishap)


def as_shown(made: Made, first_prompt: str, last_prompt: str) -> Made:
    """With the calls to tools that do not exist, and a mark on each whose result was lost."""
    if _NO_SUCH_TOOL not in last_prompt and not _shows_empty(last_prompt):
        return made
    unknown: Made = []
    shown: dict[str, list[str]] = defaultdict(list)
    for number, call, result in _exchanges_in(first_prompt, last_prompt):
        arguments = as_arguments(call["args"]) if "args" in call else None
        name, is_unknown, _ = result.partition(_NO_SUCH_TOOL)
        if is_unknown and name == call.get("name", name.strip().rpartition(" ")[2]):
            # The name is the model's own text, so it goes with the arguments, which --redact hides.
            given = {"tool": name, "arguments": arguments}
            unknown.append((number, unrun_call(UNNAMED_TOOL, "unknown_tool", given)))
        elif arguments is not None:
            shown[_values_of(arguments)].append(result)
    places: dict[str, list[tuple[int, Step]]] = defaultdict(list)
    for place, (_, step) in enumerate(made):
        if isinstance(step, Step):
            places[_values_of(step.arguments or {})].append((place, step))
    made = made.copy()
    for values, steps in places.items():
        # The calls of a turn's last iteration may never have been shown.
        pairs = list(zip(steps, shown[values], strict=False))
        empty = [(place, step) for (place, step), result in pairs if result.strip() in _EMPTY]
        # Calls with the same values may have begun in another order than they are shown in.
        if len(empty) > sum(_gave_nothing(step) for (_, step), _ in pairs):
            for place, step in empty:
                if not (step.guard or _gave_nothing(step)):
                    made[place] = made[place][0], step.but(mishap="lost_result")
    return sorted([*made, *unknown], key=itemgetter(0)) if unknown else made


def _gave_nothing(call: Step) -> bool:
    is_empty = not call.reply or (type(call.reply) is str and call.reply.strip() in _EMPTY)
    return is_empty and not (call.error or (call.guard and call.state == "not-run"))


def _values_of(arguments: Json) -> str:
    """What a call and its run share. n8n renames a lone argument, and overwrites an `id`."""
    return compact(sorted(compact(value) for name, value in arguments.items() if name != "id"))


def with_dropped_calls(made: Made, may_repeat: bool) -> Made:
    """AI Agent 3 drops a call to a tool that does not exist, and sends the same prompt again.

    `may_repeat` says that it may also ask again after an answer, in a batch or on a retry.
    """
    found = made[:1]
    for (iteration, first), following in pairwise(made):
        second = following[1]
        if (
            type(first) is ModelRun
            and type(second) is ModelRun
            and (first.wants_tools or not (may_repeat or first.usage.is_stop_known))
            and first.state == "finished"
            and not (second.entry and second.entry.reason)
            and _messages_in(first.prompt) == _messages_in(second.prompt)
        ):
            found.append((iteration, unrun_call(UNNAMED_TOOL, "unknown_tool")))
        found.append(following)
    return found


def mixed_items(items: list[list[ModelRun]]) -> set[int]:
    """Of the items that AI Agent 3 served together, those that were shown another's calls."""
    owners: dict[str, set[int]] = {}
    mixed = set()
    for calls in zip_longest(*items):
        new: dict[str, set[int]] = defaultdict(set)
        for item, call in enumerate(calls):
            for message in _messages_in(call.prompt) if call else ():
                if message not in owners:
                    new[message].add(item)
                elif item not in owners[message]:
                    mixed.add(item)
        owners |= new
    return mixed
