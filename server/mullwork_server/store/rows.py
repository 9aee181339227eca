"""A run's rows, from insertion to expiry: its state, call, result, journal and progress.

What each caller has spent has a table of its own, so that it outlasts the runs.
"""

import time
from collections.abc import Sequence
from typing import Any, NamedTuple

from mullwork.core.journal import Entry
from mullwork.core.ledger import Amount
from mullwork.core.result import Result, Status
from mullwork.core.text import one_line
from mullwork.core.types.budget import Budget
from mullwork.core.types.errors import Refused
from mullwork.core.types.job import Job
from mullwork_server.store.database import Transaction, decode, decode_as, encode
from mullwork_server.store.migrations import format_of

DAY = 86_400
SHOWN = "shown"
"""The key, in a waiting run's summary, for which calls its caller has been shown."""
_EXPIRY_BATCH = 200
"""Few enough that other processes do not wait long for the store."""
_MAX_CAP_DAYS = 366
"""The longest period that a cap can have."""


class UnknownRun(Refused):
    """There is no such run, or it is another caller's: the two cannot be told apart."""

    def __init__(self, run_id: str) -> None:
        super().__init__(
            f"Unknown run {run_id[:100]!r}. It may have expired. "
            "Call get_run with no run_id to list recent runs."
        )


class RunRow(NamedTuple):
    """A row of `mullwork_runs`. The owner's copy serves as its lease."""

    id: str
    caller: str
    status: Status
    owner: str | None
    """The process that has the run; None if it has ended, or waits for a worker."""
    fence: int
    """Rises whenever the run changes hands. A write must name the current one."""
    cancel: int
    takeovers: int
    edits: int
    """Whether its task has editable files."""
    most_usd: float | None
    most_tokens: int | None
    charged_usd: float
    charged_tokens: int
    created: float
    changed: float
    summary: str

    @property
    def max_spend(self) -> Budget:
        """What the caller's cap lets the run spend in all."""
        return Budget(usd=self.most_usd, tokens=self.most_tokens)


class StoredCall(NamedTuple):
    """The call that began a run."""

    job: Job
    arguments: dict[str, Any]
    workspace: str | None


_SELECT = f"SELECT {', '.join(RunRow._fields)} FROM mullwork_runs"


def select(tx: Transaction, rest: str, *values: object) -> list[RunRow]:
    return [RunRow(*row) for row in tx.execute(f"{_SELECT} {rest}", *values)]


def get(tx: Transaction, run_id: str, lock: bool = False) -> RunRow:
    for row in select(tx, "WHERE id = ?" + " FOR UPDATE" * lock, run_id):
        return row
    raise UnknownRun(run_id)


def update(tx: Transaction, run_id: str, **columns: object) -> None:
    columns["changed"] = time.time()
    changes = ", ".join(f"{name} = ?" for name in columns)
    tx.execute(f"UPDATE mullwork_runs SET {changes} WHERE id = ?", *columns.values(), run_id)


def insert(tx: Transaction, run_id: str, caller: str, fingerprint: str, call: StoredCall) -> RunRow:
    """A running run that has no owner yet."""
    job, now = call.job, time.time()
    files = [*job.task.files, *(item.file for item in job.each if item.file)]
    edits = int(job.task.is_editing or any(file.editable for file in files))
    summary = encode({"strategy": job.strategy, "task": one_line(job.task.text, 200)})
    tx.execute(
        "INSERT INTO mullwork_runs (id, caller, fingerprint, edits, summary, created, changed, "
        "status, fence) VALUES (?, ?, ?, ?, ?, ?, ?, 'running', 0)",
        *(run_id, caller, fingerprint, edits, summary, now, now),
    )
    tx.execute(
        "INSERT INTO mullwork_calls VALUES (?, ?, ?, ?)",
        *(run_id, encode(call.workspace), encode(call.arguments), encode(job)),
    )
    return get(tx, run_id)


def call_of(tx: Transaction, run_id: str) -> StoredCall:
    sql = "SELECT job, arguments, workspace FROM mullwork_calls WHERE run_id = ?"
    for job, arguments, workspace in tx.execute(sql, run_id):
        return StoredCall(decode_as(Job, job), decode(arguments), decode(workspace))
    raise UnknownRun(run_id)


def set_job(tx: Transaction, run_id: str, job: Job) -> None:
    tx.execute("UPDATE mullwork_calls SET job = ? WHERE run_id = ?", encode(job), run_id)


