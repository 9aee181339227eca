"""`mullwork runs`: a table of the latest runs."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

import anyio
import click
from rich.text import Text

from mullwork_server.runs.service import open_runs
from mullwork_server.runs.settings import Caller
from mullwork_server.runs.status import MAX_LISTED_RUNS
from mullwork_server.services import open_services
from mullwork_server.terminal.console import open_console, print_json
from mullwork_server.terminal.result import SHORT_ID_LENGTH, Json, coloured, dollars, total_tokens
from mullwork_server.terminal.sanitize import sanitize_line
from mullwork_server.terminal.table import table_lines

_HEADINGS = ("run", "started", "strategy", "status", "verdict", "calls", "tokens", "cost", "task")
_NUMERIC = ("calls", "tokens", "cost")
_MIN_WIDTH = 100


@click.command("runs")
@click.option("--limit", type=click.IntRange(1, MAX_LISTED_RUNS), default=20, show_default=True)
@click.option("--json", "as_json", is_flag=True, help="Print them as a JSON list.")
def command(limit: int, as_json: bool) -> None:
    """List recent runs, the newest first."""
    recent = anyio.run(_recent, limit)
    if as_json:
        print_json(recent)
    elif recent:
        _print_table(recent)
    else:
        click.echo('No runs yet. Try: mullwork run vote "Is 91 a prime?"', err=True)


async def _recent(limit: int) -> list[dict[str, Any]]:
    async with open_services() as services, open_runs(services) as runs:
        return [run.model_dump(mode="json") for run in await runs.recent(Caller(), limit)]


def _print_table(runs: Sequence[Json]) -> None:
    """One line for each run. On a terminal the ids are shortened, and the task is cut to fit."""
    console = open_console()
    rows = (_cells(run, SHORT_ID_LENGTH if console.is_terminal else None) for run in runs)
    for line in table_lines(_HEADINGS, rows, _NUMERIC):
        if console.is_terminal:
            line.truncate(max(console.width, _MIN_WIDTH), overflow="ellipsis")
        console.print(line)
    if any(run["usage"]["estimated"] for run in runs):
        click.echo(
            "~ is an estimate: the endpoint gave no count, or a request was cut short.", err=True
        )


def _cells(run: Json, id_length: int | None) -> list[Text]:
    usage, started = run["usage"], datetime.fromisoformat(run["created"]).astimezone()
    about = "~" * usage["estimated"]
    return [
        Text(run["run_id"][:id_length]),
        Text(f"{started:%b %d %H:%M}"),
        Text(sanitize_line(run["strategy"])),
        coloured(run["status"]),
        coloured(run["verdict"]),
        Text(f"{usage['calls']:,}"),
        Text(f"{about}{total_tokens(usage):,}"),
        Text("-" if usage["usd"] is None else about + dollars(usage["usd"])),
        Text(sanitize_line(run["task"])),
    ]
