"""What the operator provides to every run: strategies and recipes by name, models and tools."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Any

from pydantic import BaseModel

from mullwork.core.strategy import StepStrategy, Strategy
from mullwork.core.types.budget import DEFAULT_BUDGET, DEFAULT_CEILING, SHELL_BUDGET, Budget
from mullwork.core.types.check import Check, CheckSource, CommandSource
from mullwork.core.types.errors import Refused, unknown_name
from mullwork.core.types.job import Setup
from mullwork.core.types.model import ModelSource
from mullwork.core.types.task import Task
from mullwork.core.types.tool import Toolbox
from mullwork.core.types.track_record import InMemory, TrackRecords
from mullwork.core.types.working_copy import CopySource

DEFAULT_STRATEGY = "react"
_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_-]{0,63}")


def normalize_name(name: str) -> str:
    """The form in which names are compared: - and _ are the same."""
    return name.replace("-", "_")


def instance_of(given: object) -> Strategy:
    """A strategy from its class or instance, or a refusal that says how it breaks the contract."""
    strategy = given() if isinstance(given, type) and issubclass(given, Strategy) else given
    if not isinstance(strategy, Strategy):
        hint = " Pass a task as `task=`." if isinstance(given, Task) else ""
        raise Refused(f"{given!r:.100} is not a Strategy class or instance.{hint}")
    kind = type(strategy)
    if not _NAME.fullmatch(str(getattr(strategy, "name", ""))):
        raise Refused(f"{kind.__name__} needs a `name` of up to 64 letters, digits, _ or -.")
    if not (isinstance(strategy.Options, type) and issubclass(strategy.Options, BaseModel)):
        raise Refused(f"{kind.__name__}.Options must be a pydantic model.")
    if strategy.category in ("agent", "agent-mixed"):
        if not issubclass(kind, StepStrategy) or kind.single_execute is StepStrategy.single_execute:
            raise Refused(f"{kind.__name__} must be a StepStrategy that defines single_execute.")
    elif strategy.category not in ("rag", "workflow"):
        raise Refused(f"{kind.__name__}.category must be agent, agent-mixed, rag or workflow.")
    elif kind.run is Strategy.run:
        raise Refused(f"{kind.__name__} must define `async def run(self, ctx)`.")
    return strategy


class Registry:
    """Strategies and recipes, by name."""

    def __init__(self, strategies: Iterable[Strategy | type[Strategy]] = ()) -> None:
        self.strategies: dict[str, Strategy] = {}
        self.recipes: dict[str, Setup] = {}
        self.with_names: Callable[[Setup], Setup] = _require_names
        """Puts names in the place of a setup's model and tools, where those may be objects."""
        for strategy in strategies:
            self.add(strategy)

    @property
    def names(self) -> list[str]:
        return [*self.strategies, *self.recipes]

    def add(self, given: object, name: str | None = None) -> Strategy:
        strategy = instance_of(given)
        self.strategies[self._free(name or strategy.name)] = strategy
        return strategy

    def add_recipe(self, name: str, setup: Setup) -> None:
        self.recipes[self._free(name)] = setup

    def spelling(self, name: str) -> str:
        """The registered form of a name, in which - and _ are one."""
        for known in self.names:
            if normalize_name(known) == normalize_name(name):
                return known
        raise Refused(unknown_name("strategy", name, self.names))

    def chain(self, given: object) -> tuple[list[str], object]:
        """The recipes that a name leads through, outermost first, and the strategy at their end."""
        recipes: list[str] = []
        while isinstance(given := given or DEFAULT_STRATEGY, str):
            name = self.spelling(given)
            if name in self.strategies:
                return recipes, self.strategies[name]
            if name in recipes:
                raise Refused(f"Recipes refer to one another in a cycle: {', '.join(recipes)}.")
            recipes.append(name)
            given = self.recipes[name].strategy
        return recipes, given

    def behind(self, name: str | None) -> Strategy:
        """The strategy of this name, or the one that the recipe of this name comes down to."""
        return instance_of(self.chain(name)[1])

    def resolve(self, setup: Setup) -> tuple[Strategy, Setup]:
        """A strategy ready for one run, and the setup with any recipes' presets filled in."""
        recipes, strategy = self.chain(setup.strategy)
        setup = self.with_names(setup)
        setup = reduce(_with_presets, (self.recipes[name] for name in recipes), setup)
        return instance_of(strategy).for_run(setup.options), setup

    def resolve_inner(self, setup: Setup) -> tuple[Strategy, Setup]:
        """`resolve` for a step of another strategy, where a holdout would be skipped."""
        strategy, resolved = self.resolve(setup)
        if any(holdout != Check() for holdout in resolved.holdouts):
            raise Refused(
                f"The recipe {setup.strategy!r} has a `holdout`, which only a whole run can have. "
                "Call it as a tool, or move the holdout to the outer call or recipe."
            )
        if not strategy.gives_answer():
            raise Refused(
                f"With these options `{strategy.name}` gives no answer, so it cannot be a part of "
                "another strategy. Call it on its own."
            )
        return strategy, resolved

    def resolve_all(self, setup: Setup) -> Iterator[tuple[Strategy, Setup]]:
        """`resolve` for a strategy and then its parts, each with the model that it inherits."""
        strategy, setup = self.resolve(setup)
        yield strategy, setup
        for part in strategy.parts():
            for inner, own in self.resolve_all(part):
                yield inner, replace(own, model=own.model or setup.model)

    def _free(self, name: str) -> str:
        if not _NAME.fullmatch(name):
            raise Refused(f"The name {name!r} must be up to 64 letters, digits, _ or -.")
        if getattr(self.strategies.get(normalize_name(name)), "gives_way", False):
            del self.strategies[normalize_name(name)]
        if normalize_name(name) in map(normalize_name, self.names):
            raise Refused(f"There is already a strategy or recipe named {name!r}.")
        return name


def _require_names(setup: Setup) -> Setup:
    if not all(isinstance(each, str) for each in (setup.model or "", *(setup.tools or ()))):
        raise Refused("Only the library takes models and tools as objects. Give their names.")
    return setup


def _with_presets(setup: Setup, recipe: Setup) -> Setup:
    return replace(
        setup,
        options={**recipe.options, **setup.options},
        model=setup.model or recipe.model,
        system=setup.system or recipe.system,
        tools=recipe.tools if setup.tools is None else setup.tools,
        checks=(*recipe.checks, *setup.checks),
        holdouts=(*recipe.holdouts, *setup.holdouts),
    )


@dataclass(frozen=True)
class Runtime:
    """What every run draws on."""

    models: ModelSource
    strategies: Registry
    checks: CheckSource
    tools: Toolbox
    commands: CommandSource | None = None
    default_budget: Budget = DEFAULT_BUDGET
    ceiling: Budget = DEFAULT_CEILING
    require_price: bool = False
    """Whether the operator set a `usd` limit. The built-in one binds only priced models."""
    cache: dict[str, Any] = field(default_factory=dict)
    """For what is costly to derive and the same for every run, such as a fitted router."""
    copies: CopySource | None = None
    shell_budget: Budget = SHELL_BUDGET
    """Takes the place of `default_budget` for a run with a working copy."""
    set_budget: Budget = field(default_factory=Budget)
    """The parts of the defaults that the operator set. They do not grow with a batch."""
    default_models: Sequence[str] = ()
    """The set for a search that names no model."""
    records: TrackRecords = field(default_factory=InMemory)
    """The caller's own."""
