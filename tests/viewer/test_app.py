"""The page as an MCP App: under the reference AppBridge, with a real server behind that."""

import base64
import os
import shutil
import subprocess
import sys
import threading
from contextlib import asynccontextmanager
from pathlib import Path

import anyio
import pytest
from mcp import Client, StdioServerParameters

from mullwork.testing import FakeEndpoint

pytestmark = pytest.mark.outside
PACKAGES = ["@modelcontextprotocol/ext-apps@2.2.0", "esbuild@0.28.2"]
CALL = {"task": "Say yes.", "check": {"regex": "^yes$"}}


@pytest.fixture(scope="session")
def host_script(tmp_path_factory):
    folder = tmp_path_factory.mktemp("host")
    shutil.copy(Path(__file__).with_name("host.js"), folder)
    install = ["npm", "install", "--prefix", ".", "--ignore-scripts", "--no-audit", *PACKAGES]
    subprocess.run(install, cwd=folder, check=True)
    bundle = [folder / "node_modules/.bin/esbuild", "host.js", "--bundle"]
    return subprocess.check_output(bundle, cwd=folder, text=True)


class App:
    """The second attempt of a run waits for `go`."""

    def __init__(self, tab):
        self.tab, self.frame = tab, tab.frame_locator("iframe")
        self.go, self.reads, self.refusing = threading.Event(), [], False

    def respond(self, request):
        corrected = "failed the check" in request.text
        return "yes" if corrected and self.go.wait(120) else "no"

    async def read(self, uri):
        self.reads.append(uri)
        if self.refusing:
            raise RuntimeError("not allowed")
        return as_json(await self.client.read_resource(uri))

    async def tell(self, method, value):
        await self.tab.evaluate(f"value => bridge.{method}(value)", value)

    async def call(self, arguments, without=()):
        await self.tell("sendToolInput", {"arguments": arguments})
        result = as_json(await self.client.call_tool("self_correct", arguments))
        await self.tell("sendToolResult", {k: v for k, v in result.items() if k not in without})

    async def shows(self, selector, text):
        from playwright.async_api import expect

        await expect(self.frame.locator(selector)).to_contain_text(text)


def as_json(model):
    return model.model_dump(mode="json", by_alias=True, exclude_none=True)


@pytest.fixture
def open_app(tab, host_script):
    @asynccontextmanager
    async def opened(resources=True, respond=None, **capabilities):
        app = App(tab)
        with FakeEndpoint(respond or app.respond) as endpoint:
            words, env = ["-m", "mullwork_server", "serve"], os.environ | endpoint.env
            server = StdioServerParameters(command=sys.executable, args=words, env=env)
            async with Client(server) as app.client:
                tools = (await app.client.list_tools()).tools
                tool = as_json(next(tool for tool in tools if tool.name == "self_correct"))
                view = await app.client.read_resource(tool["_meta"]["ui"]["resourceUri"])
                await tab.expose_function("readResource", app.read)
                await tab.add_script_tag(content=host_script)
                given = [
                    view.contents[0].text,
                    capabilities | ({"serverResources": {}} if resources else {}),
                    {"theme": "dark", "toolInfo": {"tool": tool}},
                ]
                await tab.evaluate("given => openApp(...given)", given)
                try:
                    yield app
                finally:
                    app.go.set()

    return opened


async def test_it_follows_a_running_run_and_keeps_the_readers_selection(open_app):
    async with open_app() as app:
        await app.call(CALL | {"wait": 0})
        await app.shows("[role=tree]", "under way")
        await app.shows("[role=tree]", "attempt 2")
        await app.frame.get_by_role("treeitem").first.click()
        app.go.set()
        await app.shows("h1", "verified")
        await app.shows("#answer pre", "yes")
        await app.shows("[data-step][aria-selected=true]:focus", "attempt 1")
        await app.shows("#detail h2", "attempt 1")
        reads = len(app.reads)
        await anyio.sleep(2.5)
        assert len(app.reads) == reads


