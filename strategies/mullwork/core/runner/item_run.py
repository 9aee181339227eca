"""One task, from its strategy to its holdout."""

import logging
from contextlib import nullcontext

from mullwork.core.effects.allowance import keep_back
from mullwork.core.effects.branch import Branch
from mullwork.core.effects.check_run import prepared, run_baseline, run_suite
from mullwork.core.ledger import Tier
from mullwork.core.result import Ending
from mullwork.core.runner.strategy_runner import StrategyRunner
from mullwork.core.types import ids
from mullwork.core.types.attempt import Attempt
from mullwork.core.types.check import Suite
from mullwork.core.types.errors import (
    AwaitingApproval,
    BudgetExhausted,
    MullworkError,
    Refused,
)
from mullwork.core.types.job import Setup

log = logging.getLogger("mullwork")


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


def explain(error: Exception) -> str:
    if isinstance(error, MullworkError):
        return str(error)
    return f"The strategy raised {type(error).__name__}: {error}"
