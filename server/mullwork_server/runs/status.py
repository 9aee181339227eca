"""How a run stands, whichever process has it: its result, its summary and its progress."""

from collections.abc import Awaitable, Callable, Sequence
from datetime import UTC, datetime

import anyio

from mullwork.core.result import Result, Status, Usage, result_of, usage_of
from mullwork.core.types import Record
from mullwork.core.types.attempt import Verdict
from mullwork_server.runs import recovery
from mullwork_server.runs.recovery import Maintenance
from mullwork_server.runs.supervisor import INTERRUPTED, TICK_SECONDS, Supervisor
from mullwork_server.store import rows
from mullwork_server.store.database import Transaction, decode
from mullwork_server.store.rows import ProgressLine, RunRow

MAX_LISTED_RUNS = 1_000
OnProgress = Callable[[str], Awaitable[None]]
_LINES_PER_TICK = 2
_INITIAL_LINES = 8
"""So that a quick run reports more than its last lines."""
_MAX_POLLS_PER_SECOND = 200
"""For all who wait on other processes' runs, so that many of them do not swamp the store."""


class RunSummary(Record):
    """A run as it appears in a list."""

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
    status: Status = "running"
    reason = ""
    if not tx.has_workers and recovery.orphans(tx, run_id):  # Recovery could not be stored.
        status, reason = "interrupted", INTERRUPTED
    elif row.owner is None:
        reason = (
            "queued" if tx.live_owners() else "queued, but no worker is up: start `mullwork worker`"
        )
    job = rows.call_of(tx, run_id).job
    return result_of(run_id, job, rows.journal_of(tx, run_id), status, reason=reason)


def summaries(tx: Transaction, caller: str, limit: int) -> list[RunSummary]:
    limit = max(0, min(limit, MAX_LISTED_RUNS))
    latest = rows.select(tx, "WHERE caller = ? ORDER BY created DESC LIMIT ?", caller, limit)
    return [_summary(tx, row) for row in latest]


def summary_of(tx: Transaction, run_id: str) -> RunSummary:
    return _summary(tx, rows.get(tx, run_id))


def _summary(tx: Transaction, row: RunRow) -> RunSummary:
    facts = decode(row.summary)
    facts.pop(rows.SHOWN, None)
    if row.status == "running":
        usage = usage_of(rows.journal_of(tx, row.id), running=True)
        facts |= {"verdict": "unchecked", "usage": usage}
    times = {"created": iso_time(row.created), "updated": iso_time(row.changed)}
    return RunSummary.model_validate({"run_id": row.id, "status": row.status} | times | facts)


class _ProgressFilter:
    def __init__(self, on_progress: OnProgress) -> None:
        self.place = -1
        """The position of the last line seen."""
        self._on_progress = on_progress
        self._allowed = _INITIAL_LINES

    async def report(self, lines: Sequence[ProgressLine]) -> None:
        """Pass on all that the strategy said, and the latest few of the other lines."""
        fresh = [line for line in lines if line.place > self.place]
        chosen = [line.place for line in fresh if not line.said][-self._allowed :]
        self._allowed = max(_LINES_PER_TICK, self._allowed - len(chosen))
        for line in fresh:
            if line.said or line.place in chosen:
                await self._on_progress(line.text)
            self.place = line.place


class RunWaiter:
    """Waits for a run: on an event if this process has it, or else by polling the store."""

    def __init__(self, supervisor: Supervisor, maintenance: Maintenance) -> None:
        self._supervisor = supervisor
        self._maintenance = maintenance
        self._pollers = 0

    async def wait(
        self, run_id: str, seconds: float, on_progress: OnProgress | None = None
    ) -> None:
        """Return when the run has ended, or after `seconds`."""
        deadline = anyio.current_time() + seconds
        progress = _ProgressFilter(on_progress) if on_progress else None
        pause = TICK_SECONDS / 16
        while await self._is_running(run_id, progress):
            left = deadline - anyio.current_time()
            if left <= 0:
                return
            pause = min(2 * pause, TICK_SECONDS)
            if active := self._supervisor.get(run_id):
                with anyio.move_on_after(min(left, pause) if progress else left):
                    await active.ended.wait()
                continue
            self._pollers += 1
            try:
                await anyio.sleep(min(left, max(pause, self._pollers / _MAX_POLLS_PER_SECOND)))
            finally:
                self._pollers -= 1

    async def _is_running(self, run_id: str, progress: _ProgressFilter | None) -> bool:
        if active := self._supervisor.get(run_id):
            running, lines = not active.ended.is_set(), active.lines
        else:
            after = progress.place if progress else None
            running, orphaned, lines = await self._supervisor.store.read(_poll, run_id, after)
            if orphaned:
                running = await self._maintenance.recover(run_id)
        if progress:
            await progress.report(lines)
        return running


def _poll(tx: Transaction, run_id: str, after: int | None) -> tuple[bool, bool, list[ProgressLine]]:
    running = rows.get(tx, run_id).status == "running"
    orphaned = running and bool(recovery.orphans(tx, run_id))
    return running, orphaned, [] if after is None else rows.lines_after(tx, run_id, after)
