import os
import shutil
import subprocess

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


class Shop:
    """A workspace with a file to edit, and the model's reply that edits it."""

    TEXT = "# Le café a été préparé à côté\ntotal = 1\n\n"
    REPLY = f"```python\n{TEXT.replace('1', '2')}```"

    def __init__(self, folder, encoding, newline):
        self.file = folder / "a.py"
        self.before = self.TEXT.replace("\n", newline).encode(encoding)
        self.file.write_bytes(self.before)

    def is_fixed_by(self, patch):
        subprocess.run(["git", "apply"], input=patch, cwd=self.file.parent, check=True)
        after = self.file.read_bytes()
        self.file.write_bytes(self.before)
        return after.rstrip() == self.before.replace(b"1", b"2").rstrip()


@pytest.fixture(params=[("utf-8", "\r\n"), ("latin-1", "\n")], ids=["crlf", "latin-1"])
def shop(request, tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("shop")
    monkeypatch.setenv("MULLWORK_WORKSPACE", str(folder))
    return Shop(folder, *request.param)


@pytest.fixture
def paste(tab):
    """What the clipboard holds, as an editor would save it."""

    async def pasted():
        await tab.evaluate("""() => {
            const box = document.body.appendChild(document.createElement("textarea"));
            box.onpaste = (event) => (window.pasted = event.clipboardData.getData("text/plain"));
            box.focus();
        }""")
        await tab.keyboard.press("ControlOrMeta+V")
        return (await tab.evaluate("window.pasted")).encode()

    return pasted
