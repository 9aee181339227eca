"""Plan and execute, with or without reflection."""

from collections.abc import Iterable
from functools import partial
from typing import Any, Literal

from pydantic import Field

from mullwork.core.context import Context
from mullwork.core.pool import Pool
from mullwork.core.prompts import Prompt
from mullwork.core.shortening import to_fit
from mullwork.core.strategy import Answer, Strategy, StrategyName
from mullwork.core.text import one_line
from mullwork.core.types import Record
from mullwork.core.types.attempt import Attempt, fell_short, repair_task
from mullwork.core.types.job import Setup
from mullwork.plan.steps import PLAN_SCHEMA, REFLECTION_SCHEMA, Step, read_plan, read_reflection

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
        self._waiting: list[Step] = []
        self._begun: dict[str, Step] = {}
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
        with ctx.branch("write the answer", final=True) as last:
            last.mark(last.id, after=[result.branch for result in self._results.values()])
            return await self._answer(last, rewrite=True)

    async def on_limited(self, ctx: Context) -> Answer:
        if ctx.best:
            return ctx.best
        results = self._results
        texts = await to_fit(ctx, [each.answer for each in results.values()], ctx.messages)
        for at, text in zip(results, texts, strict=True):
            results[at] = results[at].model_copy(update={"answer": text})
        return await self._answer(ctx, rewrite=False)

    async def _plan(self, ctx: Context) -> list[Step]:
        most = self.options.max_steps
        question = _PLAN.render(task=ctx.task, most=most, tools=ctx.tools)
        with ctx.branch("plan") as planner:
            steps = await planner.ask_for(
                ctx.task.about(question), partial(read_plan, most=most), tries=3, schema=PLAN_SCHEMA
            )
            size = {0: "no usable plan", 1: "1 step"}.get(count := len(steps or ()))
            planner.mark(planner.id, summary=size or f"{count} steps")
        if not steps:
            ctx.note("The model gave no usable plan, so the task was done as one step.")
        return steps or [Step("1", ctx.task.text)]

    def _start_ready(self, ctx: Context, pool: Pool[tuple[Step, Attempt]]) -> None:
        # Steps that can have side effects keep their tools by taking turns.
        alone = not all(tool.safe_to_repeat for tool in ctx.tools)
        for step in list(self._waiting):
            if self._results.keys() >= set(step.depends_on) and not (alone and pool):
                self._waiting.remove(step)
                self._begun[step.id] = step
                inputs = [(self._begun[need], self._results[need]) for need in step.depends_on]
                pool.start(partial(self._act, step, inputs), alone=alone)
        self._report(ctx)

    async def _act(
        self, step: Step, inputs: list[tuple[Step, Attempt]], ctx: Context
    ) -> tuple[Step, Attempt]:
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
        read = partial(read_reflection, begun=self._begun, most=self.options.max_steps)
        with ctx.branch("reflect") as thinker:
            revised = await thinker.ask_for(
                ctx.task.about(question), read, schema=REFLECTION_SCHEMA
            )
            words = (
                "kept the plan" if revised is None else "revised the rest" if revised else "done"
            )
            thinker.mark(thinker.id, summary=words)
        if revised is not None:
            self._waiting = revised

    async def _answer(self, ctx: Context, rewrite: bool) -> Answer:
        task = ctx.task.adding(_ANSWER.render(done=self._done())) if self._results else ctx.task
        attempt = await ctx.attempt(_NO_TOOLS, task)
        if rewrite and fell_short(attempt):
            mended = task.varied(1) if attempt.error else repair_task(task, attempt)
            attempt = await ctx.attempt(_NO_TOOLS, mended, revises=attempt.branch)
        if rewrite and fell_short(attempt):
            # A wrong step misleads every answer written from it. What tools found is still needed.
            await ctx.attempt(_NO_TOOLS, (task if ctx.tools else ctx.task).varied(2))
        return ctx.best

    def _done(self) -> list[tuple[Step, Attempt]]:
        return [
            (step, self._results[at]) for at, step in self._begun.items() if at in self._results
        ]

    def _report(self, ctx: Context) -> None:
        def row(step: Step) -> dict[str, Any]:
            result = self._results.get(step.id)
            return {
                "id": step.id,
                "do": one_line(step.do, 200),
                "depends_on": list(step.depends_on),
                "result": result and one_line(result.answer or result.summary, 200),
            }

        ctx.data["steps"] = [row(step) for step in [*self._begun.values(), *self._waiting]]
