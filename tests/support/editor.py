"""Finds things in n8n's editor."""


def on_canvas(page, name):
    return page.locator(f'[data-test-id="canvas-node"][data-node-name="{name}"]')
