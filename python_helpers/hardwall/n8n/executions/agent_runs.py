"""Reads the runs of an agent as its turns. One run can hold several, and a turn can lack one."""

from collections import deque
from operator import itemgetter
from typing import Any

from hardwall.n8n import Json
from hardwall.n8n.executions.execution import Execution, items_of, outputs_of, source_of
from hardwall.n8n.executions.model_runs import ModelCall, message_in
from hardwall.n8n.executions.results import set_error, set_result
from hardwall.n8n.executions.run_steps import StepReader
from hardwall.n8n.executions.steps import Kind, Step
from hardwall.n8n.executions.turns import Placed, Turn, conversations, distribute
from hardwall.n8n.workflows import agents, kinds
from hardwall.n8n.workflows.graph import MAIN


class TurnReader:
    def __init__(self, execution: Execution, reader: StepReader) -> None:
        self._graph, self._runs, self._reader = execution.graph, execution.runs, reader

    def turns(
        self,
        name: str,
        runs: dict[int, Json],
        calls_by_run: dict[int, list[ModelCall]],
        tools: list[Placed],
    ) -> list[tuple[int, Turn]]:
        """Each turn, with its model calls and its share of `tools`, after the index of its run."""
        turns = self._split(name, runs, calls_by_run)
        distribute([turn for _, turn in turns], tools)
        node = self._graph.node(name)
        agent = node if node and node.kind in kinds.AGENTS else None
        limit = agents.max_iterations(agent) if agent else None
        instructions = agents.system_prompt(agent) if agent else ""
        for _, turn in turns:
            step = turn.step
            step.max_iterations, step.instructions = limit, instructions
            if turn.calls:
                step.task = step.task or message_in(turn.calls[0].prompt)
                last = turn.calls[-1].step
                step.hit_token_limit = last.hit_token_limit
                # An orchestrator may pass on the very words of a specialist that was cut off.
                if step.state == "cut-off" and step.reply and step.reply == last.reply:
                    step.state = "finished"
        return turns

    def _split(
        self, name: str, runs: dict[int, Json], calls_by_run: dict[int, list[ModelCall]]
    ) -> list[tuple[int, Turn]]:
        node = self._graph.node(name)
        lockstep = node is not None and agents.uses_engine(node)
        # Turns that overlap can all write to the first one's run, and leave their own "running".
        abandoned = deque(
            index
            for index, run in runs.items()
            if index not in calls_by_run and run.get("executionStatus") == "running"
        )
        turns: list[tuple[int, Turn]] = []
        for index in sorted({*runs, *calls_by_run}.difference(abandoned) or {0}):
            # AI Agent 3 stores its run only when it ends.
            run, calls = runs.get(index, {}), calls_by_run.get(index, [])
            calls.sort(key=itemgetter(0))
            kind, is_tool = self._reader.kind(name, run), "inputOverride" in run
            items = None if is_tool else self._item_count(run)
            is_one = not abandoned if is_tool else items == 1
            split = [calls] if is_one else conversations(calls, items, lockstep and not is_tool)
            if len(split) < 2:
                turn = Turn(self._reader.step(kind, name, run), calls)
                if not is_tool:
                    _take_error_output(turn.step, run)
                turns.append((index, turn))
            elif is_tool:
                for number, own in enumerate(split):
                    place = abandoned.popleft() if number and abandoned else index
                    turns.append((place, _alone(self._reader.step(kind, name, runs[place]), own)))
            else:
                turns += [(index, turn) for turn in self._item_turns(kind, name, run, split)]
        taken = {index for index, _ in turns}
        turns += [
            (index, Turn(self._reader.step(self._reader.kind(name, run), name, run), []))
            for index, run in runs.items()
            if index not in taken
        ]
        return turns

    def _item_count(self, run: Json) -> int | None:
        try:
            source = source_of(run)
            before: Any = self._runs[source["previousNode"]][source.get("previousNodeRun") or 0]
            return len(before["data"][MAIN][source.get("previousNodeOutput") or 0])
        except (LookupError, TypeError):
            return None

    def _item_turns(
        self, kind: Kind, name: str, run: Json, split: list[list[ModelCall]]
    ) -> list[Turn]:
        items = sorted(items_of(run), key=_item_index)
        answers = {text for item in items if type(text := item["json"].get("output")) is str}
        whole = self._reader.step(kind, name, run)
        turns = []
        for number, calls in enumerate(split):
            turn = _alone(Step(kind, name, workflow_id=whole.workflow_id), calls)
            step = turn.step
            if len(items) == len(split) and not (step.reply and step.reply in answers):
                step.state = "finished"
                _set_item(step, items[number]["json"])
            elif step.state != "finished" and whole.state != "finished":
                step.state, step.error = whole.state, whole.error
            turns.append(turn)
        if whole.error and all(turn.step.state == "finished" for turn in turns):
            set_error(turns[-1].step, whole.error)
        return turns


def _alone(step: Step, calls: list[ModelCall]) -> Turn:
    """A turn that is known only by its model calls, since it shares its run with others."""
    last = calls[-1]
    step.start, step.end = calls[0].step.start, last.step.end
    step.error, step.reply = last.step.error, last.step.reply
    step.state = "unknown" if last.wants_tools and not step.error else last.step.state
    return Turn(step, calls)


def _take_error_output(step: Step, run: Json) -> None:
    outputs = outputs_of(run)
    if len(outputs) > 1 and not outputs[0] and outputs[-1]:
        _set_item(step, outputs[-1][0]["json"])


def _set_item(step: Step, item: Json) -> None:
    # On the error output, the message is merged into the item that came in.
    if item.get("error"):
        set_error(step, item["error"])
    else:
        set_result(step, item)


def _item_index(item: Json) -> int:
    paired = item.get("pairedItem")
    return int(paired.get("item", 0)) if type(paired) is dict else 0
