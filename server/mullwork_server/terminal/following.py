"""Following a run from the terminal: its progress, its approvals, and Ctrl-C."""

import math
import signal
import sys
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from functools import partial

import anyio
import click
from rich.console import Console, Group
from rich.live import Live
from rich.spinner import Spinner
from rich.text import Text

from mullwork.core.result import Result
from mullwork.core.types.errors import background_tasks
from mullwork_server.runs.service import Runs, Started
from mullwork_server.runs.settings import Caller
from mullwork_server.terminal.console import (
    move_on_at_ctrl_c,
    open_console,
    print_json,
    sigint_handler,
)
from mullwork_server.terminal.exit_codes import ExitCode, exit_code_for
from mullwork_server.terminal.result import call_text, cost_line, print_result
from mullwork_server.terminal.sanitize import sanitize_line

_LINES_IN_VIEW = 8
_REFRESH_SECONDS = 0.5


async def follow(runs: Runs, started: Started, as_json: bool) -> ExitCode:
    """Wait for the run, ask for its approvals if a person is there, and print its result."""
    stderr = open_console(stderr=True)
    if started.joined:
        stderr.print("The same call is already running. Following it.")
    result = await _watch(runs, started, stderr)
    while result.status == "waiting" and (answers := _ask(result, stderr)):
        await runs.resume(started.run_id, Caller(), approve=answers)
        result = await _watch(runs, started._replace(joined=False), stderr)
    if as_json:
        print_json(result.model_dump(mode="json"))
    else:
        print_result(result, await runs.files_of(started.run_id, Caller()), stderr)
    return ExitCode.CANCELLED if result.status == "running" else exit_code_for(result)


async def _watch(runs: Runs, started: Started, stderr: Console) -> Result:
    wait = partial(runs.wait, started.run_id, Caller())
    with move_on_at_ctrl_c():
        async with _progress(stderr, partial(wait, 0)) as on_progress:
            return await wait(math.inf, on_progress)
    # Ctrl-C was pressed. A run that we only joined belongs to another caller, so leave it running.
    return await (wait(0) if started.joined else runs.cancel(started.run_id, Caller()))


def _ask(waiting: Result, stderr: Console) -> dict[str, bool]:
    """An answer for each call. None at all with no terminal, or at Ctrl-C."""
    if not (sys.stdin.isatty() and sys.stderr.isatty()):
        return {}
    answers = {}
    # The event loop's own handler would hold Ctrl-C back until Enter is pressed.
    try:
        with sigint_handler(signal.default_int_handler):
            for call in waiting.data["waiting"]:
                stderr.print(call_text(call))
                answers[call["id"]] = click.confirm("Allow this call?", default=None, err=True)
    except (click.Abort, KeyboardInterrupt):
        stderr.print()
        return {}
    return answers


@asynccontextmanager
async def _progress(
    console: Console, so_far: Callable[[], Awaitable[Result]]
) -> AsyncIterator[Callable[[str], Awaitable[None]]]:
    """A live view on a terminal, and plain lines anywhere else. Yields the callback for a line."""
    lines = deque[str](maxlen=_LINES_IN_VIEW)

    async def on_progress(line: str) -> None:
        if (line := sanitize_line(line)) and not (lines and lines[-1] == line):
            lines.append(line)
            if not console.is_interactive:
                console.print(line)

    async def refresh(live: Live) -> None:
        spinner = Spinner("line" if console.options.ascii_only else "dots", style="blue")
        while True:
            result = await so_far()
            queued = f"; {result.detail}" if result.detail.startswith("queued") else ""
            spinner.update(text=Text(cost_line(result.usage.model_dump()) + queued))
            recent = (Text(line, "dim", no_wrap=True, overflow="ellipsis") for line in lines)
            live.update(Group(*recent, spinner))
            await anyio.sleep(_REFRESH_SECONDS)

    if not console.is_interactive:
        yield on_progress
        return
    with Live(console=console, transient=True, redirect_stdout=False) as live:
        async with background_tasks() as group:
            group.start_soon(refresh, live)
            yield on_progress
