"""What each caller has spent. It is kept apart from the runs, so that it outlasts them."""

import time
from typing import NamedTuple

from mullwork_server.store import rows
from mullwork_server.store.database import Transaction
from mullwork_server.store.rows import DAY, RunRow


class Totals(NamedTuple):
    usd: float
    tokens: int


def charge(tx: Transaction, row: RunRow, usd: float, tokens: int) -> None:
    """Record what the run has spent since it last ended, given what it has spent in all."""
    more = Totals(max(0, usd - row.charged_usd), max(0, tokens - row.charged_tokens))
    if any(more):
        sql = "INSERT INTO mullwork_spending VALUES (?, ?, ?, ?)"
        tx.execute(sql, row.caller, time.time(), *more)
        usd, tokens = row.charged_usd + more.usd, row.charged_tokens + more.tokens
        rows.update(tx, row.id, charged_usd=usd, charged_tokens=tokens)


def spent_and_held(tx: Transaction, caller: str, days: float) -> tuple[Totals, Totals]:
    """What ended runs have cost lately, and the most that live ones can add."""
    # One statement, so that a run which ends meanwhile is counted exactly once.
    found = tx.execute(
        "SELECT 0, SUM(usd), SUM(tokens) FROM mullwork_spending WHERE caller = ? AND at > ? "
        "UNION ALL SELECT 1, SUM(most_usd - charged_usd), SUM(most_tokens - charged_tokens) "
        "FROM mullwork_runs WHERE caller = ? AND status = 'running' ORDER BY 1",
        *(caller, time.time() - days * DAY, caller),
    )
    spent, held = (Totals(float(usd or 0), int(tokens or 0)) for _, usd, tokens in found)
    return spent, held
