"""Attempt, check, feed back the failure, and try again."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from pydantic import Field

from mullwork.core.context import Context
from mullwork.core.prompts import Prompt
from mullwork.core.strategy import Answer, Strategy, StrategyName
from mullwork.core.types import Record
from mullwork.core.types.attempt import Attempt, repair_task, same_answer
from mullwork.core.types.job import Setup
from mullwork.core.types.task import Task

_EXEMPLAR = Prompt(__file__, "self_correct_exemplar.j2")


class Exemplar(Record):
    """A mistake of a known kind, and how it was mended."""

    error_type: str = ""
    bad_output: str = ""
    correction_prompt: str = ""
    corrected_output: str = ""


class SelfCorrect(Strategy):
    """Answer, run the check, show the model its exact failure and try again. The first choice for
    extraction, formats and small code: one call if the first try passes. With no check the model
    only critiques itself, which gains little."""

    name = "self_correct"
    cost = "1 to 1 + max_corrections calls; twice that with no check."
    example = {
        "task": "Extract the order as JSON: 3 lamps for Oslo.",
        "check": {"required_fields": ["item", "count", "city"], "grounded": ["city"]},
    }

    class Options(Record):
        max_corrections: int = Field(3, ge=0, le=100)
        exemplars: list[Exemplar] = Field(
            [], max_length=200, description="Past mends; the closest is shown with a failure."
        )
        strategy: StrategyName = Field(None, description="For each attempt (default react).")
        options: dict[str, Any] = {}

    options: Options

    def parts(self) -> Iterable[Setup]:
        return [self._inner]

    @property
    def _inner(self) -> Setup:
        return Setup(self.options.strategy, self.options.options)

    async def run(self, ctx: Context) -> Answer:
        earlier: list[Attempt] = []
        attempt = await self._reviewed(ctx, await ctx.attempt(self._inner))
        for number in range(1, self.options.max_corrections + 1):
            if (
                attempt.passed
                or attempt.approved
                or not (attempt.error or attempt.score is not None)
            ):
                break
            stuck = attempt.error or any(same_answer(attempt, each) for each in earlier)
            earlier.append(attempt)
            task = ctx.task.varied(number) if stuck else self._repair(ctx, attempt)
            attempt = await self._reviewed(ctx, await ctx.attempt(self._inner, task))
            if stuck:
                ctx.mark(attempt.branch, fate="started afresh")
            else:
                ctx.mark(attempt.branch, revises=earlier[-1].branch)
        # With no check to rank them, the last revision has had the most thought.
        return ctx.best if attempt.check or attempt.error else attempt

    async def _reviewed(self, ctx: Context, attempt: Attempt) -> Attempt:
        if attempt.check or attempt.error:
            return attempt
        with ctx.branch("critique") as critic:
            reviewed = await critic.critique(attempt)
            critic.mark(critic.id, summary=reviewed.summary, score=reviewed.rating)
        return reviewed.model_copy(update={"branch": attempt.branch})

    def _repair(self, ctx: Context, failed: Attempt) -> Task:
        exemplar = closest(self.options.exemplars, failed)
        return repair_task(
            ctx.task, failed, _EXEMPLAR.render(exemplar=exemplar) if exemplar else ""
        )


def closest(exemplars: Sequence[Exemplar], failed: Attempt) -> Exemplar | None:
    """The exemplar of the same error type, or else of any, that shares the most words."""
    error_type = failed.check.error_type if failed.check else None
    failure = _words(failed.answer, failed.feedback)

    def likeness(exemplar: Exemplar) -> tuple[bool, float]:
        words = _words(exemplar.bad_output, exemplar.correction_prompt)
        return exemplar.error_type == error_type, len(words & failure) / len(words | failure | {""})

    return max(exemplars, key=likeness, default=None)


def _words(*texts: str) -> set[str]:
    return {word for text in texts for word in re.findall(r"\w+", text.casefold())}
