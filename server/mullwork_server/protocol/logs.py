"""The server's log, on stderr."""

import logging
from collections.abc import Callable


class _Redacting(logging.Formatter):
    def __init__(self, redact: Callable[[str], str]) -> None:
        super().__init__("%(name)s: %(message)s")
        self._redact = redact

    def format(self, record: logging.LogRecord) -> str:
        return self._redact(super().format(record))


def log_without_keys(redact: Callable[[str], str]) -> None:
    """A traceback from a plug-in or a library may quote a key."""
    handler = logging.StreamHandler()
    handler.setFormatter(_Redacting(redact))
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
