"""Recent runs as a table."""

from collections.abc import Sequence
from datetime import datetime

from rich.text import Text

from mullwork_server.terminal import outcome
from mullwork_server.terminal.console import open_console
from mullwork_server.terminal.outcome import Json
from mullwork_server.terminal.sanitize import sanitize_line

SHORT_ID = 8
_HEADINGS = ("run", "started", "strategy", "status", "verdict", "calls", "tokens", "cost", "task")
_FIGURES = ("calls", "tokens", "cost")
_NARROWEST = 100


def print_runs(runs: Sequence[Json]) -> None:
    """A line a run. On a terminal the ids are shortened, and the task is cut to fit."""
    console = open_console()
    rows = [[Text(heading, "dim") for heading in _HEADINGS]]
    rows += [_cells(run, SHORT_ID if console.is_terminal else None) for run in runs]
    widths = [max(cell.cell_len for cell in column) for column in zip(*rows, strict=True)]
    for row in rows:
        for heading, cell, width in zip(_HEADINGS[:-1], row, widths, strict=False):
            cell.align("right" if heading in _FIGURES else "left", width)
        line = Text("  ").join(row)
        if console.is_terminal:
            line.truncate(max(console.width, _NARROWEST), overflow="ellipsis")
        console.print(line)


def _cells(run: Json, id_length: int | None) -> list[Text]:
    usage, started = run["usage"], datetime.fromisoformat(run["created"]).astimezone()
    return [
        Text(run["run_id"][:id_length]),
        Text(f"{started:%b %d %H:%M}"),
        Text(sanitize_line(run["strategy"])),
        outcome.toned(run["status"]),
        outcome.toned(run["verdict"]),
        Text(f"{usage['calls']:,}"),
        Text(f"{outcome.tokens_of(usage):,}"),
        Text("-" if usage["usd"] is None else outcome.dollars(usage["usd"])),
        Text(sanitize_line(run["task"])),
    ]
