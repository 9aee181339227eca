"""Serving one client over stdin and stdout."""

import os
import sys
import threading
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, suppress
from typing import Any

import anyio
import anyio.from_thread
import anyio.lowlevel
import anyio.to_thread
from mcp import stdio_server
from mcp.server import Server

from mullwork.core.text import fix_surrogates
from mullwork.core.types.errors import MullworkError
from mullwork_server.protocol.server import (
    broken_server,
    build_server,
    fix_surrogate_escapes,
    stop_signals,
)
from mullwork_server.protocol.session import open_session

_LAST_REPLIES_SECONDS = 1


class StdioPipes:
    """The client's two pipes, taken for good before any plug-in is imported.

    What others print, even from native code or at exit, goes to stderr, and they read nothing.
    The SDK's own claim begins later, ends earlier, and reads in a thread that blocks an exit.
    """

    def __init__(self) -> None:
        self._incoming = open(os.dup(0), "rb", closefd=False)  # noqa: SIM115
        self._outgoing = open(os.dup(1), "wb", buffering=0, closefd=False)  # noqa: SIM115
        with open(os.devnull, "rb") as nothing:  # noqa: PTH123
            os.dup2(nothing.fileno(), 0)
        os.dup2(2, 1)
        sys.stdout = sys.stderr
        self.ended = anyio.Event()
        """Set once the client has gone."""
        self._send, self._lines = anyio.create_memory_object_stream[str]()

    async def serve(self, server: Server[Any]) -> None:
        token = anyio.lowlevel.current_token()
        threading.Thread(target=self._read, args=(token,), daemon=True).start()
        # The SDK only iterates over its input, and writes to and flushes its output.
        streams: Any = (self._lines, self)
        async with stdio_server(*streams) as (read, write):
            await server.run(read, write, server.create_initialization_options())

    def close(self) -> None:
        self._send.close()

    async def write(self, text: str) -> None:
        try:
            await anyio.to_thread.run_sync(self._write, text.encode(), abandon_on_cancel=True)
        except OSError:
            self.ended.set()

    async def flush(self) -> None:
        """Nothing is buffered."""

    def _write(self, data: bytes) -> None:
        rest = memoryview(data)
        while rest:
            rest = rest[self._outgoing.write(rest) :]

    def _read(self, token: anyio.lowlevel.EventLoopToken) -> None:
        with suppress(Exception):  # The pipe broke, or the server has stopped.
            for line in self._incoming:
                text = fix_surrogate_escapes(line).decode("utf-8-sig", errors="replace")
                anyio.from_thread.run(self._send.send, text, token=token)
        with suppress(RuntimeError):
            anyio.from_thread.run_sync(self.ended.set, token=token)


async def serve_stdio() -> None:
    pipes = StdioPipes()
    with stop_signals() as signals:
        async with anyio.create_task_group() as group:
            group.start_soon(_end_on, signals, pipes.ended)
            # Runs end before the calls that wait on them, so they read `interrupted`.
            async with AsyncExitStack() as parts:
                served = anyio.Event()
                group.start_soon(_serve, pipes, await _open(parts), served)
                await pipes.ended.wait()
            pipes.close()
            with anyio.move_on_after(_LAST_REPLIES_SECONDS):
                await served.wait()
            group.cancel_scope.cancel()


async def _open(parts: AsyncExitStack) -> Server[Any]:
    try:
        return build_server(await parts.enter_async_context(open_session()))
    except MullworkError as error:
        print(f"mullwork: {error}", file=sys.stderr)
        return broken_server(fix_surrogates(str(error)))


async def _serve(pipes: StdioPipes, server: Server[Any], served: anyio.Event) -> None:
    await pipes.serve(server)
    served.set()


async def _end_on(signals: AsyncIterator[object], ended: anyio.Event) -> None:
    async for _ in signals:
        ended.set()
