"""Headless Chromium. A test module that wants it imports the fixtures `chromium` and `browse`."""

import os
import re
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

_QUIET = ["--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"]
# Each new profile would load the address bar's popups, which cost more than our page does. The flag replaces
# Playwright's own, so the features that use the network are named again.
_QUIET += [
    "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup,MediaRouter,DialMediaRouteProvider,"
    "OptimizationHints,Translate,HttpsUpgrades,AutofillServerCommunication,PaintHolding"
]
_BROKEN_POLICY = re.compile("^(?!Framing).*Content Security Policy")  # being framed is another page's doing
_NAMES = ("chromium", "chromium-browser", "google-chrome")
_PATIENCE_MS = 30_000
_WITHOUT_RACES = Path(__file__).with_name("page") / "without_races.js"

expect.set_options(timeout=_PATIENCE_MS)


def launched_chromium():
    path = next(filter(None, map(shutil.which, _NAMES)), None)
    if not path:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("There is no chromium on PATH.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=path, args=["--headless", "--disable-gpu", "--no-first-run", *_QUIET]
        )


# Playwright runs an event loop in the test's thread, so it must stop before another module's async tests.
@pytest.fixture(scope="module")
def chromium():
    yield from launched_chromium()


@pytest.fixture
def browse(chromium):
    """Open a URL in a new browser profile. The test fails if a script throws or breaks the page's policy."""
    contexts, problems = [], []

    def open_page(url, **options):
        contexts.append(chromium.new_context(**{"locale": "en-US", "timezone_id": "UTC", **options}))
        context = contexts[-1]
        context.set_default_timeout(_PATIENCE_MS)
        context.add_init_script(path=_WITHOUT_RACES)
        context.on("weberror", lambda error: problems.append(error.error))
        context.on("console", lambda line: _BROKEN_POLICY.search(line.text) and problems.append(line.text))
        page = context.new_page()
        page.goto(url)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not problems


def quiet(page):
    """Wait until the page has drawn the reply to each of its requests, besides an answer that streams."""
    page.locator("html:not([data-fetching])").wait_for(state="attached")
    return page


def sign_in_link(client):
    return f"{client.url}/app#{client.post('/signin')['code']}"
