import os
import shutil

import pytest

_QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
    "--no-proxy-server",
]


@pytest.fixture(scope="module")
def browser():
    give_up = pytest.fail if os.environ.get("MEMTEND_REQUIRE_BROWSER") else pytest.skip
    found = filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome")))
    path = os.environ.get("MEMTEND_CHROMIUM") or next(found, None)
    if not path:
        give_up("needs Chromium, on the PATH or in MEMTEND_CHROMIUM")
    try:
        from playwright.sync_api import expect, sync_playwright
    except ImportError:
        give_up("needs Playwright: run `make test-browser`")
    expect.set_options(timeout=15_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=_QUIET)


@pytest.fixture
def expect(browser):
    from playwright.sync_api import expect

    return expect


@pytest.fixture
def context(browser):
    return browser.new_context(viewport={"width": 1280, "height": 800}, has_touch=True)


@pytest.fixture
def visit(context):
    """Open a tab. A script error, a blocked source, a dialog or another host fails the test."""
    faults = []

    def open_tab(panel, place="", size=None):
        tab, own = context.new_page(), f"http://{panel.host}/"
        tab.on("pageerror", lambda error: faults.append(error.stack))
        tab.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        tab.on("request", lambda sent: sent.url.startswith(own) or faults.append(sent.url))
        tab.on("console", lambda line: "Content Security" in line.text and faults.append(line.text))
        if size:  # before it loads, as a wide page opens its first item and a narrow one does not
            tab.set_viewport_size(size)
        tab.goto(f"{panel.address}#{place}")
        return tab

    yield open_tab
    context.close()
    assert faults == []
