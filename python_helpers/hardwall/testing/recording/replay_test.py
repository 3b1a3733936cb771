"""Writes the test of one recorded run, with its data."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from hardwall.n8n import Json
from hardwall.n8n.executions.execution import DAMAGE, Execution
from hardwall.n8n.executions.family import SubExecutions, family_of
from hardwall.n8n.executions.node_runs import compact
from hardwall.n8n.stamp import digest
from hardwall.n8n.workflows import kinds
from hardwall.n8n.workflows.graph import Graph, GraphNode
from hardwall.n8n.workflows.guard_tools import is_guard_workflow
from hardwall.n8n.workflows.library import Library
from hardwall.secrets import HIDDEN, Mask
from hardwall.testing.recording.capture import capture
from hardwall.testing.recording.hiding import (
    hidden_parameters,
    hidden_recording,
    hidden_workflow,
    secrets_of,
)
from hardwall.testing.recording.python_text import Code, literal, paths_literal, slug, statement
from hardwall.testing.team.harmless import risk
from hardwall.testing.team.run import final_output, last_input
from hardwall.testing.team.sources import full_name, named, shortest_name
from hardwall.testing.team.stubs import leaves
from hardwall.trace import Trace
from hardwall.trace.privacy import masked
from hardwall.trace.tracing import trace_family

_LONGEST_INLINE = 300
_UNSTEADY = re.compile(r"\$(now|today|execution|workflow)\b|Date\b|DateTime|[Rr]andom|uuid")
_NO_EFFECT = re.compile(r"description|toolDescription|.*\.(cachedResult\w+|schema\..*|id)")
"""The parameters that do not change what a node gives. n8n rewrites some of them by itself."""
_HOLDING = kinds.LINKS | {kinds.AGENT, "wait"}
"""A replay can stop at a Wait node, also in a sub-workflow, but not at a question to a person."""
_REPLAYED = kinds.SPENDERS | {"toolCode"}
_HEAD = '''"""Plays a recorded run again. Written by `hardwall record`, and yours to edit."""

import json
from pathlib import Path

HERE = Path(__file__).parent
RECORDING = json.loads((HERE / {recording}).read_bytes())
WORKFLOWS = {workflows}


def test_{name}(hardwall_team):
    run = hardwall_team.replay(RECORDING, WORKFLOWS)
'''
_FAULTY = """\
    # This run went wrong, and these lines reproduce it. Once you have fixed the workflow,
    # put what should happen in their place, such as run.assert_succeeded().
"""


def replay_test(
    root: Execution, others: SubExecutions, current: tuple[Library, list[str]] | None
) -> dict[str, str]:
    """The text of each file, the test first. `current` has the user's workflows and their paths."""
    if root.retry_of:
        raise ValueError(f"it is a retry, which begins halfway (record execution {root.retry_of})")
    if not root.runs:
        raise ValueError("it holds no run data (it is pruned, or includeData=true was left out)")
    if not root.graph.nodes:
        raise ValueError("it holds no workflowData (fetch it from n8n's API, with its data)")
    if root.status in ("canceled", "crashed"):
        raise ValueError(f"it was stopped from outside ({root.status}), which no replay repeats")
    last = root.graph.node(root.last_node or "")
    is_held = root.status == "waiting" and last is not None and last.kind not in _HOLDING
    if is_held or root.status in ("running", "new"):
        raise ValueError(f"it is still {root.status} (record it once it has ended)")
    trace, family = trace_family(root, others), family_of(root, others)
    executions = [member.execution for member in family.members()]
    secrets = secrets_of(executions)
    name = "_".join([slug(root.graph.label), *([slug(root.id)] if root.id else [])])
    files: dict[str, Json] = {}
    if current is None:
        for each in {each.workflow_id: each for each in reversed(executions)}.values():
            path = f"{name}/workflows/{slug(each.graph.label)}"
            path += f"_{len(files)}" if f"{path}.json" in files else ""
            files[f"{path}.json"] = {"id": each.workflow_id} | hidden_workflow(each.graph, secrets)
    library, paths = current or (Library(map(Graph, files.values())), [f"{name}/workflows"])
    try:
        recording = hidden_recording(capture(family, library), secrets)
    except DAMAGE as error:
        if type(error) is ValueError:
            raise
        raise ValueError("its runs are not laid out as n8n stores them") from error
    recording["checksums"] = {
        shortest_name(library, graph, node): _checksums(node, secrets)
        for graph, node in _stood_in_for(library, executions, recording)
    }
    lines = [*_assertions(trace, executions)]
    if expected := _expected(trace, executions, recording, secrets):
        subject, value = expected
        if len(compact(value)) > _LONGEST_INLINE:
            recording["output"], value = value, Code('RECORDING["output"]')
        lines.append(statement(f"assert {subject} == ", value))
    data = f"{name}/recording.json"
    test = _HEAD.format(recording=literal(data), workflows=paths_literal(paths), name=name)
    test += _FAULTY if trace.findings or root.error else ""
    texts = {path: _json_text(value) for path, value in ({data: recording} | files).items()}
    return {f"test_{name}.py": test + "\n".join([*lines, ""])} | texts


