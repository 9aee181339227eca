"""Which processes on this machine are alive: each holds a lock that the system frees when it dies.

The locks are SQLite's own, on empty files, since those work alike on every system.
"""

import sqlite3
import time
from contextlib import closing, suppress
from pathlib import Path

from mullwork_server.store.private import create_private, private_folder

_UNLOCKED_SECONDS = 3_600
"""A new file is unlocked for a moment, so only an old one is deleted."""


class Presence:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._held: dict[Path, sqlite3.Connection] = {}

    def hold(self, owner: str) -> None:
        path = self._folder / owner
        if path not in self._held:
            private_folder(self._folder)
            create_private(path)
            lock = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
            lock.execute("PRAGMA journal_mode = OFF")
            lock.execute("BEGIN EXCLUSIVE")
            self._held[path] = lock

    def living(self) -> set[str]:
        paths = self._folder.iterdir() if self._folder.exists() else ()
        return {path.name for path in paths if path in self._held or _is_locked(path)}

    def close(self) -> None:
        while self._held:
            path, lock = self._held.popitem()
            lock.close()
            with suppress(OSError):
                path.unlink()


def _is_locked(path: Path) -> bool:
    try:
        with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True, timeout=0)) as probe:
            probe.execute("PRAGMA schema_version")
    except sqlite3.Error as error:
        # A lock that cannot be tested may be held, so its runs are left alone.
        return error.sqlite_errorcode != sqlite3.SQLITE_NOTADB and path.exists()
    with suppress(OSError):
        if time.time() - path.stat().st_mtime > _UNLOCKED_SECONDS:
            path.unlink()
    return False
