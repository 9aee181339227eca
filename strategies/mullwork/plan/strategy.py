"""Plan and execute, with or without reflection."""

from collections.abc import Collection, Iterable
from functools import partial
from typing import Annotated, Any, Literal

from pydantic import Field, WithJsonSchema, field_validator

from mullwork.core.context import Context
from mullwork.core.effects.parallel import Pool
from mullwork.core.prompts import Prompt
from mullwork.core.strategy import Answer, Strategy, StrategyName
from mullwork.core.text import one_line
from mullwork.core.truncation import to_fit
from mullwork.core.types import Record
from mullwork.core.types.attempt import Attempt, repair_task
from mullwork.core.types.job import Setup
from mullwork.core.types.task import Task
from mullwork.plan.marks import plan_marks, revision_marks
from mullwork.plan.steps import (
    PLAN_SCHEMA,
    REFLECTION_SCHEMA,
    GivenStep,
    PlanStep,
    as_json,
    given_plan,
    read_plan,
    read_reflection,
)

_PLAN = Prompt(__file__, "plan.j2")
_STEP = Prompt(__file__, "step.j2")
_ONLY_STEP = Prompt(__file__, "only_step.j2")
_REFLECT = Prompt(__file__, "reflect.j2")
_ANSWER = Prompt(__file__, "answer.j2")
_NO_TOOLS = Setup(tools=())
_NOT_RUN = "This is only a plan: nothing was run or checked. To run it, pass its steps as `steps`."
_WITHHELD = "Tools were withheld from the answer's rewrites, which had only the steps' results."
_MAX_GIVEN_STEPS = 100


