"""Plan and execute, with or without reflection."""

from collections.abc import Iterable
from functools import partial
from typing import Any, Literal

from pydantic import Field

from mullwork.core.context import Context
from mullwork.core.effects.parallel import Pool
from mullwork.core.prompts import Prompt
from mullwork.core.strategy import Answer, Strategy, StrategyName
from mullwork.core.text import one_line
from mullwork.core.truncation import to_fit
from mullwork.core.types import Record
from mullwork.core.types.attempt import Attempt, repair_task
from mullwork.core.types.job import Setup
from mullwork.plan.steps import PLAN_SCHEMA, REFLECTION_SCHEMA, PlanStep, read_plan, read_reflection

_PLAN = Prompt(__file__, "plan.j2")
_STEP = Prompt(__file__, "step.j2")
_REFLECT = Prompt(__file__, "reflect.j2")
_ANSWER = Prompt(__file__, "answer.j2")
_NO_TOOLS = Setup(tools=())


class Plan(Strategy):
    """Split a task into steps, run independent ones at once, and write one answer from the
    results. Worth it for a task with several parts or tool calls, not for a single question.
    About 2 calls plus 1 a step."""

    name = "plan"
    cost = "2 calls, plus 1 a step (2 with reflection), plus up to 2 if the answer fails its check."
    example = {"task": "Compare these two configs and list the risks.", "files": ["*.toml"]}

    class Options(Record):
        mode: Literal["plan_then_act", "plan_act_reflect"] = Field(
            "plan_then_act", description="plan_act_reflect may revise the plan after each step."
        )
        max_steps: int = Field(5, ge=1, le=50)
        strategy: StrategyName = Field(None, description="For each step (default react).")
        options: dict[str, Any] = {}

    options: Options

    def __init__(self, **options: object) -> None:
        super().__init__(**options)
        self._waiting: list[PlanStep] = []
        self._begun: dict[str, PlanStep] = {}
        self._results: dict[str, Attempt] = {}

    def parts(self) -> Iterable[Setup]:
        return [Setup(self.options.strategy, self.options.options)]

    async def run(self, ctx: Context) -> Answer:
        self._waiting = await self._plan(ctx)
        async with ctx.pool() as pool:
            self._start_ready(ctx, pool)
            async for step, result in pool:
                self._results[step.id] = result
                if self.options.mode == "plan_act_reflect":
                    await self._reflect(ctx)
                self._start_ready(ctx, pool)
        steps = [result.branch for result in self._results.values()]
        with ctx.branch("write the answer", final=True, after=steps) as last:
            if ctx.needs_diff:
                return await self._hand_in(last, repair=True)
            return await self._answer(last, rewrite=True)

    async def on_limited(self, ctx: Context) -> Answer:
        if ctx.best:
            return ctx.best
        if ctx.needs_diff:
            return await self._hand_in(ctx, repair=False)
        results = self._results
        texts = await to_fit(ctx, [each.answer for each in results.values()], ctx.messages)
        for at, text in zip(results, texts, strict=True):
            results[at] = results[at].model_copy(update={"answer": text})
        return await self._answer(ctx, rewrite=False)

    async def _plan(self, ctx: Context) -> list[PlanStep]:
        max_steps = self.options.max_steps
        question = ctx.task.about(_PLAN.render(task=ctx.task, max_steps=max_steps, tools=ctx.tools))
        read = partial(read_plan, max_steps=max_steps)
        steps = await ctx.think("plan", question, read, _plan_summary, tries=3, schema=PLAN_SCHEMA)
        if not steps:
            ctx.note("The model gave no usable plan, so the task was done as one step.")
        return steps or [PlanStep("1", ctx.task.text)]

    def _start_ready(self, ctx: Context, pool: Pool[tuple[PlanStep, Attempt]]) -> None:
        # Parallel branches lose tools with side effects, so with such tools steps take turns.
        # So they do in a working copy, where each builds on the edits before it.
        alone = ctx.has_copy or not all(tool.safe_to_repeat for tool in ctx.tools)
        for step in list(self._waiting):
            if self._results.keys() >= set(step.depends_on) and not (alone and pool):
                self._waiting.remove(step)
                self._begun[step.id] = step
                inputs = [(self._begun[need], self._results[need]) for need in step.depends_on]
                pool.start(partial(self._act, step, inputs), alone=alone)
        self._report(ctx)

    async def _act(
        self, step: PlanStep, inputs: list[tuple[PlanStep, Attempt]], ctx: Context
    ) -> tuple[PlanStep, Attempt]:
        task = ctx.task.about(_STEP.render(task=ctx.task, step=step, done=inputs))
        (inner,) = self.parts()
        label = f"step {step.id} ({one_line(step.do, 60)})"
        after = [result.branch for _, result in inputs]
        return step, await ctx.subtask(inner, task, label=label, after=after)

    async def _reflect(self, ctx: Context) -> None:
        room = self.options.max_steps - len(self._begun)
        if not room:
            return
        running = [step for step in self._begun.values() if step.id not in self._results]
        question = _REFLECT.render(
            task=ctx.task, done=self._done(), running=running, waiting=self._waiting, room=room
        )
        read = partial(read_reflection, begun=self._begun, max_steps=self.options.max_steps)
        revised = await ctx.think(
            "reflect", ctx.task.about(question), read, _reflection_summary, schema=REFLECTION_SCHEMA
        )
        if revised is not None:
            self._waiting = revised

    async def _answer(self, ctx: Context, rewrite: bool) -> Answer:
        task = ctx.task.adding(_ANSWER.render(done=self._done())) if self._results else ctx.task
        attempt = await ctx.attempt(_NO_TOOLS, task)
        if rewrite and attempt.fell_short:
            again = task.varied(1) if attempt.error else repair_task(task, attempt)
            attempt = await ctx.attempt(_NO_TOOLS, again, revises=attempt.branch)
        if rewrite and attempt.fell_short:
            # A wrong step may be the cause, so drop the steps, unless they hold tools' results.
            await ctx.attempt(_NO_TOOLS, (task if ctx.tools else ctx.task).varied(2))
        return ctx.best

    async def _hand_in(self, ctx: Context, repair: bool) -> Answer:
        """The steps' edits are the answer, so no call is needed unless they fail the check."""
        report = "\n".join(
            f"{step.do} {result.answer or result.summary}" for step, result in self._done()
        )
        attempt = await ctx.submit(report or "(No step was finished.)", label="the steps' edits")
        if repair and attempt.fell_short:
            await ctx.attempt(
                task=repair_task(ctx.task, attempt), label="repair", revises=attempt.branch
            )
        return ctx.best

    def _done(self) -> list[tuple[PlanStep, Attempt]]:
        return [
            (step, self._results[at]) for at, step in self._begun.items() if at in self._results
        ]

    def _report(self, ctx: Context) -> None:
        def row(step: PlanStep) -> dict[str, Any]:
            result = self._results.get(step.id)
            return {
                "id": step.id,
                "do": one_line(step.do, 200),
                "depends_on": list(step.depends_on),
                "result": result and one_line(result.answer or result.summary, 200),
            }

        ctx.data["steps"] = [row(step) for step in [*self._begun.values(), *self._waiting]]


def _plan_summary(steps: list[PlanStep] | None) -> str:
    return f"{len(steps)} step{'s' * (len(steps) > 1)}" if steps else "no usable plan"


def _reflection_summary(revised: list[PlanStep] | None) -> str:
    return "kept the plan" if revised is None else "revised the rest" if revised else "done"
