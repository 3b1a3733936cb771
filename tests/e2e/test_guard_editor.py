"""The guard in n8n's editor, in a real browser."""

import json

import pytest
from playwright.sync_api import expect

from hardwall.n8n.builders.parameters import Expression
from hardwall.testing import ToolCall
from tests.support.editor import on_canvas
from tests.support.guard_rig import Rig, answers, ask, code_tool, obeying, plan

SCHEMA = json.dumps({"type": "object", "required": ["refund_id"]})


def opened(n8n, page, version, *rows):
    """A guarded team on the canvas, which runs on a click."""
    rig = Rig(version, manual=True)
    guard = rig.guard(specialists={"specialist": list(rows)})
    for name in "Billing", "Orders":
        rig.agent_tool(name, guard)
    team = rig.deploy(n8n)
    page.goto(f"/workflow/{team.workflow.id}")
    expect(on_canvas(page, "Guard")).to_be_visible(timeout=60_000)
    page.get_by_test_id("zoom-to-fit").click()
    return team


def rename(page, name, new_name):
    on_canvas(page, name).click()
    page.keyboard.press("F2")
    page.locator(".rename-prompt input").fill(new_name)
    page.keyboard.press("Enter")
    expect(on_canvas(page, new_name)).to_be_visible()


def run_by_click(page, ending):
    page.get_by_test_id("execute-workflow-button").click()
    expect(page.get_by_text(ending).first).to_be_visible(timeout=30_000)


def test_a_rename_is_followed_or_shown_on_the_canvas_at_once(n8n, page, tmp_path):
    rows = [{"name": name, "dataSchema": SCHEMA} for name in (Expression("$('Billing')"), "Orders")]
    opened(n8n, page, 3.1, *rows)
    rename(page, "Billing", "Ana's desk")
    expect(on_canvas(page, "Guard")).to_contain_text("max delegations: 24")
    rename(page, "Orders", "Parcels")
    expect(on_canvas(page, "Guard")).to_contain_text("⚠ no node Orders")
    page.screenshot(path=tmp_path / "renamed.png")
    rename(page, "Parcels", "Orders")
    expect(on_canvas(page, "Guard")).to_contain_text("max delegations: 24")

    scripts = {"Triage": plan(ask("Ana_s_desk", "Refund")), "Billing": answers("resolved")}
    with n8n.model.play(scripts) as recording:
        run_by_click(page, "Workflow executed successfully")
    assert "refund_id" in recording.calls("Billing")[0].prompt.task


@pytest.mark.parametrize("version", [3.1, 2.2])
def test_a_broken_schemas_message_is_on_the_guard(n8n, page, tmp_path, version):
    opened(n8n, page, version, {"name": "Billing", "dataSchema": '{"type": '})
    run_by_click(page, "Error in sub-node")
    expect(on_canvas(page, "Guard").get_by_test_id("node-issues")).to_be_visible()
    page.screenshot(path=tmp_path / "canvas.png")
    on_canvas(page, "Guard").dblclick()
    output = page.get_by_test_id("output-panel")
    expect(output).to_contain_text('"Data Schema of Billing" cannot be used. It is not valid JSON')
    page.screenshot(path=tmp_path / "guard.png")


def test_a_run_says_which_tool_ran(n8n, page, tmp_path):
    opened(n8n, page, 3.1, {"name": "Billing"})
    steps = plan(ask("Billing", "Find it"), ask("Orders", "Find it"))
    scripts = {"Triage": steps, "Billing": answers("out_of_scope"), "Orders": lambda _: "In Lyon."}
    with n8n.model.play(scripts):
        run_by_click(page, "Workflow executed successfully")
    on_canvas(page, "Guard").dblclick()
    output = page.get_by_test_id("output-panel")
    expect(output).to_contain_text("Passed · attempt 2 of 2")
    expect(output).to_contain_text('"Orders" did run')
    page.screenshot(path=tmp_path / "guard.png")


def test_execute_step_says_what_to_run_instead(n8n, page, tmp_path):
    opened(n8n, page, 3.1)
    on_canvas(page, "Guard").dblclick()
    page.get_by_test_id("node-execute-button").first.click()
    expect(page.get_by_text("Run its agent, or one of the tools behind it").first).to_be_visible(
        timeout=30_000
    )
    page.screenshot(path=tmp_path / "step.png")


def test_the_model_guard_and_the_outcome_say_what_ended_a_turn(n8n, page, tmp_path):
    rig = Rig(3.1, manual=True, budget={})
    rig.plug(code_tool("Look"), rig.triage)
    page.goto(f"/workflow/{rig.end_in_outcome().deploy(n8n).workflow.id}")
    expect(on_canvas(page, "Triage Budget")).to_contain_text("max calls: 200", timeout=60_000)
    with n8n.model.play({"Triage": obeying(lambda _: ToolCall("Look", {"input": "x"}))}):
        run_by_click(page, "Workflow executed successfully")
    output = page.get_by_test_id("output-panel")
    for name, words in (
        ("Triage Budget", "Wound down, because it repeated"),
        ("Outcome", "Needs Attention"),
    ):
        on_canvas(page, name).dblclick()
        expect(output).to_contain_text(words)
        page.screenshot(path=tmp_path / f"{name}.png")
        page.keyboard.press("Escape")
