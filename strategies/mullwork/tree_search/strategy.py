"""The tree_search tool: its options, and a small class that sets up each algorithm."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Literal, Self

from pydantic import Field, field_validator, model_validator

from mullwork.core.context import Context
from mullwork.core.strategy import Answer, Strategy
from mullwork.core.truncation import to_fit
from mullwork.core.types import Record
from mullwork.core.types.job import Setup
from mullwork.core.types.track_record import ModelSet
from mullwork.tree_search import rollouts
from mullwork.tree_search.algorithms.adaptive import adaptive_search
from mullwork.tree_search.algorithms.beam import beam_search
from mullwork.tree_search.algorithms.best_first import best_first_search
from mullwork.tree_search.algorithms.mcts import mcts
from mullwork.tree_search.attempts import Attempts, MeasuredAttempts, Optimize
from mullwork.tree_search.choosing.search import CheapestPass
from mullwork.tree_search.thoughts import Thought, Thoughts, has_only_a_rubric

_MAX_MODELS = 20
_STEPS = "t"
"""The id of a search over steps. Format 1 has an older search under numbered ids, whose trace a
resumed run must not write over."""
_RETRIED = (
    "`auto` used plain retry, since the model's `repairs_code` is false. "
    "Give `algorithm` as `adaptive` to have repairs too."
)


class TreeSearch(Strategy):
    """Use to fix a failing test or write code that passes a check: makes attempts and repairs until
    one passes. With a rubric, picks the best draft. With no check (12 calls), prefer vote."""

    name = "tree_search"
    cost = (
        "adaptive: 1 call if the first attempt passes; at most budget.calls, or else "
        "num_branches x max_depth. tot: about 2 x beam_width x max_depth. "
        "lats: up to 2 x max_depth + 3 a simulation."
    )
    example = {"task": "Fix the failing test.", "check": {"command": "test"}}

    class Options(Record):
        algorithm: Literal["auto", "tot", "lats", "adaptive"] = Field(
            "auto",
            description="auto: adaptive with a runnable check, else tot.",
        )
        num_branches: int = Field(3, ge=1, le=32)
        max_depth: int | None = Field(None, ge=1, le=32, description="3; lats 4.")
        beam_width: int = Field(2, ge=1, le=32)
        order: Literal["beam", "best_first"] = Field("beam", description="For tot.")
        num_simulations: int = Field(5, ge=1, le=1_000, description="lats; adaptive if given.")
        exploration_weight: float = Field(1.4, ge=0, le=100)
        evaluation_model: str | None = None
        models: list[str] = Field(
            [], max_length=_MAX_MODELS, description="Any order: the best value goes first."
        )
        optimize: Optimize | None = Field(
            None, description="Go on past a pass, to improve the number that a command prints."
        )

        @field_validator("models")
        @classmethod
        def _split_at_commas(cls, given: list[str]) -> list[str]:
            """As a command line gives them: `a,b`, or `[a,b]` once a shell has taken the quotes."""
            names = (name.strip() for each in given for name in each.strip("[]").split(","))
            if len(models := list(filter(None, names))) > _MAX_MODELS:
                raise ValueError(f"at most {_MAX_MODELS} models may be named")
            return models

        @model_validator(mode="after")
        def _fits_the_algorithm(self) -> Self:
            if (self.models or self.optimize) and self.algorithm in ("tot", "lats"):
                raise ValueError("`models` and `optimize` need the algorithm adaptive or auto.")
            return self

    options: Options
    _search: "_Search | None" = None

    def parts(self) -> Iterable[Setup]:
        judge = self.options.evaluation_model
        return [Setup(model=name) for name in [*self.options.models, judge] if name]

    def needs_model(self) -> bool:
        return not self.options.models

    def improves(self) -> str | None:
        return self.options.optimize.command if self.options.optimize else None

    def keeps_back(self, ctx: Context) -> bool:
        return issubclass(self._algorithm(ctx), _StepSearch)

    async def run(self, ctx: Context) -> Answer:
        self._search = self._algorithm(ctx)(self.options, ctx)
        return await self._search.run(ctx)

    async def on_limited(self, ctx: Context) -> Answer:
        return await self._search.on_limited(ctx) if self._search else None

    def _algorithm(self, ctx: Context) -> type["_Search"]:
        options = self.options
        if options.optimize:
            return _Optimizing
        if options.algorithm == "lats":
            return _Rollouts if ctx.has_copy else _Lats
        suits_attempts = options.algorithm == "auto" and (ctx.has_hard_check or ctx.has_copy)
        if options.algorithm == "adaptive" or options.models or suits_attempts:
            return _Adaptive
        return _Beam if options.order == "beam" else _BestFirst


class _Search:
    default_depth = 3

    def __init__(self, options: TreeSearch.Options, ctx: Context) -> None:
        self.options = options
        self.depth = options.max_depth or self.default_depth

    async def run(self, ctx: Context) -> Answer:
        raise NotImplementedError

    async def on_limited(self, ctx: Context) -> Answer:
        return None


class _Adaptive(_Search):
    _search: CheapestPass | None = None

    async def run(self, ctx: Context) -> Answer:
        models = await ctx.model_set(self.options.models)
        attempts = Attempts(self.names(models), self.options.evaluation_model)
        if models is None:
            await self.search_by_score(ctx, attempts)
            return ctx.best
        self._search = CheapestPass(ctx, self._overridden(ctx, models), attempts, self.depth)
        if not await self._search.search(ctx, self.moves(ctx)):
            self._search.note_too_dear(ctx)
        return ctx.best

    async def on_limited(self, ctx: Context) -> Answer:
        if self._search:
            self._search.note_too_dear(ctx)
        return None

    async def search_by_score(self, ctx: Context, attempts: Attempts) -> None:
        width, moves, models = self.options.num_branches, self.moves(ctx), len(attempts.models)
        await adaptive_search(
            ctx, attempts.generate, moves=moves, width=width, depth=self.depth, models=models
        )

    def names(self, models: ModelSet | None) -> Sequence[str | None]:
        return [quote.name for quote in models.quotes] if models else self.options.models or [None]

    def moves(self, ctx: Context) -> float:
        if "num_simulations" in self.options.model_fields_set:
            return self.options.num_simulations
        return math.inf if ctx.calls_given else self.options.num_branches * self.depth

    def _overridden(self, ctx: Context, models: ModelSet) -> ModelSet:
        """Naming `adaptive` for one model asks for repairs, whatever its profile says."""
        [quote, *others] = models.quotes
        if others or quote.repairs is not False:
            return models
        if self.options.algorithm == "auto":
            ctx.note(_RETRIED)
            return models
        return models.model_copy(update={"quotes": (quote.model_copy(update={"repairs": None}),)})


class _Optimizing(_Adaptive):
    _attempts: MeasuredAttempts | None = None

    async def run(self, ctx: Context) -> Answer:
        assert self.options.optimize
        names = self.names(await ctx.model_set(self.options.models))
        self._attempts = MeasuredAttempts(names, self.options.optimize)
        await self._attempts.begin(ctx)
        await self.search_by_score(ctx, self._attempts)
        return await self._attempts.conclude(ctx)

    async def on_limited(self, ctx: Context) -> Answer:
        return await self._attempts.conclude(ctx) if self._attempts else None


class _Rollouts(_Search):
    async def run(self, ctx: Context) -> Answer:
        o = self.options
        await rollouts.search(
            ctx, o.num_simulations, o.num_branches, o.exploration_weight, o.evaluation_model
        )
        return ctx.best


class _StepSearch(_Search):
    """A search over reasoning steps. It may end with no answer yet, so it keeps a reserve."""

    def __init__(self, options: TreeSearch.Options, ctx: Context) -> None:
        super().__init__(options, ctx)
        self.thoughts = Thoughts(options.num_branches, options.evaluation_model)

    async def search(self, ctx: Context) -> None:
        raise NotImplementedError

    async def run(self, ctx: Context) -> Answer:
        ctx = ctx.apart(_STEPS)
        await self.search(ctx)
        if has_only_a_rubric(ctx):
            await self.thoughts.fill_the_field(ctx)
            return await self.thoughts.compare(ctx) or ctx.best
        if ctx.best is None:
            await self.thoughts.answer_from(ctx, self.thoughts.most_promising())
        return ctx.best

    async def on_limited(self, ctx: Context) -> Answer:
        if (best := ctx.best) and best.accepted:
            return await self.thoughts.compare(ctx) if has_only_a_rubric(ctx) else None
        path = self.thoughts.most_promising()
        path = replace(path, steps=tuple(await to_fit(ctx, path.steps, ctx.messages)))
        await self.thoughts.answer_from(ctx, path, Setup(tools=()))
        return ctx.best


class _Beam(_StepSearch):
    async def search(self, ctx: Context) -> None:
        await beam_search(ctx, self.thoughts, Thought(), self.options.beam_width, self.depth)


class _BestFirst(_StepSearch):
    async def search(self, ctx: Context) -> None:
        effort = (1 + self.options.num_branches) * self.options.beam_width * self.depth
        await best_first_search(ctx, self.thoughts, Thought(), self.depth, effort)


class _Lats(_StepSearch):
    default_depth = 4

    async def search(self, ctx: Context) -> None:
        simulations, weight = self.options.num_simulations, self.options.exploration_weight
        await mcts(ctx, self.thoughts, Thought(), simulations, self.depth, weight)
