"""One run, on an engine of its own."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path
from typing import Any

import anyio
from anyio.from_thread import start_blocking_portal

from mullwork.core.result import Result
from mullwork.library.conversation import conversation_of
from mullwork.library.engine import AnyStrategy, Engine
from mullwork.library.streaming import Stream


async def run(
    using: AnyStrategy, task: str, /, *, workspace: str | Path | None = None, **arguments: Any
) -> Result:
    """Run one strategy, by default on the environment's model. See `Engine.prepare`."""
    async with _engine(workspace, arguments.get("from_run")) as engine:
        return await engine.run(using, task, **arguments)


@asynccontextmanager
async def stream(
    using: AnyStrategy, task: str, /, *, workspace: str | Path | None = None, **arguments: Any
) -> AsyncIterator[Stream]:
    """`run`, with its events as they happen. See `Engine.stream`."""
    async with (
        _engine(workspace, arguments.get("from_run")) as engine,
        engine.stream(using, task, **arguments) as events,
    ):
        yield events


def run_sync(using: AnyStrategy, task: str, /, **arguments: Any) -> Result:
    """`run`, for code that is not async. If an event loop is running, it uses another thread."""
    work = partial(run, using, task, **arguments)
    if not _loop_is_running():
        return anyio.run(work)
    # Leaving the portal on an error, such as a notebook's interrupt, cancels the run and waits.
    with start_blocking_portal() as portal:
        return portal.call(work)


def _loop_is_running() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True


def _engine(workspace: str | Path | None, from_run: Result | None) -> Engine:
    if workspace is None:
        workspace = "." if from_run is None else conversation_of(from_run).workspace
    return Engine(workspace=workspace)
