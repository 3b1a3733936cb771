"""Plays a recording: its turns as the models' scripts, and its results as stubs.

Calls may come in another order than they were recorded in, so each takes the entry most like it.
"""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import pairwise
from threading import Lock
from typing import Any

from hardwall.n8n import Json
from hardwall.n8n.stamp import digest
from hardwall.n8n.workflows.graph import texts_in
from hardwall.n8n.workflows.library import Library
from hardwall.testing.errors import HarnessError
from hardwall.testing.scripts.samples import PARSER_TOOL
from hardwall.testing.scripts.script import Answer, HttpError, Prompt, Reply, ToolCall, Usage
from hardwall.testing.team.automatic import needs_a_stub, places_to_stub, stand_in
from hardwall.testing.team.isolation import Choices, Place
from hardwall.testing.team.run import shown
from hardwall.testing.team.sources import Start, find_start, named, names_of
from hardwall.testing.team.stubs import ByCall, StubCall, leaves

FORMAT = 1
_ADVICE = "If the change is meant, record a new run."
_SHOWN_CHARACTERS = 200
# A shorter text, such as a date or "September", may have come from the clock or the prompt itself.
_TELLING = re.compile(r"(?:[\W\d_]*+[^\W\d_]){10}")


class RecordingMismatchError(AssertionError):
    """The workflows did something for which the recording has no answer."""

    def __init__(self, where: str) -> None:
        super().__init__(f"The recording no longer fits: {where} {_ADVICE}")


def start_of(recording: Json, library: Library) -> Start:
    if recording.get("format") != FORMAT:
        raise HarnessError("This is no recording that this version of `hardwall record` wrote.")
    trigger = recording["trigger"]
    for name in f"{recording['workflow']}/{trigger}", trigger:
        if named(library, name):
            return find_start(library, name)
    raise HarnessError(f"The run began at the trigger {trigger!r}, which these workflows lack.")


def _words(value: Any) -> frozenset[str]:
    """Also in pairs, since the word that tells two tasks apart may recur in a note after them."""
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    words = re.findall(r"\w+", text)
    return frozenset([text, *words, *map(" ".join, pairwise(words))])


def _likeness(first: frozenset[str], second: frozenset[str]) -> float:
    shared = len(first & second)
    return shared / (len(first) + len(second) - shared)


def _brief(value: Any) -> str:
    return f'"{shown(value, _SHOWN_CHARACTERS)}"'


@dataclass(eq=False)
class _Task:
    """One task of an agent, and how far it has been played."""

    agent: str
    text: str
    turns: list[Json]
    words: frozenset[str]
    played: int = 0
    calls_made: int = 0

    def fit(self, words: frozenset[str], result_count: int) -> tuple[float, bool, bool]:
        return _likeness(words, self.words), result_count == self.calls_made, self.played > 0


