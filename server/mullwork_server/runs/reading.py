"""What the store says of runs that are not in this process."""

from datetime import UTC, datetime

from mullwork.core.result import Result, Status, Usage, usage_of
from mullwork.core.types import Record
from mullwork.core.types.attempt import Verdict
from mullwork_server.runs import recovery
from mullwork_server.store import entries, rows
from mullwork_server.store.encoding import decode
from mullwork_server.store.protocol import Transaction
from mullwork_server.store.rows import Row

MOST_LISTED = 1_000


class RunSummary(Record):
    run_id: str
    strategy: str
    task: str
    """Its opening, on one line."""
    status: Status
    verdict: Verdict = "unchecked"
    created: str
    updated: str
    """When it last began, changed hands or ended. Both are ISO 8601, in UTC."""
    usage: Usage = Usage()


def iso_time(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds")


def stored_result(tx: Transaction, run_id: str) -> Result:
    row = rows.get(tx, run_id)
    if row.status != "running":
        return rows.result_of(tx, run_id)
    if not tx.has_workers and recovery.orphans(tx, run_id):  # The store could not be told.
        return recovery.from_journal(tx, run_id, "interrupted", recovery.INTERRUPTED)
    reason = ""
    if row.owner is None:
        reason = "queued" if tx.living() else "queued, but no worker is up: start `mullwork worker`"
    return recovery.from_journal(tx, run_id, "running", reason)


def summaries(tx: Transaction, caller: str, limit: int) -> list[RunSummary]:
    limit = max(0, min(limit, MOST_LISTED))
    latest = rows.select(tx, "WHERE caller = ? ORDER BY created DESC LIMIT ?", caller, limit)
    return [_summary(tx, row) for row in latest]


def summary_of(tx: Transaction, run_id: str) -> RunSummary:
    return _summary(tx, rows.get(tx, run_id))


def _summary(tx: Transaction, row: Row) -> RunSummary:
    facts = decode(row.summary)
    if row.status == "running":
        usage = usage_of(entries.load(tx, row.id), running=True)
        facts |= {"verdict": "unchecked", "usage": usage}
    times = {"created": iso_time(row.created), "updated": iso_time(row.changed)}
    return RunSummary.model_validate({"run_id": row.id, "status": row.status} | times | facts)
