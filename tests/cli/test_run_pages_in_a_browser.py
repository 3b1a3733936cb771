"""The pages of `trace --html` and `calibrate --html`, in Chromium. They need no n8n."""

import json
import re
import shutil
import subprocess
from collections import Counter

import pytest
from click.testing import CliRunner
from playwright.sync_api import expect

from hardwall.cli.main import app
from tests.support.browser import chromium
from tests.support.many_runs import history, with_max_iterations
from tests.support.recorded_runs import executions, saved
from tests.support.runs.scenarios import MARKUP

MANY = dict.fromkeys(["markup", "two-topics", "both-reject", "ping-pong"], 1)
PRICED = "--price", "*=0.1234/0.5678"
LONG_NAME = "Especialista_en_facturacion_y_reembolsos_internacionales_de_la_tienda"
AGENT_COLOUR = bytes.fromhex("5a55d6")
BROKEN_NUMBERS = r"""() => {
  const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT), found = [];
  for (let text; text = texts.nextNode(); ) {
    for (const number of text.data.matchAll(/\b\d[\d.,]*\d( m?s\b)?/g)) {
      const range = new Range();
      range.setStart(text, number.index);
      range.setEnd(text, number.index + number[0].length);
      if (range.getClientRects().length > 1) found.push(number[0]);
    }
  }
  return found;
}"""
OVERFLOWING = """() => [...document.querySelectorAll('main, main :is(div, table, figure, p, dd)')]
  .filter(box => box.scrollWidth > box.clientWidth + 1).map(box => box.outerHTML.slice(0, 80))"""


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


@pytest.fixture
def show(browser, tmp_path):
    """Opens the page of some runs, and fails if it asks for anything else."""
    tab, requests, path = browser.new_page(), [], tmp_path / "report.html"
    tab.on("request", lambda request: requests.append(request.url))

    def open_page(runs, *options, command="trace"):
        arguments = [command, saved(tmp_path, *runs), "--html", str(path), *options]
        CliRunner().invoke(app, arguments, catch_exceptions=False)
        tab.goto(path.as_uri())
        return tab

    yield open_page
    tab.close()
    assert set(requests) <= {path.as_uri()}


def unfolded(tab):
    tab.evaluate("document.querySelectorAll('details').forEach(part => part.open = true)")
    return tab


def left_out(tab):
    return tab.get_by_role("complementary", name="What this page leaves out").first


def renamed(runs):
    return json.loads(json.dumps(runs).replace("Billing", LONG_NAME))


def poppler(*arguments):
    if not shutil.which(arguments[0]):
        pytest.skip("poppler-utils is not installed")
    return subprocess.run(arguments, check=True, capture_output=True).stdout


def letters(text):
    """Lines break in other places on paper, and a PDF keeps no order within a table's row."""
    return Counter(re.findall(r"[A-Za-z0-9]", text))


@pytest.mark.parametrize("counts", [{"markup": 1}, MANY])
def test_markup_in_a_task_stays_text(show, counts):
    tab = show(history(counts))
    assert f"Check {MARKUP}" in tab.locator("dd").all_text_contents()
    assert tab.locator("img, script").count() == 0
    assert tab.title().endswith("Hardwall")


def test_findings_come_first_and_the_keyboard_reaches_their_evidence(show):
    tab = show([executions("tool-error-ignored")])
    assert tab.locator("h2").all_text_contents() == ["Findings", "Timeline", "Agents"]
    error = tab.locator(".texts").get_by_text("The records are offline")
    expect(error).to_be_hidden()
    for key in ("Tab", "Enter"):
        tab.keyboard.press(key)
    expect(tab.locator(":focus")).to_contain_text("Billing Lookup")
    tab.keyboard.press("Enter")
    expect(error).to_be_visible()


def test_a_batch_shows_its_wind_down_and_each_item_s_outcome(show):
    tab = show([executions("budgeted/batch-troubled", "v3-tool-guard")])
    expect(tab.locator(".finding")).to_contain_text("kept calling a tool that does not exist")
    rows = tab.get_by_role("region", name="The outcome of each item").locator(".badge")
    assert rows.all_text_contents() == ["Handled", "Needs Attention", "Handled"]
    expect(tab.locator(".flagged")).to_contain_text("wound down: unknown tool")
    expect(tab.get_by_text("correction: unknown tool")).to_have_count(2)


