"""One strategy from start to end: its setup, its loop, its hooks and its answer."""

from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Any

from mullwork.core.effects.once import once
from mullwork.core.frame import Frame
from mullwork.core.ledger import REPLY_TOKENS, WORK_TOKENS, Tier
from mullwork.core.prompts import Prompt
from mullwork.core.strategy import Answer, StepStrategy, Strategy
from mullwork.core.types.attempt import Attempt, best_of
from mullwork.core.types.check import Suite
from mullwork.core.types.errors import (
    BudgetExhausted,
    ContextOverflow,
    JournalError,
    ModelError,
    Refused,
    ToolError,
    ungrouped,
)
from mullwork.core.types.ids import position
from mullwork.core.types.job import Setup
from mullwork.core.types.messages import assistant
from mullwork.core.types.model import Request, estimate_input

if TYPE_CHECKING:
    from mullwork.core.context import Context

MOST_DEPTH = 6
"""How deep strategies may nest, the innermost `react` included."""
TOO_DEEP = f"Strategies nest more than {MOST_DEPTH} deep. Use fewer inner strategies."
_BASELINE = Prompt(__file__, "runner/baseline.j2")


async def perform(parent: "Context", setup: Setup) -> Attempt:
    """Run a strategy on the parent's task."""
    registry = parent._shared.runtime.strategies
    strategy, setup = (registry.resolve_inner if parent._frame.depth else registry.resolve)(setup)
    ctx = parent._strategy_child(await _frame_for(parent, setup), strategy.category)
    try:
        with keep_back(ctx, Tier.WRAP_UP) if _reserves(ctx, strategy) else nullcontext():
            answer = await _conclude(ctx, strategy)
        attempt = await _settle(ctx, answer)
    except BudgetExhausted:
        await _wrap_up(ctx, strategy)
        raise
    finally:
        parent._inner_data = ctx.data
    if ctx.data:
        attempt = ctx._frame.contest.amend(attempt, data=attempt.data | ctx.data)
    return attempt


def keep_back(ctx: "Context", tier: Tier, calls: int | None = None) -> AbstractContextManager[None]:
    """Keep enough for `calls` requests about the task: by default an answer and its rubrics."""
    calls = 1 + len(ctx._frame.suite.rubrics) if calls is None else calls
    prompt = estimate_input(Request(messages=tuple(ctx.task.conversation()))) + WORK_TOKENS
    usd = (calls and ctx._shared.model(ctx._frame.model).price(prompt, REPLY_TOKENS)) or 0
    return ctx._shared.ledger.keep_back(tier, calls, calls * (prompt + REPLY_TOKENS), calls * usd)


def _reserves(ctx: "Context", strategy: Strategy) -> bool:
    return ctx._frame.competes and strategy.keeps_back(ctx)


async def _frame_for(parent: "Context", setup: Setup) -> Frame:
    frame, runtime = parent._frame, parent._shared.runtime
    if frame.depth >= MOST_DEPTH:
        raise Refused(TOO_DEEP)
    task = frame.task.but(system=setup.system) if setup.system else frame.task
    checks, suite = (*frame.checks, *setup.checks), frame.suite
    if setup.checks or not frame.depth:
        suite = await runtime.checks.build(checks, frame.given, also_shape=frame.holdouts)
        parts = [await _baseline(parent, suite), suite.requirements]
        task = task.but(requirements="\n\n".join(filter(None, parts)))
    return replace(
        frame,
        task=task,
        model=setup.model or frame.model,
        tools=frame.tools if setup.tools is None else await runtime.tools.select(setup.tools),
        checks=checks,
        suite=suite,
        depth=frame.depth + 1,
    )


async def _baseline(ctx: "Context", suite: Suite) -> str:
    """The failure as it stands, for the model."""
    if suite.baseline is None:
        return ""
    baseline = suite.baseline

    async def work() -> Any:
        return asdict(await baseline())

    before = await once(ctx, "effect", "the command before any edit", None, work)
    if not before["passed"]:
        return _BASELINE.render(output=before["output"])
    if ctx._shared.improving:
        return ""
    raise Refused(
        "The command already passes before any edit, so it cannot tell a right answer from a "
        "wrong one. Add a test that fails first, or select one with check.args."
    )


