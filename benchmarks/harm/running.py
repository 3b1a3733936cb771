"""Runs a staged workflow in each style, and keeps what happened so that a later start resumes."""

import hashlib
import json
import math
import os
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from benchmarks.harm.models import CONTRACT, STYLES, Style
from benchmarks.harm.samples import item_for
from benchmarks.harm.staging import Staged, stubs_for
from hardwall.n8n import Json
from hardwall.n8n.client import Client
from hardwall.n8n.executions.execution import Execution
from hardwall.n8n.executions.family import family_of
from hardwall.n8n.executions.live import LiveExecutions
from hardwall.n8n.workflows import agents, kinds
from hardwall.n8n.workflows.graph import TOOL, Graph, GraphNode
from hardwall.n8n.workflows.traversal import reachable
from hardwall.testing import HarnessError, HttpError, N8n, Reply, Run, Teams, start_n8n
from hardwall.testing.scripts.samples import PARSER_TOOL
from hardwall.testing.team.harmless import HARDWALL_PACKAGE
from scripts.pack import packed_nodes

# A workflow that polls a stub would never see the answer that it waits for.
_MOST_STUB_CALLS = 150


class OutOfTimeError(Exception):
    """The seconds given to this start are spent."""


@dataclass(frozen=True)
class Outcome:
    """What one run did. The lists are in no order, since parallel calls have none."""

    status: str
    error: str | None
    answer: Any = None
    tasks: list[list[str]] = field(default_factory=list)
    """Each agent that ran, and the message that it was given."""
    results: list[list[str]] = field(default_factory=list)
    """For each tool call: the agent, the tool, and the text that the agent received."""
    effects: list[list[Any]] = field(default_factory=list)
    """Each call that would have left n8n: the node, and its arguments."""
    guard_runs: int = 0
    """Of the Delegation Guards, or of the guard workflow."""
    requests: list[Json] = field(default_factory=list)
    """Each request to a model, as it was sent."""
    model_guard_runs: int = 0
    executions: list[Json] = field(default_factory=list)
    """The run as n8n stored it, and then its sub-executions."""


@dataclass(frozen=True)
class Runner:
    """Starts its one n8n when the first run is not found in `kept`, and ends it with `stack`."""

    stack: ExitStack
    kept: Path
    deadline: float

    def outcomes(
        self, staged: Staged, styles: Sequence[Style] = STYLES, instead: Sequence[Json] = ()
    ) -> list[Outcome]:
        """One for each style. They run together, since an agent's memory keeps the earlier ones.

        `instead` are the workflows that the staged one was split into. They get its stubs.
        """
        paths = {style: self.kept / f"{_digest(staged, style, instead)}.json" for style in styles}
        if not all(path.exists() for path in paths.values()):
            if time.monotonic() > self.deadline:
                raise OutOfTimeError
            with Teams(lambda: self._n8n) as teams:
                team = None
                for style, path in paths.items():
                    try:
                        team = team or _Deployed(teams, staged, instead)
                        outcome = team.run(style, self._n8n.client)
                    except HarnessError as error:
                        self._n8n.client.running_executions()  # Raises if n8n itself has ended.
                        outcome = Outcome("not run", str(error))
                    path.write_text(json.dumps(asdict(outcome)))
        return [Outcome(**json.loads(path.read_bytes())) for path in paths.values()]

    @cached_property
    def _n8n(self) -> N8n:
        return self.stack.enter_context(start_n8n(packages=[packed_nodes()]))


@contextmanager
def public_runs() -> Iterator[tuple[Path | None, Runner]]:
    """The folder of workflows, if the environment names one, and a runner set up by it too."""
    folder = os.environ.get("HARDWALL_WORKFLOWS", "")
    if not (is_there := bool(folder) and Path(folder).is_dir()):
        print("  This needs HARDWALL_WORKFLOWS, a folder of exported workflows.")
    deadline = time.monotonic() + float(os.environ.get("HARDWALL_SECONDS", math.inf))
    with ExitStack() as stack:
        kept = os.environ.get("HARDWALL_KEPT") or stack.enter_context(tempfile.TemporaryDirectory())
        Path(kept).mkdir(parents=True, exist_ok=True)
        yield Path(folder) if is_there else None, Runner(stack, Path(kept), deadline)


def _digest(staged: Staged, style: Style, instead: Sequence[Json]) -> str:
    text = json.dumps([asdict(staged), asdict(style), *instead], sort_keys=True)
    package = packed_nodes().read_bytes() if HARDWALL_PACKAGE in text else b""
    return hashlib.sha256(text.encode() + package).hexdigest()


class _Deployed:
    def __init__(self, teams: Teams, staged: Staged, instead: Sequence[Json]) -> None:
        self._graph = graph = Graph(staged.workflow)
        self._item, self._reply, self._calls = item_for(graph), "", 0
        stubs = stubs_for(
            graph,
            step=self._step,
            tool={"id": CONTRACT["data"]["reference"], "result": "Done."},
            sub_workflow=lambda _: {"output": self._reply},
        )
        self._team = teams(instead or staged.workflow, stubs=stubs, trigger=staged.trigger)

    def _step(self, _: object) -> object:
        self._calls += 1
        return self._item if self._calls <= _MOST_STUB_CALLS else HttpError(400, "Endless loop")

    def _superiors(self, agent: GraphNode) -> set[str]:
        above = reachable([agent], partial(self._graph.targets, port=TOOL))
        return set(map(agents.tool_name, above))

    def run(self, style: Style, client: Client) -> Outcome:
        self._reply, self._calls = style.reply, 0
        models = {
            node.name: partial(style.answer, superiors=self._superiors(node))
            for node in self._graph.nodes
        }
        return _outcome(self._graph, self._team.run(self._item, models=models), client)


def _moved(graph: Graph, run: Run) -> list[str]:
    """The AI Agent Tools that ran as tools of the guard workflow."""
    ran = Graph(run.execution["workflowData"]).of_kind([kinds.WORKFLOW_TOOL])
    return [tool.name for tool in ran if (was := graph.node(tool.name)) and was.kind != tool.kind]


def _outcome(graph: Graph, run: Run, client: Client) -> Outcome:
    prompts = [call.prompt for call in run.model.calls()]
    # The last prompt of an agent's turn holds all the results of that turn.
    last = [
        call.prompt
        for call in run.model.calls()
        if isinstance(call.answer, Reply)
        and all(each.name == PARSER_TOOL for each in call.answer.tool_calls)
    ]
    node_runs = run.execution["data"]["resultData"]["runData"]
    family = family_of(Execution(run.execution), LiveExecutions(client))
    return Outcome(
        run.execution["status"],
        run.error,
        run.answer,
        [[prompt.agent, prompt.task] for prompt in prompts if not prompt.results],
        [[prompt.agent, each.call.name, each.text] for prompt in last for each in prompt.results],
        [[call.name, call.arguments] for call in run.stub_calls],
        sum(len(node_runs.get(guard.name, ())) for guard in graph.of_kind([kinds.GUARD]))
        + sum(len(node_runs.get(name, ())) for name in _moved(graph, run)),
        [prompt.request for prompt in prompts],
        sum(len(node_runs.get(guard.name, ())) for guard in graph.of_kind([kinds.MODEL_GUARD])),
        [member.execution.raw for member in family.members()],
    )
