"""Progress on stderr: a live view on a terminal, and plain lines anywhere else."""

from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager

import anyio
from rich.console import Console, Group
from rich.live import Live
from rich.spinner import Spinner
from rich.text import Text

from mullwork.core.result import Result
from mullwork_server.terminal.outcome import cost_line
from mullwork_server.terminal.sanitize import sanitize_line

_LINES_IN_VIEW = 8
_REFRESH_SECONDS = 0.5


@asynccontextmanager
async def progress_on(
    console: Console, so_far: Callable[[], Awaitable[Result]]
) -> AsyncIterator[Callable[[str], Awaitable[None]]]:
    """Gives the function to call with each line."""
    lines = deque[str](maxlen=_LINES_IN_VIEW)

    async def tell(line: str) -> None:
        if (line := sanitize_line(line)) and not (lines and lines[-1] == line):
            lines.append(line)
            if not console.is_interactive:
                console.print(line)

    async def keep_up(live: Live) -> None:
        spinner = Spinner("line" if console.options.ascii_only else "dots", style="blue")
        while True:
            result = await so_far()
            queued = f"; {result.detail}" if result.detail.startswith("queued") else ""
            spinner.update(text=Text(cost_line(result.usage.model_dump()) + queued))
            recent = (Text(line, "dim", no_wrap=True, overflow="ellipsis") for line in lines)
            live.update(Group(*recent, spinner))
            await anyio.sleep(_REFRESH_SECONDS)

    if not console.is_interactive:
        yield tell
        return
    with Live(console=console, transient=True, redirect_stdout=False) as live:
        async with anyio.create_task_group() as group:
            group.start_soon(keep_up, live)
            try:
                yield tell
            finally:
                group.cancel_scope.cancel()