class Plan(Strategy):
    """Use for a task of several parts: splits it into steps and runs independent ones at once.
    About 2 calls plus 1 a step."""

    name = "plan"
    cost = (
        "2 calls, plus 1 a step (2 with reflection), plus up to 2 if the answer fails its check. "
        "One less with `steps`, and one less for a plan of one step."
    )
    example = {"task": "Compare these two configs and list the risks.", "files": ["*.toml"]}

    class Options(Record):
        mode: Literal["plan_then_act", "plan_act_reflect"] = "plan_then_act"
        max_steps: int = Field(5, ge=1, le=50)
        strategy: StrategyName = Field(None, description="For each step (default react).")
        options: dict[str, Any] = {}
        execute: bool = Field(True, description="false: only plan")
        steps: list[Annotated[GivenStep, WithJsonSchema({"type": "object"})]] | None = Field(
            None, max_length=_MAX_GIVEN_STEPS, description="Your plan: id, do, depends_on"
        )

        @field_validator("steps")
        @classmethod
        def _can_be_run(cls, steps: list[GivenStep] | None) -> list[GivenStep] | None:
            if steps is not None:
                given_plan(steps)
            return steps

    options: Options

    def __init__(self, **options: object) -> None:
        super().__init__(**options)
        self._waiting: list[PlanStep] = []
        self._begun: dict[str, PlanStep] = {}
        self._results: dict[str, Attempt] = {}
        self._part_way: str | None = None
        """The branch that answered a one-step plan, to which a reflection then added steps."""

    def parts(self) -> Iterable[Setup]:
        return [Setup(self.options.strategy, self.options.options)]

    def gives_answer(self) -> bool:
        return self.options.execute

    def keeps_back(self, ctx: Context) -> bool:
        return self.options.execute

    def stale_options(self, given: Collection[str]) -> Collection[str]:
        # Steps are for one task. And one who sends back a plan has done reviewing it.
        return ("steps", "execute") if "steps" in given else ("steps",)

    async def run(self, ctx: Context) -> Answer:
        self._waiting = await self._plan(ctx)
        if not self.options.execute:
            self._report(ctx)
            ctx.note(_NOT_RUN)
            return as_json(self._waiting)
        # A diff needs no call to write it. An attempt's edits would be lost to any added step.
        if len(self._waiting) == 1 and not (ctx.needs_diff or (ctx.has_copy and self._reflects)):
            attempt = await self._answer_in_one_step(ctx)
            ((step, result),) = self._done()
            if self._reflects:
                await self._reflect(ctx, step)
            if not self._waiting:
                with ctx.branch("write the answer", final=True, after=[result.branch]) as last:
                    return await self._rewritten(last, ctx.task, attempt, None)
            self._part_way = attempt.branch
        async with ctx.pool() as pool:
            self._start_ready(ctx, pool)
            async for step, result in pool:
                self._results[step.id] = result
                if self._reflects:
                    await self._reflect(ctx, step)
                self._start_ready(ctx, pool)
        steps = [result.branch for result in self._results.values()]
        with ctx.branch("write the answer", final=True, after=steps) as last:
            if ctx.needs_diff:
                return await self._hand_in(last, repair=True)
            returned = (each for _, result in self._done() for each in result.tool_results)
            task = self._with_results(ctx).knowing(returned, briefly=True)
            first = await last.attempt(_NO_TOOLS, task)
            if first.fell_short and ctx.tools:
                ctx.note(_WITHHELD)
            return await self._rewritten(last, task, first, _NO_TOOLS)

    async def on_limited(self, ctx: Context) -> Answer:
        if not self.options.execute:
            return None
        if ctx.best and not (self._part_way and ctx.best.id.startswith(f"{self._part_way}.")):
            return ctx.best
        if ctx.needs_diff:
            return await self._hand_in(ctx, repair=False)
        results = self._results
        texts = await to_fit(ctx, [each.answer for each in results.values()], ctx.messages)
        for at, text in zip(results, texts, strict=True):
            results[at] = results[at].model_copy(update={"answer": text})
        return await ctx.attempt(_NO_TOOLS, self._with_results(ctx))

    @property
    def _reflects(self) -> bool:
        return self.options.mode == "plan_act_reflect"

    async def _plan(self, ctx: Context) -> list[PlanStep]:
        given, max_steps = self.options.steps, self.options.max_steps
        question = ctx.task.about(_PLAN.render(task=ctx.task, max_steps=max_steps, tools=ctx.tools))
        read = partial(read_plan, max_steps=max_steps)
        with ctx.branch("plan") as planner:
            if given:
                found: list[PlanStep] | None = given_plan(given)
            else:
                found = await planner.ask_for(question, read, tries=3, schema=PLAN_SCHEMA)
            steps = found or [PlanStep("1", ctx.task.text)]
            planner.mark(planner.id, **plan_marks(steps, usable=bool(found), given=bool(given)))
        if not found:
            ctx.note("The model gave no usable plan, so the whole task is one step.")
        return steps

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
        after = [result.branch for _, result in inputs]
        return step, await ctx.subtask(inner, task, label=step.label, after=after)

    async def _answer_in_one_step(self, ctx: Context) -> Attempt:
        """The step is given the whole task and its check, so that its result is the answer."""
        step = self._waiting.pop()
        self._begun[step.id] = step
        self._report(ctx)
        is_the_task = step.do == ctx.task.text
        task = ctx.task if is_the_task else ctx.task.adding(_ONLY_STEP.render(step=step))
        (inner,) = self.parts()
        # One call may spend the reserve. Longer work must leave it for its own wrap-up.
        with ctx.branch(step.label, final=not (ctx.tools or inner.strategy)) as branch:
            attempt = await branch.attempt(inner, task)
        self._results[step.id] = attempt.model_copy(update={"branch": branch.id})
        self._report(ctx)
        return attempt

    async def _reflect(self, ctx: Context, cause: PlanStep) -> None:
        max_steps = max(self.options.max_steps, len(self.options.steps or ()))
        room = max_steps - len(self._begun)
        if not room:
            return
        running = [step for step in self._begun.values() if step.id not in self._results]
        question = _REFLECT.render(
            task=ctx.task, done=self._done(), running=running, waiting=self._waiting, room=room
        )

        def read(text: str) -> list[PlanStep]:
            steps = read_reflection(text, self._begun, max_steps)
            return self._waiting if steps is None else steps

        with ctx.branch("reflect") as thinker:
            found = await thinker.ask_for(ctx.task.about(question), read, schema=REFLECTION_SCHEMA)
            revised = self._waiting if found is None else found
            marks = revision_marks(self._waiting, revised, self._begun, cause)
            if found is None:
                marks["summary"] = "no usable reply, so the plan stands"
            after = {"after": [self._results[cause.id].branch]} if revised != self._waiting else {}
            thinker.mark(thinker.id, **marks, **after)
        self._waiting = revised
        self._report(ctx)

    def _with_results(self, ctx: Context) -> Task:
        return ctx.task.adding(_ANSWER.render(done=self._done())) if self._results else ctx.task

    async def _rewritten(
        self, ctx: Context, task: Task, first: Attempt, using: Setup | None
    ) -> Answer:
        """The best of a first answer and, while they fall short, a repair and a fresh one."""
        tried = [first]
        if first.fell_short:
            again = task.varied(1) if first.error else repair_task(task, first)
            tried.append(await ctx.attempt(using, again, revises=first.branch))
        if tried[-1].fell_short:
            # A wrong step may be the cause, so drop the steps, unless they hold tools' results.
            fresh = self._with_results(ctx).knowing(task.tool_results) if ctx.tools else ctx.task
            tried.append(await ctx.attempt(using, fresh.varied(2)))
        return max(tried, key=lambda attempt: (attempt.standing, attempt.score or 0))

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
            said = result and one_line(result.answer or result.summary, 200)
            return step.as_row() | {"result": said}

        ctx.data["steps"] = [row(step) for step in [*self._begun.values(), *self._waiting]]
