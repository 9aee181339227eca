"""One life of a connection to a tool server, held open by a task of its own.

The SDK's client must be entered and left in one task, and a run that is cancelled must not take
the connection from the other runs that share it.
"""

from typing import TYPE_CHECKING

import anyio

from mullwork.core.types.errors import MullworkError, Refused, leaves_of
from mullwork_server.bridge.directory import Listing
from mullwork_server.bridge.itself import IS_MULLWORK

if TYPE_CHECKING:
    from mcp import Client
    from mcp.types import Tool as RemoteTool

MAX_TOOLS = 2_000


class Link:
    def __init__(self, listing: Listing) -> None:
        self.client: Client | None = None
        self.tools: list[RemoteTool] = []
        self.settled = anyio.Event()
        """Set once it has started, or failed to."""
        self.over = False
        self.failure = "Mullwork is closing."
        """Why it did not start. This is not yet redacted."""
        self._listing = listing
        self._scope = anyio.CancelScope()

    def close(self) -> None:
        self.over = True
        self._scope.cancel()

    async def hold(self) -> None:
        from mullwork_server.bridge.transports import Clues, open_client

        clues, patience = Clues(), self._listing.server.start_timeout
        self._scope.deadline = anyio.current_time() + patience
        try:
            with self._scope:
                async with open_client(self._listing, clues) as client:
                    self._refuse_mullwork(client)
                    self.tools = await _list_tools(client)
                    self._scope.deadline = float("inf")
                    self.client = client
                    self.settled.set()
                    await anyio.sleep_forever()
            late = f"It did not answer within {patience:g} s: raise `start_timeout` if it is slow."
            self.failure = f"{late} {clues.told()}"
        except Exception as error:
            self.failure = f"{reason_for(error)} {clues.told()}"
        finally:
            self.over = True
            self.settled.set()

    def _refuse_mullwork(self, client: "Client") -> None:
        """By URL, or in a container, it can be known only by what it calls itself."""
        name = client.server_info.name if client.server_info else ""
        if self._listing.imported and name.lower() == "mullwork":
            raise Refused(IS_MULLWORK)


async def _list_tools(client: "Client") -> "list[RemoteTool]":
    tools: dict[str, RemoteTool] = {}
    cursor = None
    while client.server_capabilities.tools is not None:
        page, before = await client.list_tools(cursor=cursor), len(tools)
        tools.update((tool.name, tool) for tool in page.tools)
        if len(tools) > MAX_TOOLS:
            raise Refused(f"It lists over {MAX_TOOLS:,} tools.")
        cursor = page.next_cursor
        if not cursor or len(tools) == before:
            break
    return list(tools.values())


def reason_for(error: BaseException) -> str:
    error = next(leaves_of(error))
    if isinstance(error, MullworkError):
        return str(error)
    if type(error).__name__ in ("ConnectError", "ConnectTimeout"):
        return f"Nothing answers at its `url` ({error}). Start the server, or correct the URL."
    if type(error).__name__ == "HTTPStatusError":  # Its text holds the URL. The clues say enough.
        return ""
    return f"{str(error).rstrip('.') or type(error).__name__}."
