"""The tree_search tool: its options, and the choice of algorithm."""

import math
from collections.abc import Iterable
from dataclasses import replace
from typing import Literal, Self

from pydantic import Field, model_validator

from mullwork.core.context import Context
from mullwork.core.shortening import to_fit
from mullwork.core.strategy import Answer, Strategy
from mullwork.core.types import Record
from mullwork.core.types.job import Setup
from mullwork.retry import retry
from mullwork.tree_search.adaptive import adaptive_search
from mullwork.tree_search.attempts import Attempts
from mullwork.tree_search.beam import beam_search
from mullwork.tree_search.best_first import best_first_search
from mullwork.tree_search.mcts import mcts
from mullwork.tree_search.optimizing import Optimize, Optimizing
from mullwork.tree_search.thoughts import Thought, Thoughts

_RETRIED = (
    "`auto` used plain retry, since this model is taken to be poor at repairing code. "
    "Give `algorithm` as `adaptive` to have repairs too."
)


class TreeSearch(Strategy):
    """Search for an answer that passes the check. With a runnable check (python, command, a
    schema) it makes attempts and repairs and stops at the first pass: the tool for fixing a
    failing test. With none it rates reasoning steps, which takes about 30 calls: prefer vote."""

    name = "tree_search"
    cost = (
        "adaptive: 1 call if the first attempt passes; at most budget.calls, or else "
        "num_branches x max_depth. tot: about 2 x num_branches x beam_width x max_depth. "
        "lats: 2 to 9 a simulation."
    )
    example = {
        "task": "Make the failing test pass.",
        "edit": ["src/cart.py"],
        "files": ["tests/test_cart.py"],
        "check": {"command": "test"},
    }

    class Options(Record):
        algorithm: Literal["auto", "tot", "lats", "adaptive"] = Field(
            "auto",
            description="auto: adaptive with a runnable check (tiny model: retry), else tot.",
        )
        num_branches: int = Field(3, ge=1, le=32)
        max_depth: int | None = Field(None, ge=1, le=32, description="3; lats 4.")
        beam_width: int = Field(2, ge=1, le=32)
        order: Literal["beam", "best_first"] = Field("beam", description="For tot.")
        num_simulations: int = Field(5, ge=1, le=1_000, description="lats; adaptive if given.")
        exploration_weight: float = Field(1.4, ge=0, le=100)
        evaluation_model: str | None = None
        models: list[str] = Field([], max_length=20, description="adaptive picks among these.")
        optimize: Optimize | None = Field(
            None, description="Go on past a pass, to improve the number that a command prints."
        )

        @model_validator(mode="after")
        def _fits_the_algorithm(self) -> Self:
            if (self.models or self.optimize) and self.algorithm in ("tot", "lats"):
                raise ValueError("`models` and `optimize` need the algorithm adaptive or auto.")
            return self

    options: Options
    _thoughts: Thoughts | None = None
    _optimizing: Optimizing | None = None

    def parts(self) -> Iterable[Setup]:
        judge = self.options.evaluation_model
        return [Setup(model=name) for name in [*self.options.models, judge] if name]

    def needs_model(self) -> bool:
        return not self.options.models

    def improves(self) -> str | None:
        return self.options.optimize.command if self.options.optimize else None

    def keeps_back(self, ctx: Context) -> bool:
        return self._algorithm(ctx) in ("tot", "lats")

    async def run(self, ctx: Context) -> Answer:
        options, algorithm = self.options, self._algorithm(ctx)
        depth = options.max_depth or (4 if algorithm == "lats" else 3)
        if algorithm == "adaptive":
            return await self._adaptive(ctx, depth)
        if algorithm == "retry":
            ctx.note(_RETRIED)
            return await retry(ctx, self._moves(ctx, depth))
        # Under lats a check gives the rewards, so steps are rated only if a judge is named.
        rates = algorithm == "tot" or not ctx.has_check or options.evaluation_model is not None
        problem = Thoughts(options.num_branches, options.evaluation_model, rates_steps=rates)
        self._thoughts = problem
        if algorithm == "lats":
            await mcts(
                ctx, problem, Thought(), options.num_simulations, depth, options.exploration_weight
            )
        elif options.order == "beam":
            await beam_search(ctx, problem, Thought(), options.beam_width, depth)
        else:
            effort = (1 + options.num_branches) * options.beam_width * depth
            await best_first_search(ctx, problem, Thought(), depth, effort)
        if ctx.best is None:
            await problem.answer_from(ctx, problem.most_promising())
        return ctx.best

    async def on_limited(self, ctx: Context) -> Answer:
        if self._optimizing:
            return await self._optimizing.conclude(ctx)
        best = ctx.best
        if self._thoughts and not (best and (best.passed or best.approved)):
            path = self._thoughts.most_promising()
            if path.answer is None:
                path = replace(path, steps=tuple(await to_fit(ctx, path.steps, ctx.messages)))
            await self._thoughts.answer_from(ctx, path, Setup(tools=()))
            return ctx.best
        return None

    def _algorithm(self, ctx: Context) -> str:
        options = self.options
        if options.algorithm != "auto":
            return options.algorithm
        if options.models or options.optimize:
            return "adaptive"
        if not ctx.has_hard_check:
            return "tot"
        return "adaptive" if ctx.repairs_pay else "retry"

    def _moves(self, ctx: Context, depth: int) -> float:
        if "num_simulations" in self.options.model_fields_set:
            return self.options.num_simulations
        return math.inf if ctx.calls_given else self.options.num_branches * depth

    async def _adaptive(self, ctx: Context, depth: int) -> Answer:
        options = self.options
        attempts = Attempts(options.models, options.evaluation_model)
        if options.optimize:
            attempts = Optimizing(options.models, options.optimize)
            await attempts.begin(ctx)
            self._optimizing = attempts
        await adaptive_search(
            ctx,
            attempts.generate,
            moves=self._moves(ctx, depth),
            width=options.num_branches,
            depth=depth,
            models=max(1, len(options.models)),
        )
        return await self._optimizing.conclude(ctx) if self._optimizing else ctx.best
