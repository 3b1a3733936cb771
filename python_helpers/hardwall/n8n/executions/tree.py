"""Turns the runs of a family of executions into a tree of steps, from its leaves upwards."""

import math
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from operator import itemgetter

from hardwall.n8n import Json
from hardwall.n8n.executions import guard_workflow, inner_work, node_runs, prompts
from hardwall.n8n.executions.delegations import number_items, step_on_main, steps_of_caller
from hardwall.n8n.executions.execution import source_of, span_of
from hardwall.n8n.executions.family import Family
from hardwall.n8n.executions.model_runs import UNKNOWN_RUN, ModelRun, SourcedRun, read_model_runs
from hardwall.n8n.executions.node_runs import INVALID_ARGUMENTS, Ending, task_in
from hardwall.n8n.executions.steps import UNNAMED_TOOL, GuardDecision, Kind, Step
from hardwall.n8n.executions.turns import BY_ORDER, Turn, calls_by_turn, item_count, turns_of
from hardwall.n8n.workflows import agents, kinds
from hardwall.n8n.workflows.graph import MAIN, MODEL, PARSER, TOOL, GraphNode
from hardwall.n8n.workflows.guard_tools import has_guard_fields
from hardwall.n8n.workflows.traversal import reachable

_PROVIDERS = kinds.VENDORS | kinds.PROVIDERS | {"openAiAssistant"}
"""Nodes that call a model by themselves, and log no call."""
_SPENDERS_ON_MAIN = _PROVIDERS | {kinds.AGENT} | kinds.LINKS | kinds.MESSAGED_AGENTS
_Called = list[tuple[Json, Step]]
"""Calls of sub-nodes, each after the run that it was read from."""


def tree_of(family: Family) -> list[Step]:
    """A step for each turn or run of the nodes on `main` that called a model or a sub-workflow."""
    return list(map(step_on_main, _Reader(family).calls_on_main()))


