"""A worker: it takes runs from the queue in PostgreSQL, and takes over those of dead workers."""

import asyncio
import logging
import threading
from collections.abc import Awaitable, Iterator
from contextlib import contextmanager
from typing import TypeVar

import anyio
import procrastinate
import psycopg
from procrastinate.exceptions import ProcrastinateException
from procrastinate.worker import Worker

from mullwork.core.journal import Entry
from mullwork.core.types.errors import JournalError
from mullwork_server.runs import recovery
from mullwork_server.runs.recovery import Maintenance
from mullwork_server.runs.settings import RunsConfig
from mullwork_server.runs.supervisor import Supervisor
from mullwork_server.store import leases, rows
from mullwork_server.store.database import DamagedRecord, Transaction
from mullwork_server.store.postgres import QUEUE, TASK, PostgresStore
from mullwork_server.store.rows import DAY, RunRow, StoredCall

T = TypeVar("T")
log = logging.getLogger("mullwork")
_DATABASE_ERRORS = (JournalError, ProcrastinateException, psycopg.Error)
_RETRY_SECONDS = 2
_HEARTBEATS_PER_LEASE = 5


@contextmanager
def _selector_loop() -> Iterator[asyncio.AbstractEventLoop]:
    """A loop for the queue, in a thread of its own.

    On Windows psycopg needs a selector loop, and such a loop cannot start a check's process.
    """
    loop = asyncio.SelectorEventLoop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    try:
        yield loop
    finally:
        loop.call_soon_threadsafe(loop.stop)


async def _on(loop: asyncio.AbstractEventLoop, work: Awaitable[T]) -> T:
    async def awaited() -> T:
        return await work

    return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(awaited(), loop))


class RunWorker:
    """Passes queued runs to a Supervisor, and keeps its lease alive."""

    def __init__(self, supervisor: Supervisor, config: RunsConfig) -> None:
        assert isinstance(supervisor.store, PostgresStore)
        self._supervisor = supervisor
        self._config = config
        self._runs_loop = asyncio.get_running_loop()
        self._beat = config.lease_seconds / _HEARTBEATS_PER_LEASE
        connector = procrastinate.PsycopgConnector(
            conninfo=supervisor.store.conninfo, min_size=1, max_size=4
        )
        self._app = procrastinate.App(connector=connector)
        retry = procrastinate.RetryStrategy(max_attempts=100, wait=_RETRY_SECONDS)
        self._app.task(name=TASK, queue=QUEUE, retry=retry)(self._take)
        self._worker = Worker(
            self._app,
            queues=[QUEUE],
            concurrency=config.at_once,
            fetch_job_polling_interval=_RETRY_SECONDS,
            delete_jobs="successful",
            install_signal_handlers=False,
            update_heartbeat_interval=self._beat,
            # A worker that has been pruned can take no job when it wakes.
            stalled_worker_timeout=DAY,
        )

    async def serve(self, stop: anyio.Event) -> None:
        """Work until `stop` is set. Then give the runs time to end, and hand back the rest."""
        with _selector_loop() as self._queue_loop:
            await _on(self._queue_loop, self._app.open_async())
            try:
                await self._serve(stop)
            finally:
                with anyio.CancelScope(shield=True):
                    await _on(self._queue_loop, self._app.close_async())

    async def _serve(self, stop: anyio.Event) -> None:
        async with anyio.create_task_group() as maintenance:
            maintenance.start_soon(self._renew_lease)
            maintenance.start_soon(self._recover_others)
            log.info("The worker is ready.")
            async with anyio.create_task_group() as taking:
                taking.start_soon(self._take_jobs, stop)
                await stop.wait()
                self._queue_loop.call_soon_threadsafe(self._worker.stop)
                await self._supervisor.drain(self._config.drain_seconds)
            maintenance.cancel_scope.cancel()

    async def _take_jobs(self, stop: anyio.Event) -> None:
        """procrastinate's worker ends when it loses the database, so it is started again."""
        while not stop.is_set():
            try:
                await _on(self._queue_loop, self._worker.run())  # type: ignore[no-untyped-call]
            except _DATABASE_ERRORS as error:
                log.warning("The queue cannot be read (%s).", error)
            with anyio.move_on_after(_RETRY_SECONDS):
                await stop.wait()

    async def _take(self, run_id: str) -> None:
        await _on(self._runs_loop, self._run(run_id))

    async def _run(self, run_id: str) -> None:
        if taken := await self._supervisor.store.write(self._claim, run_id):
            log.info("Took run %s.", run_id)
            await self._supervisor.launch(*taken).ended.wait()

    def _claim(self, tx: Transaction, run_id: str) -> tuple[RunRow, StoredCall, list[Entry]] | None:
        lease = leases.claim(tx, run_id, self._supervisor.owner)
        if lease is None:
            return None
        try:
            return lease, rows.call_of(tx, run_id), rows.journal_of(tx, run_id)
        except DamagedRecord as error:
            recovery.end(tx, lease, "failed", str(error))
            return None

    async def _renew_lease(self) -> None:
        while True:
            await anyio.sleep(self._beat)
            try:
                await self._supervisor.store.write(self._supervisor.renew)
            except JournalError as error:
                log.warning("The lease could not be renewed. %s", error)

    async def _recover_others(self) -> None:
        maintenance, jobs = Maintenance(self._supervisor, self._config), self._app.job_manager
        while True:
            await anyio.sleep(self._beat)
            try:
                await maintenance.recover()
                await maintenance.expire_if_due()
                # A worker may die between fetching a job and claiming its run. A job whose run
                # has an owner or has ended does nothing, so it is always safe to try one again.
                lease = self._config.lease_seconds
                stalled = jobs.get_stalled_jobs(queue=QUEUE, seconds_since_heartbeat=lease)
                for job in await _on(self._queue_loop, stalled):
                    await _on(self._queue_loop, jobs.retry_job(job))
            except _DATABASE_ERRORS as error:
                log.warning("Other workers' runs could not be looked after (%s).", error)
