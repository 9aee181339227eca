"""Recovering runs whose owner died, and deleting expired ones."""

import logging
import math
import shutil
import time
from pathlib import Path

from mullwork.core.result import Result, Status, result_of
from mullwork.core.types.errors import JournalError
from mullwork_server.runs.admission import priced_usd
from mullwork_server.runs.settings import RunsConfig
from mullwork_server.runs.supervisor import CANCELLED, INTERRUPTED, Supervisor
from mullwork_server.store import leases, rows
from mullwork_server.store.database import DamagedRecord, Transaction
from mullwork_server.store.rows import RunRow

MAX_TAKEOVERS = 5
"""A run whose worker dies more often than this may be what kills them."""
log = logging.getLogger("mullwork")
EXPIRY_SECONDS = 60


def orphans(tx: Transaction, run_id: str | None = None) -> list[RunRow]:
    """The running runs, or this one alone, whose owner is dead or that were cancelled unowned."""
    one = "AND id = ?" if run_id else ""
    running = rows.select(tx, f"WHERE status = 'running' {one}", *filter(None, [run_id]))
    # Read after the rows, so that an owner who came in between is not taken for dead.
    alive = tx.live_owners() if running else set()
    return [row for row in running if (row.owner not in alive if row.owner else row.cancel)]


def recover(tx: Transaction, run_id: str) -> None:
    rows.select(tx, "WHERE id = ? FOR UPDATE", run_id)
    for row in orphans(tx, run_id):
        if row.cancel:
            end(tx, row, "cancelled", CANCELLED)
        elif not tx.has_workers:
            end(tx, row, "interrupted", INTERRUPTED)
        elif row.takeovers < MAX_TAKEOVERS:
            leases.requeue(tx, row, row.takeovers + 1)
        else:
            reason = (
                f"{row.takeovers + 1} workers died while they had this run; resume_run tries again"
            )
            end(tx, row, "interrupted", reason)


def force_cancel(tx: Transaction, run_id: str) -> None:
    """For an owner that is alive but unresponsive. It will find its lease lost."""
    row = rows.get(tx, run_id, lock=True)
    if row.status == "running" and row.cancel:
        end(tx, row, "cancelled", CANCELLED)


def end(tx: Transaction, row: RunRow, status: Status, reason: str) -> None:
    try:
        journal = rows.journal_of(tx, row.id)
        result = result_of(row.id, rows.call_of(tx, row.id).job, journal, status, reason=reason)
    except DamagedRecord as error:  # It must still end, or it would hold its caller's cap for ever.
        journal, result = [], Result(run_id=row.id, status="failed", detail=str(error))
    leases.finish(tx, row, result, priced_usd(journal))


def delete_saved_files(tx: Transaction, folder: Path) -> None:
    """Delete the patches and tables of runs that are no longer stored."""
    saved = [*folder.glob("patches/*"), *folder.glob("tables/*")]
    stored = rows.run_ids(tx) if saved else set()
    for path in saved:
        if path.name not in stored:
            shutil.rmtree(path, ignore_errors=True)


class Maintenance:
    """Recovery and expiry, done in passing by whichever process uses the store.

    A store that cannot be written to can still be read, so no failed write is raised.
    """

    def __init__(self, supervisor: Supervisor, config: RunsConfig) -> None:
        self._supervisor = supervisor
        self._config = config
        self._due = -math.inf

    async def recover(self, run_id: str | None = None) -> bool:
        """Deal with the runs, or this one, whose owner has died. False if it could not be done."""
        done = True
        for row in await self._supervisor.store.read(orphans, run_id):
            try:
                await self._supervisor.store.write(recover, row.id)
            except JournalError as error:
                log.warning("Run %s could not be recovered. %s", row.id, error)
                done = False
        return done

    async def expire_if_due(self) -> None:
        if time.monotonic() < self._due:
            return
        await self.recover()
        self._due = time.monotonic() + EXPIRY_SECONDS
        store, config = self._supervisor.store, self._config
        try:
            if await store.write(rows.expire, config.keep_days, config.keep_runs):
                self._due = -math.inf
            await store.read(delete_saved_files, self._supervisor.folder)
        except JournalError as error:
            log.warning("Old runs could not be deleted. %s", error)