def _stood_in_for(
    library: Library, executions: list[Execution], recording: Json
) -> Iterator[tuple[Graph, GraphNode]]:
    """The nodes that ran, and that a replay does not run."""
    for stub in recording["results"]:
        yield from named(library, stub)
    for execution in executions:
        for node in execution.graph.of_kind((kinds.APPROVAL, "respondToWebhook")):
            yield from named(library, node.name) if node.name in execution.runs else ()


def _checksums(node: GraphNode, secrets: set[str]) -> dict[str, str]:
    """Of each parameter that holds no secret."""
    kept = dict(leaves(hidden_parameters(node, secrets)))
    return {
        path: digest(value)
        for path, value in leaves(node.get())
        if kept[path] == value and HIDDEN not in str(value) and not _NO_EFFECT.fullmatch(path)
    }


def _json_text(value: Json) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False) + "\n"


def _assertions(trace: Trace, executions: list[Execution]) -> Iterator[str]:
    yield "    run.assert_replayed()"
    for specialist, times in Counter(step.name for step in trace.delegations()).items():
        yield f"    run.assert_delegated({literal(specialist)}, times={times})"
    yield statement("assert run.status == ", executions[0].status)
    if rules := sorted({finding.rule for finding in trace.findings}):
        yield statement("assert run.findings == ", rules)
    else:
        yield "    run.assert_no_findings()"


def _expected(
    trace: Trace, executions: list[Execution], recording: Json, secrets: set[str]
) -> tuple[str, Any] | None:
    """What was delivered, or the agent's answer where that differs from run to run."""
    root = executions[0]
    if root.status != "success":
        return None
    subject, delivered = "run.output", final_output(root.raw)
    last = root.graph.node(root.last_node or "")
    # A stub's output is the recording itself, so only what it was given says anything.
    if last and not recording["results"].keys().isdisjoint(
        [last.name, full_name(root.graph, last)]
    ):
        subject, delivered = f"run.input_of({literal(last.name)})", last_input(root, last.name)
    tasks = (task for tasks in recording["agents"].values() for task in tasks)
    said = [trace.answer, *(task["turns"][-1].get("text") for task in tasks)]
    is_steady = delivered in said or all(map(_is_steady, executions))
    choices = [(subject, delivered)] if is_steady else []
    for subject, value in *choices, ("run.trace.answer", trace.answer):
        text = compact(value)
        is_whole = masked(value, Mask(compact([value]), secrets)) == value and HIDDEN not in text
        if value is not None and is_whole and '"intermediateSteps"' not in text:
            return subject, value
    return None


def _is_steady(execution: Execution) -> bool:
    # An Outcome reports times and ids. What an agent is told does not change a recorded answer.
    return is_guard_workflow(execution.graph) or not any(
        node.kind in (kinds.OUTCOME, "dateTime", "crypto", "dataTable")
        or (
            risk(node) is None
            and node.kind not in _REPLAYED
            and _UNSTEADY.search(compact(node.get()))
        )
        for node in execution.graph.nodes
        if node.name in execution.runs
    )
