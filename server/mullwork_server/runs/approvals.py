"""A waiting run in the store: whether its calls were shown, answering them, and cancelling."""

from collections.abc import Sequence

from mullwork.core.approval import Approve, answered
from mullwork.core.journal import Entry, digest
from mullwork.core.result import Result
from mullwork.core.types.errors import Refused
from mullwork_server.runs import recovery
from mullwork_server.runs.supervisor import CANCELLED
from mullwork_server.store import rows
from mullwork_server.store.database import Transaction, decode, encode
from mullwork_server.store.rows import RunRow


def was_shown(row: RunRow, waiting: Result) -> bool:
    return bool(decode(row.summary).get(rows.SHOWN) == _key_of(waiting))


def mark_shown(tx: Transaction, waiting: Result) -> None:
    row = rows.get(tx, waiting.run_id, lock=True)
    if row.status == "waiting":
        summary = encode(decode(row.summary) | {rows.SHOWN: _key_of(waiting)})
        tx.execute("UPDATE mullwork_runs SET summary = ? WHERE id = ?", summary, row.id)


def answers_for(
    row: RunRow, ended: Result, journal: Sequence[Entry], approve: Approve | None
) -> list[Entry]:
    """The entries to store when the run is resumed with `approve`. Raises Refused."""
    if ended.status != "waiting":
        if approve is None:
            return []
        raise Refused(f"That run is {ended.status}, and has no call to approve or refuse.")
    if approve is None:
        raise Refused(
            "That run is waiting for approval. get_run shows the call: ask the user, then give "
            "`approve` as true or false, with its id as `call`."
        )
    # An answer that names no call may be a repeat of the last one, whose reply was lost.
    if isinstance(approve, bool) and not was_shown(row, ended):
        raise Refused(
            "That run is waiting on a call that you have not been shown. get_run shows it."
        )
    return answered(journal, approve)


def cancel(tx: Transaction, run_id: str) -> None:
    row = rows.get(tx, run_id, lock=True)
    if row.status == "waiting":
        recovery.end(tx, row, "cancelled", CANCELLED)


def _key_of(waiting: Result) -> str:
    return digest([call["id"] for call in waiting.data["waiting"]])
