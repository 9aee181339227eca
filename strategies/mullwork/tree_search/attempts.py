"""Whole answers as the states of the adaptive search: fresh attempts and repairs."""

from collections.abc import Sequence

from mullwork.core.context import Context
from mullwork.core.types.attempt import Attempt, repair_task, same_answer
from mullwork.core.types.job import Setup
from mullwork.core.types.task import Task
from mullwork.tree_search.adaptive import Move, Sample


class Attempts:
    def __init__(self, models: Sequence[str], judge: str | None) -> None:
        self._models = models
        self._judge = judge

    async def generate(self, ctx: Context, move: Move[Attempt]) -> Sample[Attempt]:
        attempt = await self.make(ctx, move)
        if not (attempt.error or attempt.check_due):
            reviewed = await ctx.critique(attempt, model=self._judge)
            attempt = reviewed.model_copy(update={"branch": attempt.branch})
            ctx.mark(attempt.branch, attempt=attempt.id)
        return self.sample(
            ctx, move, attempt, attempt.score or 0, attempt.passed or attempt.approved
        )

    async def make(self, ctx: Context, move: Move[Attempt]) -> Attempt:
        model = self._models[move.model] if self._models else None
        label = f"{'repair' if move.parent else 'attempt'} {move.number + 1}"
        repaired = move.parent.branch if move.parent else None
        return await ctx.attempt(
            Setup(model=model),
            self.task_for(ctx, move.parent).varied(move.sibling),
            label=f"{label} by {model}" if model else label,
            under=repaired,
            revises=repaired,
        )

    def task_for(self, ctx: Context, parent: Attempt | None) -> Task:
        return repair_task(ctx.task, parent) if parent else ctx.task

    def sample(
        self, ctx: Context, move: Move[Attempt], attempt: Attempt, score: float, solved: bool
    ) -> Sample[Attempt]:
        echo = move.parent is not None and _no_different(attempt, move.parent)
        if echo:
            ctx.mark(attempt.branch, fate="no change")
        reply = len(attempt.reply)
        fresh = sum(len(turn.content) for turn in ctx.task.conversation()) + reply
        cost = (fresh + reply + len(attempt.feedback)) / fresh
        repairable = attempt.passed or bool(attempt.feedback)
        return Sample(attempt, score, solved, repairable, echo, cost)


def _no_different(repair: Attempt, parent: Attempt) -> bool:
    alike = not repair.passed and repair.feedback == parent.feedback
    return alike or same_answer(repair, parent)
