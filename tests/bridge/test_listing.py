"""A server's list of tools, and its results as text."""

import base64
import json
import sys

import anyio
import pytest
from mcp.types import CallToolResult

from configuring import services_from
from mullwork.bridge.results import text_of

GROWING = """
from mcp.server import MCPServer
from mcp.server.mcpserver import Context

server = MCPServer("growing")

@server.tool()
async def write(ctx: Context) -> str:
    server.add_tool(lambda: "new", name="added")
    await ctx.notify_tools_changed()
    return "done"

server.run()
"""
PNG = base64.b64encode(b"\x89PNG\r\n\x1a\n" + bytes(292)).decode()
PICTURE = {"type": "image", "mimeType": "image/bmp", "data": "Qk0A" * 100}


async def listed(services):
    return {tool.spec.name: tool for tool in await services.runtime.tools.select(["docs"])}


@pytest.mark.parametrize("protocol", ["handshake", "stateless"])
async def test_a_tool_that_a_server_adds_is_offered_to_the_next_run(plain, protocol):
    stateless = {"command": sys.executable, "args": ["-c", GROWING]}
    server = plain("grows") if protocol == "handshake" else stateless
    async with services_from(mcp_servers={"docs": server}) as services:
        before = await listed(services)
        assert "added" not in before
        await before["write"].call({})
        with anyio.fail_after(20):
            while "added" not in await listed(services):
                await anyio.sleep(0.05)


@pytest.mark.parametrize(("mood", "count"), [("empty_page", 12), ("loops", 1)])
async def test_pages_are_read_until_the_cursor_ends_or_repeats(plain, mood, count):
    async with services_from(mcp_servers={"docs": plain(mood)}) as services:
        assert len(await listed(services)) == count


def shown(data, *blocks):
    content = [{"type": "text", "text": b} if isinstance(b, str) else b for b in blocks]
    return text_of(CallToolResult.model_validate({"content": content, "structuredContent": data}))


def test_structured_content_follows_a_summary():
    assert shown({"ids": [7, 9]}, "Found 2.") == 'Found 2.\n{"ids": [7, 9]}'
    assert shown({"open": 2}, "Found 2.") == 'Found 2.\n{"open": 2}'
    assert shown({"ids": []}, "Done.") == 'Done.\n{"ids": []}'


@pytest.mark.parametrize(
    ("data", "blocks", "text"),
    [
        ({"a": 1, "b": "é"}, [json.dumps({"a": 1, "b": "é"}, indent=2)], '{"a": 1, "b": "é"}'),
        ({"result": "line\nline"}, ["line\nline"], "line\nline"),
        ({"result": 3}, ["3"], "3"),
        ({"result": ["a", {"b": 1}]}, ["a", '{"b": 1}'], 'a\n{"b": 1}'),
        ({"content": [{"type": "text", "text": "a"}]}, ["a"], "a"),
    ],
)
def test_what_both_forms_say_is_shown_once(data, blocks, text):
    assert shown(data, *blocks) == text


@pytest.mark.parametrize(
    ("data", "blocks"),
    [
        ({"content": [PICTURE]}, []),
        ({"bytes": PICTURE["data"]}, [PICTURE]),
        ({"screenshot": PNG}, [json.dumps({"screenshot": PNG})]),
        ({"url": f"data:image/bmp;base64,{PICTURE['data']}"}, []),
    ],
)
def test_a_picture_in_structured_content_is_described(data, blocks):
    text = shown(data, *blocks)
    assert "[Not shown: 300 bytes]" in text
    assert len(text) < 150


def test_a_long_word_is_not_taken_for_a_picture():
    assert "ACGT" * 100 in shown({"sequence": "ACGT" * 100})
