"""A task from its strategy to its holdout, and a batch of tasks: one for each file of `each`."""

import logging
from collections.abc import Sequence
from contextlib import nullcontext
from typing import Any

from mullwork.core.effects.allowance import keep_back
from mullwork.core.effects.attempt_log import AttemptLog
from mullwork.core.effects.branch import Branch
from mullwork.core.effects.check_run import prepared, run_baseline, run_suite
from mullwork.core.effects.circuit_breaker import CircuitBreaker
from mullwork.core.effects.parallel import map_branches
from mullwork.core.ledger import Tier
from mullwork.core.result import Ending, row_of
from mullwork.core.runner.merge import merge
from mullwork.core.runner.strategy_runner import StrategyRunner
from mullwork.core.types import ids
from mullwork.core.types.attempt import Attempt
from mullwork.core.types.check import Check, Suite
from mullwork.core.types.errors import (
    AlreadyPasses,
    AwaitingApproval,
    BudgetExhausted,
    FatalModelError,
    JournalError,
    MullworkError,
    Refused,
)
from mullwork.core.types.job import Item, Setup
from mullwork.core.types.task import Share, Task

log = logging.getLogger("mullwork")
FILES_AT_ONCE = 8
"""Few enough that a budget which runs out leaves most files finished or untouched."""
MAX_PASTED_CHARS = 8_000


class ItemRun:
    """The work on one task. Whatever goes wrong, it keeps the best answer so far."""

    def __init__(self, branch: Branch, runner: StrategyRunner, setup: Setup) -> None:
        self.branch = branch
        self.error: Exception | None = None
        """What ended the strategy, if it did not end by itself."""
        self._runner = runner
        self._setup = setup
        self._chosen: Attempt | None = None
        self._unfinished = ""

    @property
    def attempt(self) -> Attempt | None:
        """The answer to return, as things stand."""
        attempts = self.branch.config.log
        return attempts.record_of(self._chosen) if self._chosen else attempts.best()

    @property
    def ending(self) -> Ending:
        return Ending(self.attempt, explain(self.error) if self.error else self._unfinished)

    async def run(self) -> None:
        branch, holdout = self.branch, Suite()
        try:
            holdout = await self._build_holdout()
            calls, breaker = len(holdout.rubrics), branch.config.breaker
            reserve = keep_back(branch, Tier.HOLDOUT, calls) if holdout else nullcontext()
            with reserve, breaker.scope:
                self._chosen = await self._runner.run(branch, self._setup)
            self.error = breaker.refusal
        except AwaitingApproval:
            self._unfinished = "a tool call was not yet approved"
            raise
        except Exception as error:
            self._failed(error)
        attempt = self._chosen = self.attempt
        if attempt is None or attempt.error:
            return
        branch.child(ids.WINNER).mark(attempt.branch or attempt.id, won=True)
        if holdout and attempt.verdict != "rejected":
            try:
                await self._run_holdout(holdout, attempt)
            except Exception as error:
                self._failed(error)

    async def _build_holdout(self) -> Suite:
        config, runtime = self.branch.config, self._runner.runtime
        if not config.holdouts:
            return Suite()
        strategy, setup = runtime.strategies.resolve(self._setup)
        if not strategy.gives_answer():
            return Suite()
        suite = await runtime.checks.build(
            config.holdouts, config.task, also_shape=setup.checks, shared=self.branch.run.baselines
        )
        try:
            await run_baseline(self.branch.child(ids.HOLDOUT_BASELINE), suite)
        except Refused as refusal:
            raise Refused(f"In `holdout`: {refusal}") from None
        return suite

    async def _run_holdout(self, suite: Suite, attempt: Attempt) -> None:
        name = ids.HOLDOUT.format(top_ups=self._runner.top_ups)
        with self.branch.open("holdout", name, tier=Tier.HOLDOUT) as branch:
            result, names = await run_suite(
                branch, suite, await prepared(branch, suite, attempt.answer)
            )
            branch.mark(
                branch.id, **result.model_dump(include={"summary", "score", "outcome", "feedback"})
            )
        checked_by = tuple(dict.fromkeys([*attempt.checked_by, *names]))
        self.branch.config.log.amend(attempt, holdout=result, checked_by=checked_by)

    def _failed(self, error: Exception) -> None:
        if not isinstance(error, MullworkError):
            log.exception("A strategy raised an exception")
        if self.error is None or isinstance(self.error, BudgetExhausted):
            self.error = error


