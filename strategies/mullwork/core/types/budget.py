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
        return self.model_copy(update=defaults.model_dump() | self.model_dump(exclude_none=True))

    def above(self, ceiling: "Budget") -> dict[str, float]:
        """The ceiling's value for each part that exceeds it."""
        own, limits = self.model_dump(exclude_none=True), ceiling.model_dump(exclude_none=True)
        return {part: limits[part] for part in own if own[part] > limits.get(part, math.inf)}

    def within(self, ceiling: "Budget") -> Self:
        return self.model_copy(update=self.above(ceiling))

    def for_batch(self, items: int) -> Self:
        """A fifth more for each further item, which covers a few repairs. Dollars do not grow."""
        own = self.model_dump(exclude_none=True, exclude={"usd"})
        return self.model_copy(update={part: own[part] * (items + 4) // 5 for part in own})

    def plus(self, more: "Budget") -> Self:
        own, added = self.model_dump(exclude_none=True), more.model_dump(exclude_none=True)
        return self.model_copy(update={part: own[part] + added.get(part, 0) for part in own})


DEFAULT_BUDGET = Budget(calls=60, tokens=300_000, usd=1, seconds=900)
SHELL_BUDGET = Budget(calls=150, tokens=3_000_000, usd=DEFAULT_BUDGET.usd, seconds=1_800)
"""The default for a run with a working copy."""
DEFAULT_CEILING = Budget(calls=2_000, tokens=10_000_000, usd=25, seconds=7_200)
