"""`mullwork trace`: what a run did."""

from pathlib import Path
from typing import Any

import anyio
import click

from mullwork.core.types.errors import MullworkError
from mullwork_server.runs.service import open_runs
from mullwork_server.runs.settings import Caller
from mullwork_server.services import open_services
from mullwork_server.terminal.arguments import run_id_for
from mullwork_server.terminal.console import print_json
from mullwork_server.terminal.result import SHORT_ID_LENGTH
from mullwork_server.terminal.tree import print_trace
from mullwork_server.viewer import page


@click.command("trace")
@click.argument("run")
@click.option("--json", "as_json", is_flag=True, help="Print the whole trace as JSON.")
@click.option("--html", is_flag=True, help="Write the viewer to a file, and print its path.")
@click.option("--output", metavar="FILE", help='Where to write it; "-" is stdout. Implies --html.')
def command(run: str, as_json: bool, html: bool, output: str | None) -> None:
    """Show what a run tried, and why each branch lost.

    RUN is an id, the start of one, or `last`.
    """
    if as_json and (html or output):
        raise click.UsageError("Choose --json or --html, not both.")
    trace = anyio.run(_trace, run)
    if as_json:
        print_json(trace)
    elif output == "-":
        click.echo(page(trace).encode(), nl=False)
    elif html or output:
        click.echo(_write_page(trace, Path(output or ".").expanduser()))
    else:
        print_trace(trace)


async def _trace(run: str) -> dict[str, Any]:
    async with open_services() as services, open_runs(services) as runs:
        return await runs.trace(await run_id_for(runs, run), Caller())


def _write_page(trace: dict[str, Any], path: Path) -> Path:
    try:
        if path.is_dir():
            path /= f"mullwork-{trace['run_id'][:SHORT_ID_LENGTH]}.html"
        path.write_bytes(page(trace).encode())
    except OSError as error:
        raise MullworkError(
            f"{path} cannot be written: {error.strerror}. Name another place with --output."
        ) from None
    return path.absolute()