class _Reader:
    """Files each run of a sub-node under its caller, and then reads each node once."""

    def __init__(self, family: Family) -> None:
        self._execution, self._started = family
        self._graph, self._runs = self._execution.graph, self._execution.runs
        self._calls: dict[str, dict[int, list[Step]]] = {}
        self._ends: dict[str, list[float]] = {}
        self._sub_nodes: set[str] = set()
        self._model_runs: dict[str, dict[int, list[ModelRun]]] = {}
        """By the caller's name and run."""
        self._callees: dict[str, list[tuple[str, int, Json]]] = {}
        """The runs of the other sub-nodes, by the caller's name."""
        on_model_port: list[SourcedRun] = []
        node_runs.restore_paused_calls(self._execution)
        for name, runs in self._runs.items():
            for index, run in enumerate(runs):
                if not run or not (given := run.get("inputOverride")) or MAIN in given:
                    continue
                self._sub_nodes.add(name)
                if MODEL in given:
                    on_model_port.append((name, index, run, source_of(run)))
                    continue
                if type(caller := source_of(run).get("previousNode")) is not str:
                    caller = self._holder(name, next(iter(given)), "")
                self._callees.setdefault(caller, []).append((name, index, run))
        if on_model_port:
            self._file_model_runs(on_model_port)

    def _file_model_runs(self, on_model_port: list[SourcedRun]) -> None:
        relays = {node.name for node in self._graph.of_kind(kinds.RELAYS)}
        if not self._graph.nodes:
            relays = {name for name, _, _, _ in on_model_port}
        for source, call in read_model_runs(on_model_port, self._execution):
            caller, turn = source.get("previousNode"), source.get("previousNodeRun") or 0
            # n8n names a relay in place of the agent or chain, and old versions name none.
            if type(caller) is not str or caller in relays:
                caller, turn = self._holder(caller or call.name, MODEL, call.prompt), UNKNOWN_RUN
            if turn == UNKNOWN_RUN:
                turn = self._runs_ended(caller, call.order[0])
            self._model_runs.setdefault(caller, {}).setdefault(turn, []).append(call)

    def _holder(self, name: str, port: str, prompt: str) -> str:
        """What a sub-node is plugged into. Of several agents, the one whose prompt was sent."""
        graph, node = self._graph, self._graph.node(name)
        above = reachable(
            graph.targets(node, port) if node else [],
            lambda each: graph.targets(each, port) if each.kind in kinds.RELAYS else [],
        )
        holders = [each for each in above if each.kind not in kinds.RELAYS]
        for holder in holders:
            if (instructions := agents.system_prompt(holder)) and instructions in prompt:
                return holder.name
        # A Model Guard logs every call of an agent, so one that it did not log is a chain's.
        if node and node.kind == kinds.MODEL_GUARD:
            holders.sort(key=lambda holder: holder.kind in kinds.AGENTS)
        return holders[0].name if holders else "(unknown node)"

    def _runs_ended(self, name: str, time: float) -> int:
        if name not in self._ends:
            runs = self._execution.stored_runs.get(name, ())
            self._ends[name] = sorted(span_of(r)[1] for r in runs if r and r.get("startTime"))
        return bisect_left(self._ends[name], time)

    def calls_on_main(self) -> list[Step]:
        nodes = self._graph.of_kind(_SPENDERS_ON_MAIN)
        names = [*self._model_runs, *self._callees]
        names += [node.name for node in nodes if node.name in self._runs]
        names += [name for name, _ in self._started]
        steps: list[Step] = []
        for name in dict.fromkeys(names):
            for calls in () if name in self._sub_nodes else self._calls_of(name).values():
                steps += calls
        if len(steps) > 1:
            steps.sort(key=BY_ORDER)
            number_items(steps)
        return steps

    def _calls_of(self, name: str) -> dict[int, list[Step]]:
        """The calls that each run of a node stands for, with all that lies under them."""
        if name not in self._calls:
            found = self._calls[name] = {}
            node = self._graph.node(name)
            runs = {index: run for index, run in enumerate(self._runs.get(name, ())) if run}
            called = [
                (run, call)
                for callee, index, run in self._callees.get(name, ())
                for call in self._calls_of(callee).get(index, ())
            ]
            has_turns = name in self._model_runs or (node and node.kind in kinds.AGENTS)
            for index, call in (self._turns if has_turns else self._plain)(name, runs, called):
                found.setdefault(index, []).append(call)
        return self._calls[name]

    def _kind(self, name: str, node: GraphNode | None, index: int, run: Json) -> Kind:
        if node.kind in kinds.AGENTS if node else name in self._model_runs:
            return "agent"
        if node and node.kind in kinds.MESSAGED_AGENTS:
            return "agent"
        if node.kind in kinds.LINKS if node else (name, index) in self._started:
            return "workflow"
        return "tool" if node is None or TOOL in run.get("inputOverride", ()) else "chain"

    def _turns(
        self, name: str, runs: dict[int, Json], called: _Called
    ) -> Iterator[tuple[int, Step]]:
        node = self._graph.node(name)
        kind = self._kind(name, node, 0, runs.get(0, {}))
        agent = node if kind == "agent" else None
        turns = turns_of(self._execution, name, kind, runs, self._model_runs.get(name, {}))
        limit = agents.max_iterations(agent) if agent else None
        instructions = agents.system_prompt(agent) if agent else ""
        retry_of = self._execution.retry_of
        shares = calls_by_turn(turns, [call for _, call in called])
        for turn, made in zip(turns, shares, strict=True):
            index, ending, model_runs = turn[:3]
            run = runs.get(index, {})
            arguments = node_runs.arguments_in(run)
            task = task_in(arguments) if arguments and kind != "tool" else None
            prompt, entry = "", None
            if model_runs:
                prompt, entry = model_runs[0].prompt, model_runs[-1].entry
                task = task or prompts.message_in(prompt)
                # An orchestrator may pass on the very words of a specialist that was cut off.
                if ending.reply == agents.SILENT_CUT_OFF == model_runs[-1].reply:
                    ending = ending._replace(state="finished")
                if kind == "agent" and (len(model_runs) > 1 or ending.error or retry_of):
                    made = self._completed(agent, run, turn, made)
            has_gap = not model_runs and ending.state in ("finished", "cut-off")
            children = steps_of_caller(made, has_gap)
            order, ending = _placed(run, ending, children)
            yield (
                index,
                Step(
                    kind,
                    name,
                    order,
                    *ending,
                    model_guard=entry,
                    arguments=arguments,
                    task=task,
                    children=children,
                    has_gap=has_gap,
                    workflow_id=self._execution.workflow_id,
                    max_iterations=limit,
                    instructions=instructions,
                    prompt=prompt,
                    mishap="mixed_items" if turn.is_mixed else None,
                ),
            )

    def _completed(
        self, agent: GraphNode | None, run: Json, turn: Turn, made: prompts.Made
    ) -> prompts.Made:
        """With what no run of a tool shows."""
        models, error = turn.model_runs, turn.ending.error
        made = prompts.as_shown(made, models[0].prompt, models[-1].prompt)
        if agent is None:
            return made
        if error and INVALID_ARGUMENTS in error and models[-1].state == "finished":
            # AI Agent 2 fails before the tool runs, and keeps neither its name nor the arguments.
            tools = agents.tools_of(self._graph, agent)
            name = tools[0].node.name if len(tools) == 1 else UNNAMED_TOOL
            made = [*made, (made[-1][0], prompts.unrun_call(name, "invalid_arguments"))]
        # Each result makes a prompt longer, so a dropped call leaves two of one length.
        if len({len(call.prompt) for call in models}) < len(models) and agents.uses_engine(agent):
            # An answer for an output parser is a tool call too, and may be asked for again.
            may_repeat = turn.is_in_lockstep or agent.tries > 1
            if not (may_repeat and (self._graph.sources(agent, PARSER) or not turn.ending.reply)):
                made = prompts.with_dropped_calls(made, may_repeat)
        if self._execution.retry_of and not turn.is_in_lockstep:
            made = _resumed(run, turn, made)
        return made

    def _plain(
        self, name: str, runs: dict[int, Json], called: _Called
    ) -> Iterator[tuple[int, Step]]:
        node = self._graph.node(name)
        is_guard = (
            node.kind == kinds.GUARD if node else any(map(node_runs.guard_entry, runs.values()))
        )
        is_wrapper = is_guard or (node is not None and node.kind == kinds.APPROVAL)
        under = _by_calling_run(runs, called, is_wrapper) if called else {}
        for index, run in (runs or {0: {}}).items():
            inner = sorted(under[index], key=BY_ORDER) if index in under else []
            if is_guard:
                # Retry On Fail leaves a run for each try. The guard judged the last.
                call = self._guarded(name, run, inner.pop() if inner else None)
            else:
                call = self._call(name, node, index, run, [] if is_wrapper else inner)
            if is_wrapper:
                yield from ((index, each) for each in inner)
            # A memory, parser or vector store that called no model is no step.
            if (
                call.arguments is not None
                or call.children
                or inner
                or call.has_gap
                or call.execution_id
            ):
                yield index, call

    def _call(
        self, name: str, node: GraphNode | None, index: int, run: Json, inner: list[Step]
    ) -> Step:
        kind = self._kind(name, node, index, run)
        ending = node_runs.ending_of(run, kind, self._execution)
        arguments = node_runs.arguments_in(run)
        task = task_in(arguments) if arguments and kind != "tool" else None
        children = steps_of_caller([(0, call) for call in inner], False) if inner else []
        has_gap, guard, started = False, None, self._started.get((name, index), [])
        if node is None:
            # A failed call to a sub-workflow leaves no link, and only the node's type would tell.
            has_gap = kind == "tool" and ending.state != "finished"
        elif kind == "agent":
            ending, children = inner_work.agent_work(node, run, ending)
            has_gap = True
        elif node.kind in _PROVIDERS and node.text("resource") != "file":
            own = inner_work.provider_calls(node, run)
            has_gap = not own or bool(inner) or item_count(self._execution, run) not in (1, None)
            children += own
        order, ending = _placed(run, ending, children)
        sub_id, first = started[0] if started else (None, None)
        if first and guard_workflow.is_guard(first.execution):
            guard, ending, started = _behind_guard(first, ending)
            sub_id = (started[0][0] if started else None) or sub_id
        elif not first and kind == "workflow" and node and has_guard_fields(node):
            guard, ending = guard_workflow.inferred_decision(ending)
            started = [] if ending.state == "not-run" else started
        for _, sub in started:
            if sub is None:
                has_gap = True
                continue
            children += _Reader(sub).calls_on_main()
            if ending.state == "not-run":
                ending = ending._replace(state="cancelled", start=sub.execution.start)
            if sub.execution.status == "waiting":
                ending = ending._replace(state="waiting", reply=None)
        return Step(
            kind,
            name,
            order,
            *ending,
            arguments=arguments,
            task=task,
            children=children,
            has_gap=has_gap,
            workflow_id=self._execution.workflow_id,
            execution_id=sub_id,
            guard=guard,
        )

    def _guarded(self, name: str, run: Json, call: Step | None) -> Step:
        """The guard is no step of its own: its decision is noted on the call that it judged."""
        arguments, entry = dict(node_runs.arguments_in(run) or {}), node_runs.guard_entry(run)
        tool = arguments.pop("tool", None)
        if call is None:
            tool = str(entry.get("node") or tool or name)
            own = node_runs.ending_of(run, "tool", self._execution)
            state = own.state if not entry else "not-run" if entry.get("run") is None else "unknown"
            order, ending = _placed(run, Ending(state, None, own.error, own.start, own.end), ())
            kind = self._kind(tool, self._graph.node(tool), -1, run)
            call = Step(kind, tool, order, *ending, workflow_id=self._execution.workflow_id)
        has_task = call.kind != "tool" or entry.get("mode") == "specialists"
        task = task_in(arguments, entry.get("taskArgument")) if has_task else None
        order = call.order[0], run.get("executionIndex", 0)
        guard = node_runs.guard_decision(name, entry) if entry else None
        if guard and guard.decision == "passed" and call.state == "failed":
            # A passed answer may only look like an error, as "HTTP 404 means that…" does.
            reply = node_runs.unwrap(entry["result"])
            call = call.but(state="finished", reply=reply, error=None)
        return call.but(order=order, arguments=arguments, task=task or call.task, guard=guard)


