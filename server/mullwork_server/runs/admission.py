"""Admitting a new or resumed run: joining a duplicate, the queue's limit and the spending cap."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace

from mullwork.core.journal import Entry
from mullwork.core.ledger import MIN_REPLY_TOKENS, Amount
from mullwork.core.registry import Runtime
from mullwork.core.result import Result
from mullwork.core.runner.run import limits_of
from mullwork.core.types.budget import PARTS, Budget
from mullwork.core.types.errors import BudgetExhausted, Refused
from mullwork.core.types.job import Job
from mullwork.core.types.messages import user
from mullwork.core.types.model import Request, estimate_input
from mullwork_server.runs.settings import Caller, RunsConfig
from mullwork_server.store import leases, rows
from mullwork_server.store.database import Transaction, encode
from mullwork_server.store.migrations import format_of
from mullwork_server.store.rows import RunRow, StoredCall


@dataclass(frozen=True)
class Admission:
    """The transactions that let one caller begin or resume a run."""

    caller: Caller
    config: RunsConfig
    owner: str
    """The process that runs it, unless a worker does."""
    limits: Budget
    least: Amount
    models: Sequence[str]
    """The model names, the default first. Servers that share a store may differ in them."""

    def begin(self, tx: Transaction, run_id: str, call: StoredCall) -> RunRow:
        """The new run, or the running or waiting one that the same call began."""
        # A model that repeats a call may write its arguments in another order.
        asked = encode([call.job, call.workspace, self.models], sort_keys=True)
        fingerprint = hashlib.sha256(asked.encode()).hexdigest()
        tx.take_global_lock()
        format_of(tx)
        alike = "WHERE status IN ('running', 'waiting') AND fingerprint = ? AND caller = ?"
        for row in rows.select(
            tx, f"{alike} AND cancel = 0 FOR UPDATE", fingerprint, self.caller.name
        ):
            if row.status == "waiting" or tx.has_workers or row.owner in tx.live_owners():
                tx.execute("UPDATE mullwork_runs SET holders = holders + 1 WHERE id = ?", row.id)
                return row
        self._require_room(tx)
        return self._admit(tx, rows.insert(tx, run_id, self.caller.name, fingerprint, call))

    def resume(self, tx: Transaction, seen: RunRow, job: Job, revised: Sequence[Entry]) -> RunRow:
        tx.take_global_lock()
        format_of(tx)
        if rows.get(tx, seen.id, lock=True).fence != seen.fence:
            raise Refused("Another call has just resumed that run, or cancelled it. Call get_run.")
        self._require_room(tx)
        rows.set_job(tx, seen.id, job)
        rows.put_entries(tx, seen.id, revised, leases.first_place(seen))
        reset = {"cancel": 0, "holders": 1, "takeovers": 0, "most_usd": None, "most_tokens": None}
        rows.update(tx, seen.id, status="running", fence=seen.fence + 1, **reset)
        return self._admit(tx, rows.get(tx, seen.id))

    def _admit(self, tx: Transaction, row: RunRow) -> RunRow:
        row = reserve_spend(tx, row, self.caller, self.limits, self.least, self.config.cap_days)
        if tx.has_workers:
            tx.enqueue(row.id)
            return row
        return leases.claim(tx, row.id, self.owner) or row

    def _require_room(self, tx: Transaction) -> None:
        count = "SELECT COUNT(*) FROM mullwork_runs WHERE status = 'running'"
        if tx.has_workers:
            live, processes = tx.execute(count)[0][0], max(1, len(tx.live_owners()))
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


def requests_to_retry(journal: Sequence[Entry]) -> list[Entry]:
    """The requests that failed at the end of a failed run, marked so that they are not replayed."""
    requests = [entry for entry in journal if entry.kind == "model"]
    last_reply = max((e.started for e in requests if e.state == "done"), default=-1.0)
    return [
        entry.model_copy(update={"state": "dropped"})
        for entry in requests
        if entry.state == "failed" and (entry.ended or 0) > last_reply
    ]


def priced_usd(entries: Sequence[Entry]) -> float:
    """What the requests with a known price have cost."""
    return sum(entry.spend.usd or 0 for entry in entries if entry.spend)


def min_spend(job: Job, runtime: Runtime) -> Amount:
    """With less than this, a run could not send one request."""
    prompt = estimate_input(Request(messages=(user(job.task.text),)))
    try:
        usd = runtime.models.get(job.model).price(prompt, MIN_REPLY_TOKENS)
    except Refused:  # Its options name the models.
        usd = None
    return Amount(tokens=prompt + MIN_REPLY_TOKENS, usd=usd or 0)


def reserve_spend(
    tx: Transaction, row: RunRow, caller: Caller, limits: Budget, least: Amount, days: float
) -> RunRow:
    """Reserve all that the run may spend, so that parallel runs cannot pass the caller's cap.

    The run must have no reservation yet, and the transaction must hold the global lock.
    """
    if caller.usd is None and caller.tokens is None:
        return row
    most: dict[str, float] = {}
    spent, held = rows.spent_and_held(tx, caller.name, days)
    for part in ("usd", "tokens"):
        cap = getattr(caller, part)
        if cap is None:
            continue
        used, promised = getattr(spent, part), getattr(held, part)
        left = max(0, round(cap - used - promised, 10))
        if left < getattr(least, part):
            raise Refused(_over_cap_message(part, cap, days, used, promised))
        charged, wanted = getattr(row, f"charged_{part}"), getattr(limits, part)
        most[f"most_{part}"] = (
            charged + left if wanted is None else max(charged, min(wanted, charged + left))
        )
    rows.update(tx, row.id, **most)
    return rows.get(tx, row.id)


def _over_cap_message(part: str, cap: float, days: float, used: float, promised: float) -> str:
    advice = (
        f" and running runs hold {promised:,.8g} more. Wait for them or cancel one; with a smaller "
        f"budget.{part} each, more can run at once"
        if promised
        else ". Try again later, or ask the operator to raise the cap"
    )
    return (
        f"Too little is left of your spending cap of {cap:,.8g} {part} in {days:g} days: "
        f"{used:,.8g} are spent{advice}."
    )


def within_cap(job: Job, runtime: Runtime, most: Budget) -> tuple[Job, Runtime]:
    """The job and runtime with which the run, top-ups and all, spends no more than `most`."""
    if most.usd is not None:
        runtime = replace(runtime, require_price=True)
    limits = limits_of(job, runtime)
    if limits.over(most).within(most) == limits:
        return job, runtime
    lowered = {
        part: value
        for part, value in most.model_dump(exclude_none=True).items()
        if getattr(limits, part) is None or getattr(limits, part) > value
    }
    unset = dict.fromkeys(lowered)
    notes = (
        f"budget.{part} was lowered to {value:,.8g}, which is what your spending cap leaves."
        for part, value in lowered.items()
    )
    changes = {
        "budget": job.budget.model_copy(update=unset),
        "top_ups": tuple(top_up.model_copy(update=unset) for top_up in job.top_ups),
        "notes": (*job.notes, *notes),
    }
    defaults = runtime.default_budget.model_copy(update=lowered)
    with_shell = runtime.shell_budget.model_copy(update=lowered)
    ceiling = runtime.ceiling.model_copy(update=lowered)
    return job.model_copy(update=changes), replace(
        runtime, default_budget=defaults, shell_budget=with_shell, ceiling=ceiling
    )
