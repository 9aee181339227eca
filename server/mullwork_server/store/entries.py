"""A run's journal, and the lines of progress that were drawn from it."""

from collections.abc import Sequence
from typing import NamedTuple

from mullwork.core.journal import Entry
from mullwork_server.store.database import Transaction, decode, decode_as, encode


class ProgressLine(NamedTuple):
    place: int
    said: bool
    """The strategy said it to the caller, so it is never left out."""
    text: str


def put(tx: Transaction, run_id: str, entries: Sequence[Entry], first_place: int) -> None:
    """An entry that replaces another keeps its place."""
    tx.execute_many(
        "INSERT INTO mullwork_entries VALUES (?, ?, ?, ?) "
        "ON CONFLICT (run_id, key) DO UPDATE SET entry = excluded.entry",
        [(run_id, e.key, place, encode(e)) for place, e in enumerate(entries, first_place)],
    )


def load(tx: Transaction, run_id: str) -> list[Entry]:
    rows = tx.execute("SELECT entry FROM mullwork_entries WHERE run_id = ? ORDER BY place", run_id)
    return [decode_as(Entry, entry) for (entry,) in rows]


def put_lines(tx: Transaction, run_id: str, lines: Sequence[ProgressLine]) -> None:
    tx.execute_many(
        "INSERT INTO mullwork_progress VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING",
        [(run_id, line.place, int(line.said), encode(line.text)) for line in lines],
    )


def lines_after(tx: Transaction, run_id: str, place: int) -> list[ProgressLine]:
    rows = tx.execute(
        "SELECT place, said, line FROM mullwork_progress WHERE run_id = ? AND place > ? "
        "ORDER BY place",
        run_id,
        place,
    )
    return [ProgressLine(at, bool(said), decode(line)) for at, said, line in rows]
