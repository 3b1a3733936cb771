import pytest

from tests.support.lint_canvas import Canvas, found

KINDS = ["n8n-nodes-hardwall.contractGate", "n8n-nodes-hardwall.hardWall"]


def followed_by(kind, steps, start=Canvas.entry):
    canvas = Canvas()
    last = canvas.step("Check", kind, start(canvas))
    for number, step in enumerate(steps):
        last = canvas.step(f"Step {number}", step, last)
    return canvas


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("steps", [["set"], ["noOp", "httpRequest"]])
def test_a_loose_refused_output_before_work_is_found(kind, steps):
    canvas = followed_by(kind, steps)
    assert found("refusal-lost", canvas) == {"Check": "warning"}
    canvas.step("Refused", "noOp", "Check", output=1)
    assert found("refusal-lost", canvas) == {}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("steps", [[], ["noOp"], ["noOp", "noOp"]])
def test_a_node_that_returns_its_own_refusal_is_left_alone(kind, steps):
    assert found("refusal-lost", followed_by(kind, steps)) == {}


def test_a_gate_that_no_caller_reaches_is_left_alone():
    canvas = followed_by(KINDS[0], ["set"], start=Canvas.chat)
    canvas.entry()
    assert found("refusal-lost", canvas) == {}
