"""Sharing a batch's budget, so that no item can use up what the others need.

An item that has spent an equal share waits, and another takes its place. The shares grow when all
that are left wait. This only orders the work: the ledger alone refuses a request, so nothing is
kept from an item that no other needs, and a replay has nothing to repeat.
"""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import anyio

from mullwork.core.effects.attempt_log import AttemptLog
from mullwork.core.journal import Entry
from mullwork.core.ledger import Amount

ITEMS_AT_ONCE = 8
"""Few enough that a budget which runs out leaves most items finished or untouched."""
MAX_UNANSWERED = 100
"""If so many wait before they have even failed, the share is too small for the strategy."""


class FairShares:
    """One for a batch. At most `capacity` of its items may be under way."""

    capacity = 2_000

    def __init__(self, limits: Amount, items: int) -> None:
        self.slots = anyio.CapacityLimiter(ITEMS_AT_ONCE)
        self._limits = limits
        self._share = 1 / max(1, min(items, limits.calls))
        self._unfinished = items
        self._waiting: list[bool] = []
        """For each item that waits, whether it has failed."""
        self._entrance = anyio.Lock(fast_acquire=True)
        self._grown = anyio.Event()

    @asynccontextmanager
    async def item(self, attempts: AttemptLog) -> AsyncIterator["ItemShare"]:
        share = ItemShare(self, attempts)
        try:
            async with self._entrance:  # One at a time, so that those who have waited go first.
                await share.take_slot()
            yield share
        finally:
            share.leave_slot()
            self._unfinished -= 1
            self._grow_if_due()

    def allows(self, amount: Amount) -> bool:
        parts = ((getattr(amount, p), getattr(self._limits, p)) for p in ("calls", "tokens", "usd"))
        return self._share >= 1 or all(own <= limit * self._share + 1e-9 for own, limit in parts)

    async def wait_for_more(self, has_failed: bool) -> None:
        grown = self._grown
        self._waiting.append(has_failed)
        self._grow_if_due()
        try:
            await grown.wait()
        finally:
            if grown is self._grown:  # It was cancelled.
                self._waiting.remove(has_failed)

    def _grow_if_due(self) -> None:
        all_wait = 0 < len(self._waiting) >= min(self._unfinished, self.capacity)
        if all_wait or self._waiting.count(False) >= MAX_UNANSWERED:
            self._share *= 1.5
            self._grown.set()
            self._waiting, self._grown = [], anyio.Event()


class ItemShare:
    """What one item has spent, with its requests in flight."""

    def __init__(self, shares: FairShares, attempts: AttemptLog) -> None:
        self.attempts = attempts
        self._shares = shares
        self._spent = Amount()
        self._has_slot = False
        self._asking = anyio.Lock(fast_acquire=True)

    def charge(self, *entries: Entry) -> None:
        for entry in entries:
            self._spent += Amount.spent_on(entry)

    @asynccontextmanager
    async def spending(self, least: Amount) -> AsyncIterator[None]:
        """Wait until the item may make a request that costs at least this."""
        async with self._asking:
            while not self._shares.allows(self._spent + least):
                self.leave_slot()
                tried = self.attempts.attempts.values()
                await self._shares.wait_for_more(any(each.fell_short for each in tried))
            await self.take_slot()
            self._spent += least
        try:
            yield
        finally:
            self._spent -= least

    async def take_slot(self) -> None:
        if not self._has_slot:
            await self._shares.slots.acquire_on_behalf_of(self)
            self._has_slot = True

    def leave_slot(self) -> None:
        if self._has_slot:
            self._has_slot = False
            self._shares.slots.release_on_behalf_of(self)
