"""Opening a client to one tool server. Importing this imports the MCP client."""

import logging
import os
import re
import shutil
import sys
import threading
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial
from pathlib import Path
from typing import Any

import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.session import MessageHandlerFnT
from mcp.client.sse import sse_client
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client

from mullwork.bridge.settings import (
    GUARD_VARIABLE,
    McpServer,
    ServerEntry,
    expand_variables,
    rewrite_server,
)
from mullwork.core.text import expand_user
from mullwork.core.types.errors import Refused
from mullwork.models.http.address import Address

MAX_EVENT_BYTES = 64_000_000
_KEPT_BYTES = 8_000
_WATCHDOG = str(Path(__file__).with_name("watchdog.py"))
_ADVICE = {
    401: "Check the key in its `headers`.",
    403: "Check the key in its `headers`.",
    404: "Check its `url`, which often ends in /mcp.",
    405: 'Check its `url`. An older server may need type = "sse".',
}


class Diagnostics:
    """What may explain a server's failure: the end of its stderr, or its last HTTP status."""

    def __init__(self) -> None:
        self._said = bytearray()
        self._status = 200
        self._reader: threading.Thread | None = None

    def listen(self) -> int:
        """A descriptor for its stderr. That is not passed on, since it may hold a key."""
        source, sink = os.pipe()

        def read() -> None:
            with os.fdopen(source, "rb", buffering=0) as stream:
                while chunk := stream.read(65_536):
                    self._said += chunk
                    del self._said[:-_KEPT_BYTES]

        self._reader = threading.Thread(target=read, daemon=True)
        self._reader.start()
        return sink

    async def note(self, response: httpx2.Response) -> None:
        if response.request.method == "POST" or self._status == 200:
            self._status = response.status_code

    def summary(self) -> str:
        if self._status >= 400:
            return f"It answered HTTP {self._status}. {_ADVICE.get(self._status, '')}".strip()
        if self._reader:
            self._reader.join(0.05)
        said = re.sub(r"\x1b\[[0-9;]*m", "", self._said.decode(errors="replace")).strip()
        return f"It said: {said}" if said else ""


@asynccontextmanager
async def open_client(
    entry: ServerEntry, diagnostics: Diagnostics, hear: MessageHandlerFnT
) -> AsyncIterator[Client]:
    # These log URLs and lines from the server, either of which may hold a key.
    for logger in ("mcp.client", "client", "httpx2"):
        logging.getLogger(logger).setLevel(logging.CRITICAL)
    server = rewrite_server(entry.server, partial(expand_variables, folder=entry.folder))
    async with AsyncExitStack() as stack:
        if server.command:
            errors = stack.enter_context(os.fdopen(diagnostics.listen(), "w"))
            transport: Any = stdio_client(_launch(entry, server), errlog=errors)
        else:
            transport = await _over_http(server, diagnostics, stack)
        client = Client(transport, cache=None, validate_tool_results=False, message_handler=hear)
        yield await stack.enter_async_context(client)


def _launch(entry: ServerEntry, server: McpServer) -> StdioServerParameters:
    """The SDK adds only such as PATH and HOME to `env`, so none of our keys is passed on."""
    cwd = entry.folder / expand_user(server.cwd or ".")
    if not cwd.is_dir():
        raise Refused(f"Its `cwd`, {cwd}, is not a folder.")
    command = (server.command or "").strip()
    has_folder = "/" in command or os.sep in command
    program = shutil.which(
        str(cwd / expand_user(command)) if has_folder else command, path=server.env.get("PATH")
    )
    if program is None:
        first, *rest = command.split() or [""]
        advice = "Put its arguments in `args`." if rest else "Install it, or give its full path."
        raise Refused(f"Its `command`, {first}{' …' if rest else ''}, was not found. {advice}")
    argv = [
        program,
        *(str(expand_user(arg)) if arg.startswith("~/") else arg for arg in server.args),
    ]
    if sys.platform != "win32":  # There the SDK's job object ends the server with us.
        argv = [sys.executable, "-I", "-S", _WATCHDOG, str(os.getpid()), *argv]
    env = server.env | ({GUARD_VARIABLE: "1"} if entry.imported else {})
    return StdioServerParameters(command=argv[0], args=argv[1:], env=env, cwd=cwd)


async def _over_http(server: McpServer, diagnostics: Diagnostics, stack: AsyncExitStack) -> Any:
    url = (server.url or "").strip()
    try:
        address = Address.parse(url)
    except ValueError:
        raise Refused("Its `url` should look like https://example.com/mcp.") from None
    url = url if "://" in url else f"{address.scheme}://{url}"
    headers = {name.strip(): value.strip() for name, value in server.headers.items()}
    if not all(text.isascii() and text.isprintable() for pair in headers.items() for text in pair):
        raise Refused("One of its `headers` has a line break or a character that cannot be sent.")

    def http_client(*_: object, **__: object) -> httpx2.AsyncClient:
        return httpx2.AsyncClient(
            headers=headers,
            timeout=httpx2.Timeout(30, read=None),  # The start and each call have a deadline.
            trust_env=not address.is_loopback,
            event_hooks={"response": [diagnostics.note]},
        )

    if server.type == "sse" or (server.type is None and address.path.endswith("/sse")):
        return sse_client(url, httpx_client_factory=http_client)
    http = await stack.enter_async_context(http_client())
    return streamable_http_client(url, http_client=http, max_sse_event_size=MAX_EVENT_BYTES)