def _behind_guard(
    guard: Family, told: Ending
) -> tuple[GuardDecision, Ending, list[tuple[str | None, Family | None]]]:
    """The guard workflow's decision, how the specialist ended, and the specialist's execution."""
    execution, decision = guard.execution, guard_workflow.logged_decision(guard.execution)
    (name, index), started = next(iter(guard.started.items()), (("", 0), []))
    if execution.status != "success":
        return decision, told, started
    if decision.attempt is None:
        return decision, Ending("not-run", None, None, told.start, told.end), []
    if not started:
        return decision, told, []  # The wall answered for a specialist that lacks a required field.
    # A passed answer may only look like an error, and an agent's text is never taken for one.
    kind: Kind = "agent" if decision.decision == "passed" else "workflow"
    own = node_runs.ending_of(execution.runs[name][index] or {}, kind, execution)
    return decision, own._replace(start=told.start, end=told.end), started


def _resumed(run: Json, turn: Turn, made: prompts.Made) -> prompts.Made:
    """In a retry, AI Agent 3 goes on from the iteration at which it failed."""
    state = (run.get("metadata") or {}).get("subNodeExecutionData") or {}
    last = (state.get("metadata") or {}).get("iterationCount", 0) + (turn.ending.state != "cut-off")
    earlier = max(0, last - made[-1][0])
    return [(iteration + earlier, call) for iteration, call in made]


