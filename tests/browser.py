"""Pages in headless Chromium, without a network."""

import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright


@contextmanager
def opened(path):
    """Fails on any error of the page, any dialog and any request for something else."""
    if not shutil.which("chromium"):
        pytest.skip("needs Chromium")
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(offline=True, viewport={"width": 1400, "height": 1000})
        complaints, own = [], (path.as_uri(), "data:", "blob:")
        page.on("pageerror", lambda error: complaints.append(error))
        page.on("console", lambda m: m.type == "error" and complaints.append(m.text))
        page.on("request", lambda r: r.url.startswith(own) or complaints.append(r.url))
        page.on("dialog", lambda d: (d.type == "beforeunload" or complaints.append(d), d.accept()))
        page.goto(path.as_uri())
        yield page
        browser.close()
    assert not complaints
