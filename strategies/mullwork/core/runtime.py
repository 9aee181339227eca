"""What the operator provides, and every run draws on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from mullwork.core.budget import DEFAULT_BUDGET, DEFAULT_CEILING, Budget
from mullwork.core.check import Check, Measurement, Suite
from mullwork.core.model import Embedder, Model
from mullwork.core.registry import Registry
from mullwork.core.task import Task
from mullwork.core.tool import Toolbox


class ModelSource(Protocol):
    def get(self, name: str | None) -> Model: ...

    def embedder(self) -> Embedder | None: ...


class CheckSource(Protocol):
    async def build(
        self, checks: Sequence[Check], task: Task, *, also_shape: Sequence[Check] = ()
    ) -> Suite: ...


class Meter(Protocol):
    """Runs the commands that print a figure."""

    def require(self, name: str) -> object: ...

    async def measure(self, name: str, task: Task, edits: Mapping[str, str]) -> Measurement: ...


@dataclass(frozen=True)
class Runtime:
    models: ModelSource
    strategies: Registry
    checks: CheckSource
    tools: Toolbox
    meter: Meter | None = None
    default_budget: Budget = DEFAULT_BUDGET
    ceiling: Budget = DEFAULT_CEILING
    require_price: bool = False
    """Whether the operator set a `usd` limit. The built-in one binds only priced models."""
    cache: dict[str, Any] = field(default_factory=dict)
    """For what is costly to derive and the same for every run, such as a fitted router."""
