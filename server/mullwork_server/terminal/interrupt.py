"""Ctrl-C as a request to stop waiting, and not as the end of the program."""

import asyncio
import signal
from collections.abc import Iterator
from contextlib import contextmanager

import anyio


@contextmanager
def move_on_at_ctrl_c() -> Iterator[anyio.CancelScope]:
    """Ctrl-C leaves the block. After the block it acts as usual again."""
    # anyio's own signal receiver does not work on Windows.
    loop, scope = asyncio.get_running_loop(), anyio.CancelScope()
    usual = signal.signal(signal.SIGINT, lambda *_: loop.call_soon_threadsafe(scope.cancel))
    try:
        with scope:
            yield scope
    finally:
        signal.signal(signal.SIGINT, usual)
