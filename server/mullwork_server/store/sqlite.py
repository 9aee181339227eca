"""The store in one file, which the processes of one machine share."""

import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import anyio
import anyio.to_thread

from mullwork.core.types.errors import JournalError
from mullwork_server.store.database import Store, T, Transaction
from mullwork_server.store.migrations import is_current, migrate
from mullwork_server.store.private import create_private, private_folder

LOCK_SECONDS = 20
_MAX_IDLE_WAL_BYTES = 8_000_000
_DAMAGED = "Stop Mullwork and move that file away to start a new store, or restore a copy."
_ADVICE = {
    sqlite3.SQLITE_FULL: "Free some disk space, then try again.",
    sqlite3.SQLITE_IOERR: "The disk may be full. Free some space, then try again.",
    sqlite3.SQLITE_BUSY: "Another process has it locked. End that process, or try again.",
    sqlite3.SQLITE_CORRUPT: f"It is damaged. {_DAMAGED}",
    sqlite3.SQLITE_NOTADB: f"It is damaged. {_DAMAGED}",
}
_UNLOCKED_SECONDS = 3_600
"""A new file is unlocked for a moment, so only an old one is deleted."""


class Liveness:
    """Which processes are alive: each holds a lock that the system frees when it dies.

    The locks are SQLite's own, on empty files, since those work alike on every system.
    """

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

    def live_owners(self) -> set[str]:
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


@dataclass
class _SqliteTransaction:
    connection: sqlite3.Connection
    liveness: Liveness
    has_workers = False

    def execute(self, sql: str, *values: object) -> list[Any]:
        return self.connection.execute(sql.removesuffix("FOR UPDATE"), values).fetchall()

    def execute_many(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        self.connection.executemany(sql, rows)

    def take_global_lock(self) -> None:
        """SQLite has only one writer at a time."""

    def renew(self, owner: str) -> None:
        self.liveness.hold(owner)

    def live_owners(self) -> set[str]:
        return self.liveness.live_owners()

    def enqueue(self, run_id: str) -> None:
        """There are no workers."""


@dataclass
class _SerialConnection:
    """A connection. Reads have their own, so that they never wait for another process's write."""

    begin: str
    limiter: anyio.CapacityLimiter = field(default_factory=lambda: anyio.CapacityLimiter(1))
    connection: sqlite3.Connection | None = None

    def close(self) -> None:
        if self.connection:
            self.connection.close()
        self.connection = None


class SqliteStore(Store):
    """A Store in `runs.db`, with one connection for reads and one for writes."""

    def __init__(self, folder: Path) -> None:
        self.path = folder.absolute() / "runs.db"
        self._liveness = Liveness(self.path.parent / "owners")
        self._reading = _SerialConnection("BEGIN")
        self._writing = _SerialConnection("BEGIN IMMEDIATE")
        self._closed = False

    async def aclose(self) -> None:
        self._closed = True
        with anyio.CancelScope(shield=True):
            for serial in (self._writing, self._reading):
                await anyio.to_thread.run_sync(serial.close, limiter=serial.limiter)
            self._liveness.close()

    async def _in_thread(self, work: Callable[[Transaction], T], *, writes: bool) -> T:
        serial = self._writing if writes else self._reading

        def transact() -> T:
            serial.connection = serial.connection or self._open()
            try:
                with self._transaction(serial.connection, serial.begin) as tx:
                    return work(tx)
            finally:
                if self._closed:
                    serial.close()

        try:
            return await anyio.to_thread.run_sync(transact, limiter=serial.limiter)
        except (sqlite3.Error, OSError) as error:
            raise JournalError(self._explain(error)) from None

    @contextmanager
    def _transaction(self, connection: sqlite3.Connection, begin: str) -> Iterator[Transaction]:
        with connection:
            connection.execute(begin)
            yield _SqliteTransaction(connection, self._liveness)

    def _open(self) -> sqlite3.Connection:
        private_folder(self.path.parent)
        create_private(self.path)
        connection = sqlite3.connect(
            self.path, timeout=LOCK_SECONDS, isolation_level=None, check_same_thread=False
        )
        try:
            self._prepare(connection)
        except BaseException:
            connection.close()
            raise
        return connection

    def _prepare(self, connection: sqlite3.Connection) -> None:
        with self._transaction(connection, "BEGIN") as tx:
            made = tx.execute("SELECT 1 FROM sqlite_master WHERE name = 'mullwork_format'")
            current = made and is_current(tx)
        _enable_wal(connection)
        connection.execute("PRAGMA synchronous = NORMAL")
        connection.execute("PRAGMA foreign_keys = ON")
        connection.execute(f"PRAGMA journal_size_limit = {_MAX_IDLE_WAL_BYTES}")
        if not current:
            with self._transaction(connection, "BEGIN IMMEDIATE") as tx:
                migrate(tx)

    def _explain(self, error: Exception) -> str:
        cause = getattr(error, "strerror", None) or error
        advice = _ADVICE.get(_code(error), "Check that MULLWORK_HOME is a folder you can write to.")
        return f"The store of runs, {self.path}, failed ({cause}). Nothing was deleted. {advice}"


def _code(error: Exception) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


def _enable_wal(connection: sqlite3.Connection) -> None:
    # When two processes switch a new file at once, SQLite refuses one without waiting.
    deadline = time.monotonic() + LOCK_SECONDS
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if _code(error) != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.02)
