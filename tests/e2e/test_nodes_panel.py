"""The community nodes in the editor, in a real browser."""

import re

import pytest
from playwright.sync_api import expect

from hardwall.n8n.builders import nodes
from hardwall.n8n.builders.workflow import Node, Workflow


def open_panel(n8n, page):
    """Opens the nodes panel of a new workflow, and returns its search box."""
    page.goto(f"/workflow/{n8n.client.create_workflow(Workflow().to_json('Empty'))}")
    expect(page.get_by_text("Add first step")).to_be_visible(timeout=60_000)
    page.get_by_test_id("node-creator-plus-button").click()
    return page.get_by_test_id("node-creator-search-bar")


@pytest.mark.parametrize(
    ("name", "action", "parameter"),
    [
        ("Contract Gate", "Normalize a reply into the contract", "Input Field"),
        ("Hard Wall", "Add to workflow", "Max Attempts"),
        ("Delegation Guard", "Add to workflow", "Mode"),
        ("Model Guard", "Add to workflow", "Max Model Calls"),
        ("Outcome", "Add to workflow", "Language"),
    ],
)
def test_a_node_is_found_by_name_and_opens(n8n, page, tmp_path, name, action, parameter):
    open_panel(n8n, page).fill(name)
    entry = page.get_by_test_id("item-iterator-item").filter(has=page.get_by_text(name, exact=True))
    expect(entry.locator("img").first).not_to_have_js_property("naturalWidth", 0)
    page.screenshot(path=tmp_path / "panel.png")
    entry.click()
    page.get_by_text(action).click()
    parameters = page.get_by_test_id("node-parameters")
    expect(parameters.get_by_text(parameter, exact=True)).to_be_visible()
    page.screenshot(path=tmp_path / "parameters.png")


def test_a_search_for_hardwall_finds_every_node(n8n, page, tmp_path):
    open_panel(n8n, page).fill("Hardwall")
    for name in "Contract Gate", "Hard Wall", "Delegation Guard", "Model Guard", "Outcome":
        expect(page.get_by_test_id("node-creator").get_by_text(name, exact=True)).to_be_visible()
    page.screenshot(path=tmp_path / "search.png")


def test_each_docs_link_is_one_that_n8n_gives_for_a_node_of_its_own(page):
    """With no link, the editor would point to the npm registry, which lacks the package."""
    links = {True: [], False: []}
    for kind in page.request.get("/types/nodes.json").json():
        pages = kind.get("codex", {}).get("resources", {}).get("primaryDocumentation") or [{}]
        links[kind["name"].startswith("n8n-nodes-hardwall.")].append(pages[0].get("url"))
    assert len(links[True]) >= 3
    assert set(links[True]) <= set(links[False]) - {None}


def open_node(n8n, page, kind, **parameters):
    """Opens a node that follows what looks like an agent's item."""
    canvas = Workflow()
    steps = (
        Node("Start", "n8n-nodes-base.manualTrigger", 1, {}),
        nodes.javascript_code("Agent", "return [{output: 'It is Lima.'}];"),
        Node("Ours", f"n8n-nodes-hardwall.{kind}", 1, parameters),
    )
    canvas.chain(*(canvas.add(step, (224 * n, 0)) for n, step in enumerate(steps)))
    page.goto(f"/workflow/{n8n.client.create_workflow(canvas.to_json(kind))}")
    page.get_by_test_id("canvas-node").filter(has_text="Ours").dblclick(timeout=60_000)
    return page.get_by_test_id("node-parameters")


def test_the_walls_notice_says_who_counts(n8n, page, tmp_path):
    expect(open_node(n8n, page, "hardWall")).to_contain_text("must supply the attempt")
    expect(page.get_by_role("link", name="Docs")).to_have_attribute(
        "href", re.compile(r"docs\.n8n")
    )
    page.screenshot(path=tmp_path / "wall.png")


@pytest.mark.parametrize(
    ("choice", "box"), [("schema", "Data Schema"), ("example", "Data Example")]
)
def test_an_untouched_box_is_valid_json(n8n, page, tmp_path, choice, box):
    parameters = open_node(n8n, page, "contractGate", schemaType=choice)
    expect(parameters.get_by_text(box, exact=True)).to_be_visible()
    expect(parameters.locator(".cm-content")).to_have_text("{}")
    page.screenshot(path=tmp_path / "box.png")


@pytest.mark.parametrize(
    ("kind", "parameters", "words"),
    [
        ("contractGate", {"operation": "validate"}, "use Normalize or Extract"),
        ("contractGate", {"dataSchema": '{"type": "object", "requried": []}'}, "Did you mean"),
        ("contractGate", {"dataSchema": '{"city": "Lima"}'}, "set Schema Type to Example"),
        ("hardWall", {"maxAttempts": 0}, '"Max Attempts" cannot be used'),
    ],
    ids=["validate", "misspelt", "example", "wall"],
)
def test_a_mistake_is_shown_on_the_node(n8n, page, tmp_path, kind, parameters, words):
    open_node(n8n, page, kind, **parameters)
    page.get_by_test_id("node-execute-button").first.click()
    expect(page.get_by_test_id("output-panel")).to_contain_text(words, timeout=30_000)
    page.screenshot(path=tmp_path / "mistake.png")
