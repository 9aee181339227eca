"""Letting a run begin or go on: joining, the queue's limit and the caller's cap, as one step."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

from mullwork.core.journal import Entry
from mullwork.core.ledger import Amount
from mullwork.core.result import Result
from mullwork.core.types.budget import PARTS, Budget
from mullwork.core.types.errors import BudgetExhausted, Refused
from mullwork.core.types.job import Job
from mullwork_server.runs import caps
from mullwork_server.runs.settings import Caller, RunsConfig
from mullwork_server.store import entries, leases, rows
from mullwork_server.store.encoding import encode
from mullwork_server.store.migrations import format_of
from mullwork_server.store.protocol import Transaction
from mullwork_server.store.rows import Call, Row

ALREADY_RUNNING = "That run is running already. Call get_run to wait for it."


@dataclass(frozen=True)
class Admission:
    caller: Caller
    config: RunsConfig
    owner: str
    """The process that runs it, unless a worker does."""
    limits: Budget
    least: Amount
    models: Sequence[str]
    """Those on offer, the default first. Servers that share a store may differ in them."""

    def begin(self, tx: Transaction, run_id: str, call: Call) -> Row:
        """The new run, or the running one that the same call began."""
        # A model that repeats a call may write its arguments in another order.
        asked = encode([call.job, call.workspace, self.models], sort_keys=True)
        fingerprint = hashlib.sha256(asked.encode()).hexdigest()
        tx.take_turn()
        format_of(tx)
        alike = "WHERE status = 'running' AND fingerprint = ? AND caller = ? AND cancel = 0"
        for row in rows.select(tx, f"{alike} FOR UPDATE", fingerprint, self.caller.name):
            if tx.has_workers or row.owner in tx.living():
                tx.execute("UPDATE mullwork_runs SET holders = holders + 1 WHERE id = ?", row.id)
                return row
        self._require_room(tx)
        return self._let_in(tx, rows.insert(tx, run_id, self.caller.name, fingerprint, call))

    def resume(self, tx: Transaction, seen: Row, job: Job, revised: Sequence[Entry]) -> Row:
        tx.take_turn()
        format_of(tx)
        if rows.get(tx, seen.id, lock=True).fence != seen.fence:
            raise Refused("Another call has just resumed that run. Call get_run to wait for it.")
        self._require_room(tx)
        rows.set_job(tx, seen.id, job)
        entries.put(tx, seen.id, revised, leases.first_place(seen))
        afresh = {"cancel": 0, "holders": 1, "takeovers": 0, "most_usd": None, "most_tokens": None}
        rows.update(tx, seen.id, status="running", fence=seen.fence + 1, **afresh)
        return self._let_in(tx, rows.get(tx, seen.id))

    def _let_in(self, tx: Transaction, row: Row) -> Row:
        row = caps.allot(tx, row, self.caller, self.limits, self.least, self.config.cap_days)
        if tx.has_workers:
            tx.enqueue(row.id)
            return row
        return leases.claim(tx, row.id, self.owner) or row

    def _require_room(self, tx: Transaction) -> None:
        count = "SELECT COUNT(*) FROM mullwork_runs WHERE status = 'running'"
        if tx.has_workers:
            live, processes = tx.execute(count)[0][0], max(1, len(tx.living()))
        else:
            live, processes = tx.execute(f"{count} AND owner = ?", self.owner)[0][0], 1
        if live >= processes * self.config.at_once + self.config.queued:
            raise Refused(
                f"The server is busy: {live:,} runs are running or queued, which is its limit "
                "(runs.at_once and runs.queued). Try again when some have ended."
            )


def topped_up(job: Job, ended: Result, budget: Budget | None) -> Job:
    """The job to go on with, or a refusal if going on could achieve nothing."""
    if ended.status == "completed":
        raise Refused("That run is completed. Call get_run to read it, or follow up with from_run.")
    given = budget.model_dump(exclude_none=True) if budget else {}
    if ended.status == "stopped":
        short = [part for part in PARTS if ended.detail.startswith(str(BudgetExhausted(part)))]
        if not any(given.get(part) for part in short or PARTS):
            part = short[0] if short else "calls"
            raise Refused(
                f"That run stopped because its {part} budget ran out. "
                f"Give `budget` with more `{part}`: it is added to what is left."
            )
    return job.model_copy(update={"top_ups": (*job.top_ups, budget)}) if given else job


def to_ask_again(journal: Sequence[Entry]) -> list[Entry]:
    """The requests that failed at the end of a failed run, marked so that they are not replayed."""
    requests = [entry for entry in journal if entry.kind == "model"]
    last_reply = max((e.started for e in requests if e.state == "done"), default=-1.0)
    return [
        entry.model_copy(update={"state": "dropped"})
        for entry in requests
        if entry.state == "failed" and (entry.ended or 0) > last_reply
    ]
