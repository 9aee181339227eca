"""Who may run when: a few checks together, or one measurement alone."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

import anyio


class Turns:
    def __init__(self, parallel: int) -> None:
        self._parallel = parallel
        self._slots = anyio.Semaphore(parallel)
        # Everyone queues at the door, so a stream of checks cannot starve a measurement.
        self._door = anyio.Lock()

    @asynccontextmanager
    async def shared(self) -> AsyncIterator[None]:
        async with self._holding(1):
            yield

    @asynccontextmanager
    async def alone(self) -> AsyncIterator[None]:
        async with self._holding(self._parallel):
            yield

    @asynccontextmanager
    async def _holding(self, slots: int) -> AsyncIterator[None]:
        async with AsyncExitStack() as held:
            async with self._door:
                for _ in range(slots):
                    await held.enter_async_context(self._slots)
            yield
