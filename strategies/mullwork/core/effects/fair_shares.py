"""Sharing a batch's budget, so that no item can use up what the others need.

An item that has spent an equal share waits, and another takes its place. Only when every item under
way waits do the shares grow. This only orders the work: the ledger alone refuses a request, so
nothing is kept from an item that no other needs, and a replay has nothing to repeat.
"""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import anyio

from mullwork.core.journal import Entry
from mullwork.core.ledger import Amount

ITEMS_AT_ONCE = 8
"""Few enough that a budget which runs out leaves most items finished or untouched."""
MAX_WAITING = 100
"""If more need more than their share, it is the share that is too small."""


class FairShares:
    """One for a batch. At most `capacity` of its items may be under way."""

    capacity = ITEMS_AT_ONCE + MAX_WAITING

    def __init__(self, limits: Amount, items: int) -> None:
        self.slots = anyio.CapacityLimiter(ITEMS_AT_ONCE)
        self._limits = limits
        self._share = 1 / max(1, min(items, limits.calls))
        self._unfinished = items
        self._waiting = 0
        self._grown = anyio.Event()

    @asynccontextmanager
    async def item(self) -> AsyncIterator["ItemShare"]:
        share = ItemShare(self)
        try:
            await share.take_slot()
            yield share
        finally:
            share.leave_slot()
            self._unfinished -= 1
            self._grow_if_all_wait()

    def allows(self, amount: Amount) -> bool:
        parts = ((getattr(amount, p), getattr(self._limits, p)) for p in ("calls", "tokens", "usd"))
        return self._share >= 1 or all(own <= limit * self._share + 1e-9 for own, limit in parts)

    async def wait_for_more(self) -> None:
        grown = self._grown
        self._waiting += 1
        self._grow_if_all_wait()
        try:
            await grown.wait()
        finally:
            self._waiting -= grown is self._grown  # It was cancelled.

    def _grow_if_all_wait(self) -> None:
        if self._waiting and self._waiting >= min(self._unfinished, self.capacity):
            self._share *= 1.5
            self._grown.set()
            self._waiting, self._grown = 0, anyio.Event()


class ItemShare:
    """What one item has spent, with its requests in flight."""

    def __init__(self, shares: FairShares) -> None:
        self._shares = shares
        self._spent = Amount()
        self._has_slot = False
        self._asking = anyio.Lock(fast_acquire=True)

    def charge(self, *entries: Entry) -> None:
        for entry in entries:
            self._spent += Amount.of(entry.spend, calls=int(entry.kind == "model"))

    @asynccontextmanager
    async def spending(self, least: Amount) -> AsyncIterator[None]:
        """Wait until the item may make a request that costs at least this."""
        async with self._asking:
            while not self._shares.allows(self._spent + least):
                self.leave_slot()
                await self._shares.wait_for_more()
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
