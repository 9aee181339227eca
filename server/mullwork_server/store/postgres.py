"""The store in PostgreSQL, which many machines share. Its runs are procrastinate jobs."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import anyio
import anyio.to_thread
import procrastinate
import psycopg
from procrastinate.exceptions import ConnectorException
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from mullwork.core.types.errors import JournalError, Refused
from mullwork_server.store.database import Store, T, Transaction
from mullwork_server.store.migrations import migrate

QUEUE = "mullwork"
TASK = "mullwork.run"
CONNECTIONS = 4
"""For reads, and as many again for writes."""
_GLOBAL_LOCK = int.from_bytes(b"mullwork")
_NOW = "extract(epoch FROM clock_timestamp())"
"""Leases use the database's clock, since those of the machines may differ."""
_TIMEOUTS = {"connect_timeout": 5, "tcp_user_timeout": 20_000, "keepalives_idle": 20}


@dataclass
class _PostgresTransaction:
    connection: psycopg.Connection[Any]
    jobs: procrastinate.App
    lease_seconds: float
    has_workers = True

    def execute(self, sql: str, *values: object) -> list[Any]:
        cursor = self.connection.execute(sql.replace("?", "%s"), values)
        return cursor.fetchall() if cursor.rownumber is not None else []

    def execute_many(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        for row in rows:
            self.execute(sql, *row)

    def take_global_lock(self) -> None:
        self.execute("SELECT pg_advisory_xact_lock(?)", _GLOBAL_LOCK)

    def renew(self, owner: str) -> None:
        self.execute(
            f"INSERT INTO mullwork_workers VALUES (?, {_NOW} + ?) "
            "ON CONFLICT (id) DO UPDATE SET lease_ends = excluded.lease_ends",
            owner,
            self.lease_seconds,
        )

    def live_owners(self) -> set[str]:
        rows = self.execute(f"SELECT id FROM mullwork_workers WHERE lease_ends > {_NOW}")
        return {owner for (owner,) in rows}

    def enqueue(self, run_id: str) -> None:
        self.jobs.configure_task(TASK, queue=QUEUE, connection=self.connection).defer(run_id=run_id)


class PostgresStore(Store):
    """A Store with a small pool of connections, which reconnects after a restart."""

    def __init__(self, url: str, lease_seconds: float) -> None:
        try:
            given = conninfo_to_dict(url)
        except (psycopg.Error, ValueError):  # Its message would quote the password.
            raise Refused(
                "MULLWORK_DATABASE_URL is not a PostgreSQL URL. "
                "Write it as postgresql://user:password@host:5432/database."
            ) from None
        self.conninfo = make_conninfo("", **(_TIMEOUTS | given))
        self._lease_seconds = lease_seconds
        self._jobs = procrastinate.App(connector=procrastinate.SyncPsycopgConnector())
        self._reading = anyio.CapacityLimiter(CONNECTIONS)
        self._writing = anyio.CapacityLimiter(CONNECTIONS)
        self._idle: list[psycopg.Connection[Any]] = []
        self._migrated = False
        self._closed = False

    async def aclose(self) -> None:
        self._closed = True
        while self._idle:
            self._idle.pop().close()

    async def _in_thread(self, work: Callable[[Transaction], T], *, writes: bool) -> T:
        limiter = self._writing if writes else self._reading
        try:
            if not self._migrated:
                await anyio.to_thread.run_sync(self._transact, _migrate, limiter=limiter)
                self._migrated = True
            return await anyio.to_thread.run_sync(self._transact, work, limiter=limiter)
        except (psycopg.Error, ConnectorException) as error:
            cause = str(error.__cause__ or error).partition("\n")[0]
            raise JournalError(
                f"The store of runs in PostgreSQL failed ({cause}). Nothing was deleted. "
                "Check the database and MULLWORK_DATABASE_URL, then try again."
            ) from None

    def _transact(self, work: Callable[[_PostgresTransaction], T]) -> T:
        while True:
            try:
                connection, reused = self._idle.pop(), True
            except IndexError:
                connection, reused = self._connect(), False
            worked = False
            try:
                with connection.transaction():
                    outcome = work(
                        _PostgresTransaction(connection, self._jobs, self._lease_seconds)
                    )
                    worked = True
                return outcome
            except psycopg.Error:
                # The server drops idle connections when it restarts. Nothing was committed.
                if worked or not (reused and connection.closed):
                    raise
            finally:
                if self._closed:
                    connection.close()
                elif not connection.closed:
                    self._idle.append(connection)

    def _connect(self) -> psycopg.Connection[Any]:
        connection = psycopg.connect(self.conninfo, autocommit=True)
        # A process that freezes inside a transaction must not keep its locks past its lease.
        connection.execute(
            "SELECT set_config('idle_in_transaction_session_timeout', %s, false), "
            "set_config('default_transaction_isolation', 'read committed', false)",
            [str(round(self._lease_seconds * 1000))],
        )
        return connection


def _migrate(tx: _PostgresTransaction) -> None:
    migrate(tx)
    if tx.execute("SELECT to_regclass('procrastinate_jobs')")[0][0] is None:
        tx.connection.execute(tx.jobs.schema_manager.get_schema())
