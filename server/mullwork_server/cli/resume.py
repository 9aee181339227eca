"""`mullwork resume`: go on with a run, and answer the calls that it waits on."""

from typing import Any

import anyio
import click

from mullwork.core.types.budget import Budget
from mullwork.core.types.errors import Refused
from mullwork.core.types.validation import validate
from mullwork_server.runs.service import Started, open_runs
from mullwork_server.runs.settings import Caller
from mullwork_server.services import open_services
from mullwork_server.terminal.arguments import JsonObject, run_id_for
from mullwork_server.terminal.exit_codes import ExitCode
from mullwork_server.terminal.following import follow

_BUDGET = JsonObject("calls=8,usd=0.05", pairs=True)


@click.command("resume")
@click.argument("run")
@click.option("--approve", metavar="CALL", multiple=True, help="A waiting call's id. Repeatable.")
@click.option("--refuse", metavar="CALL", multiple=True, help="The same, for a call not to make.")
@click.option("--budget", type=_BUDGET, metavar="LIMITS", help="Added to what is left.")
@click.option("--json", "as_json", is_flag=True, help="Print the whole result as JSON.")
def command(
    run: str,
    approve: tuple[str, ...],
    refuse: tuple[str, ...],
    budget: dict[str, Any] | None,
    as_json: bool,
) -> None:
    """Go on with a run that did not complete, and print its answer.

    RUN is an id, the start of one, or `last`. With no flags, a waiting run's calls are shown, and
    on a terminal you are asked about each. The exit codes are those of `mullwork run`.
    """
    if both := set(approve) & set(refuse):
        raise click.UsageError(f"{min(both)!r} is both approved and refused.")
    answers = dict.fromkeys(approve, True) | dict.fromkeys(refuse, False)
    more = validate(Budget, budget, "--budget", "limit") if budget else None
    raise click.exceptions.Exit(anyio.run(_resume, run, answers, more, as_json))


async def _resume(
    run: str, answers: dict[str, bool], budget: Budget | None, as_json: bool
) -> ExitCode:
    async with open_services() as services, open_runs(services) as runs:
        run_id = await run_id_for(runs, run)
        if answers or (await runs.summary(run_id, Caller())).status != "waiting":
            await runs.resume(run_id, Caller(), budget, approve=answers or None)
        elif budget:
            raise Refused("That run is waiting for approval: give --approve or --refuse as well.")
        return await follow(runs, Started(run_id, joined=False), as_json)
