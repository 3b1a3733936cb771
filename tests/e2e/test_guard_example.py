"""The committed guarded example in real n8n, and its log in a real browser."""

import json
from pathlib import Path

import pytest
from playwright.sync_api import expect

from examples import scenarios
from examples.scenarios import ESCALATION
from examples.variants import load_guarded_team
from hardwall.n8n.builders.ai_nodes import with_agent_version
from tests.support import example_faults
from tests.support.guard_rig import VERSIONS, Team, answers, shop

RELEASED = Path(__file__).parents[1] / "released/0.1.0"
REFUNDED = "We refunded 49 EUR (refund RF-7001)."


@pytest.fixture(scope="module", params=VERSIONS)
def team(n8n, request):
    return Team(n8n, n8n.deploy(load_guarded_team(agent_version=request.param)))


def play(team, scenario):
    with team.n8n.model.play(scenario.scripts) as recording:
        return team.ran(recording, team.n8n.chat(team.workflow, scenario.message))


@pytest.mark.parametrize(
    ("scenario", "decisions", "output"),
    [
        (scenarios.PING_PONG, ["allowed", "max_attempts"], ESCALATION),
        (scenarios.TWO_TOPICS, ["allowed"] * 2, f"{REFUNDED} Your parcel arrives in 2 days."),
        (example_faults.FENCED, ["repaired"], REFUNDED),
        (scenarios.TRUNCATED, ["unusable_reply"], ESCALATION),
        (scenarios.UNPROVEN_REFUND, ["unusable_reply"], ESCALATION),
    ],
    ids=["ping-pong", "two topics", "fenced", "truncated", "unproven"],
)
def test_the_customer_gets_the_answer_or_an_escalation(team, scenario, decisions, output):
    run = play(team, scenario)
    assert run.decisions("Delegation Guard") == decisions
    assert run.response.json() == {"output": output}


@pytest.mark.parametrize("version", VERSIONS)
def test_the_team_as_0_1_0_built_it_still_works(n8n, version):
    workflow = json.loads((RELEASED / "guarded-team.json").read_bytes())
    team = Team(n8n, n8n.deploy(with_agent_version(workflow, version)))
    for scenario, output in (
        (scenarios.PING_PONG, ESCALATION),
        (scenarios.TWO_TOPICS, f"{REFUNDED} Your parcel arrives in 2 days."),
        (scenarios.UNPROVEN_REFUND, ESCALATION),
    ):
        assert play(team, scenario).response.json() == {"output": output}


def test_a_streamed_answer_is_guarded_too(n8n, team):
    workflow = n8n.client.workflow(team.workflow.id)
    (chat,) = (node for node in workflow["nodes"] if node["name"] == "Chat")
    chat["parameters"]["options"] = {"responseMode": "streaming"}
    run = play(Team(n8n, n8n.deploy(workflow)), scenarios.PING_PONG)
    assert all(call.prompt.body["stream"] for call in run.recording.calls("Triage Agent"))
    assert (run.count(), run.decisions("Delegation Guard")) == (5, ["allowed", "max_attempts"])
    assert ESCALATION in run.response.text


def test_the_editors_log_shows_a_refusal(n8n, team, page, tmp_path):
    page.add_init_script("localStorage.setItem('N8N_LOGS_PANEL_OPEN', 'true')")
    # The log draws only the rows that fit its panel.
    page.add_init_script("localStorage.setItem('N8N_CANVAS_CHAT_HEIGHT', '0.7')")
    page.set_viewport_size({"width": 1500, "height": 1400})
    page.goto(f"/workflow/{team.workflow.id}")
    with n8n.model.play(scenarios.PING_PONG.scripts):
        message = page.get_by_test_id("chat-input")
        message.fill(scenarios.PING_PONG.message, timeout=60_000)
        message.press("Enter")
        expect(page.get_by_test_id("canvas-chat").get_by_text(ESCALATION)).to_be_visible(
            timeout=60_000
        )
    guard_runs = page.get_by_role("treeitem").filter(has_text="Delegation Guard")
    expect(guard_runs).to_have_count(2)
    guard_runs.last.click()
    details = page.get_by_test_id("log-details")
    expect(details.get_by_text("Refused by rule max_attempts")).to_be_visible()
    expect(details.get_by_text("has used 2 of 2 attempts")).to_be_visible()
    page.screenshot(path=tmp_path / "log.png")


def test_the_guard_is_offered_at_an_agents_tool_port(n8n, page):
    page.goto(f"/workflow/{n8n.client.create_workflow(load_guarded_team())}")
    port = '[data-node-name="Triage Agent"][data-connection-type="ai_tool"]'
    page.locator(port).get_by_test_id("canvas-handle-plus").click(timeout=60_000)
    page.get_by_test_id("node-creator-search-bar").fill("guard")
    expect(
        page.get_by_test_id("item-iterator-item").get_by_text("Delegation Guard")
    ).to_be_visible()


def test_execute_step_runs_a_specialist_behind_the_guard(n8n, page):
    team = shop(n8n, 3.1, "agent tool", chat=True)
    page.goto(f"/workflow/{team.workflow.id}")
    with n8n.model.play({"Billing": answers("resolved")}) as recording:
        page.locator('[data-node-name="Billing"][data-test-id="canvas-node"]').dblclick()
        page.get_by_test_id("node-execute-button").click()
        dialog = page.get_by_role("dialog").filter(has_text="Test Billing").last
        dialog.get_by_role("textbox").fill("Refund ML-1042")
        dialog.get_by_test_id("execute-workflow-button").click()
        expect(page.get_by_test_id("output-panel")).to_contain_text("resolved", timeout=60_000)
    assert [call.prompt.task for call in recording.calls()] == ["Refund ML-1042"]
