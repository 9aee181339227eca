"""A tool server as runs see it: started on first use, and started again if it dies."""

from typing import TYPE_CHECKING, Any

import anyio
from anyio.abc import TaskGroup

from mullwork.core.text import clip
from mullwork.core.types.errors import Refused, ToolError
from mullwork.core.types.tool import Tool
from mullwork.models.http.redaction import Redactor
from mullwork_server.bridge.content import spec_of, text_of
from mullwork_server.bridge.directory import Listing
from mullwork_server.bridge.link import Link, reason_for

if TYPE_CHECKING:
    from mcp.types import CallToolResult
    from mcp.types import Tool as RemoteTool

_STUCK_SECONDS = 5.0
_LONGEST_FAILURE = 900


class Lost(Exception):
    """The connection ended before the answer came."""


class Connection:
    def __init__(self, listing: Listing, tasks: TaskGroup, redactor: Redactor) -> None:
        self.listing = listing
        self._tasks = tasks
        self._redactor = redactor
        self._link: Link | None = None
        self._tools: tuple[Link, list[Tool]] | None = None
        self._in_flight = 0
        self._maybe_stuck = False

    async def tools(self) -> list[Tool]:
        """Its tools, under the names that it gives them. Raises Refused if it does not start."""
        link = await self._live()
        if self._tools is None or self._tools[0] is not link:
            server = self.listing.server
            wanted = [
                remote
                for remote in link.tools
                if remote.name not in server.exclude
                and (server.include is None or remote.name in server.include)
            ]
            self._tools = link, [self._tool(remote) for remote in wanted]
        return self._tools[1]

    async def offered(self) -> list[str]:
        """The names of all its tools, those that the config leaves out too."""
        return [remote.name for remote in (await self._live()).tools]

    def _tool(self, remote: "RemoteTool") -> Tool:
        server = self.listing.server
        hinted = bool(remote.annotations and remote.annotations.read_only_hint)
        read_only = hinted if server.read_only is None else _covers(server.read_only, remote.name)

        async def call(arguments: dict[str, Any]) -> str:
            return await self._call(remote.name, arguments, read_only)

        repeats = _covers(server.allow_repeats, remote.name)
        return Tool(spec_of(remote, self._redactor), call, read_only, repeats, server.timeout)

    async def _live(self) -> Link:
        if self._link is None or self._link.over:
            self._link = Link(self.listing)
            self._tasks.start_soon(self._link.hold)
        link = self._link
        await link.settled.wait()
        if link.client is None:
            failure = clip(" ".join(self._redactor.error(link.failure).split()), _LONGEST_FAILURE)
            raise Refused(f"The tool server {self.listing.name!r} did not start. {failure}")
        return link

    async def _call(self, name: str, arguments: dict[str, Any], read_only: bool) -> str:
        try:
            if self._maybe_stuck or not read_only:
                await self._make_sure_it_lives()
            try:
                result = await self._send(name, arguments)
            except Lost:
                if not read_only:
                    raise
                result = await self._send(name, arguments)
        except Lost:
            effect = " It may or may not have taken effect, and it was not sent again."
            raise ToolError(
                f"The tool server {self.listing.name!r} went away during the call to {name}."
                + ("" if read_only else effect)
            ) from None
        except Refused as refusal:
            raise ToolError(str(refusal)) from None
        if result.is_error:
            raise ToolError(self._redactor.error(text_of(result)) or f"{name} failed.")
        return self._redactor.reply(text_of(result))

    async def _make_sure_it_lives(self) -> None:
        """Find out with a harmless request, since a call with side effects is sent only once."""
        link = await self._live()
        assert link.client
        # A server that is busy with another run's call is not stuck.
        doubted = self._maybe_stuck and not self._in_flight
        self._maybe_stuck = False
        patience = min(_STUCK_SECONDS, self.listing.server.timeout / 4) if doubted else None
        with anyio.move_on_after(patience) as waiting:
            try:
                await link.client.list_tools()
            except Exception as error:
                if link.over or _is_loss(error):
                    link.close()
        if waiting.cancelled_caught and not self._in_flight:
            link.close()

    async def _send(self, name: str, arguments: dict[str, Any]) -> "CallToolResult":
        link = await self._live()
        assert link.client
        self._in_flight += 1
        try:
            return await link.client.call_tool(name, arguments)
        except anyio.get_cancelled_exc_class():
            self._maybe_stuck = True
            raise
        except Exception as error:
            if link.over or _is_loss(error):
                link.close()
                raise Lost from None
            raise ToolError(self._redactor.error(reason_for(error))) from None
        finally:
            self._in_flight -= 1


def _covers(choice: bool | tuple[str, ...], name: str) -> bool:
    return choice if isinstance(choice, bool) else name in choice


def _is_loss(error: Exception) -> bool:
    from mcp.shared.exceptions import ConnectionClosedError, SessionNotFoundError

    closed = (anyio.ClosedResourceError, anyio.BrokenResourceError)
    return isinstance(error, (ConnectionClosedError, SessionNotFoundError, *closed))
