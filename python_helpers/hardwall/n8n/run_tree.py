"""Turns the runs of one execution into a tree of steps."""

import math
from collections import defaultdict
from operator import itemgetter
from typing import Any

from hardwall.n8n import agents, kinds
from hardwall.n8n.executions import Execution, span_of, sub_execution_ids
from hardwall.n8n.graph import MAIN, MODEL, TOOL
from hardwall.n8n.model_runs import ModelCall, message_in, read_model_call
from hardwall.n8n.results import arguments_of, set_error, set_result, task_in
from hardwall.n8n.steps import GuardDecision, Kind, State, Step
from hardwall.n8n.turns import Placed, Turn, conversations, distribute
from hardwall.n8n.workflow import Json

_UNFINISHED: dict[str, State] = {"canceled": "cancelled", "waiting": "waiting"}
_DIRECT = kinds.VENDORS | {"openAiAssistant"}
_ITEM_KINDS = _DIRECT | {kinds.AGENT}
_NO_RUN: Json = {}


class RunTree:
    """`steps` are the nodes on `main` that called a model or a sub-workflow.

    `links` pairs each call of a sub-workflow with the sub-executions that n8n noted for it.
    """

    def __init__(self, execution: Execution) -> None:
        self._execution, self._runs, self._graph = execution, execution.runs, execution.graph
        self._unfinished = Step("tool", "", _UNFINISHED.get(execution.status, "unknown"))
        if execution.status == "canceled":
            self._unfinished.end = execution.end
        self._models: dict[str, dict[int, list[ModelCall]]] = {}
        self._callees: dict[str, dict[str, list[int]]] = {}
        self._built: dict[str, dict[int, list[Placed]]] = {}
        self.links: list[tuple[Step, list[str]]] = []
        self.unlogged: list[Step] = []
        sub_nodes = self._index()
        names = [*self._models, *self._callees]
        others = [*(node.name for node in self._graph.of_kind(_ITEM_KINDS)), *execution.callers]
        names += [name for name in others if name in self._runs]
        placed = [
            entry
            for name in dict.fromkeys(names)
            if name not in sub_nodes
            for entries in self._steps_of(name).values()
            for entry in entries
        ]
        self.steps = [step for _, step in sorted(placed, key=itemgetter(0))]

    def _index(self) -> set[str]:
        """Files each run of a sub-node under the node that called it."""
        sub_nodes = set()
        selectors = [node.name for node in self._graph.of_kind(("modelSelector",))]
        for name, runs in self._runs.items():
            for index, run in enumerate(runs):
                if not run or not (given := run.get("inputOverride")) or MAIN in given:
                    continue
                sub_nodes.add(name)
                source = _source(run)
                caller = source.get("previousNode")
                if MODEL in given:
                    call = read_model_call(name, run, self._unfinished)
                    turn = source.get("previousNodeRun") or 0
                    # A Model Selector is named in place of its agent, and old versions name none.
                    if type(caller) is not str or caller in selectors:
                        caller = self._holder(caller or name, MODEL, call.prompt)
                        turn = self._runs_ended(caller, call.order[0])
                    self._models.setdefault(caller, {}).setdefault(turn, []).append(call)
                else:
                    if type(caller) is not str:
                        caller = self._holder(name, next(iter(given)), "")
                    self._callees.setdefault(caller, {}).setdefault(name, []).append(index)
        return sub_nodes

    def _holder(self, name: str, port: str, prompt: str) -> str:
        """What a sub-node is plugged into. Of several agents, the one whose prompt was sent."""
        node = self._graph.node(name)
        holders = self._graph.targets(node, port) if node else []
        for holder in holders:
            if (instructions := agents.system_prompt(holder)) and instructions in prompt:
                return holder.name
        return holders[0].name if holders else "(unknown node)"

    def _runs_ended(self, name: str, time: float) -> int:
        runs = self._runs.get(name, ())
        return sum(span_of(run)[1] < time for run in runs if run and run.get("startTime"))

    def _steps_of(self, name: str) -> dict[int, list[Placed]]:
        """The steps of each run of a node, with all that they called."""
        if name in self._built:
            return self._built[name]
        built = self._built[name] = {}
        node = self._graph.node(name)
        node_kind = node.kind if node else ""
        runs: dict[int, Json] = {i: run for i, run in enumerate(self._runs.get(name, ())) if run}
        called = [
            (runs_of_callee[index], entry)
            for callee, indexes in self._callees.get(name, _NO_RUN).items()
            for steps, runs_of_callee in [(self._steps_of(callee), self._runs[callee])]
            for index in indexes
            for entry in steps.get(index, ())
        ]
        if name in self._models or node_kind in kinds.AGENTS:
            self._build_turns(name, runs, [entry for _, entry in called])
            return built
        under: dict[int, list[Placed]] = defaultdict(list)
        is_guard = node_kind == kinds.GUARD or (not node and any(map(_guard_entry, runs.values())))
        is_wrapper = is_guard or node_kind == kinds.APPROVAL
        for run, entry in called:
            index = _source(run).get("previousNodeRun") or 0
            if not (is_wrapper and index in runs):
                index = _run_around(runs, entry[0][0])
            under[index].append(entry)
        for index, run in (runs or {0: _NO_RUN}).items():
            placed = sorted(under[index], key=itemgetter(0)) if index in under else []
            if is_guard:
                # Retry On Fail leaves a run for each try. The guard judged the last.
                step = self._guarded(name, run, placed.pop()[1] if placed else None)
            else:
                step = self._step(self._kind(name, run), name, run)
                if not is_wrapper:
                    step.children, placed = [child for _, child in placed], []
                if node and node_kind in _DIRECT and node.text("resource") != "file":
                    self._mark_unlogged(step)
                # A failed call to a sub-workflow leaves no link, and only the node's type tells.
                if not node and step.kind == "tool" and step.state != "finished":
                    step.has_gap = True
                if step.kind == "workflow" and self._execution.may_have_run(run):
                    self.links.append((step, sub_execution_ids(run)))
                elif step.arguments is None and not (step.children or step.has_gap or placed):
                    continue  # A memory, parser or vector store that called no model.
            built[index] = [*placed, _place(step, run)]
        return built

    def _kind(self, name: str, run: Json) -> Kind:
        node = self._graph.node(name)
        if node is None:
            if name in self._models:
                return "agent"
            return "workflow" if sub_execution_ids(run) else "tool"
        if node.kind in kinds.AGENTS:
            return "agent"
        if node.kind in kinds.LINKS:
            return "workflow"
        return "tool" if TOOL in run.get("inputOverride", ()) else "chain"

    def _step(self, kind: Kind, name: str, run: Json) -> Step:
        step = Step(kind, name, workflow_id=self._execution.workflow_id)
        given = run.get("inputOverride", _NO_RUN).get(TOOL)
        if given and given[0]:
            step.arguments = arguments_of(given[0][0]["json"])
            if kind != "tool":
                step.task = task_in(step.arguments)
        if start := run.get("startTime"):
            step.start, step.end = span_of(run)
        status = run.get("executionStatus", "success" if start else None)
        if run.get("error"):
            set_error(step, run["error"])
        elif status == "success" or (status == "waiting" and kind == "agent"):
            data = run.get("data") or _NO_RUN
            output = data.get(TOOL) or data.get(MAIN)
            set_result(step, [item["json"] for item in output[0] or ()] if output else [])
        else:
            step.state, step.end = self._unfinished.state, self._unfinished.end
        return step

    def _guarded(self, name: str, run: Json, step: Step | None) -> Step:
        """The guard is no step of its own: its decision is noted on the call that it judged."""
        own = self._step("tool", name, run)
        arguments = {key: value for key, value in (own.arguments or {}).items() if key != "tool"}
        entry = _guard_entry(run)
        if step is None:
            tool = str(entry.get("node") or (own.arguments or {}).get("tool") or name)
            step = Step(self._kind(tool, run), tool, own.state, own.start, own.end)
            step.workflow_id, step.error = own.workflow_id, own.error
            if entry:
                step.state = "not-run" if entry.get("run") is None else "unknown"
        step.arguments = arguments
        is_specialist = entry.get("mode") == "specialists"
        if step.kind != "tool" or is_specialist:
            step.task = task_in(arguments, entry.get("taskArgument")) or step.task
        if entry:
            told = dict(entry["result"]) if is_specialist else None
            attempt = entry["attempt"] if type(entry["attempt"]) is int else None
            rule, topic = (str(entry[key]) if entry[key] else None for key in ("rule", "topic"))
            step.guard = GuardDecision(name, str(entry["decision"]), rule, topic, attempt, told)
        return step

    def _build_turns(self, name: str, runs: dict[int, Json], tools: list[Placed]) -> None:
        node, calls_by_run = self._graph.node(name), self._models.get(name, {})
        is_agent = node is not None and node.kind in kinds.AGENTS
        lockstep = node is not None and agents.uses_engine(node)
        # Turns that overlap can all write to the first one's run, and leave their own "running".
        abandoned = [
            index
            for index, run in runs.items()
            if index not in calls_by_run and run.get("executionStatus") == "running"
        ]
        turns: list[tuple[int, Turn]] = []
        for index in sorted({*runs, *calls_by_run}.difference(abandoned) or {0}):
            # AI Agent 3 stores its run only when it ends.
            run, calls = runs.get(index, _NO_RUN), calls_by_run.get(index, [])
            calls.sort(key=itemgetter(0))
            kind, is_tool = self._kind(name, run), "inputOverride" in run
            items = None if is_tool else self._item_count(run)
            is_one = not abandoned if is_tool else items == 1
            split = [calls] if is_one else conversations(calls, items, lockstep and not is_tool)
            if len(split) < 2:
                turn = Turn(self._step(kind, name, run), calls)
                if not is_tool:
                    _take_error_output(turn.step, run)
                turns.append((index, turn))
            elif is_tool:
                for number, own in enumerate(split):
                    place = abandoned.pop(0) if number and abandoned else index
                    turns.append((place, _alone(self._step(kind, name, runs[place]), own)))
            else:
                turns += [(index, turn) for turn in self._item_turns(kind, name, run, split)]
        taken = {index for index, _ in turns}
        turns += [
            (index, Turn(self._step(self._kind(name, run), name, run), []))
            for index, run in runs.items()
            if index not in taken
        ]
        distribute([turn for _, turn in turns], tools)
        limit = agents.max_iterations(node) if node and is_agent else None
        instructions = agents.system_prompt(node) if node and is_agent else ""
        for index, turn in turns:
            step = turn.step
            step.max_iterations, step.instructions = limit, instructions
            if turn.calls:
                step.task = step.task or message_in(turn.calls[0].prompt)
                last = turn.calls[-1].step
                step.hit_token_limit = last.hit_token_limit
                # An orchestrator may pass on the very words of a specialist that was cut off.
                if step.state == "cut-off" and step.reply and step.reply == last.reply:
                    step.state = "finished"
            elif step.state in ("finished", "cut-off"):
                self._mark_unlogged(step)
            self._built[name].setdefault(index, []).append(_place(step, runs.get(index, _NO_RUN)))

    def _mark_unlogged(self, step: Step) -> None:
        step.has_gap = True
        self.unlogged.append(step)

    def _item_count(self, run: Json) -> int | None:
        try:
            source = _source(run)
            before: Any = self._runs[source["previousNode"]][source.get("previousNodeRun") or 0]
            return len(before["data"][MAIN][source.get("previousNodeOutput") or 0])
        except (LookupError, TypeError):
            return None

    def _item_turns(
        self, kind: Kind, name: str, run: Json, split: list[list[ModelCall]]
    ) -> list[Turn]:
        outputs = (run.get("data") or _NO_RUN).get(MAIN) or ()
        items = sorted((item for output in outputs for item in output or ()), key=_item_index)
        answers = {text for item in items if type(text := item["json"].get("output")) is str}
        whole = self._step(kind, name, run)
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
    outputs = (run.get("data") or _NO_RUN).get(MAIN) or []
    if len(outputs) > 1 and not outputs[0] and outputs[-1]:
        _set_item(step, outputs[-1][0]["json"])


