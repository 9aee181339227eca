"""`mullwork stats`: the track record by which `tree_search` chooses models and moves."""

from typing import Any

import anyio
import click
from rich.text import Text

from mullwork_server.runs.service import open_runs
from mullwork_server.runs.settings import Caller
from mullwork_server.services import open_services
from mullwork_server.terminal.console import open_console, print_json
from mullwork_server.terminal.result import Json, dollars
from mullwork_server.terminal.sanitize import sanitize_line
from mullwork_server.terminal.table import table_lines

_MOVES = {"first": "first tries", "retry": "retries", "repair": "repairs"}
_HEADINGS = ("job", "model", "attempts", "passes", "cost", "for a pass", *_MOVES.values())


@click.command("stats")
@click.option("--caller", metavar="NAME", default="", help="An HTTP token's name, for its record.")
@click.option("--reset", is_flag=True, help="Forget the record. The runs are kept.")
@click.option("--json", "as_json", is_flag=True, help="Print it as a JSON list.")
def command(caller: str, reset: bool, as_json: bool) -> None:
    """Show attempts, passes and the cost of a pass, by model and kind of job."""
    rows = anyio.run(_stats, Caller(caller), reset)
    if as_json:
        print_json(rows)
    elif rows:
        console = open_console()
        for line in table_lines(_HEADINGS, map(_cells, rows), numeric=_HEADINGS[2:]):
            console.print(line)
    elif not reset:
        click.echo("No attempts are on record. `tree_search` with a check adds its own.", err=True)


async def _stats(caller: Caller, reset: bool) -> list[dict[str, Any]]:
    async with open_services() as services, open_runs(services) as runs:
        if reset:
            forgot = await runs.reset_stats(caller)
            click.echo(
                "The record is reset." if forgot else "There was no record to reset.", err=True
            )
        return await runs.stats(caller)


def _cells(row: Json) -> list[Text]:
    def cost(usd: float | None, tokens: int | None) -> str:
        return "-" if tokens is None else dollars(usd) if usd else f"{tokens:,} tokens"

    moves = (row["moves"].get(move) for move in _MOVES)
    cells = [
        row["kind"],
        sanitize_line(row["model"]),
        f"{row['attempts']:,}"
        + (f" (+{row['cut_short']:,} cut short)" if row["cut_short"] else ""),
        f"{row['passes']:,}",
        cost(row["usd"], row["tokens"]),
        cost(row["usd_per_pass"], row["tokens_per_pass"]),
        *(f"{each['passes']:,}/{each['attempts']:,}" if each else "-" for each in moves),
    ]
    return list(map(Text, cells))
