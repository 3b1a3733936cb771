"""A browser for the tests of pages."""

import os
import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright


@contextmanager
def chromium():
    """It can reach no host but this one."""
    on_path = filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome")))
    program = os.environ.get("HARDWALL_CHROMIUM") or next(on_path, None)
    if not program:
        pytest.skip("no Chromium on PATH, and HARDWALL_CHROMIUM is not set")
    only_loopback = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    with sync_playwright() as playwright:
        playwright.selectors.set_test_id_attribute("data-test-id")
        browser = playwright.chromium.launch(
            executable_path=program, args=[only_loopback, "--no-proxy-server"]
        )
        yield browser
        browser.close()
