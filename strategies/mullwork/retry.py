"""The baseline that every other strategy must beat."""

import math
from itertools import count

from pydantic import Field

from mullwork.core.context import Context
from mullwork.core.strategy import Answer, Strategy
from mullwork.core.types import Record

DEFAULT_ATTEMPTS = 6


class Retry(Strategy):
    """Use as the cheapest way to pass a check: makes independent attempts until one does."""

    name = "retry"
    cost = "One call an attempt."
    example = {"task": "Name a prime between 90 and 100.", "check": {"regex": r"\b97\b"}}

    class Options(Record):
        max_attempts: int | None = Field(
            None, ge=1, le=1_000, description=f"Default: budget.calls, else {DEFAULT_ATTEMPTS}."
        )

    options: Options

    async def run(self, ctx: Context) -> Answer:
        default = math.inf if ctx.calls_given else DEFAULT_ATTEMPTS
        max_attempts = self.options.max_attempts or default
        for sample in count():
            attempt = await ctx.attempt(task=ctx.task.varied(sample))
            if not attempt.fell_short or sample + 1 >= max_attempts:
                break
        return ctx.best
