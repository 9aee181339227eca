"""Being asked to stop."""

import signal
import sys
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager

import anyio


@contextmanager
def stop_signals() -> Iterator[AsyncIterator[object]]:
    """Each SIGTERM or SIGINT. On Windows there are none, and Ctrl-C cancels the event loop."""
    if sys.platform == "win32":
        send, receive = anyio.create_memory_object_stream[object]()
        with send, receive:
            yield receive
    else:
        with anyio.open_signal_receiver(signal.SIGTERM, signal.SIGINT) as signals:
            yield signals
