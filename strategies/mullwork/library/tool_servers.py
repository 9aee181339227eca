"""An engine's connections to MCP servers."""

import asyncio
from collections.abc import Callable, Coroutine, Mapping
from pathlib import Path
from typing import Any

import anyio

from mullwork.bridge import Connection, McpServer, ServerEntry
from mullwork.bridge.secrets import secrets_of_server
from mullwork.core.types.errors import Refused
from mullwork.core.types.validation import validate
from mullwork.models.http.redaction import Redactor


class ToolServers:
    """Each server is started on first use, and serves every later run until `aclose`."""

    def __init__(self, named: Mapping[str, McpServer | Mapping[str, Any]]) -> None:
        self._tasks: dict[asyncio.Task[None], anyio.CancelScope] = {}
        self._unnamed: list[Connection] = []
        self.named = {name: self._connection(name, given) for name, given in named.items()}

    def connection_to(self, server: McpServer) -> Connection:
        """For a server that is given as an object. Equal settings share one connection."""
        for connection in (*self.named.values(), *self._unnamed):
            if connection.entry.server == server:
                return connection
        self._unnamed.append(self._connection(f"mcp_server_{len(self._unnamed) + 1}", server))
        return self._unnamed[-1]

    async def aclose(self) -> None:
        for scope in self._tasks.values():
            scope.cancel()
        if self._tasks:
            await asyncio.wait(list(self._tasks))

    def _connection(self, name: str, given: McpServer | Mapping[str, Any]) -> Connection:
        server = given if isinstance(given, McpServer) else validate(McpServer, given, name, "key")
        if not server.is_complete:
            raise Refused(f"The tool server {name!r} needs a `command` or a `url`.")
        folder = Path.cwd()
        redactor = Redactor.with_json(secrets_of_server(server, folder))
        return Connection(ServerEntry(name, server, folder), self._start_soon, redactor)

    def _start_soon(self, hold: Callable[[], Coroutine[Any, Any, None]]) -> None:
        """A task group must end in the task that began it, and a notebook's cells share no task."""
        scope = anyio.CancelScope()

        async def held() -> None:
            with scope:
                await hold()

        task = asyncio.get_running_loop().create_task(held())
        self._tasks[task] = scope
        task.add_done_callback(self._tasks.pop)