def _placed(
    run: Json, ending: Ending, children: Sequence[Step]
) -> tuple[tuple[float, int], Ending]:
    """A call's place in the order, and its ending, with times that cover its children.

    AI Agent 3 stamps only the last part of its run.
    """
    start, end = ending.start, ending.end
    if children:
        first, last = children[0].start, children[-1].end
        if first and not (start and start < first):
            start = first
        end = last if last and end and end < last else end
        if start != ending.start or end != ending.end:
            ending = Ending(*ending[:3], start, end, ending.has_output_key)
    elif not start and ending.state != "finished":
        ending = ending._replace(state="not-run", end=None)
    return (start or math.inf, run.get("executionIndex", 0)), ending


def _by_calling_run(
    runs: dict[int, Json], called: _Called, is_wrapper: bool
) -> dict[int, list[Step]]:
    """A call names its caller's run rightly only under a guard or an approval node.

    Under any other node, it belongs to the last run that had started.
    """
    starts = sorted((run["startTime"], i) for i, run in runs.items() if run.get("startTime"))
    under: dict[int, list[Step]] = defaultdict(list)
    for run, call in called:
        index = source_of(run).get("previousNodeRun") or 0
        if not (is_wrapper and index in runs):
            started = bisect_right(starts, call.order[0], key=itemgetter(0))
            index = starts[started - 1][1] if started else next(iter(runs), 0)
        under[index].append(call)
    return under
