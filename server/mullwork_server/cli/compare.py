"""`mullwork compare`: strategies side by side on the user's own cases."""

import math
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from functools import partial
from itertools import count
from typing import Any, BinaryIO

import anyio
import click
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

from mullwork.core.ledger import Amount
from mullwork.core.text import one_line
from mullwork.core.types.budget import Budget
from mullwork.core.types.errors import MullworkError
from mullwork.core.types.validation import validate
from mullwork_server.compare.cases import CaseFile, read_cases
from mullwork_server.compare.comparison import Comparison, RunIndex
from mullwork_server.compare.contenders import baseline_model, contenders_for
from mullwork_server.compare.outcomes import TrialOutcome
from mullwork_server.compare.report import as_text, report_of
from mullwork_server.compare.trials import DEFAULT_CALLS, TrialPlanner
from mullwork_server.runs.service import open_runs
from mullwork_server.services import open_services
from mullwork_server.terminal.arguments import JsonObject
from mullwork_server.terminal.console import (
    move_on_at_ctrl_c,
    open_console,
    print_json,
    sigint_handler,
)
from mullwork_server.terminal.exit_codes import ExitCode
from mullwork_server.terminal.result import SHORT_ID_LENGTH
from mullwork_server.terminal.sanitize import sanitize

_OUTCOME_LABELS = {True: "solved", False: "not solved", None: "failed"}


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
@click.option("--task", help="One task for all cases, about the columns of each.")
@click.option(
    "--args",
    "shared",
    type=JsonObject("""'{"check": {"format": "json"}, "tolerance": 0.01}'"""),
    help="What a case has unless it says otherwise: JSON, or @file.",
)
@click.option("--sheet", default="", help="The sheet, if the workbook has several.")
@click.option(
    "--budget",
    type=JsonObject("calls=8,usd=0.05", pairs=True),
    metavar="LIMITS",
    help=f"For each run, such as calls=8,usd=0.05. Default: calls={DEFAULT_CALLS}.",
)
@click.option(
    "--model",
    "models",
    metavar="NAME",
    multiple=True,
    help="A profile, or a model at the default endpoint. Repeat it to compare models, and join "
    "names with commas for a set.",
)
@click.option(
    "--parallel", type=click.IntRange(1, 200), default=4, show_default=True, help="Runs at a time."
)
@click.option("--fresh", is_flag=True, help="Run again what has been run before.")
@click.option("--dry-run", is_flag=True, help="Check the cases, and say the most they can cost.")
@click.option("-y", "--yes", is_flag=True, help="On a terminal, start without asking.")
@click.option("--json", "as_json", is_flag=True, help="Print the report as JSON.")
def command(
    cases: BinaryIO, task: str | None, shared: dict[str, Any] | None, sheet: str, **flags: Any
) -> None:
    """Compare strategies on your own cases, beside one call and plain retry at the same budget.

    CASES is JSONL, CSV, TSV or xlsx. A case has a tool's arguments, and optionally `id`,
    `expected`, `accepted` and `tolerance`.
    After a stop, the same command resumes where it left off.

    \b
    Exit codes: 0 compared, 1 error, 2 refused,
    4 some cases were left out, 130 stopped.
    """
    shared = (shared or {}) | ({"task": task} if task else {})
    read = read_cases(cases, getattr(cases, "name", "stdin"), shared, sheet)
    for note in read.notes:
        click.echo(sanitize(note), err=True)
    raise click.exceptions.Exit(anyio.run(partial(_compare, read, **flags)))


