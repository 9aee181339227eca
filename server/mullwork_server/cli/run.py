"""`mullwork run`: run one strategy to its end, and show its progress."""

from typing import Any

import anyio
import click

from mullwork_server.calls.arguments import call_from
from mullwork_server.config.workspaces import current_folder
from mullwork_server.runs.service import open_runs
from mullwork_server.runs.settings import Caller
from mullwork_server.services import open_services
from mullwork_server.terminal.arguments import (
    JsonObject,
    name_and_value,
    read_file_or_stdin,
    run_id_for,
)
from mullwork_server.terminal.exit_codes import ExitCode
from mullwork_server.terminal.following import follow

_CHECK = JsonObject("""'{"required_fields": ["total"]}'""")
_BUDGET = JsonObject("calls=8,usd=0.05", pairs=True)
_ARGUMENTS = JsonObject("""'{"max_depth": 2}'""")


@click.command("run")
@click.argument("strategy")
@click.argument("task")
@click.option("--check", type=_CHECK, help="What a right answer must pass: JSON, or @file.")
@click.option("--holdout", type=_CHECK, help="A second check, which the model never sees.")
@click.option("--file", "files", metavar="GLOB", multiple=True, help="A file to read. Repeatable.")
@click.option("--edit", metavar="GLOB", multiple=True, help="A file to change. Repeatable.")
@click.option("--each", metavar="GLOB", help="Run once for each of these files.")
@click.option("--rows", metavar="FILE", help="Run once for each row of this table.")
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
    4 unfinished, 5 waiting for approval, 130 cancelled.
    """
    arguments = (given or {}) | dict(map(name_and_value, options))
    for name, value in flags.items():
        if value not in (None, ()):
            arguments[name] = list(value) if isinstance(value, tuple) else value
    arguments["task"] = read_file_or_stdin("-") if task == "-" else task
    raise click.exceptions.Exit(anyio.run(_run, strategy, arguments, as_json))


async def _run(strategy: str, arguments: dict[str, Any], as_json: bool) -> ExitCode:
    async with open_services(session=current_folder()) as services, open_runs(services) as runs:
        if isinstance(arguments.get("from_run"), str):
            arguments["from_run"] = await run_id_for(runs, arguments["from_run"])
        call = await call_from(services, runs, Caller(), strategy, arguments)
        return await follow(runs, await runs.start(call.job, Caller(), call.arguments), as_json)
