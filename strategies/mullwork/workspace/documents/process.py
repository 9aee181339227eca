"""Running the readers in a child process, where a file cannot hang, crash or exhaust the server.

PDFium is also not safe to call from two threads.
"""

import atexit
import os
import pickle
import subprocess
import sys
import threading
from contextlib import suppress
from functools import lru_cache
from queue import Empty, Full, LifoQueue
from typing import Any

from mullwork.core.types.errors import Refused
from mullwork.workspace.documents.document import Document, Sheet

MAX_SECONDS = 30
_Process = subprocess.Popen[bytes]
_idle: LifoQueue[_Process] = LifoQueue(2)


@lru_cache(maxsize=2)  # A model reads a long file a page at a time.
def read_document(data: bytes, name: str, kind: str, wants_images: bool = True) -> Document:
    """Raises Refused, with `name` in the message. The result is shared, so do not change it."""
    document: Document = _call("read_document", data, name, kind, wants_images)
    return document


def read_sheets(data: bytes, name: str) -> list[Sheet]:
    """The visible sheets of an xlsx file."""
    sheets: list[Sheet] = _call("read_sheets", data, name)
    return sheets


def _call(function: str, data: bytes, name: str, *rest: object) -> Any:
    process = _take()
    assert process.stdin and process.stdout
    timer = threading.Timer(MAX_SECONDS, process.kill)
    timer.start()
    try:
        pickle.dump((function, data, name, *rest), process.stdin)
        process.stdin.flush()
        result = pickle.load(process.stdout)
    except (OSError, EOFError, pickle.UnpicklingError):
        _end(process)
        raise Refused(
            f"{name} could not be read within the limits of {MAX_SECONDS} s and 2 GB of memory. "
            "It is too complex, or damaged."
        ) from None
    finally:
        timer.cancel()
    try:
        _idle.put_nowait(process)
    except Full:
        _end(process)
    if isinstance(result, Refused):
        raise result
    return result


def _take() -> _Process:
    with suppress(Empty):
        while (process := _idle.get_nowait()).poll() is not None:
            _end(process)
        return process
    # -P keeps the current folder, which is the user's project, off the path.
    command = [sys.executable, "-P", "-m", f"{__package__}.worker"]
    env = os.environ | {"OPENBLAS_NUM_THREADS": "1"}  # openpyxl imports NumPy.
    pipe = subprocess.PIPE
    return subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, env=env)


def _end(process: _Process) -> None:
    with suppress(OSError), process:
        process.kill()


@atexit.register
def _end_idle() -> None:
    while not _idle.empty():
        _end(_idle.get())