@pytest.mark.parametrize("counts", [{"tool-error-ignored": 1}, {"two-topics": 1, "both-reject": 1}])
def test_a_print_has_all_that_the_screen_shows_when_unfolded(show, tmp_path, counts):
    tab, pdf = show(renamed(history(counts)), *PRICED), tmp_path / "report.pdf"
    tab.emulate_media(color_scheme="dark")
    assert tab.locator("details:not([open])").count()
    tab.pdf(path=pdf)
    on_screen = unfolded(tab).locator("main").inner_text()
    assert letters(on_screen) <= letters(poppler("pdftotext", "-raw", pdf, "-").decode())
    # The logo has the bars' colour too, but no stroke of it is as long.
    assert AGENT_COLOUR * 20 in poppler("pdftoppm", "-r", "40", "-l", "2", pdf)
    # A PDF keeps the text that a box cuts off. This is the width of A4 within its margins.
    tab.emulate_media(media="print")
    tab.set_viewport_size({"width": 688, "height": 800})
    assert tab.evaluate(OVERFLOWING) == []


@pytest.mark.parametrize(
    ("counts", "shape"),
    [
        ({"budgeted/batch-troubled": 1}, "v3-tool-guard"),
        ({"secrets": 1}, "v3-tool"),
        (MANY, "v3-tool"),
    ],
)
def test_on_a_phone_nothing_is_cut_and_no_number_is_broken(show, counts, shape):
    tab = unfolded(show(renamed(history(counts, shape)), *PRICED))
    for width in (390, 320, 700):
        tab.set_viewport_size({"width": width, "height": 800})
        assert tab.evaluate("document.documentElement.scrollWidth") == width
        assert (tab.evaluate(OVERFLOWING), tab.evaluate(BROKEN_NUMBERS)) == ([], [])


def test_it_follows_the_theme(show):
    tab, colours = show(history(MANY)), set()
    for scheme in ("light", "dark"):
        tab.emulate_media(color_scheme=scheme)
        colours.add(tab.evaluate("getComputedStyle(document.body).backgroundColor"))
    assert len(colours) == 2


@pytest.mark.parametrize("limit", [10, 25, 100])
def test_bars_stand_at_the_iterations_used_whatever_the_limit(show, limit):
    runs = history({"greeting": 3, "parallel": 6, "two-topics": 12})
    tab = show(with_max_iterations(runs, limit), command="calibrate")
    tab.set_viewport_size({"width": 390, "height": 800})
    rows = tab.locator("figure", has_text="Triage").locator("tbody tr:not(.gap)").all()
    assert [row.inner_text().split()[:2] for row in rows] == [
        ["1", "3"],
        ["2", "6"],
        ["3", "12"],
        ["5", "Recommended"],
        [str(limit), "Max"],
    ]
    widths = [row.locator("i").bounding_box()["width"] for row in rows[:3]]
    assert widths == pytest.approx([widths[0], 2 * widths[0], 4 * widths[0]], abs=1)
    assert tab.evaluate(OVERFLOWING) == []


@pytest.mark.parametrize("limit", [10, 25, 100])
def test_a_run_shows_its_iterations_against_any_limit(show, limit):
    tab = show(with_max_iterations(history({"two-topics": 1}), limit))
    expect(tab.locator("summary").first).to_contain_text(f"3 of {limit} iterations")


def test_one_deciding_turn_among_many_is_seen_and_named(show):
    runs = history({"greeting": 200, "two-topics": 1})
    row = show(runs, command="calibrate").locator("figure tr", has_text="Highest healthy").first
    expect(row).to_have_text(
        f"3 1 Highest healthy (execution {runs[-1][0]['id']})", use_inner_text=True
    )
    assert row.locator("i").bounding_box()["width"] >= 4


def test_the_calibration_explains_its_rule_its_axes_and_its_terms(show):
    tab = show(history(MANY), command="calibrate")
    explained = tab.locator(".lead b, .aside b").all_text_contents()
    terms = {"healthy runs", "plus 2", "ceiling", "turn", "iteration", "at the limit", "bounce"}
    assert set(explained) == terms
    assert tab.locator(".chart thead").first.inner_text().split() == ["Iterations", "Turns"]
    expect(tab.get_by_role("region", name="Bounces")).to_contain_text("Billing ⇄ Orders")


@pytest.mark.parametrize(("count", "command"), [(1, "trace"), (2, "trace"), (1, "calibrate")])
def test_an_unreadable_input_is_named_unless_the_page_is_redacted(show, tmp_path, count, command):
    (tmp_path / "<b>ana.json").write_text('{"startedAt": ')
    runs = history({"two-topics": count})
    expect(left_out(show(runs, command=command))).to_contain_text("<b>ana.json: its JSON is broken")
    tab = show(runs, "--redact", command=command)
    expect(left_out(tab)).to_contain_text("1 input could not be used.")
    assert "ana.json" not in tab.content()


def test_runs_that_are_not_shown_or_not_counted_are_told_of(show):
    runs = history({"two-topics": 5, "waiting": 1, "ping-pong": 4, "greeting": 1})
    runs[-1][0]["data"] = None
    tab = show(runs)
    expect(tab.get_by_text("This page shows 7 of 11")).to_be_visible()
    more = tab.get_by_text("Not shown").all_text_contents()
    assert more == ["Not shown: 1 more like these.", "Not shown: 3 more like these."]
    expect(left_out(tab)).to_contain_text("leave out 1 input with no run data.")
    expect(left_out(tab)).to_contain_text("1 run that n8n does not show as a success")
    expect(tab.locator(".sample > summary", has_text="no run data")).to_have_count(1)


