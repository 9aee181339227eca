"""Self-correction: each failed attempt is shown to the model, with its feedback."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from pydantic import Field

from mullwork.core.context import Context
from mullwork.core.prompts import Prompt
from mullwork.core.strategy import Answer, Strategy, StrategyName
from mullwork.core.types import Record
from mullwork.core.types.attempt import Attempt, fresh_task, repair_task
from mullwork.core.types.job import Setup
from mullwork.core.types.task import Task

_EXEMPLAR = Prompt(__file__, "exemplar.j2")


class Exemplar(Record):
    """A mistake of a known kind, and how it was fixed."""

    error_type: str = ""
    bad_output: str = ""
    correction_prompt: str = ""
    corrected_output: str = ""


class SelfCorrect(Strategy):
    """Use for extraction, formats and small code: answers, shows the model how the check failed,
    and tries again. One call if the first try passes. Gains little with no check."""

    name = "self_correct"
    cost = "1 to 1 + max_corrections calls; twice that with no check."
    example = {
        "task": "Extract the order as JSON: 3 lamps for Oslo.",
        "check": {"required_fields": ["item", "count", "city"], "grounded": ["city"]},
    }

    class Options(Record):
        max_corrections: int = Field(3, ge=0, le=100)
        exemplars: list[Exemplar] = Field(
            [], max_length=200, description="Past fixes; the closest is shown with a failure."
        )
        strategy: StrategyName = Field(None, description="For each attempt (default react).")
        options: dict[str, Any] = {}

    options: Options

    def parts(self) -> Iterable[Setup]:
        return [Setup(self.options.strategy, self.options.options)]

    async def run(self, ctx: Context) -> Answer:
        earlier: list[Attempt] = []
        attempt = await self._attempt(ctx, ctx.task)
        for number in range(1, self.options.max_corrections + 1):
            if not _needs_correction(attempt):
                break
            stuck = attempt.error or any(attempt.repeats(each) for each in earlier)
            earlier.append(attempt)
            afresh = fresh_task(ctx.task, earlier).varied(number)
            task = afresh if stuck else self._repair(ctx, attempt)
            attempt = await self._attempt(ctx, task)
            _link(ctx, attempt, None if stuck else earlier[-1])
        # With no check to rank them, the last revision has had the most thought.
        return ctx.best if attempt.check or attempt.error else attempt

    async def _attempt(self, ctx: Context, task: Task) -> Attempt:
        """An attempt with feedback: the check's, or with no check a critique."""
        attempt = await ctx.attempt(Setup(self.options.strategy, self.options.options), task)
        if attempt.check or attempt.error:
            return attempt
        return await ctx.critique(attempt, label="critique")

    def _repair(self, ctx: Context, failed: Attempt) -> Task:
        exemplar = closest(self.options.exemplars, failed)
        advice = _EXEMPLAR.render(exemplar=exemplar) if exemplar else ""
        return repair_task(ctx.task, failed, advice)


def _needs_correction(attempt: Attempt) -> bool:
    """An unscored answer stands, since there is no feedback to correct it by."""
    scored = attempt.score is not None
    return bool(attempt.error or scored) and not attempt.accepted


def _link(ctx: Context, attempt: Attempt, revised: Attempt | None) -> None:
    """Show in the trace which attempt this one revises."""
    facts = {"revises": revised.branch} if revised else {"fate": "started afresh"}
    ctx.mark(attempt.branch, **facts)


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
