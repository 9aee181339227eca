import socket
from contextlib import asynccontextmanager, nullcontext

import anyio
import pytest
import uvicorn
from mcp.server import MCPServer
from starlette.responses import PlainTextResponse

from configuring import services_from
from mullwork import McpServer, ToolCall, run
from mullwork.core.types.errors import Refused, ToolError
from mullwork.testing import FakeModel

KEY = "canary-4f9a7c1e5b3d8a60"


@asynccontextmanager
async def serving(written, port=0, older=False):
    """A server of the SDK's that wants a bearer token."""
    tools = MCPServer("notes", log_level="ERROR")

    @tools.tool()
    def write(text: str) -> str:
        written.append(text)
        return f"wrote {text}"

    inner = tools.sse_app() if older else tools.streamable_http_app()

    async def app(scope, receive, send):
        allowed = (b"authorization", f"Bearer {KEY}".encode()) in scope.get("headers", ())
        if scope["type"] == "http" and not allowed:
            return await PlainTextResponse("no", 401)(scope, receive, send)
        return await inner(scope, receive, send)

    server = uvicorn.Server(uvicorn.Config(app, log_config=None, timeout_graceful_shutdown=1))
    server.capture_signals = nullcontext
    with socket.create_server(("127.0.0.1", port)) as listener:
        port = listener.getsockname()[1]
        async with anyio.create_task_group() as group:
            group.start_soon(server.serve, [listener])
            try:
                yield port
            finally:
                server.should_exit = True


def settings(port, path="/mcp", key="${NOTES_KEY}"):
    url = f"http://127.0.0.1:{port}{path}"
    return {"notes": {"url": url, "headers": {"Authorization": f"Bearer {key}"}}}


@pytest.fixture(autouse=True)
def key(monkeypatch):
    monkeypatch.setenv("NOTES_KEY", KEY + "\r\n")


@pytest.mark.parametrize("path", ["/mcp", "/sse"])
async def test_headers_are_sent_and_their_keys_never_come_back(path):
    written = []
    async with (
        serving(written, older=path == "/sse") as port,
        services_from(mcp_servers=settings(port, path)) as services,
    ):
        [write] = await services.runtime.tools.select(["notes"])
        assert await write.call({"text": KEY}) == "wrote [redacted]"
    assert written == [KEY]


async def test_the_library_uses_a_server_by_its_url():
    written, call = [], ToolCall(name="write", arguments={"text": KEY})
    model = FakeModel(lambda r: r.messages[-1].content if len(r.messages) > 1 else call)
    async with serving(written) as port:
        result = await run("react", "t", model=model, tools=[McpServer(**settings(port)["notes"])])
    assert (result.answer, written) == ("wrote [redacted]", [KEY])


async def test_a_server_that_comes_back_is_used_again_and_nothing_is_written_twice():
    written = []
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    async with services_from(mcp_servers=settings(port)) as services:
        async with serving(written, port):
            [write] = await services.runtime.tools.select(["notes"])
            await write.call({"text": "one"})
        with pytest.raises(ToolError, match="Nothing answers at its `url`"):
            await write.call({"text": "lost"})
        async with serving(written, port):
            await write.call({"text": "two"})
        async with serving(written, port):
            await write.call({"text": "three"})
    assert written == ["one", "two", "three"]


@pytest.mark.parametrize(
    ("path", "key", "advice"),
    [
        ("/mcp", "wrong", "HTTP 401. Check the key"),
        ("/sse", "wrong", "HTTP 401. Check the key"),
        (f"/other?api_key={KEY}", KEY, "HTTP 404. Check its `url`"),
    ],
)
async def test_a_refusal_says_what_to_change(path, key, advice):
    async with (
        serving([]) as port,
        services_from(mcp_servers=settings(port, path, key)) as services,
    ):
        with pytest.raises(Refused, match=advice) as refusal:
            await services.runtime.tools.select(["notes"])
    assert KEY not in str(refusal.value)
