"""`mullwork export`: a batch's results as a table."""

import anyio
import click

from mullwork.core.result import Result
from mullwork.library import export
from mullwork_server.runs.service import open_runs
from mullwork_server.runs.settings import Caller
from mullwork_server.services import open_services
from mullwork_server.terminal.arguments import run_id_for
from mullwork_server.terminal.sanitize import sanitize_line


@click.command("export")
@click.argument("run")
@click.argument("file")
@click.option("--force", is_flag=True, help="Replace the file if it exists.")
def command(run: str, file: str, force: bool) -> None:
    """Write a run with `rows` or `each` as a table.

    RUN is an id, the start of one, or `last`. FILE ends in .csv, .xlsx or .jsonl.
    """
    result = anyio.run(_load, run)
    click.echo(export(result, file, overwrite=force))
    unfinished = "" if result.status == "completed" else f"The run is {result.status}: "
    click.echo(sanitize_line(unfinished + result.detail), err=True)


async def _load(run: str) -> Result:
    async with open_services() as services, open_runs(services) as runs:
        return await runs.wait(await run_id_for(runs, run), Caller(), 0)