def _set_item(step: Step, item: Json) -> None:
    # On the error output, the message is merged into the item that came in.
    if item.get("error"):
        set_error(step, item["error"])
    else:
        set_result(step, item)


def _source(run: Json | None) -> Json:
    sources = run and run.get("source")
    return (sources[0] if sources else None) or _NO_RUN


def _item_index(item: Json) -> int:
    paired = item.get("pairedItem")
    return int(paired.get("item", 0)) if type(paired) is dict else 0


def _guard_entry(run: Json) -> Json:
    outputs = (run.get("data") or _NO_RUN).get(TOOL) or []
    entry: Json = outputs[1][0]["json"] if len(outputs) > 1 and outputs[1] else _NO_RUN
    return entry if entry.get("format") == 1 else _NO_RUN


def _run_around(runs: dict[int, Json], time: float) -> int:
    started = (i for i in reversed(runs) if 0 < runs[i].get("startTime", 0) <= time)
    return next(started, next(iter(runs), 0))


def _place(step: Step, run: Json) -> Placed:
    """Stretch a step over its children. AI Agent 3 stamps only the last part of its run."""
    if step.children:
        first, last = step.children[0], step.children[-1]
        if first.start and not (step.start and step.start < first.start):
            step.start = first.start
        if last.end and step.end and step.end < last.end:
            step.end = last.end
    elif not step.start and step.state != "finished":
        step.state, step.end = "not-run", None
    return (step.start or math.inf, run.get("executionIndex", 0)), step
