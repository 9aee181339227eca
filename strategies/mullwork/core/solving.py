"""One task from its strategy to its holdout, ending in an answer whatever goes wrong."""

import logging
from contextlib import nullcontext
from dataclasses import dataclass, field
from typing import Any

from mullwork.core import lifecycle
from mullwork.core.checking import prepared, run_suite
from mullwork.core.context import Context
from mullwork.core.ledger import Tier
from mullwork.core.result import Ending
from mullwork.core.types.attempt import Attempt
from mullwork.core.types.check import Suite
from mullwork.core.types.errors import BudgetExhausted, MullworkError
from mullwork.core.types.job import Setup

log = logging.getLogger("mullwork")


@dataclass
class Solving:
    ctx: Context
    setup: Setup
    error: Exception | None = None
    """What ended the strategy, if it did not end by itself."""
    _chosen: Attempt | None = field(default=None, init=False)

    @property
    def attempt(self) -> Attempt | None:
        """The answer to return, as things stand."""
        contest = self.ctx._frame.contest
        return contest.own(self._chosen) if self._chosen else contest.best()

    @property
    def ending(self) -> Ending:
        return Ending(self.attempt, explain(self.error) if self.error else "")

    @property
    def data(self) -> dict[str, Any]:
        return self.ctx._inner_data

    async def run(self) -> None:
        ctx, holdout = self.ctx, Suite()
        try:
            holdout = await self._holdout()
            calls, breaker = len(holdout.rubrics), ctx._frame.breaker
            reserve = lifecycle.keep_back(ctx, Tier.HOLDOUT, calls) if holdout else nullcontext()
            with reserve, breaker.scope:
                self._chosen = await lifecycle.perform(ctx, self.setup)
            self.error = breaker.refusal
        except Exception as error:
            self._failed(error)
        attempt = self._chosen = self.attempt
        if attempt is None or attempt.error:
            return
        # Named branches keep their ids however far the strategy got.
        ctx._child("x").mark(attempt.branch or attempt.id, won=True)
        if holdout and attempt.verdict != "rejected":
            try:
                await self._hold_out(holdout, attempt, f"y{len(ctx._shared.job.top_ups)}")
            except Exception as error:
                self._failed(error)

    async def _holdout(self) -> Suite:
        frame, runtime = self.ctx._frame, self.ctx._shared.runtime
        if not frame.holdouts:
            return Suite()
        checks = runtime.strategies.resolve(self.setup)[1].checks
        return await runtime.checks.build(frame.holdouts, frame.task, also_shape=checks)

    async def _hold_out(self, suite: Suite, attempt: Attempt, name: str) -> None:
        with self.ctx._open("holdout", name, tier=Tier.HOLDOUT) as branch:
            result, names = await run_suite(branch, suite, await prepared(suite, attempt.answer))
            branch.mark(
                branch.id, **result.model_dump(include={"summary", "score", "outcome", "feedback"})
            )
        checked_by = tuple(dict.fromkeys([*attempt.checked_by, *names]))
        self.ctx._frame.contest.amend(attempt, holdout=result, checked_by=checked_by)

    def _failed(self, error: Exception) -> None:
        if not isinstance(error, MullworkError):
            log.exception("A strategy raised an error")
        if self.error is None or isinstance(self.error, BudgetExhausted):
            self.error = error


def explain(error: Exception) -> str:
    if isinstance(error, MullworkError):
        return str(error)
    return f"The strategy raised {type(error).__name__}: {error}"