async def test_it_finds_the_run_of_a_call_that_has_not_returned(open_app):
    async with open_app() as app, anyio.create_task_group() as group:
        group.start_soon(app.call, CALL | {"task": "Say\nyes. " * 40})
        await app.shows("[role=tree]", "attempt 2")
        app.go.set()
        await app.shows("h1", "verified")


async def test_it_takes_the_hosts_theme_and_height_and_stops_at_teardown(open_app):
    async with open_app() as app:
        await app.call(CALL | {"wait": 0}, without=["structuredContent"])
        await app.shows("[role=tree]", "attempt 2")
        inside, ground = app.tab.frames[1], "getComputedStyle(document.body).backgroundColor"
        assert await inside.evaluate(ground) == "rgb(20, 22, 27)"
        await app.tell("setHostContext", {"theme": "light"})
        await inside.wait_for_function(f"() => {ground} === 'rgb(255, 255, 255)'")
        await inside.wait_for_function(
            "() => Math.abs(innerHeight - document.body.offsetHeight) < 2"
        )
        await app.tell("teardownResource", {})
        reads = len(app.reads)
        await anyio.sleep(2.5)
        assert len(app.reads) == reads


@pytest.mark.parametrize("resources", [False, True], ids=["not offered", "refused"])
async def test_without_resources_it_shows_the_result_and_how_to_get_more(open_app, resources):
    async with open_app(resources) as app:
        app.refusing = True
        app.go.set()
        await app.call(CALL)
        await app.shows("h1", "verified")
        await app.shows("#answer", "attempt 1: does not match the regex")
        await app.shows("#notice", "mullwork trace ")


async def test_a_refusal_is_shown_as_it_is(open_app):
    async with open_app() as app:
        await app.call({"task": "Hi.", "chekc": {}})
        await app.shows("#notice", "Did you mean 'check'?")
        assert await app.frame.locator(".status").count() == 0


async def test_a_patch_that_is_copied_or_downloaded_applies(open_app, shop, paste):
    async with open_app(respond=shop.REPLY, downloadFile={}) as app:
        await app.call({"task": "Make it 2.", "edit": ["a.py"], "check": {"regex": "2"}})
        await app.frame.get_by_role("button", name="Download").click()
        (given,) = await (await app.tab.wait_for_function("window.downloaded")).json_value()
        assert shop.is_fixed_by(base64.b64decode(given["resource"]["blob"]))
        await app.shows(".patch code", given["resource"]["uri"].removeprefix("file:///"))
        await app.frame.get_by_role("button", name="Copy").click()
        assert shop.is_fixed_by(await paste())


async def test_without_the_trace_only_a_diff_that_applies_can_be_copied(open_app, shop, paste):
    async with open_app(resources=False, respond=shop.REPLY) as app:
        await app.call({"task": "Make it 2.", "edit": ["a.py"], "check": {"regex": "2"}})
        await app.shows(".patch code", ".patch")
        if "café".encode() in shop.before:
            await app.frame.get_by_role("button", name="Copy").click()
            assert shop.is_fixed_by(await paste())
        else:
            await app.shows("#answer", "not UTF-8")
            assert await app.frame.get_by_role("button").count() == 0


async def test_a_tap_in_a_narrow_frame_scrolls_the_host_to_the_detail(open_app):
    from playwright.async_api import expect

    async with open_app() as app:
        await app.tab.set_viewport_size({"width": 400, "height": 400})
        await app.tab.evaluate("document.querySelector('iframe').style.width = '380px'")
        app.go.set()
        await app.call(CALL)
        await app.shows("[role=tree]", "attempt 2")
        await app.frame.get_by_role("treeitem").first.click()
        await app.shows("#detail h2", "attempt 1")
        await expect(app.frame.locator("#detail h2")).to_be_in_viewport(ratio=1)