async def _compare(
    cases: CaseFile,
    *,
    specs: Sequence[str],
    budget: dict[str, Any] | None,
    models: Sequence[str],
    parallel: int,
    fresh: bool,
    dry_run: bool,
    yes: bool,
    as_json: bool,
) -> ExitCode:
    stderr, limits = open_console(stderr=True), validate(Budget, budget or {}, "--budget", "limit")
    async with open_services() as services, open_runs(services) as runs:
        contenders = contenders_for(specs, cases.valid, services.runtime.strategies, models)
        trials = await TrialPlanner(
            services, runs, contenders, limits, baseline_model(models)
        ).plan(cases)
        if extra := dict.fromkeys(key for trial in trials for key in trial.extra):
            stderr.print(
                sanitize(f"No model sees these columns: {one_line(', '.join(extra), 300)}.")
            )
        index = RunIndex(services.home / "compare")
        comparison = Comparison(trials, runs, index)
        if not fresh:
            await comparison.load_earlier_runs()
        stderr.print(_plan_summary(comparison, len(cases.valid), len(contenders)))
        if dry_run:
            return ExitCode.ANSWERED
        if comparison.pending and not (yes or _confirm()):
            return ExitCode.CANCELLED
        index.expire(services.config.runs.keep_days)
        if fresh:
            index.forget(trials)
        if not await _run_pending(comparison, parallel, stderr):
            return ExitCode.CANCELLED
    report = report_of(comparison.outcomes)
    if as_json:
        print_json(report.model_dump(mode="json"))
    else:
        open_console().print(as_text(report))
    return ExitCode.UNFINISHED if report.left_out else ExitCode.ANSWERED


def _plan_summary(comparison: Comparison, cases: int, contenders: int) -> str:
    runs, pending = len(comparison.trials), comparison.pending
    plan = f"{cases:,} {'case' if cases == 1 else 'cases'}, {contenders} strategies: {runs:,} runs"
    if not pending:
        return f"{plan}, all done before, so nothing is spent. --fresh runs them again."
    done = f", {runs - len(pending):,} of them done before" if len(pending) < runs else ""
    max_spend = sum((trial.max_spend for trial in pending), Amount())
    return f"{plan}{done}.\nThis can spend at most {_describe(max_spend)}."


def _describe(max_spend: Amount) -> str:
    limits = f"{max_spend.calls:,.0f} model calls, {max_spend.tokens:,.0f} tokens"
    if max_spend.usd == math.inf:
        return f"{limits} and an unknown sum, since a model has no known price"
    return f"{limits} and ${math.ceil(round(max_spend.usd * 100, 6)) / 100:,.2f}"


def _confirm() -> bool:
    if not (sys.stdin.isatty() and sys.stderr.isatty()):
        return True
    # The event loop's own handler would hold Ctrl-C back until Enter is pressed.
    try:
        with sigint_handler(signal.default_int_handler):
            return click.confirm("Start?", default=True, err=True)
    except click.Abort:
        return False


async def _run_pending(comparison: Comparison, parallel: int, stderr: Console) -> bool:
    """Returns False if Ctrl-C stopped it."""
    total = len(comparison.trials)

    def print_stopped() -> None:
        done = sum(outcome.solved is not None for outcome in comparison.outcomes)
        stderr.print(f"Stopped with {done:,} of {total:,} runs done. To go on, run it again.")

    try:
        with move_on_at_ctrl_c(), _progress(stderr, len(comparison.outcomes), total) as on_outcome:
            await comparison.run(parallel, on_outcome)
            return True
    except MullworkError:
        print_stopped()
        raise
    print_stopped()
    return False


@contextmanager
def _progress(console: Console, done: int, total: int) -> Iterator[Callable[[TrialOutcome], None]]:
    """A line for each run that ends, and on a terminal a bar beneath them."""
    columns = BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    bar = Progress(*columns, console=console, transient=True, refresh_per_second=2)
    task, numbers = bar.add_task("", total=total, completed=done), count(done + 1)

    def on_outcome(outcome: TrialOutcome) -> None:
        trial = outcome.trial
        what = f"{one_line(trial.case.id, 40)}, {one_line(trial.contender.label, 44)}"
        line = f"[{next(numbers)}/{total}] {what}: {_OUTCOME_LABELS[outcome.solved]}"
        console.print(sanitize(f"{line} (run {outcome.result.run_id[:SHORT_ID_LENGTH]})"))
        bar.advance(task)

    with bar if console.is_terminal else nullcontext():
        yield on_outcome
