"""Waiting for a run, here or in another process, and telling the caller how it goes."""

from collections.abc import Awaitable, Callable, Sequence

import anyio

from mullwork_server.runs import recovery
from mullwork_server.runs.host import TICK_SECONDS, Host
from mullwork_server.runs.upkeep import Upkeep
from mullwork_server.store import entries, rows
from mullwork_server.store.entries import Line
from mullwork_server.store.protocol import Transaction

OnProgress = Callable[[str], Awaitable[None]]
LINES_A_TICK = 2
_LINES_AT_FIRST = 8
"""So that a quick run is not told by its last lines alone."""
_MOST_LOOKS_A_SECOND = 200
"""For all who wait on other processes' runs, so that many of them do not swamp the store."""


class _Progress:
    def __init__(self, on_progress: OnProgress) -> None:
        self.place = -1
        """That of the last line that it has been given."""
        self._on_progress = on_progress
        self._allowed = _LINES_AT_FIRST

    async def tell(self, lines: Sequence[Line]) -> None:
        """Pass on all that the strategy said, and the latest few of the other lines."""
        fresh = [line for line in lines if line.place > self.place]
        chosen = [line.place for line in fresh if not line.said][-self._allowed :]
        self._allowed = max(LINES_A_TICK, self._allowed - len(chosen))
        for line in fresh:
            if line.said or line.place in chosen:
                await self._on_progress(line.text)
            self.place = line.place


class Followers:
    def __init__(self, host: Host, upkeep: Upkeep) -> None:
        self._host = host
        self._upkeep = upkeep
        self._looking = 0

    async def follow(
        self, run_id: str, seconds: float, on_progress: OnProgress | None = None
    ) -> None:
        """Return when the run has ended, or after `seconds`."""
        deadline = anyio.current_time() + seconds
        progress = _Progress(on_progress) if on_progress else None
        pause = TICK_SECONDS / 16
        while await self._is_going(run_id, progress):
            left = deadline - anyio.current_time()
            if left <= 0:
                return
            pause = min(2 * pause, TICK_SECONDS)
            if live := self._host.get(run_id):
                with anyio.move_on_after(min(left, pause) if progress else left):
                    await live.ended.wait()
                continue
            self._looking += 1
            try:
                await anyio.sleep(min(left, max(pause, self._looking / _MOST_LOOKS_A_SECOND)))
            finally:
                self._looking -= 1

    async def _is_going(self, run_id: str, progress: _Progress | None) -> bool:
        if live := self._host.get(run_id):
            going, lines = not live.ended.is_set(), live.lines
        else:
            after = progress.place if progress else None
            going, orphaned, lines = await self._host.store.read(_look, run_id, after)
            if orphaned:
                going = await self._upkeep.recover(run_id)
        if progress:
            await progress.tell(lines)
        return going


def _look(tx: Transaction, run_id: str, after: int | None) -> tuple[bool, bool, list[Line]]:
    going = rows.get(tx, run_id).status == "running"
    orphaned = going and bool(recovery.orphans(tx, run_id))
    return going, orphaned, [] if after is None else entries.lines_after(tx, run_id, after)
