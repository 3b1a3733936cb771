"""Finds things in n8n's editor, and acts on them."""

import re


def on_canvas(page, name):
    return page.locator(f'[data-test-id="canvas-node"][data-node-name="{name}"]')


def paste(page, text):
    page.evaluate("text => navigator.clipboard.writeText(text)", text)
    page.keyboard.press("ControlOrMeta+v")


def publish(page):
    page.get_by_test_id("workflow-open-publish-modal-button").click()
    with page.expect_response(lambda r: r.url.endswith(("/activate", "/publish"))) as answer:
        page.get_by_test_id("workflow-publish-button").click()
    assert answer.value.ok


def field(page, name):
    named = page.get_by_test_id(re.compile(rf"^parameter-input-(value\W+)?{name}\W*$"))
    return page.get_by_test_id("mapping-fields-container").locator(named)
