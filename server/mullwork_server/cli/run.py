"""`mullwork run`: run one strategy to its end, and show its progress."""

import math
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from functools import partial
from typing import Any

import anyio
import click
from rich.console import Console, Group
from rich.live import Live
from rich.spinner import Spinner
from rich.text import Text

from mullwork.core.result import Result
from mullwork.core.types.errors import background_tasks
from mullwork_server.calls.arguments import call_from
from mullwork_server.runs.service import Runs, Started, open_runs
from mullwork_server.runs.settings import Caller
from mullwork_server.services import open_services
from mullwork_server.terminal.arguments import (
    JsonObject,
    name_and_value,
    read_file_or_stdin,
    run_id_for,
)
from mullwork_server.terminal.console import move_on_at_ctrl_c, open_console, print_json
from mullwork_server.terminal.exit_codes import ExitCode, exit_code_for
from mullwork_server.terminal.result import cost_line, print_result
from mullwork_server.terminal.sanitize import sanitize_line

_CHECK = JsonObject("""'{"required_fields": ["total"]}'""")
_BUDGET = JsonObject("calls=8,usd=0.05", pairs=True)
_ARGUMENTS = JsonObject("""'{"max_depth": 2}'""")

_LINES_IN_VIEW = 8
_REFRESH_SECONDS = 0.5


@click.command("run")
@click.argument("strategy")
@click.argument("task")
@click.option("--check", type=_CHECK, help="What a right answer must pass: JSON, or @file.")
@click.option("--holdout", type=_CHECK, help="A second check, which the model never sees.")
@click.option("--file", "files", metavar="GLOB", multiple=True, help="A file to read. Repeatable.")
@click.option("--edit", metavar="GLOB", multiple=True, help="A file to change. Repeatable.")
@click.option("--each", metavar="GLOB", help="Run once for each of these files.")
@click.option("--model", metavar="NAME", help="A profile, or a model at the default endpoint.")
@click.option("--tool", "tools", metavar="NAME", multiple=True, help="A tool or a server of tools.")
@click.option("--budget", type=_BUDGET, metavar="LIMITS", help="Such as calls=8,usd=0.05, or JSON.")
@click.option("--system", help="A system message.")
@click.option("--from-run", metavar="RUN", help="Follow up on a run: its id, a prefix, or `last`.")
@click.option("-o", "options", metavar="NAME=VALUE", multiple=True, help="Any other argument.")
@click.option("--args", "given", type=_ARGUMENTS, help="Any arguments: JSON, or @file. Flags win.")
@click.option("--json", "as_json", is_flag=True, help="Print the whole result as JSON.")
def command(
    strategy: str,
    task: str,
    options: tuple[str, ...],
    given: dict[str, Any] | None,
    as_json: bool,
    **flags: Any,
) -> None:
    """Run a strategy or a recipe on a task, and print its answer.

    A TASK of "-" is read from stdin. Progress and the verdict go to stderr. Ctrl-C cancels the
    run and prints the best answer so far.

    \b
    Exit codes: 0 answered, 1 error, 2 refused, 3 rejected answer,
    4 unfinished, 130 cancelled.
    """
    arguments = (given or {}) | dict(map(name_and_value, options))
    for name, value in flags.items():
        if value not in (None, ()):
            arguments[name] = list(value) if isinstance(value, tuple) else value
    arguments["task"] = read_file_or_stdin("-") if task == "-" else task
    raise click.exceptions.Exit(anyio.run(_run, strategy, arguments, as_json))


async def _run(strategy: str, arguments: dict[str, Any], as_json: bool) -> ExitCode:
    stderr = open_console(stderr=True)
    async with open_services() as services, open_runs(services) as runs:
        if isinstance(arguments.get("from_run"), str):
            arguments["from_run"] = await run_id_for(runs, arguments["from_run"])
        call = await call_from(services, runs, Caller(), strategy, arguments)
        result = await _watch(runs, await runs.start(call.job, Caller(), call.arguments), stderr)
        if as_json:
            print_json(result.model_dump(mode="json"))
        else:
            print_result(result, call.job.task.files, stderr)
    return ExitCode.CANCELLED if result.status == "running" else exit_code_for(result)


async def _watch(runs: Runs, started: Started, stderr: Console) -> Result:
    wait = partial(runs.wait, started.run_id, Caller())
    if started.joined:
        stderr.print("The same call is already running. Following it.")
    with move_on_at_ctrl_c():
        async with _progress(stderr, partial(wait, 0)) as on_progress:
            return await wait(math.inf, on_progress)
    # Ctrl-C was pressed. A run that we only joined belongs to another caller, so leave it running.
    return await (wait(0) if started.joined else runs.cancel(started.run_id, Caller()))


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
