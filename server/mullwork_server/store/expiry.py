"""Deleting old runs. A live one is never taken."""

import time

from mullwork_server.store.migrations import format_of
from mullwork_server.store.protocol import Transaction
from mullwork_server.store.spending import DAY

BATCH = 200
"""Few enough that other processes do not wait long for the store."""
_SPENDING_DAYS = 366
"""The longest period that a cap can have."""


def expire(tx: Transaction, keep_days: float, keep_runs: int) -> bool:
    """Delete a batch of runs, and say whether more may be due."""
    tx.take_turn()
    format_of(tx)
    now = time.time()
    due = tx.execute(
        "SELECT id FROM (SELECT id, changed, ROW_NUMBER() OVER (PARTITION BY caller ORDER BY "
        "changed DESC) AS latest FROM mullwork_runs WHERE status <> 'running') AS ended "
        "WHERE changed < ? OR latest > ? LIMIT ?",
        *(now - keep_days * DAY, keep_runs, BATCH),
    )
    tx.execute_many("DELETE FROM mullwork_runs WHERE id = ? AND status <> 'running'", due)
    tx.execute("DELETE FROM mullwork_spending WHERE at < ?", now - _SPENDING_DAYS * DAY)
    tx.execute("DELETE FROM mullwork_workers WHERE lease_ends < ?", now - DAY)
    return len(due) == BATCH


def runs_with_edits(tx: Transaction) -> set[str]:
    return {run_id for (run_id,) in tx.execute("SELECT id FROM mullwork_runs WHERE edits = 1")}
