"""A run's limits."""

import math
from typing import Self

from pydantic import Field

from mullwork.core.types import Record

PARTS = ("calls", "tokens", "usd", "seconds")


class Budget(Record):
    """Limits for a whole run."""

    calls: int | None = Field(None, ge=1)
    tokens: int | None = Field(None, ge=1)
    usd: float | None = Field(None, ge=0)
    seconds: float | None = Field(None, gt=0)

    def over(self, defaults: "Budget") -> Self:
        return self.model_copy(update=given_parts(defaults) | given_parts(self))

    def above(self, ceiling: "Budget") -> dict[str, float]:
        """The ceiling's value for each part that exceeds it."""
        own, most = given_parts(self), given_parts(ceiling)
        return {part: most[part] for part in own if own[part] > most.get(part, math.inf)}

    def within(self, ceiling: "Budget") -> Self:
        above = self.above(ceiling)
        return self.model_copy(update=above) if above else self

    def plus(self, more: "Budget") -> Self:
        own, added = given_parts(self), given_parts(more)
        return self.model_copy(update={part: own[part] + added.get(part, 0) for part in own})


def given_parts(budget: Budget) -> dict[str, float]:
    return {part: limit for part, limit in vars(budget).items() if limit is not None}


DEFAULT_BUDGET = Budget(calls=60, tokens=300_000, usd=1, seconds=900)
DEFAULT_CEILING = Budget(calls=2_000, tokens=10_000_000, usd=25, seconds=7_200)
