"""The connection to a tool server, and its tools as a model is given them."""

import json
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import anyio

from mullwork.bridge.results import images_of, text_of
from mullwork.bridge.settings import IS_MULLWORK, ServerEntry
from mullwork.core.json_schema import compile_schema
from mullwork.core.text import clip
from mullwork.core.types.errors import MullworkError, Refused, ToolError, leaves_of, unknown_name
from mullwork.core.types.model import ToolSpec
from mullwork.core.types.tool import Tool, ToolOutput
from mullwork.models.http.redaction import Redactor

if TYPE_CHECKING:
    from mcp import Client
    from mcp.types import CallToolResult
    from mcp.types import Tool as RemoteTool

_STUCK_SECONDS = 5.0
_MAX_FAILURE_CHARS = 900
MAX_TOOLS = 2_000
MAX_PAGES = 2_000
StartSoon = Callable[[Callable[[], Coroutine[Any, Any, None]]], object]
"""Starts a task that outlives any run. Cancelling that task ends the connection."""


class _ConnectionLost(Exception):
    """The connection ended before the answer came."""


class _HeldClient:
    """One session with a tool server, held open by a task of its own.

    The SDK's client must be entered and left in one task, and a run that is cancelled must not
    take the connection from the other runs that share it.
    """

    def __init__(self, entry: ServerEntry) -> None:
        self.client: Client | None = None
        self.tools: list[RemoteTool] = []
        self.settled = anyio.Event()
        """Set once it has started, or failed to."""
        self.over = False
        self.failure = "Mullwork is closing."
        """Why it did not start. This is not yet redacted."""
        self._entry = entry
        self._scope = anyio.CancelScope()
        self._has_changed = False
        self._hears_changes = True
        self._listing = anyio.Lock()

    def close(self) -> None:
        self.over = True
        self._scope.cancel()

    async def hold(self) -> None:
        from mullwork.bridge.transports import Diagnostics, open_client

        diagnostics, timeout = Diagnostics(), self._entry.server.start_timeout
        self._scope.deadline = anyio.current_time() + timeout
        try:
            with self._scope:
                async with open_client(self._entry, diagnostics, self._hear) as client:
                    self._refuse_mullwork(client)
                    self.tools = await _list_tools(client)
                    self._scope.deadline = float("inf")
                    self.client = client
                    self.settled.set()
                    await self._listen(client)
                    await anyio.sleep_forever()
            late = f"It did not answer within {timeout:g} s: raise `start_timeout` if it is slow."
            self.failure = f"{late} {diagnostics.summary()}"
        except Exception as error:
            self.failure = f"{_reason_for(error)} {diagnostics.summary()}"
        finally:
            self.over = True
            self.settled.set()

    async def refresh(self) -> None:
        """List the tools again if they have changed. If that fails, the last list stands."""
        assert self.client
        async with self._listing:
            if self._has_changed or not self._hears_changes:
                self._has_changed, tools = False, None
                with suppress(Exception), anyio.move_on_after(self._entry.server.start_timeout):
                    tools = self.tools = await _list_tools(self.client)
                self._has_changed |= tools is None

    async def _hear(self, message: object) -> None:
        self._has_changed |= getattr(message, "method", "") == "notifications/tools/list_changed"

    async def _listen(self, client: "Client") -> None:
        """On the stateless protocol, a server tells only those who subscribe."""
        from mcp.client.subscriptions import ListenNotSupportedError

        if not getattr(client.server_capabilities.tools, "list_changed", False):
            return
        self._hears_changes = False
        with suppress(Exception):
            try:
                async with client.listen(tools_list_changed=True) as changes:
                    self._has_changed = self._hears_changes = True
                    try:
                        async for _ in changes:
                            self._has_changed = True
                    finally:
                        self._hears_changes = False
            except ListenNotSupportedError:
                self._hears_changes = True

    def _refuse_mullwork(self, client: "Client") -> None:
        """By URL, or in a container, it can be known only by what it calls itself."""
        name = client.server_info.name if client.server_info else ""
        if self._entry.imported and name.lower() == "mullwork":
            raise Refused(IS_MULLWORK)


