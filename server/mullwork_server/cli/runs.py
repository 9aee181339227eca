"""`mullwork runs`: the latest runs."""

from typing import Any

import anyio
import click

from mullwork_server.runs.reading import MOST_LISTED
from mullwork_server.runs.service import open_runs
from mullwork_server.runs.settings import Caller
from mullwork_server.services import open_services
from mullwork_server.terminal.console import print_json
from mullwork_server.terminal.table import print_runs


@click.command("runs")
@click.option("--limit", type=click.IntRange(1, MOST_LISTED), default=20, show_default=True)
@click.option("--json", "as_json", is_flag=True, help="Print them as a JSON list.")
def command(limit: int, as_json: bool) -> None:
    """List recent runs, the newest first."""
    recent = anyio.run(_recent, limit)
    if as_json:
        print_json(recent)
    elif recent:
        print_runs(recent)
    else:
        click.echo('No runs yet. Try: mullwork run vote "Is 91 a prime?"', err=True)


async def _recent(limit: int) -> list[dict[str, Any]]:
    async with open_services() as services, open_runs(services) as runs:
        return [run.model_dump(mode="json") for run in await runs.recent(Caller(), limit)]