class Batch:
    """Runs a strategy once for each file, under one budget."""

    def __init__(
        self, branch: Branch, runner: StrategyRunner, setup: Setup, items: Sequence[Item]
    ) -> None:
        self.error: Exception | None = None
        self._branch = branch
        self._runner = runner
        self._setup = setup
        self._items = items
        self._begun: dict[str, ItemRun] = {}
        resolved = runner.runtime.strategies.resolve(setup)[1]
        self._commands = [
            Check(command=check.command, args=check.args, expect=check.expect)
            for check in (*resolved.checks, *resolved.holdouts)
            if check.command
        ]
        self.merged: dict[str, Any] = {}
        self._spent: BudgetExhausted | None = None
        """Set once the calls or the time have run out, so that no further file is begun."""

    @property
    def endings(self) -> dict[str, Ending]:
        unbegun = {item.path: Ending(None, str(self._spent)) for item in self._items if self._spent}
        return unbegun | {path: work.ending for path, work in self._begun.items()}

    @property
    def merges(self) -> bool:
        """Whether there are edits that a command is to check together."""
        return bool(self._commands and self._runner.runtime.copies and self._passed)

    @property
    def needless(self) -> list[str]:
        """The files for which the command passed with no edit."""
        return [p for p, work in self._begun.items() if isinstance(work.error, AlreadyPasses)]

    @property
    def _passed(self) -> dict[str, tuple[Task, Attempt]]:
        works = (
            (item.path, self._begun[item.path]) for item in self._items if item.path in self._begun
        )
        return {
            path: (work.branch.config.task, attempt)
            for path, work in works
            if (attempt := work.attempt) and attempt.verdict in ("verified", "judged")
        }

    async def run(self) -> None:
        readable = [item for item in self._items if item.file]
        try:
            with keep_back(self._branch, Tier.HOLDOUT, 0) if self._commands else nullcontext():
                await map_branches(self._branch, self._run_item, readable, FILES_AT_ONCE)
        except Exception as error:
            self.error = error
        try:
            if self.merges:
                await self._merge()
        except Exception as error:
            self.error = self.error or error

    async def _merge(self) -> None:
        passed, runner = self._passed, self._runner
        done = tuple(item.path for item in self._items if item.path in {*passed, *self.needless})
        share = Share(files=done, is_whole=len(done) == len(self._items))
        name = ids.MERGED.format(top_ups=runner.top_ups)
        with self._branch.open("all edits together", name, tier=Tier.HOLDOUT) as branch:
            self.merged = await merge(branch, runner.runtime, self._commands, passed, share)

    async def _run_item(self, parent: Branch, item: Item) -> None:
        journal = parent.run.journal
        # Beginning a file may run its command. One begun before a resume still replays its answers.
        if self._spent and not journal.find(f"{parent.id}.0"):
            raise BudgetExhausted(self._spent.part)
        task, attempts = task_for(parent.config.task, item), AttemptLog(journal, item.path)
        with parent.open(
            item.path, task=task, original_task=task, log=attempts, breaker=CircuitBreaker()
        ) as branch:
            work = ItemRun(branch.child(label=""), self._runner, self._setup)
            self._begun[item.path] = work
            await work.run()
            row = row_of(item, work.ending)
            outcome = {"verified": "passed", "rejected": "failed"}.get(row["verdict"])
            branch.mark(branch.id, summary=f"{row['verdict']}: {row['detail']}", outcome=outcome)
            if isinstance(work.error, BudgetExhausted) and work.error.part in ("calls", "seconds"):
                self._spent = work.error
            if isinstance(work.error, BudgetExhausted | FatalModelError | JournalError):
                raise work.error


def task_for(task: Task, item: Item) -> Task:
    others = tuple(file for file in task.files if file.path != item.path)
    # With a shell, the model reads what it needs of a large file.
    pasted = item.file and not (task.scope and len(item.file.text) > MAX_PASTED_CHARS)
    files = (*others, item.file) if item.file and pasted else others
    messages = (*task.messages, *item.messages)
    return task.but(files=files, messages=messages, share=Share(files=(item.path,)))


def explain(error: Exception) -> str:
    if isinstance(error, MullworkError):
        return str(error)
    return f"The strategy raised {type(error).__name__}: {error}"
