"""Ending, or passing on, a run whose owner cannot do so."""

from mullwork.core.result import Result, Status, result_of
from mullwork_server.runs.caps import priced
from mullwork_server.store import entries, leases, rows
from mullwork_server.store.encoding import Damaged
from mullwork_server.store.protocol import Transaction
from mullwork_server.store.rows import Row

MOST_TAKEOVERS = 5
"""A run that outlives more workers than this may be what ends them."""
CANCELLED = "the run was cancelled"
INTERRUPTED = "the server ended before the run did; resume_run goes on with it"


def orphans(tx: Transaction, run_id: str | None = None) -> list[Row]:
    """The running runs, or this one alone, whose owner is dead or that were cancelled unowned."""
    one = "AND id = ?" if run_id else ""
    running = rows.select(tx, f"WHERE status = 'running' {one}", *filter(None, [run_id]))
    # Read after the rows, so that an owner who came in between is not taken for dead.
    living = tx.living() if running else set()
    return [row for row in running if (row.owner not in living if row.owner else row.cancel)]


def recover(tx: Transaction, run_id: str) -> None:
    rows.select(tx, "WHERE id = ? FOR UPDATE", run_id)
    for row in orphans(tx, run_id):
        if row.cancel:
            end(tx, row, "cancelled", CANCELLED)
        elif not tx.has_workers:
            end(tx, row, "interrupted", INTERRUPTED)
        elif row.takeovers < MOST_TAKEOVERS:
            leases.requeue(tx, row, row.takeovers + 1)
        else:
            reason = (
                f"{row.takeovers + 1} workers died while they had this run; resume_run tries again"
            )
            end(tx, row, "interrupted", reason)


def cancel_anyway(tx: Transaction, run_id: str) -> None:
    """For an owner that lives but does not answer. It will find its lease lost."""
    row = rows.get(tx, run_id, lock=True)
    if row.status == "running" and row.cancel:
        end(tx, row, "cancelled", CANCELLED)


def from_journal(tx: Transaction, run_id: str, status: Status, reason: str) -> Result:
    job = rows.call_of(tx, run_id).job
    return result_of(run_id, job, entries.load(tx, run_id), status, reason=reason)


def end(tx: Transaction, row: Row, status: Status, reason: str) -> None:
    try:
        journal = entries.load(tx, row.id)
        result = result_of(row.id, rows.call_of(tx, row.id).job, journal, status, reason=reason)
    except Damaged as error:  # It must still end, or it would hold its caller's cap for ever.
        journal, result = [], Result(run_id=row.id, status="failed", detail=str(error))
    leases.finish(tx, row, result, priced(journal))
