"""One strategy from start to end: its loop, its hooks and its answer."""

from contextlib import nullcontext, suppress

from mullwork.core.context import Context
from mullwork.core.effects.allowance import keep_back
from mullwork.core.effects.branch import Branch
from mullwork.core.effects.check_run import submit
from mullwork.core.effects.strategy_run import show_attempt
from mullwork.core.ledger import Tier
from mullwork.core.strategy import Answer, StepStrategy, Strategy
from mullwork.core.types import ids
from mullwork.core.types.attempt import Attempt, best_of
from mullwork.core.types.errors import (
    BudgetExhausted,
    ContextOverflow,
    JournalError,
    ModelError,
    ToolError,
    ungrouped,
)
from mullwork.core.types.messages import assistant
from mullwork.core.types.snapshot import Snapshot


class StrategyLoop:
    """Calls a strategy's methods in their order, and turns what they return into an attempt."""

    def __init__(self, branch: Branch, strategy: Strategy) -> None:
        self._branch = branch
        self._ctx = Context.of(branch)
        self._strategy = strategy

    async def run(self) -> Attempt:
        reserves = not self._branch.config.in_subtask and self._strategy.keeps_back(self._ctx)
        suite = self._branch.config.suite
        calls = len(suite.rubrics) if suite.needs_diff else None
        with keep_back(self._branch, Tier.WRAP_UP, calls) if reserves else nullcontext():
            answer = await self._answer()
        return await self.attempt_for(answer)

    async def wrap_up(self, name: str) -> None:
        """The budget has run out: let `on_limited` answer, in a branch of this name."""
        branch, strategy = self._branch, self._strategy
        if type(strategy).on_limited is Strategy.on_limited:
            return
        tier = branch.reserve_tier if strategy.keeps_back(self._ctx) else branch.config.tier
        with suppress(BudgetExhausted, ModelError), branch.open("wrap-up", name, tier=tier) as last:
            loop = StrategyLoop(last, strategy)
            if (answer := await loop.on_limited()) is not None:
                branch.config.log.preferred = attempt = await loop.attempt_for(answer)
                show_attempt(last, attempt)

    async def on_limited(self) -> Answer:
        ctx, before = self._ctx, list(self._ctx.messages)
        with ungrouped():
            answer = await self._strategy.on_limited(ctx)
        return await self._final_answer() if answer is None and ctx.messages != before else answer

    async def attempt_for(self, answer: Answer) -> Attempt:
        """The engine's own record of exactly this answer, made now if there is none."""
        branch, log = self._branch, self._branch.config.log
        if isinstance(answer, Attempt):
            if record := log.record_of(answer):
                best = branch.best if record.error else None
                return best if best and not best.error else record
            answer = answer.answer
        elif answer is None:
            return branch.best or await submit(branch, "")
        elif not isinstance(answer, str):
            kind = type(answer).__name__
            raise TypeError(f"A strategy must return text or an Attempt, not {kind}.")
        own = log.under(branch.config.strategy.id)
        alike = [each for each in own if answer in (each.answer, each.reply)]
        if copy := branch.config.copy:  # The same words may report other changes.
            alike = [each for each in alike if _ended_with(each, copy.snapshot)]
        if checked := [each for each in alike if each.check or not each.check_due]:
            worst = min(each.standing for each in checked)
            return best_of(each for each in checked if each.standing == worst) or checked[0]
        attempt = await submit(branch, answer)
        if branch.has_asked:
            log.sampled.add(attempt.id)
        return attempt

    async def _answer(self) -> Answer:
        ctx, strategy = self._ctx, self._strategy
        try:
            with ungrouped():
                if not isinstance(strategy, StepStrategy):
                    return await self._post_process(await strategy.run(ctx))
                if await self._rounds(strategy):
                    await strategy.on_post_process(ctx)
                    return await self._final_answer()
                with self._branch.using_reserve():
                    answer = await self.on_limited()
                return answer or ctx.best or await self._final_answer()
        except (BudgetExhausted, JournalError):
            raise
        except Exception as error:
            recovered = await strategy.on_exception(ctx, error)
            if recovered is None:
                raise
            return recovered

    async def _rounds(self, strategy: StepStrategy) -> bool:
        """Run rounds until the strategy is done (true) or the limit is reached (false)."""
        ctx, results = self._ctx, self._branch.config.strategy.tool_results
        last_failed = False
        for number in range(strategy.max_rounds(ctx)):
            if point := self._branch.checkpoint():
                self._branch.config.strategy.checkpoints.append(point)
            before = list(ctx.messages)
            results.clear()
            try:
                with ungrouped():
                    if not await strategy.single_execute(ctx):
                        return True
                last_failed = False
            except Exception as error:
                ctx.messages = before
                for entry_id in sorted(results, key=ids.position):
                    strategy.append_result(ctx, results[entry_id])
                if number and isinstance(error, ContextOverflow):
                    return False  # A full window is a limit too.
                # Retry a model error only with new tool results: the same request would fail again.
                retry = isinstance(error, ToolError) or (isinstance(error, ModelError) and results)
                if last_failed or not retry:
                    raise
                last_failed = True
                await strategy.on_exception(ctx, error)
        return False

    async def _post_process(self, answer: Answer) -> Answer:
        ctx = self._ctx
        if answer is None:
            answer = ctx.best
        if type(self._strategy).on_post_process is Strategy.on_post_process:
            return await self._final_answer() if answer is None else answer
        if isinstance(answer, Attempt) and answer.error:
            return answer
        if answer is not None:
            ctx.messages.append(assistant(answer.reply if isinstance(answer, Attempt) else answer))
        before = list(ctx.messages)
        try:
            await self._strategy.on_post_process(ctx)
            unchanged = answer is not None and ctx.messages == before
            return answer if unchanged else await self._final_answer()
        except (BudgetExhausted, ModelError):
            if isinstance(answer, str):  # Keep the draft: it is paid for, and there is no other.
                with suppress(BudgetExhausted), self._branch.open("draft", ids.DRAFT) as draft:
                    show_attempt(draft, await submit(draft, answer))
            raise

    async def _final_answer(self) -> str:
        ctx = self._ctx
        last = ctx.messages[-1]
        if last.role == "assistant" and last.content.strip() and not last.tool_calls:
            return last.content
        with self._branch.using_reserve():
            return (await ctx.ask(schema=ctx.answer_schema, label="answer")).text


def _ended_with(attempt: Attempt, snapshot: Snapshot) -> bool:
    return any(end.snapshot.step == snapshot.step for end in attempt.checkpoints[-1:])
