"""A run's events, as they happen."""

import math
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from typing import Self

import anyio
from anyio.abc import ObjectReceiveStream

from mullwork.core.journal import Entry, Journal
from mullwork.core.result import Result
from mullwork.core.runner.run import Run
from mullwork.core.types.errors import background_tasks
from mullwork.library.events import AttemptEvent, Event, ResultEvent, event_of


class Stream:
    """The events of one run, for `async for`. The last is a `ResultEvent`."""

    def __init__(
        self, run: Run, entries: ObjectReceiveStream[Entry], ended: Sequence[Result]
    ) -> None:
        self._run = run
        self._entries = entries
        self._attempts: dict[str, AttemptEvent] = {}
        self._ended = ended
        self._is_exhausted = False

    @property
    def result(self) -> Result:
        """As things stand. After the block it is final, and has the cost of a cancelled run too."""
        return self._ended[0] if self._ended else self._run.result()

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Event:
        if self._is_exhausted:
            raise StopAsyncIteration
        async for entry in self._entries:
            event = event_of(entry, self._run.job)
            if isinstance(event, AttemptEvent):
                if self._attempts.get(event.id) == event:
                    continue
                self._attempts[event.id] = event
            if event:
                return event
        self._is_exhausted = True
        return ResultEvent(result=self.result)


@asynccontextmanager
async def open_stream(prepare: Callable[[Journal], Awaitable[Run]]) -> AsyncIterator[Stream]:
    # With no limit, since a slow reader must not use up the run's seconds.
    send, receive = anyio.create_memory_object_stream[Entry](math.inf)
    ended: list[Result] = []

    async def execute(run: Run) -> None:
        # Only `run.cancel` stops it, so that it cleans up and gives a result.
        with anyio.CancelScope(shield=True):
            ended.append(await run.execute())
        send.close()

    with send, receive:
        run = await prepare(Journal(watch=send.send_nowait))
        await run.validate()
        async with background_tasks() as tasks:
            tasks.start_soon(execute, run)
            try:
                yield Stream(run, receive, ended)
            finally:
                run.cancel()
