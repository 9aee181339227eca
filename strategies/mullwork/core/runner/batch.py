"""A batch of tasks: one for each file of `each`, or each row of `rows`."""

from collections.abc import Sequence
from contextlib import nullcontext
from typing import Any

from mullwork.core.effects.allowance import keep_back
from mullwork.core.effects.attempt_log import AttemptLog
from mullwork.core.effects.branch import Branch
from mullwork.core.effects.circuit_breaker import CircuitBreaker
from mullwork.core.effects.fair_shares import FairShares, ItemShare
from mullwork.core.effects.parallel import map_branches
from mullwork.core.ledger import Tier
from mullwork.core.result import Ending, row_of
from mullwork.core.runner.item_run import ItemRun
from mullwork.core.runner.merge import merge
from mullwork.core.runner.strategy_runner import StrategyRunner
from mullwork.core.types import ids
from mullwork.core.types.attempt import Attempt
from mullwork.core.types.check import Check
from mullwork.core.types.errors import (
    AlreadyPasses,
    BudgetExhausted,
    FatalModelError,
    JournalError,
)
from mullwork.core.types.job import Item, Setup
from mullwork.core.types.task import Share, Task

MAX_PASTED_CHARS = 8_000


class Batch:
    """Runs a strategy once for each item, under one budget."""

    def __init__(
        self, branch: Branch, runner: StrategyRunner, setup: Setup, items: Sequence[Item]
    ) -> None:
        self.error: Exception | None = None
        self._branch = branch
        self._runner = runner
        self._setup = setup
        self._items = items
        self._readable = [item for item in items if not item.error]
        self._shares = FairShares(branch.run.ledger.limits, len(self._readable))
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
        try:
            with keep_back(self._branch, Tier.HOLDOUT, 0) if self._commands else nullcontext():
                await map_branches(self._branch, self._in_turn, self._readable, FairShares.capacity)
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

    async def _in_turn(self, parent: Branch, item: Item) -> None:
        async with self._shares.item(AttemptLog(parent.run.journal, item.path)) as share:
            share.charge(*parent.run.journal.under(parent.id))
            await self._run_item(parent, item, share)

    async def _run_item(self, parent: Branch, item: Item, share: ItemShare) -> None:
        journal = parent.run.journal
        # Beginning a file may run its command. One begun before a resume still replays its answers.
        if self._spent and not journal.find(f"{parent.id}.0"):
            raise BudgetExhausted(self._spent.part)
        task, attempts = task_for(parent.config.task, item), share.attempts
        own = {"log": attempts, "breaker": CircuitBreaker(), "root": parent.id, "share": share}
        with parent.open(item.path, task=task, original_task=task, **own) as branch:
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
    file = item.content
    pasted = file and (file.kind or not (task.scope and len(file.text) > MAX_PASTED_CHARS))
    files = (*others, file) if file and pasted else others
    messages = (*task.messages, *item.messages)
    return task.but(files=files, messages=messages, share=Share(files=(item.path,)), item=file)
