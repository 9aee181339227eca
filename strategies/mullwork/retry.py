"""The baseline that every other strategy must beat."""

import math
from itertools import count

from pydantic import Field

from mullwork.core.context import Context
from mullwork.core.strategy import Answer, Strategy
from mullwork.core.types import Record
from mullwork.core.types.attempt import fell_short

USUAL_ATTEMPTS = 6


class Retry(Strategy):
    """Make independent attempts until one passes the check. The cheapest use of a check."""

    name = "retry"
    cost = "One call an attempt."
    example = {"task": "Name a prime between 90 and 100.", "check": {"regex": r"\b97\b"}}

    class Options(Record):
        max_attempts: int | None = Field(
            None, ge=1, le=1_000, description=f"Default: budget.calls, else {USUAL_ATTEMPTS}."
        )

    options: Options

    async def run(self, ctx: Context) -> Answer:
        usual = math.inf if ctx.calls_given else USUAL_ATTEMPTS
        return await retry(ctx, self.options.max_attempts or usual)


async def retry(ctx: Context, most: float) -> Answer:
    for sample in count():
        attempt = await ctx.attempt(task=ctx.task.varied(sample))
        if not fell_short(attempt) or sample + 1 >= most:
            break
    return ctx.best
