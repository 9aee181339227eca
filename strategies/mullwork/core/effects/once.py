"""Doing something once: on a resumed run its result comes from the journal."""

from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Any

import anyio.lowlevel

from mullwork.core.journal import Entry, Kind, digest

if TYPE_CHECKING:
    from mullwork.core.context import Context


def next_entry(
    ctx: "Context", kind: Kind, label: str, request: object
) -> tuple[Entry, Entry | None]:
    """The entry for the branch's next effect, and the latest one that was made for it before."""
    entry_id, hashed = ctx._next_id(), digest([kind, request])
    earlier = ctx._shared.journal.find(entry_id, hashed)
    entry = Entry(
        id=entry_id,
        kind=kind,
        digest=hashed,
        repeat=earlier.repeat + 1 if earlier else 0,
        label=label,
        state="started",
        started=ctx._shared.journal.now(),
    )
    return entry, earlier


async def perform(ctx: "Context", entry: Entry, work: Callable[[], Awaitable[Any]]) -> Any:
    """Run `work` within the run's time, with an entry before and after. It must return JSON."""
    journal = ctx._shared.journal
    with ctx._shared.ledger.in_time(ctx._frame.tier):
        journal.add(entry)
        await journal.save()
        try:
            await anyio.lowlevel.checkpoint_if_cancelled()
            response = await work()
        except BaseException:
            journal.end(entry, "dropped")
            raise
        journal.end(entry, "done", response)
    if entry.kind != "check":  # A check's result is stored with its attempt, a moment later.
        await journal.save()
    return response


async def once(
    ctx: "Context", kind: Kind, label: str, request: object, work: Callable[[], Awaitable[Any]]
) -> Any:
    """For an effect that is harmless to repeat if it was cut short."""
    entry, earlier = next_entry(ctx, kind, label, [label, request])
    if earlier and earlier.finished:
        return earlier.response
    return await perform(ctx, entry, work)
