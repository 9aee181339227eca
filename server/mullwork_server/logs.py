"""The log of every command, on stderr."""

import logging
import sys
from collections.abc import Callable
from contextlib import suppress

from mullwork_server.terminal.sanitize import sanitize


class _Redacting(logging.Handler):
    def __init__(self, redact: Callable[[str], str]) -> None:
        super().__init__()
        self._redact = redact

    def emit(self, record: logging.LogRecord) -> None:
        # logging's own report of a fault here would quote the record, keys and all.
        with suppress(Exception):
            # stderr is looked up each time, since a progress display stands in for it.
            print(sanitize(self._redact(self.format(record))), file=sys.stderr, flush=True)


def log_without_keys(redact: Callable[[str], str]) -> None:
    """A traceback from a plug-in or a library may quote a key."""
    handlers = [_Redacting(redact)]
    logging.basicConfig(format="%(asctime)s %(name)s: %(message)s", handlers=handlers, force=True)
    logging.getLogger().setLevel(logging.WARNING)
