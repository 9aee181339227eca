"""Parsing Python that a model or a caller wrote."""

import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

_PARSING = threading.Lock()


@contextmanager
def quietly() -> Iterator[None]:
    """Without warnings. One thread at a time, since their filters belong to the whole process."""
    with _PARSING, warnings.catch_warnings(action="ignore"):
        yield
