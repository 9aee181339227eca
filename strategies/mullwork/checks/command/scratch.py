"""Scratch folders: made for one run, removed after it, and swept up after a crash."""

import os
import sys
import tempfile
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import anyio
from anyio import to_thread

from mullwork.checks.command.guard import remove

_PREFIX = "mullwork-copy-"
_DAY = 86_400


@asynccontextmanager
async def scratch_folder(parent: Path) -> AsyncIterator[Path]:
    parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    folder = Path(tempfile.mkdtemp(prefix=f"{_PREFIX}{os.getpid()}-", dir=parent))
    lock = _lock(folder)
    try:
        yield folder
    finally:
        with anyio.CancelScope(shield=True):
            await to_thread.run_sync(remove, folder)
        if lock is not None:
            os.close(lock)


def sweep(parent: Path) -> None:
    """Remove the folders whose process is gone."""
    for folder in parent.glob(f"{_PREFIX}*-*"):
        with suppress(OSError, ValueError, OverflowError):
            if not folder.is_symlink() and _is_abandoned(folder):
                remove(folder)


def _is_abandoned(folder: Path) -> bool:
    status = folder.stat()
    age = time.time() - status.st_mtime
    if sys.platform == "win32":
        return age > _DAY
    # The lock is the proof. The process id only covers the moment before it is taken.
    pid = int(folder.name.removeprefix(_PREFIX).split("-")[0])
    if status.st_uid != os.getuid() or (age < 60 and _is_alive(pid)):
        return False
    lock = _lock(folder)
    if lock is not None:
        os.close(lock)
    return lock is not None


def _is_alive(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    return True


def _lock(folder: Path) -> int | None:
    """A descriptor that holds the folder's lock until it is closed or we die."""
    if sys.platform == "win32":
        return None
    import fcntl

    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:
        os.close(descriptor)
        return None
    return descriptor
