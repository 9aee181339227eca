"""A run changing hands. It has one owner at a time, and only that owner's writes are taken."""

from collections.abc import Sequence

from mullwork.core.journal import Entry
from mullwork.core.result import Result
from mullwork.core.types.errors import JournalError
from mullwork_server.store import rows
from mullwork_server.store.database import Transaction
from mullwork_server.store.migrations import format_of
from mullwork_server.store.rows import RunRow


class LeaseLost(JournalError):
    """A write came from a process that no longer owns the run."""

    def __init__(self) -> None:
        super().__init__("Another process has taken this run over.")


def first_place(row: RunRow) -> int:
    """Each owner numbers what it writes from here, which is above all that came before."""
    return row.fence << 32


def claim(tx: Transaction, run_id: str, owner: str) -> RunRow | None:
    """Take a run that is waiting for an owner."""
    format_of(tx)  # A newer Mullwork may have changed it since the store was opened.
    waiting = "WHERE id = ? AND status = 'running' AND owner IS NULL FOR UPDATE"
    for row in rows.select(tx, waiting, run_id):
        tx.renew(owner)
        rows.update(tx, run_id, owner=owner, fence=row.fence + 1)
        return row._replace(owner=owner, fence=row.fence + 1)
    return None


def append(
    tx: Transaction,
    lease: RunRow,
    batch: Sequence[Entry],
    place: int,
    lines: Sequence[rows.ProgressLine],
) -> bool:
    """Store entries, and say whether the run has been asked to cancel."""
    cancel = _lock_lease(tx, lease)
    rows.put_entries(tx, lease.id, batch, place)
    rows.put_lines(tx, lease.id, lines)
    return cancel


def finish(tx: Transaction, lease: RunRow, result: Result, usd: float) -> None:
    """`usd` is what its priced requests have cost in all."""
    _lock_lease(tx, lease)
    rows.charge(tx, lease, usd, result.usage.input_tokens + result.usage.output_tokens)
    rows.set_result(tx, lease, result)


def requeue(tx: Transaction, lease: RunRow, takeovers: int) -> None:
    """Leave the run to another worker."""
    _lock_lease(tx, lease)
    rows.update(tx, lease.id, owner=None, fence=lease.fence + 1, takeovers=takeovers)
    tx.enqueue(lease.id)


def uncancelled_runs(tx: Transaction, owner: str) -> set[tuple[str, int]]:
    """The id and fence of each run that this owner should go on with."""
    sql = (
        "SELECT id, fence FROM mullwork_runs WHERE status = 'running' AND owner = ? AND cancel = 0"
    )
    return {(run_id, fence) for run_id, fence in tx.execute(sql, owner)}


def ask_to_cancel(tx: Transaction, run_id: str) -> None:
    tx.execute("UPDATE mullwork_runs SET cancel = 1 WHERE id = ? AND status = 'running'", run_id)


def release_holder(tx: Transaction, run_id: str, caller: str) -> bool:
    """One call that began or joined the run has given up. If it was the last, cancel the run."""
    sql = "SELECT holders FROM mullwork_runs WHERE id = ? AND caller = ? AND status = 'running'"
    for (holders,) in tx.execute(f"{sql} FOR UPDATE", run_id, caller):
        rows.update(tx, run_id, holders=holders - 1)
        if holders <= 1:
            ask_to_cancel(tx, run_id)
            return True
    return False


def _lock_lease(tx: Transaction, lease: RunRow) -> bool:
    sql = "SELECT cancel FROM mullwork_runs WHERE id = ? AND fence = ? FOR UPDATE"
    for (cancel,) in tx.execute(sql, lease.id, lease.fence):
        return bool(cancel)
    raise LeaseLost
