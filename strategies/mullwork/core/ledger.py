"""The ledger: what a run has spent, and what it reserves before each request."""

import math
from collections.abc import AsyncIterator, Iterable, Iterator
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass
from enum import IntEnum

import anyio

from mullwork.core.journal import Entry, Journal
from mullwork.core.types.budget import PARTS, Budget
from mullwork.core.types.errors import BudgetExhausted
from mullwork.core.types.model import Model, Spend

MIN_REPLY_TOKENS = 32
"""A request is not worth sending if fewer tokens than this are left for its reply."""
WORK_TOKENS = REPLY_TOKENS = 1_000
"""Kept back for each reserved call, besides the task itself: the work so far, and a reply."""


class Tier(IntEnum):
    """Work may spend what is kept back for its own tier or a lower one."""

    WORK = 0
    WRAP_UP = 1
    HOLDOUT = 2


@dataclass(frozen=True)
class Amount:
    """A quantity of each part of a budget."""

    calls: float = 0
    tokens: float = 0
    usd: float = 0
    seconds: float = 0

    def __add__(self, other: "Amount") -> "Amount":
        return Amount(*(getattr(self, part) + getattr(other, part) for part in PARTS))

    def __sub__(self, other: "Amount") -> "Amount":
        return Amount(*(getattr(self, part) - getattr(other, part) for part in PARTS))

    @classmethod
    def allowed_by(cls, limits: Budget) -> "Amount":
        given = limits.model_dump(exclude_none=True)
        return cls(*(given.get(part, math.inf) for part in PARTS))

    @classmethod
    def of(cls, spend: Spend | None, calls: int) -> "Amount":
        if spend is None:
            return cls()
        return cls(calls, spend.input_tokens + spend.output_tokens, spend.usd or 0)

    @classmethod
    def spent_on(cls, entry: Entry) -> "Amount":
        return cls.of(entry.spend, calls=int(entry.kind == "model"))


def _total(amounts: Iterable[Amount]) -> Amount:
    return sum(amounts, Amount())


class Ledger:
    """Spending is read from the journal, so a resumed run starts with what it had spent."""

    def __init__(self, limits: Budget, journal: Journal) -> None:
        self.limits = Amount.allowed_by(limits)
        self._journal = journal
        self._spent = Amount()
        self._held: list[Amount] = []
        self._kept: list[tuple[Tier, Amount]] = []
        self._settled = anyio.Event()
        for entry in journal.entries:
            self.charge(entry)

    def charge(self, entry: Entry) -> None:
        self._spent += Amount.spent_on(entry)

    def left(self, tier: Tier) -> Amount:
        """What is not spent or kept back. Requests in flight are not counted."""
        room = self.limits - self._spent - Amount(seconds=self._journal.now())
        # Strategies that nest share one wrap-up. Each answer needs its own holdout's calls.
        wrap_ups = [amount for kept, amount in self._kept if kept == Tier.WRAP_UP > tier]
        holdouts = [amount for kept, amount in self._kept if kept == Tier.HOLDOUT > tier]
        further = Amount(calls=_total(holdouts[1:]).calls)
        return room - _total([*wrap_ups[:1], *holdouts[:1], further])

    @contextmanager
    def keep_back(self, tier: Tier, calls: int, tokens: int, usd: float) -> Iterator[None]:
        """Keep this much from lower tiers, but never so much that they cannot begin."""
        limits = self.limits
        seconds = limits.seconds * (0.15 if calls else 0.1) if limits.seconds < math.inf else 0
        amount = Amount(
            calls, min(tokens, limits.tokens * 0.4), min(usd, limits.usd * 0.4), seconds
        )
        self._kept.append((tier, amount))
        try:
            yield
        finally:
            self._kept.remove((tier, amount))

    @contextmanager
    def in_time(self, tier: Tier) -> Iterator[None]:
        seconds = self.left(tier).seconds
        if seconds > 0:
            with anyio.move_on_after(seconds):
                yield
                return
        raise BudgetExhausted("seconds")

    def afford(self, tier: Tier, amount: Amount) -> None:
        """For what is not a chat request, and so has no reply to cap."""
        room = self.left(tier) - _total(self._held)
        for part in ("tokens", "usd"):
            if getattr(amount, part) > getattr(room, part):
                raise BudgetExhausted(part)

    @asynccontextmanager
    async def reserve(
        self, tier: Tier, model: Model, input_tokens: int
    ) -> AsyncIterator[tuple[Spend, str | None]]:
        """Hold the most that a request can cost. Also gives the part that shortened its reply.

        A request that does not fit waits for those in flight, which mostly cost less than they
        hold. Only when there are none is its reply capped to what is left.
        """
        while True:
            cap, limited_by = _fit(self.left(tier) - _total(self._held), model, input_tokens)
            if limited_by is None or not self._held:
                break
            await self._settled.wait()
        if limited_by and cap < MIN_REPLY_TOKENS:
            raise BudgetExhausted(limited_by)
        usd = model.price(input_tokens, cap)
        reserved = Spend(input_tokens=input_tokens, output_tokens=cap, usd=usd, estimated=True)
        held = Amount.of(reserved, calls=1)
        self._held.append(held)
        try:
            yield reserved, limited_by
        finally:
            self._held.remove(held)
            self._settled.set()
            self._settled = anyio.Event()


def _fit(room: Amount, model: Model, input_tokens: int) -> tuple[int, str | None]:
    """The longest reply that fits in `room`, and the part that makes it shorter than usual."""
    if room.calls < 1:
        return 0, "calls"
    cap, limited_by = model.max_output_tokens, None
    if input_tokens + cap > room.tokens:
        cap, limited_by = max(0, int(room.tokens - input_tokens)), "tokens"
    full_usd = model.price(input_tokens, cap)
    if cap and full_usd and full_usd > room.usd:
        input_usd = model.price(input_tokens, 0) or 0
        share = (room.usd - input_usd) / (full_usd - input_usd) if input_usd < room.usd else 0
        cap, limited_by = int(cap * share), "usd"
    return cap, limited_by
