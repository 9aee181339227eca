"""How many requests may be at one endpoint at once."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

import anyio

_REGAINED_PER_REPLY = 0.5


@dataclass
class Turn:
    status: int = 0


class Throttle:
    """Halves on a 429, and climbs back as requests succeed."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._allowed = float(limit)
        self._cuts = 0
        self._slots = anyio.CapacityLimiter(limit)

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[Turn]:
        """Wait for a slot. The caller sets the turn's status."""
        async with self._slots:
            turn, cuts = Turn(), self._cuts
            yield turn
            # Requests that were sent before the last cut say nothing about the new limit.
            if turn.status == 429 and cuts == self._cuts:
                self._cuts += 1
                self._allowed = max(1.0, self._allowed / 2)
            elif turn.status == 200:
                self._allowed = min(self._limit, self._allowed + _REGAINED_PER_REPLY)
            self._slots.total_tokens = int(self._allowed)