class Connection:
    """A tool server: started on first use, and started again if it dies."""

    def __init__(self, entry: ServerEntry, start_soon: StartSoon, redactor: Redactor) -> None:
        self.entry = entry
        self._start_soon = start_soon
        self._redactor = redactor
        self._held: _HeldClient | None = None
        self._tools: tuple[list[RemoteTool], list[Tool]] | None = None
        self._in_flight = 0
        self._maybe_stuck = False

    async def tools(self) -> list[Tool]:
        """Its tools, under the names that it gives them. Raises Refused if it does not start."""
        held = await self._connected()
        await held.refresh()
        server = self.entry.server
        if self._tools is None or self._tools[0] is not held.tools:
            self._require_asked([remote.name for remote in held.tools])
            wanted = [
                remote
                for remote in held.tools
                if remote.name not in server.exclude
                and (server.include is None or remote.name in server.include)
            ]
            self._tools = held.tools, [self._tool(remote) for remote in wanted]
        return self._tools[1]

    async def offered(self) -> list[str]:
        """The names of all its tools, those that the config leaves out too."""
        return [remote.name for remote in (await self._connected()).tools]

    def _require_asked(self, offered: list[str]) -> None:
        """A misspelt or renamed tool in `ask` would otherwise run with nobody's approval."""
        asked = self.entry.server.ask
        for name in asked if isinstance(asked, tuple) else ():
            if name not in offered:
                raise Refused(
                    f"The tool server {self.entry.name!r} is not used, since its `ask` names a "
                    f"tool that it lacks. {unknown_name('tool', name, offered)[:3_000]}"
                )

    def _tool(self, remote: "RemoteTool") -> Tool:
        server = self.entry.server
        hinted = bool(remote.annotations and remote.annotations.read_only_hint)
        read_only = hinted if server.read_only is None else _covers(server.read_only, remote.name)
        repeats, ask = _covers(server.allow_repeats, remote.name), _covers(server.ask, remote.name)

        async def call(arguments: dict[str, Any]) -> str:
            # An approval is for one try, so a lost call is not sent again.
            return await self._call(remote.name, arguments, read_only and not ask)

        spec = _spec_of(remote, self._redactor)
        return Tool(spec, call, read_only, repeats, server.timeout, ask=ask)

    async def _connected(self) -> _HeldClient:
        if self._held is None or self._held.over:
            self._held = _HeldClient(self.entry)
            self._start_soon(self._held.hold)
        held = self._held
        await held.settled.wait()
        if held.client is None:
            failure = clip(" ".join(self._redactor.error(held.failure).split()), _MAX_FAILURE_CHARS)
            raise Refused(f"The tool server {self.entry.name!r} did not start. {failure}")
        return held

    async def _call(self, name: str, arguments: dict[str, Any], read_only: bool) -> str:
        try:
            if self._maybe_stuck or not read_only:
                await self._ensure_alive()
            try:
                result = await self._send(name, arguments)
            except _ConnectionLost:
                if not read_only:
                    raise
                result = await self._send(name, arguments)
        except _ConnectionLost:
            effect = " It may or may not have taken effect, and it was not sent again."
            raise ToolError(
                f"The tool server {self.entry.name!r} went away during the call to {name}."
                + ("" if read_only else effect)
            ) from None
        except Refused as refusal:
            raise ToolError(str(refusal)) from None
        if result.is_error:
            raise ToolError(self._redactor.error(text_of(result)) or f"{name} failed.")
        images = await images_of(result, name)
        return ToolOutput(self._redactor.reply(text_of(result, images)), images.values())

    async def _ensure_alive(self) -> None:
        """Find out with a harmless request, since a call with side effects is sent only once."""
        held = await self._connected()
        assert held.client
        # A server that is busy with another run's call is not stuck.
        suspect = self._maybe_stuck and not self._in_flight
        self._maybe_stuck = False
        timeout = min(_STUCK_SECONDS, self.entry.server.timeout / 4) if suspect else None
        with anyio.move_on_after(timeout) as waiting:
            try:
                await held.client.list_tools()
            except Exception as error:
                if held.over or _is_disconnect(error):
                    held.close()
        if waiting.cancelled_caught and not self._in_flight:
            held.close()

    async def _send(self, name: str, arguments: dict[str, Any]) -> "CallToolResult":
        held = await self._connected()
        assert held.client
        self._in_flight += 1
        try:
            return await held.client.call_tool(name, arguments)
        except anyio.get_cancelled_exc_class():
            self._maybe_stuck = True
            raise
        except Exception as error:
            if held.over or _is_disconnect(error):
                held.close()
                raise _ConnectionLost from None
            raise ToolError(self._redactor.error(_reason_for(error))) from None
        finally:
            self._in_flight -= 1


def _covers(choice: bool | tuple[str, ...], name: str) -> bool:
    return choice if isinstance(choice, bool) else name in choice


def _is_disconnect(error: Exception) -> bool:
    from mcp.shared.exceptions import ConnectionClosedError, SessionNotFoundError

    closed = (anyio.ClosedResourceError, anyio.BrokenResourceError)
    return isinstance(error, (ConnectionClosedError, SessionNotFoundError, *closed))


async def _list_tools(client: "Client") -> "list[RemoteTool]":
    tools: dict[str, RemoteTool] = {}
    seen: set[str | None] = set()
    cursor = None
    while client.server_capabilities.tools is not None and cursor not in seen:
        seen.add(cursor)
        page = await client.list_tools(cursor=cursor)
        tools.update((tool.name, tool) for tool in page.tools)
        if len(tools) > MAX_TOOLS or len(seen) > MAX_PAGES:
            raise Refused(f"It lists over {MAX_TOOLS:,} tools, or its pages never end.")
        cursor = page.next_cursor or None
    return list(tools.values())


def _reason_for(error: BaseException) -> str:
    error = next(leaves_of(error))
    if isinstance(error, MullworkError):
        return str(error)
    if type(error).__name__ in ("ConnectError", "ConnectTimeout"):
        return f"Nothing answers at its `url` ({error}). Start the server, or correct the URL."
    if type(error).__name__ == "HTTPStatusError":
        return ""  # Its text holds the URL. The diagnostics say enough.
    return f"{str(error).rstrip('.') or type(error).__name__}."


def _spec_of(remote: "RemoteTool", redactor: Redactor) -> ToolSpec:
    description = redactor.reply(remote.description or "")
    schema = json.loads(redactor.reply(json.dumps(remote.input_schema)))
    return ToolSpec(name=remote.name, description=description, parameters=_checkable(schema))


def _checkable(given: dict[str, Any]) -> dict[str, Any]:
    """As much of a schema as we can validate by. The server checks the rest itself."""
    schema = {"type": "object", "properties": {}} | given
    for candidate in (schema, _without_patterns(schema)):
        try:
            compile_schema(candidate)
        except Refused:
            continue
        return dict(candidate)
    names = schema["properties"] if isinstance(schema["properties"], dict) else {}
    return {"type": "object", "properties": {name: {} for name in names}}


def _without_patterns(node: Any) -> Any:
    """Ours run in linear time, so they lack the look-around that servers' often have."""
    if isinstance(node, list):
        return [_without_patterns(item) for item in node]
    if not isinstance(node, dict):
        return node
    return {
        key: _without_patterns(value)
        for key, value in node.items()
        if not (key == "pattern" and isinstance(value, str))
    }
