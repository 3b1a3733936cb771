"""The page of `--html`, in Chromium."""

import pytest
from click.testing import CliRunner
from playwright.sync_api import expect

from hardwall.cli.main import app
from tests.support.recorded_runs import executions, saved
from tests.support.runs.scenarios import MARKUP

MANY = "markup", "two-topics", "both-reject", "110-calls"


@pytest.fixture
def report(page, tmp_path):
    """Opens the page of some recorded runs, and fails if it asks for anything else."""
    context, requests = page.context.browser.new_context(), []
    context.on("request", lambda request: requests.append(request.url))
    path = tmp_path / "report.html"

    def show(*scenarios, shape="v3-tool"):
        runs = (executions(scenario, shape) for scenario in scenarios)
        CliRunner().invoke(app, ["trace", saved(tmp_path, *runs), "--html", str(path)])
        tab = context.new_page()
        tab.goto(path.as_uri())
        return tab

    yield show
    context.close()
    assert requests == [path.as_uri()]


@pytest.mark.parametrize("scenarios", [MANY[:1], MANY])
def test_markup_in_a_task_stays_text(report, scenarios):
    tab = report(*scenarios)
    assert f"Check {MARKUP}" in tab.locator("dd").all_text_contents()
    assert tab.locator("img, script").count() == 0
    assert tab.title().endswith("Hardwall")


def test_findings_come_first_and_the_keyboard_reaches_their_evidence(report):
    tab = report("tool-error-ignored")
    assert tab.locator("h2").all_text_contents() == ["Findings", "Timeline", "Agents"]
    error = tab.locator(".texts").get_by_text("The records are offline")
    expect(error).to_be_hidden()
    for key in ("Tab", "Enter"):
        tab.keyboard.press(key)
    expect(tab.locator(":focus")).to_contain_text("Billing Lookup")
    tab.keyboard.press("Enter")
    expect(error).to_be_visible()


def test_a_batch_shows_its_wind_down_and_each_item_s_outcome(report):
    tab = report("budgeted/batch-troubled", shape="v3-tool-guard")
    expect(tab.locator(".finding")).to_contain_text("kept calling a tool that does not exist")
    rows = tab.get_by_role("region", name="The outcome of each item").locator(".badge")
    assert rows.all_text_contents() == ["Handled", "Needs Attention", "Handled"]
    expect(tab.locator(".flagged")).to_contain_text("wound down: unknown_tool")
    expect(tab.get_by_text("correction: unknown_tool")).to_have_count(2)


def test_many_runs_give_histograms_and_bounces(report):
    tab = report(*MANY)
    chart = tab.locator("figure", has_text="Triage").locator(".chart")
    assert chart.locator(".limit span").text_content() == "10"
    assert chart.locator(".recommended span").text_content() == "5"
    expect(tab.get_by_role("region", name="Bounces")).to_contain_text("Billing ⇄ Orders")


@pytest.mark.parametrize("scenarios", [["secrets"], MANY])
def test_it_follows_the_theme_and_fits_a_phone(report, scenarios):
    tab, colours = report(*scenarios), set()
    tab.set_viewport_size({"width": 360, "height": 700})
    for scheme in ("light", "dark"):
        tab.emulate_media(color_scheme=scheme)
        colours.add(tab.evaluate("getComputedStyle(document.body).backgroundColor"))
    assert len(colours) == 2
    assert tab.evaluate("document.documentElement.scrollWidth") == 360