def result_of(tx: Transaction, run_id: str) -> Result:
    """How the run last ended."""
    for (result,) in tx.execute("SELECT result FROM mullwork_results WHERE run_id = ?", run_id):
        return decode_as(Result, result)
    raise UnknownRun(run_id)


def set_result(tx: Transaction, row: RunRow, result: Result) -> None:
    """End the run, which leaves it with no owner."""
    tx.execute(
        "INSERT INTO mullwork_results VALUES (?, ?) "
        "ON CONFLICT (run_id) DO UPDATE SET result = excluded.result",
        row.id,
        encode(result),
    )
    summary = decode(row.summary) | {"verdict": result.verdict, "usage": result.usage}
    summary.pop(SHOWN, None)
    ended = {"status": result.status, "owner": None, "fence": row.fence + 1}
    update(tx, row.id, summary=encode(summary), **ended)


def expire(tx: Transaction, keep_days: float, keep_runs: int) -> bool:
    """Delete a batch of runs, and say whether more may be due.

    Waiting runs are counted apart, so that runs which end meanwhile do not push them out.
    """
    tx.take_global_lock()
    format_of(tx)
    now = time.time()
    due = tx.execute(
        "SELECT id FROM (SELECT id, changed, ROW_NUMBER() OVER (PARTITION BY caller, "
        "status = 'waiting' ORDER BY changed DESC) AS latest FROM mullwork_runs "
        "WHERE status <> 'running') AS ended WHERE changed < ? OR latest > ? LIMIT ?",
        *(now - keep_days * DAY, keep_runs, _EXPIRY_BATCH),
    )
    tx.execute_many("DELETE FROM mullwork_runs WHERE id = ? AND status <> 'running'", due)
    tx.execute("DELETE FROM mullwork_spending WHERE at < ?", now - _MAX_CAP_DAYS * DAY)
    tx.execute("DELETE FROM mullwork_workers WHERE lease_ends < ?", now - DAY)
    return len(due) == _EXPIRY_BATCH


def run_ids(tx: Transaction) -> set[str]:
    return {run_id for (run_id,) in tx.execute("SELECT id FROM mullwork_runs")}


class ProgressLine(NamedTuple):
    """A line of progress, drawn from a journal entry."""

    place: int
    said: bool
    """The strategy said it to the caller, so it is never left out."""
    text: str


def put_entries(tx: Transaction, run_id: str, entries: Sequence[Entry], first_place: int) -> None:
    """An entry that replaces another keeps its place."""
    tx.execute_many(
        "INSERT INTO mullwork_entries VALUES (?, ?, ?, ?) "
        "ON CONFLICT (run_id, key) DO UPDATE SET entry = excluded.entry",
        [(run_id, e.key, place, encode(e)) for place, e in enumerate(entries, first_place)],
    )


def journal_of(tx: Transaction, run_id: str) -> list[Entry]:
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


def charge(tx: Transaction, row: RunRow, usd: float, tokens: int) -> None:
    """Record what the run has spent since it last ended, given what it has spent in all."""
    usd, tokens = max(0, usd - row.charged_usd), max(0, tokens - row.charged_tokens)
    if usd or tokens:
        sql = "INSERT INTO mullwork_spending VALUES (?, ?, ?, ?)"
        tx.execute(sql, row.caller, time.time(), usd, tokens)
        usd, tokens = row.charged_usd + usd, row.charged_tokens + tokens
        update(tx, row.id, charged_usd=usd, charged_tokens=tokens)


def spent_and_held(tx: Transaction, caller: str, days: float) -> tuple[Amount, Amount]:
    """What ended runs have cost lately, and the most that live ones can add."""
    # One statement, so that a run which ends meanwhile is counted exactly once.
    found = tx.execute(
        "SELECT 0, SUM(usd), SUM(tokens) FROM mullwork_spending WHERE caller = ? AND at > ? "
        "UNION ALL SELECT 1, SUM(most_usd - charged_usd), SUM(most_tokens - charged_tokens) "
        "FROM mullwork_runs WHERE caller = ? AND status = 'running' ORDER BY 1",
        *(caller, time.time() - days * DAY, caller),
    )
    spent, held = (Amount(usd=float(usd or 0), tokens=int(tokens or 0)) for _, usd, tokens in found)
    return spent, held