def test_copied_outputs_are_shown_with_no_claim_about_limits_or_bounces(show, tmp_path):
    for number in (1, 2):
        runs = executions("steps-ping-pong", "v2-tool")[0]["data"]["resultData"]["runData"]
        output = runs["Triage"][-1]["data"]["main"][0][0]["json"]
        (tmp_path / f"{number}.json").write_text(json.dumps(output))
    tab = show([])
    expect(left_out(tab)).to_contain_text("2 copied outputs")
    assert tab.locator("h2").all_text_contents() == ["Runs"]
    assert "0 runs" not in tab.content()
    expect(tab.locator(".sample > summary", has_text="ping-pong")).to_have_count(2)


def test_evidence_and_text_that_are_cut_short_say_so(show):
    text = json.dumps(history({"ping-pong": 1})).replace("Check order", "Check " * 400 + "order")
    tab = show(json.loads(text))
    expect(tab.locator(".evidence").first).to_contain_text("The timeline marks 7 more steps.")
    assert "(cut at 2,000 characters)" in tab.content()


@pytest.mark.parametrize("command", ["trace", "calibrate"])
@pytest.mark.parametrize(
    ("scenario", "shape"),
    [
        ("ping-pong", "v3-tool-guard"),
        ("reported/ping-pong", "v2-tool-guard"),
        ("cloud/ping-pong", "v3-cloud"),
    ],
)
def test_a_guarded_ping_pong_leads_with_its_cause_in_the_user_s_words(
    show, scenario, shape, command
):
    tab = unfolded(show(history({scenario: 1}, shape), command=command))
    expect(tab.locator(".finding").first).to_contain_text("ping-pong")
    text = tab.locator("main").inner_text()
    assert not re.findall(
        r"not-run|untitled|\bmax[A-Z_]\w+|topic_closed|[Rr]aise (?:its|the) ", text
    )


def test_the_limits_have_the_names_that_the_editor_shows(show):
    runs = history({"guarded/two-topics": 1, "reported/limit-refuses": 1}, "v3-tool-guard")
    limits = show(runs, command="calibrate").get_by_role("region", name="Limits")
    expect(limits.get_by_role("row", name="Max Delegations of Guard")).to_contain_text("Check it.")
    expect(limits.get_by_role("rowheader", name="Max Failures of Guard")).to_be_visible()


def test_the_items_of_a_redacted_batch_are_numbered(show):
    tab = show([executions("budgeted/batch-troubled", "v3-tool-guard")], "--redact")
    names = tab.locator(".tree > details > summary b").all_text_contents()
    assert names == ["Triage, item 1", "Triage, item 2", "Triage, item 3"]
    expect(tab.locator(".evidence a")).to_have_text("Triage, item 2")


def test_an_answer_that_may_have_been_cut_is_not_simply_called_clear(show):
    tab = show([executions("formats/anthropic-cut")])
    expect(tab.locator(".clear")).to_contain_text("may have cut")
    expect(left_out(tab)).to_contain_text("It is unknown whether the token limit cut")


def test_a_few_runs_mark_no_lower_limit_and_give_the_reason_once(show):
    tab = show(history({"two-topics": 3}), command="calibrate")
    assert set(tab.locator(".mark").all_text_contents()) == {"Max Iterations now"}
    expect(tab.get_by_text("It is not lowered on 3 healthy runs")).to_have_count(1)
    expect(tab.locator(".tiles").first).to_contain_text("110 or more")


def test_an_article_is_folded_on_the_screen_and_whole_on_paper(show, tmp_path):
    article = "".join(f"Line {number}\\n" for number in range(150))
    text = json.dumps(history({"two-topics": 1}))
    tab = show(json.loads(re.sub(r'"output": "(?!\{)', lambda at: at[0] + article, text)))
    reply = tab.locator("dd", has_text="Line 149").first
    assert reply.bounding_box()["height"] < 100
    tab.pdf(path=(pdf := tmp_path / "report.pdf"))
    pages = poppler("pdftotext", "-raw", pdf, "-").decode().split("\f")
    assert ("Line 0" in pages[0], "Line 149" in "".join(pages)) == (True, True)
    reply.locator("summary").press("Enter")
    assert reply.bounding_box()["height"] > 2000


def test_a_name_that_reads_from_the_right_leaves_its_figures_in_order(show):
    tab = show(json.loads(json.dumps(history({"two-topics": 1})).replace("Triage", "فرز")))
    label = tab.locator("summary .label").first
    name, figures = label.locator("b").bounding_box(), label.locator("span").first.bounding_box()
    assert name["x"] + name["width"] <= figures["x"]
