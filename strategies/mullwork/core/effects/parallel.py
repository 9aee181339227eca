"""Parallel branches, with their order of finishing journaled so that a resumed run repeats it."""

from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from contextlib import asynccontextmanager
from functools import partial
from typing import Any, Generic, Self, TypeVar

import anyio
from anyio.abc import TaskGroup

from mullwork.core.approval import withdraw
from mullwork.core.effects.branch import Branch
from mullwork.core.types.errors import AwaitingApproval, Suspend, background_tasks, ungrouped

T = TypeVar("T")
R = TypeVar("R")
MAX_AT_ONCE = 32


class Pool(Generic[T]):
    """Start branches, and take their results as they finish. Leaving cancels the rest."""

    def __init__(
        self,
        parent: Branch,
        wrap: Callable[[Branch], Any],
        group: TaskGroup,
        at_once: int,
        journaled: bool,
        awaiting_approval: list[str],
    ) -> None:
        self._parent = parent
        self._wrap = wrap
        self._group = group
        self._at_once = at_once
        self._journaled = journaled
        self._waiting: dict[str, Callable[[], Awaitable[T]]] = {}
        self._running = 0
        self._suspended: list[Suspend] = []
        self._awaiting_approval = awaiting_approval
        self._finished = deque[tuple[str, tuple[T] | Exception | Suspend]]()
        self._ready = anyio.Semaphore(0)

    def __len__(self) -> int:
        """How many branches have not given their result yet."""
        return len(self._waiting) + self._running + len(self._suspended)

    def start(self, work: Callable[[Any], Awaitable[T]], *, alone: bool = False) -> None:
        """Queue `work`, which gets its branch's context. It begins when a result is next awaited.

        `alone` promises that nothing else runs meanwhile, so it keeps tools with side effects,
        and its edits stay in the working copy.
        """
        config = self._parent.config
        copy = config.copy if alone else config.forked()
        branch = self._parent.child(repeated=config.repeated or not alone, copy=copy)
        self._waiting[branch.id] = lambda: work(self._wrap(branch))

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> T:
        if not self:
            raise StopAsyncIteration
        if not self._journaled:
            return await self._next_live(None)
        order_id = self._parent.next_id()
        earlier = self._parent.run.journal.find(order_id)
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
                # Approval comes first, or the reserve would go on an answer without the call.
                raise max(self._suspended, key=lambda stop: isinstance(stop, AwaitingApproval))
            await self._ready.acquire()
            branch, outcome = self._finished.popleft()
            self._running -= 1
            if isinstance(outcome, Suspend):
                self._suspended.append(outcome)  # The others are paid for, so they may finish.
            elif isinstance(outcome, Exception):
                raise outcome
            else:
                if order_id:
                    self._parent.run.journal.record(order_id, "order", branch)
                return outcome[0]

    async def _run(self, branch: str, work: Callable[[], Awaitable[T]]) -> None:
        try:
            with ungrouped():
                self._finished.append((branch, (await work(),)))
        except (Exception, Suspend) as error:
            if isinstance(error, AwaitingApproval):
                self._awaiting_approval.append(branch)
            self._finished.append((branch, error))
        self._ready.release()


@asynccontextmanager
async def open_pool(
    parent: Branch,
    wrap: Callable[[Branch], Any],
    at_once: int = MAX_AT_ONCE,
    journaled: bool = True,
) -> AsyncIterator[Pool[Any]]:
    """`wrap` turns each new branch into what its work is given."""
    awaiting_approval: list[str] = []
    try:
        async with background_tasks(Suspend) as group:
            yield Pool[Any](parent, wrap, group, at_once, journaled, awaiting_approval)
    except AwaitingApproval:
        awaiting_approval.clear()
        raise
    finally:  # The strategy goes on without these branches, so nobody need approve their calls.
        withdraw(parent.run.journal, awaiting_approval)


async def map_branches(
    parent: Branch,
    work: Callable[[Branch, T], Awaitable[R]],
    items: Iterable[T],
    at_once: int = MAX_AT_ONCE,
) -> list[R]:
    """The results are in the items' order, so the order of finishing need not be journaled."""
    results: dict[int, R] = {}

    async def keep(index: int, item: T, branch: Branch) -> None:
        results[index] = await work(branch, item)

    async with open_pool(parent, lambda branch: branch, at_once, journaled=False) as pool:
        for index, item in enumerate(items):
            pool.start(partial(keep, index, item))
        async for _ in pool:
            pass
    return [results[index] for index in sorted(results)]
