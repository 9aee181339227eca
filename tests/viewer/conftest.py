import os
import shutil

import pytest

# Without these, Chromium calls home as it starts.
QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture(scope="module")
async def browser():
    from playwright.async_api import async_playwright

    path = os.environ.get("MULLWORK_TEST_CHROMIUM") or shutil.which("chromium")
    assert path, "Put chromium on PATH, or name a browser in MULLWORK_TEST_CHROMIUM."
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=path, args=QUIET)
        yield browser
        await browser.close()


@pytest.fixture
async def tab(browser):
    """A tab in which any script error, breach of the page's policy or request fails the test."""
    from playwright.async_api import expect

    expect.set_options(timeout=30_000)
    faults = []
    tab = await browser.new_page(viewport={"width": 1000, "height": 700})
    tab.on("pageerror", faults.append)
    tab.on("console", lambda said: said.type == "error" and faults.append(said.text))
    tab.on("request", lambda sent: sent.url.startswith("file:") or faults.append(sent.url))
    yield tab
    await tab.close()
    assert faults == []
