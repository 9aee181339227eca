"""Parallel branches, with their order of finishing journaled so that a resumed run repeats it."""

import math
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING, Any, Generic, Self, TypeVar

import anyio
from anyio.abc import TaskGroup

from mullwork.core.types.errors import BudgetExhausted

if TYPE_CHECKING:
    from mullwork.core.context import Context

T = TypeVar("T")
MOST_AT_ONCE = 32


class Pool(Generic[T]):
    """Start branches, and take their results as they finish. Leaving cancels the rest."""

    def __init__(self, ctx: "Context", group: TaskGroup, at_once: int, journaled: bool) -> None:
        self._ctx = ctx
        self._group = group
        self._at_once = at_once
        self._journaled = journaled
        self._waiting: dict[str, Callable[[], Awaitable[T]]] = {}
        self._running = 0
        self._refused: list[BudgetExhausted] = []
        self._send, self._receive = anyio.create_memory_object_stream[
            tuple[str, tuple[T] | Exception]
        ](math.inf)

    def __len__(self) -> int:
        """How many branches have not given their result yet."""
        return len(self._waiting) + self._running + len(self._refused)

    def start(self, work: Callable[["Context"], Awaitable[T]], *, alone: bool = False) -> None:
        """Queue `work`; it begins when a result is next awaited.

        `alone` promises that nothing else runs meanwhile, so it keeps tools with side effects.
        """
        branch = self._ctx._child(repeated=self._ctx._frame.repeated or not alone)
        self._waiting[branch.id] = lambda: work(branch)

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> T:
        if not self:
            raise StopAsyncIteration
        if not self._journaled:
            return await self._next_live(None)
        order_id = self._ctx._next_id()
        earlier = self._ctx._shared.journal.find(order_id)
        if earlier and earlier.response in self._waiting:
            # The others stay queued: the first run may have cancelled them after this result.
            return await self._waiting.pop(earlier.response)()
        return await self._next_live(order_id)

    async def _next_live(self, order_id: str | None) -> T:
        while True:
            while self._waiting and self._running < self._at_once:
                branch = next(iter(self._waiting))
                self._running += 1
                self._group.start_soon(self._run, branch, self._waiting.pop(branch))
            if not self._running:
                raise self._refused[0]
            branch, outcome = await self._receive.receive()
            self._running -= 1
            if isinstance(outcome, BudgetExhausted):
                self._refused.append(outcome)  # The others are paid for, so they may finish.
            elif isinstance(outcome, Exception):
                raise outcome
            else:
                if order_id:
                    self._ctx._shared.journal.record(order_id, "order", branch)
                return outcome[0]

    async def _run(self, branch: str, work: Callable[[], Awaitable[T]]) -> None:
        try:
            self._send.send_nowait((branch, (await work(),)))
        except Exception as error:
            self._send.send_nowait((branch, error))


@asynccontextmanager
async def open_pool(
    ctx: "Context", at_once: int = MOST_AT_ONCE, journaled: bool = True
) -> AsyncIterator[Pool[Any]]:
    failure: Exception | None = None
    group = anyio.create_task_group()
    pool = Pool[Any](ctx, group, at_once, journaled)
    with pool._send, pool._receive:
        async with group:
            try:
                yield pool
            except Exception as error:  # Raised below, so that no ExceptionGroup wraps it.
                failure = error
            if not isinstance(failure, BudgetExhausted):
                group.cancel_scope.cancel()
    if failure:
        raise failure
