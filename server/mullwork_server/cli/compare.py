"""`mullwork compare`: strategies side by side on the user's own cases."""

import signal
import sys
from collections.abc import Sequence
from functools import partial
from typing import Any, BinaryIO

import anyio
import click
from rich.console import Console

from mullwork.core.ledger import Amount
from mullwork.core.types.budget import Budget
from mullwork.core.types.errors import MullworkError
from mullwork.core.types.validation import validate
from mullwork_server.compare import spending
from mullwork_server.compare.cases import Cases, read_cases
from mullwork_server.compare.contenders import contenders_for
from mullwork_server.compare.progress import progress_on
from mullwork_server.compare.report import report_of
from mullwork_server.compare.running import Bookmarks, Comparison
from mullwork_server.compare.text import as_text
from mullwork_server.compare.trials import USUAL_CALLS, Planner
from mullwork_server.runs.service import open_runs
from mullwork_server.services import open_services
from mullwork_server.terminal.console import open_console, print_json
from mullwork_server.terminal.exits import Exit
from mullwork_server.terminal.flags import JsonObject
from mullwork_server.terminal.interrupt import move_on_at_ctrl_c


@click.command("compare")
@click.argument("cases", type=click.File("rb"))
@click.option(
    "-s",
    "--strategy",
    "specs",
    metavar="NAME",
    multiple=True,
    help='A strategy or recipe, with any options: "tree_search algorithm=tot". Repeatable.',
)
@click.option(
    "--budget",
    type=JsonObject("calls=8,usd=0.05", pairs=True),
    metavar="LIMITS",
    help=f"For each run, such as calls=8,usd=0.05. Default: calls={USUAL_CALLS}.",
)
@click.option("--model", metavar="NAME", help="A profile, or a model at the default endpoint.")
@click.option(
    "--parallel", type=click.IntRange(1, 200), default=4, show_default=True, help="Runs at a time."
)
@click.option("--fresh", is_flag=True, help="Run again what has been run before.")
@click.option("--dry-run", is_flag=True, help="Check the cases, and say the most they can cost.")
@click.option("-y", "--yes", is_flag=True, help="On a terminal, start without asking.")
@click.option("--json", "as_json", is_flag=True, help="Print the report as JSON.")
def command(cases: BinaryIO, **flags: Any) -> None:
    """Compare strategies on your own cases, beside one call and plain retry at the same budget.

    CASES has a JSON object a line: a tool's arguments, and optionally `id` and `expected`.
    After a stop, the same command goes on where it left off.

    \b
    Exit codes: 0 compared, 1 error, 2 refused,
    4 some cases were left out, 130 stopped.
    """
    read = read_cases(cases, getattr(cases, "name", "stdin"))
    raise click.exceptions.Exit(anyio.run(partial(_compare, read, **flags)))


async def _compare(
    cases: Cases,
    *,
    specs: Sequence[str],
    budget: dict[str, Any] | None,
    model: str | None,
    parallel: int,
    fresh: bool,
    dry_run: bool,
    yes: bool,
    as_json: bool,
) -> Exit:
    errors, limits = open_console(stderr=True), validate(Budget, budget or {}, "--budget", "limit")
    async with open_services() as services, open_runs(services) as runs:
        contenders = contenders_for(specs, cases.sound, services.runtime.strategies)
        trials = await Planner(services, runs, contenders, limits, model).plan(cases)
        bookmarks = Bookmarks(services.home / "compare")
        comparison = Comparison(trials, runs, bookmarks)
        if not fresh:
            await comparison.recall()
        errors.print(_announcement(comparison, len(cases.sound), len(contenders)))
        if dry_run:
            return Exit.ANSWERED
        if comparison.pending and not (yes or _agrees()):
            return Exit.CANCELLED
        bookmarks.expire(services.config.runs.keep_days)
        if fresh:
            bookmarks.forget(trials)
        if not await _finishes(comparison, parallel, errors):
            return Exit.CANCELLED
    report = report_of(comparison.outcomes)
    if as_json:
        print_json(report.model_dump(mode="json"))
    else:
        open_console().print(as_text(report))
    return Exit.UNFINISHED if report.left_out else Exit.ANSWERED


def _announcement(comparison: Comparison, cases: int, contenders: int) -> str:
    runs, pending = len(comparison.trials), comparison.pending
    plan = f"{cases:,} {'case' if cases == 1 else 'cases'}, {contenders} strategies: {runs:,} runs"
    if not pending:
        return f"{plan}, all done before, so nothing is spent. --fresh runs them again."
    done = f", {runs - len(pending):,} of them done before" if len(pending) < runs else ""
    most = sum((trial.most for trial in pending), Amount())
    return f"{plan}{done}.\nThis can spend at most {spending.in_words(most)}."


def _agrees() -> bool:
    if not (sys.stdin.isatty() and sys.stderr.isatty()):
        return True
    # The event loop's own handler would hold Ctrl-C back until Enter is pressed.
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        return click.confirm("Start?", default=True, err=True)
    except click.Abort:
        return False
    finally:
        signal.signal(signal.SIGINT, usual)


async def _finishes(comparison: Comparison, parallel: int, errors: Console) -> bool:
    total = len(comparison.trials)

    def say_what_is_kept() -> None:
        done = sum(outcome.solved is not None for outcome in comparison.outcomes)
        errors.print(f"Stopped with {done:,} of {total:,} runs done. To go on, run it again.")

    try:
        with move_on_at_ctrl_c(), progress_on(errors, len(comparison.outcomes), total) as tell:
            await comparison.run(parallel, tell)
            return True
    except MullworkError:
        say_what_is_kept()
        raise
    say_what_is_kept()
    return False
