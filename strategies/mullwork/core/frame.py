"""The state behind a context: what a whole run shares, and what a branch inherits."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import anyio

from mullwork.core.contest import Contest
from mullwork.core.journal import Journal
from mullwork.core.ledger import Ledger, Tier
from mullwork.core.registry import Runtime
from mullwork.core.resuming import EarlierWork
from mullwork.core.types.check import Check, Suite
from mullwork.core.types.errors import BudgetExhausted, GaveUp, Refused
from mullwork.core.types.job import Job
from mullwork.core.types.model import Model
from mullwork.core.types.task import Task
from mullwork.core.types.tool import Tool

MOST_FAILURES_IN_A_ROW = 6
MOST_REFUSALS = 2_000
"""More than the widest search meets before it hears that the budget has run out."""


class Overflow(NamedTuple):
    """A prompt that did not fit a model's window."""

    tokens: int
    why: str


@dataclass
class Breaker:
    """Ends the work on a task when request after request gives nothing usable."""

    scope: anyio.CancelScope = field(default_factory=anyio.CancelScope)
    """Cancelled if a strategy catches refusal after refusal, and so would never end."""
    refusal: BudgetExhausted | None = None
    overflows: dict[str | None, Overflow] = field(default_factory=dict)
    """The shortest for each model."""
    _failures: int = 0
    _refusals: int = 0

    def request_refused(self, refusal: BudgetExhausted) -> None:
        self._refusals += 1
        if self._refusals >= MOST_REFUSALS:
            self.refusal = refusal
            self.scope.cancel()

    def request_failed(self, why: str, weight: int) -> None:
        self._failures += weight
        if self._failures >= MOST_FAILURES_IN_A_ROW:
            raise GaveUp(f"Gave up after several unusable replies in a row. {why}")

    def overflowed(self, model: str | None, tokens: int, why: str) -> None:
        new = Overflow(tokens, why)
        self.overflows[model] = min(self.overflows.get(model, new), new)

    def request_worked(self) -> None:
        self._failures = 0


@dataclass
class Shared:
    job: Job
    runtime: Runtime
    journal: Journal
    ledger: Ledger
    seed: str
    earlier: EarlierWork
    accepts: dict[str, bool] = field(default_factory=dict)
    """False for a model that has never answered, and refuses every request, as for a bad key."""
    improving: bool = False
    """The check may pass before any edit, since the aim is a better figure."""

    def model(self, name: str | None) -> Model:
        model = self.runtime.models.get(name)
        budgets = (self.job.budget, *self.job.top_ups)
        limited = self.runtime.require_price or any(each.usd is not None for each in budgets)
        if limited and model.price(1, 1) is None:
            raise Refused(
                f"There is a usd limit, but no price is known for the model {model.name!r}. "
                "Set `prices` in its profile, or limit `tokens` or `calls` instead."
            )
        return model


@dataclass(frozen=True)
class Frame:
    task: Task
    given: Task
    """The task before any strategy added to it. Checks read this one."""
    contest: Contest
    model: str | None = None
    tools: Sequence[Tool] = ()
    checks: Sequence[Check] = ()
    holdouts: Sequence[Check] = ()
    suite: Suite = field(default_factory=Suite)
    breaker: Breaker = field(default_factory=Breaker)
    scope: str = "0"
    """The branch in which the innermost strategy began."""
    label: str = ""
    """The name of the nearest branch, for the attempts made in it."""
    competes: bool = True
    """False inside a subtask, which has no claim on the reserve."""
    repeated: bool = False
    """True in parallel branches and retries, which would repeat a side effect."""
    tier: Tier = Tier.WORK
    depth: int = 0