async def _conclude(ctx: "Context", strategy: Strategy) -> Answer:
    try:
        with ungrouped():
            if isinstance(strategy, StepStrategy):
                if not await _rounds(ctx, strategy):
                    answer = await _limited(ctx._reserved(), strategy)
                    return answer or ctx.best or await _final_answer(ctx)
                await strategy.on_post_process(ctx)
                return await _final_answer(ctx)
            return await _post_process(ctx, strategy, await strategy.run(ctx))
    except (BudgetExhausted, JournalError):
        raise
    except Exception as error:
        recovered = await strategy.on_exception(ctx, error)
        if recovered is None:
            raise
        return recovered


async def _rounds(ctx: "Context", strategy: StepStrategy) -> bool:
    """Run rounds until the strategy is done (true) or the limit is reached (false)."""
    slipped = False
    for number in range(getattr(strategy.options, "max_iterations", strategy.max_iterations)):
        before = list(ctx.messages)
        ctx._tools_run.clear()
        try:
            with ungrouped():
                if not await strategy.single_execute(ctx):
                    return True
            slipped = False
        except Exception as error:
            ctx.messages = before
            for entry_id in sorted(ctx._tools_run, key=position):
                strategy.append_result(ctx, ctx._tools_run[entry_id])
            if number and isinstance(error, ContextOverflow):
                return False  # The window is a limit too.
            # The very same request would most likely fail in the same way.
            moved_on = isinstance(error, ModelError) and ctx._tools_run
            retry = moved_on or isinstance(error, ToolError)
            if slipped or not retry:
                raise
            slipped = True
            await strategy.on_exception(ctx, error)
    return False


async def _post_process(ctx: "Context", strategy: Strategy, answer: Answer) -> Answer:
    if answer is None:
        answer = ctx.best
    if type(strategy).on_post_process is Strategy.on_post_process:
        return await _final_answer(ctx) if answer is None else answer
    if isinstance(answer, Attempt) and answer.error:
        return answer
    if answer is not None:
        ctx.messages.append(assistant(answer.reply if isinstance(answer, Attempt) else answer))
    before = list(ctx.messages)
    try:
        await strategy.on_post_process(ctx)
        return answer if answer is not None and ctx.messages == before else await _final_answer(ctx)
    except (BudgetExhausted, ModelError):
        if isinstance(answer, str):  # It is paid for, and is all that the run will have.
            with suppress(BudgetExhausted), ctx._open("draft", "d") as draft:
                draft._describe(await draft.submit(answer))
        raise


async def _limited(ctx: "Context", strategy: Strategy) -> Answer:
    before = list(ctx.messages)
    with ungrouped():
        answer = await strategy.on_limited(ctx)
    return await _final_answer(ctx) if answer is None and ctx.messages != before else answer


async def _final_answer(ctx: "Context") -> str:
    last = ctx.messages[-1]
    if last.role == "assistant" and last.content.strip() and not last.tool_calls:
        return last.content
    return (await ctx._reserved().ask(schema=ctx.answer_schema, label="answer")).text


async def _settle(ctx: "Context", answer: Answer) -> Attempt:
    """The context's own record of exactly this answer, made now if there is none."""
    contest = ctx._frame.contest
    if isinstance(answer, Attempt):
        if record := contest.own(answer):
            best = ctx.best if record.error else None
            return best if best and not best.error else record
        answer = answer.answer
    elif answer is None:
        return ctx.best or await ctx.submit("")
    elif not isinstance(answer, str):
        raise TypeError(f"A strategy must return text or an Attempt, not {type(answer).__name__}.")
    alike = [
        each for each in contest.under(ctx._frame.scope) if answer in (each.answer, each.reply)
    ]
    checked = [each for each in alike if each.check or not each.check_due]
    if checked:
        worst = min(each.standing for each in checked)
        return best_of(each for each in checked if each.standing == worst) or checked[0]
    attempt = await ctx.submit(answer)
    if ctx._asked:
        contest.sampled.add(attempt.id)
    return attempt


async def _wrap_up(ctx: "Context", strategy: Strategy) -> None:
    if type(strategy).on_limited is Strategy.on_limited:
        return
    view = ctx._reserved() if strategy.keeps_back(ctx) else ctx
    # The id names the top-up, so that a run given more budget leaves this branch behind.
    name = f"w{len(ctx._shared.job.top_ups)}"
    with suppress(BudgetExhausted, ModelError), view._open("wrap-up", name) as last:
        answer = await _limited(last, strategy)
        if answer is not None:
            ctx._frame.contest.preferred = attempt = await _settle(last, answer)
            last._describe(attempt)
