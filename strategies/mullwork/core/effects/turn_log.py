"""The requests of one model's turn, and the share of the budget that they may take."""

import math
from collections.abc import Iterator
from contextlib import contextmanager

import anyio

from mullwork.core.journal import Entry, Journal
from mullwork.core.ledger import Amount
from mullwork.core.types.budget import PARTS
from mullwork.core.types.errors import BudgetExhausted


class ShareSpent(BudgetExhausted):
    """It ends the turn as the budget's end would, but the run goes on."""


class TurnLog:
    """It holds replayed requests too, so that a resumed turn ends where it would have."""

    def __init__(self, journal: Journal, share: Amount | None) -> None:
        self.journal = journal
        self.entries: list[Entry] = []
        self.last_model: str | None = None
        """The last that was sent a request."""
        self._share = share
        self._began = journal.now()

    @property
    def seconds(self) -> float:
        return self.journal.now() - self._began

    @contextmanager
    def request(self, model: str | None, is_limited: bool) -> Iterator[None]:
        """Around each request that is sent. A turn always gets its first."""
        self.last_model, seconds = model, math.inf
        if self._share and is_limited:
            spent = (Amount.of(entry.spend, calls=1) for entry in self.entries)
            left = self._share - sum(spent, Amount(seconds=self.seconds))
            for part in PARTS if self.entries else ():
                if getattr(left, part) <= 0:
                    raise ShareSpent(part)
            seconds = left.seconds
        with anyio.move_on_after(seconds):
            yield
            return
        raise ShareSpent("seconds")
