"""Follows docs/first-steps.md in a real browser, and docs/tasks.md on the team that it makes."""

import json
import re

import pytest
from jsonschema import Draft202012Validator
from playwright.sync_api import expect

from hardwall.n8n.builders import nodes
from hardwall.n8n.builders.parameters import Expression
from hardwall.testing import ToolCall
from tests.support.editor import on_canvas
from tests.support.guard_rig import VERSIONS, Rig, answers, ask, code_tool, plan, shop
from tests.support.replies import ROOT


def port(page, node, kind, side):
    handle = f'[data-test-id="canvas-node-{side}-handle"][data-connection-type="{kind}"]'
    return page.locator(f'{handle}[data-node-name="{node}"]')


def tidy(page):
    page.get_by_test_id("tidy-up-button").click()
    page.wait_for_timeout(400)  # The canvas glides to its new place.


def add(page, at, name):
    at.get_by_test_id("canvas-handle-plus").dispatch_event("click")
    page.get_by_test_id("node-creator-search-bar").fill(name)
    page.get_by_test_id("item-iterator-item").get_by_text(name, exact=True).click()
    close, confirm = page.get_by_test_id("ndv-close-button"), page.get_by_text("Add to workflow")
    expect(close.or_(confirm)).to_be_visible()
    if confirm.is_visible():
        confirm.click()
    close.click()
    expect(on_canvas(page, name)).to_be_visible()


def cut(page, source, target):
    ends = f'[data-source-node-name="{source}"][data-target-node-name="{target}"]'
    label = page.locator(f'[data-test-id="edge-label"]{ends}')
    label.dispatch_event("mouseenter")
    label.get_by_test_id("delete-connection-button").dispatch_event("click")
    expect(label).to_have_count(0)


def wire(page, source, target, kind, output=0):
    tidy(page)
    start = port(page, source, kind, "output").nth(output)
    start.drag_to(port(page, target, kind, "input"), force=True, steps=3)
    ends = f'[data-source-node-name="{source}"][data-target-node-name="{target}"]'
    expect(page.locator(f'[data-test-id="edge"]{ends}')).to_have_count(output + 1)


def test_the_clicks_lead_to_a_team_that_flags_a_failed_tool(n8n, page, tmp_path):
    page.set_default_timeout(10_000)
    rig = Rig(3.1, chat=True)
    billing = rig.agent_tool("Billing", rig.triage)
    rig.plug(
        code_tool("Refund", "if (query === 'B') throw new Error('Down'); return 'ok';"), billing
    )
    page.goto(f"/workflow/{n8n.client.create_workflow(rig.canvas.to_json('First steps'))}")
    expect(on_canvas(page, "Triage")).to_be_visible(timeout=60_000)
    try:
        add(page, port(page, "Triage", "ai_tool", "input"), "Delegation Guard")
        cut(page, "Billing", "Triage")
        wire(page, "Billing", "Delegation Guard", "ai_tool")
        cut(page, "Triage Model", "Triage")
        add(page, port(page, "Triage", "ai_languageModel", "input"), "Model Guard")
        wire(page, "Triage Model", "Model Guard", "ai_languageModel")
        add(page, port(page, "Triage", "main", "output"), "Outcome")
        add(page, port(page, "Outcome", "main", "output").first, "No Operation, do nothing")
        wire(page, "Outcome", "No Operation, do nothing", "main", output=1)
        with page.expect_response(lambda response: response.request.method == "PATCH"):
            page.keyboard.press("ControlOrMeta+s")
    finally:
        page.screenshot(path=tmp_path / "first-steps.png")

    team = rig.deploy_json(n8n, n8n.client.workflow(re.findall(r"workflow/(\w+)", page.url)[0]))
    for charge, is_handled in ("A", True), ("B", False):
        call = ToolCall("Refund", {"input": charge})
        with n8n.model.play({"Triage": plan(ask("Billing", "Refund")), "Billing": plan(call)}):
            answer = n8n.chat(team.workflow, "Refund me").json()
        assert (answer["output"], answer["hardwall"]["ok"]) == ("Done", is_handled)


def test_the_expressions_that_tell_a_person_and_the_customer(n8n):
    page = (ROOT / "docs/tasks.md").read_text("utf-8")
    for_a_person, for_the_customer = map(Expression, re.findall(r"`({{.*}})`", page))
    rig = Rig(3.1).end_in_outcome()
    rig.agent_tool("Billing", rig.guard())
    tell = rig.add(nodes.set_text("Tell", {"text": for_a_person}))
    reply = rig.add(nodes.set_text("Answer", {"text": for_the_customer}))
    rig.canvas.connect(nodes.no_op("Outcome"), tell, output=1)
    rig.canvas.connect(tell, reply)
    billing = answers("needs_human", "The card is blocked.")
    run = rig.deploy(n8n).run(plan(ask("Billing", "Refund")), Billing=billing)
    runs = run.data["resultData"]["runData"]
    told, said = (runs[name][0]["data"]["main"][0][0]["json"] for name in ("Tell", "Answer"))
    assert told["text"] == "The card is blocked."
    assert said["text"].startswith("I could not complete")


@pytest.mark.parametrize("version", VERSIONS)
def test_the_schemas_describe_every_key_of_both_logs(n8n, version):
    calls = ask("Billing", "Refund"), ask("Billing", "Refund"), ask("Orders", " ")
    run = shop(n8n, version, "agent tool", budget={}).run(plan(*calls))
    for name, log in ("delegation-log", run.log()), ("model-log", run.budget_log()):
        schema = json.loads((ROOT / f"schemas/{name}.schema.json").read_bytes())
        validator = Draft202012Validator(schema | {"additionalProperties": False})
        assert len(log) >= 3
        assert [error.message for entry in log for error in validator.iter_errors(entry)] == []
