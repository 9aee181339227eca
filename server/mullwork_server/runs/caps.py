"""A caller's spending cap. A live run holds all that it may spend, so none can pass it."""

from collections.abc import Sequence
from dataclasses import replace

from mullwork.core.journal import Entry
from mullwork.core.ledger import MIN_REPLY_TOKENS, Amount
from mullwork.core.registry import Runtime
from mullwork.core.runner.run import limits_of
from mullwork.core.types.budget import Budget
from mullwork.core.types.errors import Refused
from mullwork.core.types.job import Job
from mullwork.core.types.messages import user
from mullwork.core.types.model import Request, estimate_input
from mullwork_server.runs.settings import Caller
from mullwork_server.store import rows, spending
from mullwork_server.store.protocol import Transaction
from mullwork_server.store.rows import Row


def priced(entries: Sequence[Entry]) -> float:
    """What the requests with a known price have cost."""
    return sum(entry.spend.usd or 0 for entry in entries if entry.spend)


def least_for(job: Job, runtime: Runtime) -> Amount:
    """With less than this, a run could not send one request."""
    prompt = estimate_input(Request(messages=(user(job.task.text),)))
    try:
        usd = runtime.models.get(job.model).price(prompt, MIN_REPLY_TOKENS)
    except Refused:  # Its options name the models.
        usd = None
    return Amount(tokens=prompt + MIN_REPLY_TOKENS, usd=usd or 0)


def allot(
    tx: Transaction, row: Row, caller: Caller, limits: Budget, least: Amount, days: float
) -> Row:
    """Hold what the run may spend: its limits, or what the cap leaves.

    The run must hold nothing yet, and the transaction must have taken its turn.
    """
    if caller.usd is None and caller.tokens is None:
        return row
    most: dict[str, float] = {}
    spent, held = spending.spent_and_held(tx, caller.name, days)
    for part in ("usd", "tokens"):
        cap = getattr(caller, part)
        if cap is None:
            continue
        used, promised = getattr(spent, part), getattr(held, part)
        left = max(0, round(cap - used - promised, 10))
        if left < getattr(least, part):
            raise Refused(_too_little(part, cap, days, used, promised))
        charged, wanted = getattr(row, f"charged_{part}"), getattr(limits, part)
        most[f"most_{part}"] = (
            charged + left if wanted is None else max(charged, min(wanted, charged + left))
        )
    rows.update(tx, row.id, **most)
    return rows.get(tx, row.id)


def _too_little(part: str, cap: float, days: float, used: float, promised: float) -> str:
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


def within(job: Job, runtime: Runtime, most: Budget) -> tuple[Job, Runtime]:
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
    ceiling = runtime.ceiling.model_copy(update=lowered)
    return job.model_copy(update=changes), replace(
        runtime, default_budget=defaults, ceiling=ceiling
    )