class Replay:
    """The state of one playing of `recording`."""

    def __init__(self, recording: Json) -> None:
        self._recording, self._lock = recording, Lock()
        self._changes: list[str] = []
        self._tasks = [
            _Task(agent, task["task"], task["turns"], _words(task["task"]))
            for agent, tasks in recording["agents"].items()
            for task in tasks
        ]
        self._recorded: dict[str, list[Json]] = recording["results"]
        self._left = {name: list(entries) for name, entries in self._recorded.items()}

    def stubs(self, library: Library, start: Start, choices: Choices) -> dict[str, Any]:
        def recorded_as(place: Place) -> str | None:
            return next(
                (n for n in names_of(library, place.graph, place.node) if n in self._left), None
            )

        def is_replayed(place: Place) -> bool:
            is_last = place.node.kind == "wait" and place.node.name in self._recording["waits_at"]
            return not is_last and (needs_a_stub(place) or recorded_as(place) is not None)

        self._changes += self._edits(library)
        return {
            name: stand_in(place) or ByCall(partial(self._result, recorded_as(place) or name))
            for name, place in places_to_stub(library, start, choices, is_replayed).items()
        }

    def scripts(self, agents: dict[str, list[str]]) -> Json:
        """`agents` has the names of each script. Several agents share one behind a selector."""
        known = {name for names in agents.values() for name in names}
        others = [task for task in self._tasks if task.agent not in known]
        return {
            script: partial(self._answer, [t for t in self._tasks if t.agent in names] or others)
            for script, names in agents.items()
        }

    def differences(self) -> Iterator[str]:
        """A sentence for each change, and each part of the recording that nothing asked for."""
        yield from self._changes
        for task in self._tasks:
            if task.played < len(task.turns):
                yield (
                    f"{task.agent!r} took {task.played} of its {len(task.turns)} recorded turns "
                    f"for the task {_brief(task.text)}."
                )
        for name, left in self._left.items():
            if left:
                count = len(self._recorded[name])
                yield f"{name!r} got {count - len(left)} of its {count} recorded calls."

    def _edits(self, library: Library) -> Iterator[str]:
        """A stub gives its result whatever its node now says, so no run would show an edit.

        A parameter that only one side has is no edit, since the editor leaves out defaults.
        """
        for name, checksums in self._recording["checksums"].items():
            if not (found := named(library, name)):
                yield f"The node {name!r} is gone. {_ADVICE}"
            for _, node in found:
                now = ((path, digest(value)) for path, value in leaves(node.get()))
                if edited := [path for path, each in now if checksums.get(path, each) != each]:
                    yield f"{name!r} was edited at {edited}, and a replay cannot run it. {_ADVICE}"

    @cached_property
    def _passed_on(self) -> list[str]:
        """The texts that could reach an agent: of the input, of tool calls and of results."""
        calls = [turn.get("calls") for task in self._tasks for turn in task.turns]
        texts = texts_in([self._recording["items"], calls, self._recorded])
        given = (text for _, key, text in texts if key != "tool")
        return list(filter(_TELLING.match, dict.fromkeys(given)))

    def _losses(self, task: _Task, asked: str) -> Iterator[str]:
        """A prompt may be reworded, but a model that lacks its data would answer otherwise."""
        for text in self._passed_on if asked != task.text else ():
            if text in task.text and text not in asked:
                yield f"{task.agent!r} is no longer told {_brief(text)}, only {_brief(asked)}."

    def _result(self, name: str, call: StubCall) -> Any:
        words = _words(call.arguments)
        with self._lock:
            left = self._left.get(name, [])
            fitting = [entry for entry in left if entry.get("item", call.item) == call.item]
            if not fitting:
                count = len(self._recorded.get(name, ()))
                had = f"all its {count} recorded calls are used" if count else "it never ran then"
                raise RecordingMismatchError(
                    f"{name!r} was called with {_brief(call.arguments)}, but {had}."
                )
            entry = max(fitting, key=lambda each: _likeness(words, _words(each.get("arguments"))))
            left.remove(entry)
        return HttpError(400, entry["error"]) if "error" in entry else entry["result"]

    def _answer(self, tasks: Sequence[_Task], prompt: Prompt) -> Answer:
        words, result_count = _words(prompt.task), len(prompt.results)
        with self._lock:
            # An agent that a Model Guard winds down is asked once more, and repeats itself.
            is_last_call = prompt.tool_choice == "none" or not prompt.tools
            waiting = [task for task in tasks if task.played < len(task.turns)]
            waiting = waiting or (list(tasks) if is_last_call and result_count else [])
            if not waiting:
                count = sum(len(task.turns) for task in tasks)
                had = f"all its {count} recorded turns are used" if count else "it never ran then"
                raise RecordingMismatchError(
                    f"{prompt.agent!r} called its model for the task {_brief(prompt.task)}, "
                    f"but {had}."
                )
            task = max(waiting, key=lambda each: each.fit(words, result_count))
            self._changes += () if task.played else self._losses(task, prompt.task)
            task.words, task.played = words, min(task.played + 1, len(task.turns))
            turn, where = task.turns[task.played - 1], f"in turn {task.played}, {task.agent!r}"
            task.calls_made += len(turn.get("calls", ()))
        if "error" in turn:
            return HttpError(400, turn["error"])
        calls = [_as_offered(call, prompt, where) for call in turn.get("calls", ())]
        text = turn.get("text", "")
        if "parsed" in turn and PARSER_TOOL in prompt.tools:
            calls = [ToolCall(PARSER_TOOL, {"output": turn["parsed"]})]
        elif "parsed" in turn:
            text = json.dumps(turn["parsed"])
        usage = Usage(*turn["tokens"]) if "tokens" in turn else None
        return Reply(text, calls, "length" if turn.get("cut_off") else None, usage)


def _as_offered(call: Json, prompt: Prompt, where: str) -> ToolCall:
    """A call that failed in the recording is made again as it was, whatever is on offer."""
    name, arguments = call["tool"], call["arguments"]
    if name not in prompt.tools:
        if call.get("failed") or not prompt.tools:
            return ToolCall(name, arguments)
        raise RecordingMismatchError(
            f"{where} called the tool {name!r}, and now it has only {list(prompt.tools)}."
        )
    schema = prompt.tools[name].get("parameters") or {}
    fields = schema.get("properties") or {}
    # The stub of an MCP client or a vector store takes one text, whatever the real one took.
    if [*fields] == ["input"] and not isinstance(arguments.get("input"), str):
        return ToolCall(name, {"input": json.dumps(arguments, ensure_ascii=False)})
    missing = [field for field in schema.get("required", ()) if field not in arguments]
    if missing and not call.get("failed"):
        raise RecordingMismatchError(
            f"{where} called {name!r} with {list(arguments)}, and now that needs {missing}."
        )
    return ToolCall(name, {key: value for key, value in arguments.items() if key in fields})
