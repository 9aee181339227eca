"""The terminal itself: the streams that commands print to, and Ctrl-C."""

import asyncio
import io
import json
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import anyio
import click
from rich.console import Console


def open_console(*, stderr: bool = False) -> Console:
    """A console that interprets no markup, and replaces what its stream cannot encode."""
    stream = sys.stderr if stderr else sys.stdout
    if isinstance(stream, io.TextIOWrapper):
        stream.reconfigure(errors="replace")
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, soft_wrap=True)


def print_json(value: object) -> None:
    """Print ASCII-only JSON, which escapes every control character and suits any encoding."""
    click.echo(json.dumps(value, indent=2))


@contextmanager
def sigint_handler(handler: Callable[..., object]) -> Iterator[None]:
    previous = signal.signal(signal.SIGINT, handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous)


@contextmanager
def move_on_at_ctrl_c() -> Iterator[None]:
    """Ctrl-C leaves the block instead of ending the program."""
    # anyio's own signal receiver does not work on Windows.
    loop, scope = asyncio.get_running_loop(), anyio.CancelScope()
    with sigint_handler(lambda *_: loop.call_soon_threadsafe(scope.cancel)), scope:
        yield
