"""The circuit breaker, which ends the work on a task whose requests keep failing."""

from dataclasses import dataclass, field
from typing import NamedTuple

import anyio

from mullwork.core.types.errors import BudgetExhausted, GaveUp

MAX_FAILURES_IN_A_ROW = 6
MAX_REFUSALS = 2_000
"""More refusals by the budget than the widest search gets before it stops."""


class Overflow(NamedTuple):
    """A prompt that did not fit a model's window."""

    tokens: int
    why: str


@dataclass
class CircuitBreaker:
    """One for each task, or for each file of `each`."""

    scope: anyio.CancelScope = field(default_factory=anyio.CancelScope)
    """Cancelled if a strategy keeps catching BudgetExhausted, and so would never end."""
    refusal: BudgetExhausted | None = None
    overflows: dict[str | None, Overflow] = field(default_factory=dict)
    """The shortest for each model."""
    _failures: int = 0
    _refusals: int = 0

    def request_refused(self, refusal: BudgetExhausted) -> None:
        self._refusals += 1
        if self._refusals >= MAX_REFUSALS:
            self.refusal = refusal
            self.scope.cancel()

    def request_failed(self, why: str, weight: int) -> None:
        self._failures += weight
        if self._failures >= MAX_FAILURES_IN_A_ROW:
            raise GaveUp(f"Gave up after several failures in a row. {why}")

    def overflowed(self, model: str | None, tokens: int, why: str) -> None:
        new = Overflow(tokens, why)
        self.overflows[model] = min(self.overflows.get(model, new), new)

    def request_worked(self) -> None:
        self._failures = 0
