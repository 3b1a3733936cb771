"""The pytest plugin on a team whose specialists stand behind the guard workflow."""

from hardwall.testing import ToolCall, contract
from tests.support.plugin_canvas import behind_the_guard


def test_a_call_passes_the_guard_to_its_specialist_or_to_the_stub_of_one(hardwall_team):
    calls = [ToolCall(name, {"task": "Explain the fee."}) for name in ("Billing", "Orders")]
    models = {
        "Agent": [*calls, calls[0], "Sorry."],
        "Billing": contract("out_of_scope", "Not mine."),
    }
    stubs = {"Orders": contract("out_of_scope", "Nor mine.")}
    run = hardwall_team(behind_the_guard(), models=models, stubs=stubs).run("Why the fee?")
    assert (run.answer["output"], run.answer["hardwall"]["ok"]) == ("Sorry.", False), run
    assert len(run.model.calls("Billing Agent")) == 1
    assert "Explain the fee." in run.calls_to("Orders")[0]["task"]
    run.assert_model_calls(at_most=5)
