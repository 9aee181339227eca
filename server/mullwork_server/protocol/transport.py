"""What stdio and HTTP share: stop signals, and fixing incoming messages."""

import re
import signal
import sys
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager

import anyio

_ANY = re.compile(rb"\\u[dD][89a-fA-F]")
_ESCAPE = re.compile(
    rb"\\\\|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|(\\ud[89a-f][0-9a-f]{2})", re.I
)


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


def fix_surrogates(message: bytes) -> bytes:
    """Replace each half of a surrogate pair, which JavaScript makes by cutting a string."""
    if not _ANY.search(message):
        return message
    return _ESCAPE.sub(lambda found: rb"\ufffd" if found[1] else found[0], message)
