"""Each caller's track records. They refer to no run, so they outlive the runs' expiry."""

from dataclasses import dataclass

from mullwork.core.types.errors import JournalError
from mullwork.core.types.track_record import Observation, TrackRecord
from mullwork_server.store.database import DamagedRecord, Store, Transaction, decode_as, encode

_ONE = "SELECT record FROM mullwork_track_records WHERE caller = ? AND kind = ?"


@dataclass(frozen=True)
class StoredRecords:
    """One caller's, as a run reads and adds to them."""

    store: Store
    caller: str

    async def read(self, kind: str) -> TrackRecord:
        found = await self.store.read(lambda tx: tx.execute(_ONE, self.caller, kind))
        return _decoded(found[0][0]) if found else TrackRecord()

    async def add(self, kind: str, seen: Observation) -> None:
        await self.store.write(_add, self.caller, kind, seen)


def _add(tx: Transaction, caller: str, kind: str, seen: Observation) -> None:
    # The update changes nothing. It locks the row, whether or not this statement made it.
    tx.execute(
        "INSERT INTO mullwork_track_records VALUES (?, ?, '{}') "
        "ON CONFLICT (caller, kind) DO UPDATE SET kind = excluded.kind",
        caller,
        kind,
    )
    [(stored,)] = tx.execute(_ONE, caller, kind)
    update = "UPDATE mullwork_track_records SET record = ? WHERE caller = ? AND kind = ?"
    tx.execute(update, encode(_decoded(stored).plus(seen)), caller, kind)


def by_kind(tx: Transaction, caller: str) -> dict[str, TrackRecord]:
    rows = tx.execute("SELECT kind, record FROM mullwork_track_records WHERE caller = ?", caller)
    return {kind: _decoded(record) for kind, record in rows}


def reset(tx: Transaction, caller: str) -> bool:
    found = tx.execute("SELECT kind FROM mullwork_track_records WHERE caller = ?", caller)
    tx.execute("DELETE FROM mullwork_track_records WHERE caller = ?", caller)
    return bool(found)


def _decoded(text: str) -> TrackRecord:
    try:
        return decode_as(TrackRecord, text)
    except DamagedRecord:
        raise JournalError(
            "The models' track record is damaged. Run `mullwork stats --reset` to begin a new one."
        ) from None
