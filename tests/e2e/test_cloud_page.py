"""Follows docs/cloud.md in a real browser, from a team that speaks prose to a stopped ping-pong."""

import json
import re

from playwright.sync_api import expect

from hardwall.n8n.builders import ai_nodes
from hardwall.n8n.builders.parameters import from_ai
from tests.support.cloud_rig import deploy_specialists
from tests.support.editor import field, on_canvas, paste, publish
from tests.support.guard_rig import Rig, ask, bounce, contract, plan
from tests.support.replies import ROOT

PAGE = (ROOT / "docs/cloud.md").read_text("utf-8")
(CALL,) = re.findall(r"```text\n +(.*)\n", PAGE)
STEPS = re.findall(r"^\d\. ", PAGE.partition("## 2.")[2].partition("## 3.")[0], re.M)
CANVAS = {"x": 400, "y": 90, "width": 780, "height": 665}
FIELDS = {"x": 541, "y": 66, "width": 420, "height": 430}


def specialist(prompt):
    """It declines in the contract only if it has been told how to."""
    if "fee" not in prompt.task:
        return "It ships on Monday."
    return contract("out_of_scope") if "out_of_scope" in prompt.task else "That is not my job."


def paste_file(page, name, node):
    page.locator(".vue-flow__pane").click(position={"x": 300, "y": 30})
    paste(page, (ROOT / "python_helpers/paste" / name).read_text("utf-8"))
    expect(on_canvas(page, node)).to_be_attached(timeout=15_000)


class Editor:
    """What the page has a user do to a tool. Every such action in the editor is counted."""

    def __init__(self, page):
        self.page, self.actions = page, 0

    def open(self, name):
        self.actions += 1
        on_canvas(self.page, name).dblclick(timeout=40_000)

    def choose_guard(self):
        self.actions += 1
        self.page.get_by_test_id("rlc-input").click()
        self.page.get_by_test_id("rlc-item").filter(has_text="My Hardwall guard").click()
        expect(self.page.get_by_test_id("rlc-input")).to_have_value("My Hardwall guard")

    def copy_in_another_tab(self, text):
        """A headless browser hides no tab, so the return to this one is announced by hand."""
        self.page.evaluate("text => navigator.clipboard.writeText(text)", text)
        self.page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
        expect(field(self.page, "call")).to_be_visible(timeout=10_000)

    def paste_into(self, name):
        self.actions += 1
        field(self.page, name).locator("input, textarea, .cm-content").first.click()
        self.page.keyboard.press("ControlOrMeta+v")

    def close(self):
        self.actions += 1
        self.page.get_by_test_id("ndv-close-button").click()


def query_specialist(n8n, name):
    written = json.dumps(Rig(3.1, name=name).canvas.to_json(name))
    renamed = written.replace('"task"', '"query"').replace("$json.task", "$json.query")
    return n8n.deploy(json.loads(renamed)).id


def prose_team(n8n, workflows):
    rig = Rig(3.1)
    # The editor keeps a field that the guard also has, and drops any other.
    for name, task_field in ("Billing", "task"), ("Orders", "query"):
        tool = ai_nodes.workflow_tool(
            name,
            description=f"For {name}.",
            workflow_id=workflows[name],
            workflow_name=name,
            fields={task_field: "string"},
            values={task_field: from_ai("task", "What to do")},
        )
        rig.plug(tool, rig.triage)
    return rig.deploy(n8n)


def test_the_page_leads_to_a_stopped_ping_pong(n8n, page, tmp_path):
    page.set_default_timeout(20_000)
    workflows = deploy_specialists(n8n, 3.1) | {"Orders": query_specialist(n8n, "Orders")}
    team = prose_team(n8n, workflows)
    scripts = {"Billing": specialist, "Orders": specialist}
    healthy = plan(ask("Orders", "Where is my lamp?"))
    before = team.run(healthy, **scripts).texts
    assert team.run(bounce(lambda _: "express fee"), **scripts).count() == 20

    page.goto("/workflow/new")
    expect(page.get_by_text("Add first step")).to_be_visible(timeout=40_000)
    paste_file(page, "guard.json", "Settings")
    page.get_by_test_id("workflow-name-input").click()
    page.get_by_test_id("inline-edit-input").fill("My Hardwall guard")
    page.keyboard.press("Enter")
    page.get_by_test_id("zoom-to-fit").click()
    page.locator(".vue-flow__pane").click(position={"x": 20, "y": 300})
    page.screenshot(path=tmp_path / "cloud-guard.png", clip=CANVAS)
    publish(page)

    page.goto(f"/workflow/{team.workflow.id}")
    for name in scripts:
        editor = Editor(page)
        editor.open(name)
        editor.choose_guard()
        editor.copy_in_another_tab(f"{n8n.url}/workflow/{workflows[name]}")
        editor.paste_into("specialist")
        editor.copy_in_another_tab(CALL)
        editor.paste_into("call")
        page.get_by_text("Source", exact=True).evaluate("label => label.scrollIntoView()")
        page.screenshot(path=tmp_path / "cloud-tool.png", clip=FIELDS)
        editor.close()
        assert editor.actions == len(STEPS) == 5
    publish(page)

    assert team.run(healthy, **scripts).texts == before
    run = team.run(bounce(lambda _: "express fee"), **scripts)
    assert run.count() == 5
    assert re.search(r"^> (.*)", PAGE, re.M)[1] in json.loads(run.texts[-1])[0]["summary"]

    paste_file(page, "guard_outcome.json", "Handled?")
    page.wait_for_timeout(1100)  # The editor takes one paste a second.
    paste_file(page, "guard_tool.json", "Specialist")
    editor.open("Specialist")
    editor.choose_guard()
    editor.copy_in_another_tab(workflows["Sales"])
    expect(field(page, "call")).to_contain_text("JSON.stringify")
    expect(field(page, "task")).to_contain_text("$fromAI")
