"""Lint and trace take the same argument for the task as the guard, whose tests share the cases."""

import json

import pytest

from hardwall.lint.tasks import task_arguments
from hardwall.n8n.task import find_task
from hardwall.n8n.workflows.graph import Graph
from hardwall.trace import trace_output
from tests.support.lint_canvas import team
from tests.support.replies import ROOT

CASES = json.loads((ROOT / "tests/conformance/task.json").read_bytes())
BESIDE_A_LONGER_CONTEXT = {"contexto": "La lámpara llegó rota esta mañana", "tarea": "Busca"}


@pytest.mark.parametrize("case", CASES, ids=lambda case: " ".join(case["arguments"]))
def test_the_shared_cases(case):
    found = find_task(case["kind"], case["arguments"])
    assert (found or (None, False)) == (case["task"], case["named"])


@pytest.mark.parametrize(
    ("keys", "task"),
    [
        (BESIDE_A_LONGER_CONTEXT, ["tarea"]),
        (["System_Message", "Prompt__User_Message_"], ["Prompt__User_Message_"]),
        (["brief"], ["brief"]),
        (["brief", "tone"], []),
        (["task_id"], []),
    ],
)
def test_lint(keys, task):
    canvas = team()
    canvas.specialist("S", "Boss", task="=" + " ".join(f"{{{{ $fromAI('{k}') }}}}" for k in keys))
    assert [argument.key for argument in task_arguments(Graph(canvas.json).node("S"))] == task


@pytest.mark.parametrize(
    ("arguments", "task"), [(BESIDE_A_LONGER_CONTEXT, "Busca"), ({"order_id": "ML-1"}, "ML-1")]
)
def test_trace(arguments, task):
    action = {"tool": "Cobros", "toolInput": arguments}
    step = {"action": action, "observation": '[{"output": "Hecho."}]'}
    (delegation,) = trace_output({"output": "Listo.", "intermediateSteps": [step]}).delegations()
    assert delegation.task == task
