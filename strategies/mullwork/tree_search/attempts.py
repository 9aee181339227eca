"""Whole answers as the states of the adaptive search: fresh attempts, repairs and speed-ups."""

from collections.abc import Sequence
from statistics import median
from typing import Any, Literal

from mullwork.core.context import Context
from mullwork.core.prompts import Prompt
from mullwork.core.types import Record
from mullwork.core.types.attempt import Attempt, repair_task
from mullwork.core.types.check import Measurement
from mullwork.core.types.errors import Refused
from mullwork.core.types.ids import position
from mullwork.core.types.job import Setup
from mullwork.core.types.task import Task
from mullwork.tree_search.algorithms.adaptive import Move, Sample

_AIM = Prompt(__file__, "optimize_aim.j2")
_IMPROVE = Prompt(__file__, "optimize_further.j2")


class Attempts:
    """Makes each move of the search, and scores it by the check or else by a critique."""

    def __init__(self, models: Sequence[str], judge: str | None) -> None:
        self._models = models
        self._judge = judge

    async def generate(self, ctx: Context, move: Move[Attempt]) -> Sample[Attempt]:
        attempt = await self.make(ctx, move)
        if not (attempt.error or attempt.check_due):
            attempt = await ctx.critique(attempt, model=self._judge)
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
        unchanged = move.parent is not None and _no_different(attempt, move.parent)
        if unchanged:
            ctx.mark(attempt.branch, fate="no change")
        reply = len(attempt.reply)
        fresh = sum(len(turn.content) for turn in ctx.task.conversation()) + reply
        cost = (fresh + reply + len(attempt.feedback)) / fresh
        repairable = attempt.passed or bool(attempt.feedback)
        return Sample(attempt, score, solved, repairable, unchanged, cost)


def _no_different(repair: Attempt, parent: Attempt) -> bool:
    alike = not repair.passed and repair.feedback == parent.feedback
    return alike or repair.repeats(parent)


class Optimize(Record):
    command: str
    goal: Literal["min", "max"] = "min"


class MeasuredAttempts(Attempts):
    """Scores a passing attempt by a measured figure. None solves, so the search goes on."""

    def __init__(self, models: Sequence[str], aim: Optimize) -> None:
        super().__init__(models, None)
        self._aim = aim
        self._sign = 1 if aim.goal == "max" else -1
        self._original = Measurement()
        self._measured: dict[str, tuple[Attempt, Measurement]] = {}

    async def begin(self, ctx: Context) -> None:
        self._original = await ctx.measure(self._aim.command)
        if not self._original.values:
            raise Refused(
                f"The optimize command gave no figure before any edit: {self._original.error}"
            )

    def task_for(self, ctx: Context, parent: Attempt | None) -> Task:
        task = ctx.task.adding(_AIM.render(aim=self._aim, figure=median(self._original.values)))
        if parent is None:
            return task
        if parent.id not in self._measured:
            return repair_task(task, parent) if parent.feedback else task
        figure = median(self._measured[parent.id][1].values)
        return task.followed_by(parent.reply, _IMPROVE.render(aim=self._aim, figure=figure))

    async def generate(self, ctx: Context, move: Move[Attempt]) -> Sample[Attempt]:
        """A failing candidate scores under 0.25, and one as good as the original 0.5."""
        attempt = await self.make(ctx, move)
        score = (attempt.score or 0) / 4
        if attempt.passed:
            measurement = await ctx.measure(self._aim.command, attempt)
            if measurement.values:
                self._measured[attempt.id] = attempt, measurement
                new, old = median(measurement.values), median(self._original.values)
                change = self._sign * (new - old) / (abs(new) + abs(old) or 1)
                score = 0.5 + change * (0.5 if change > 0 else 0.25)
                ctx.mark(attempt.branch, fate=f"measured {new:g}")
            else:
                ctx.mark(attempt.branch, fate=f"not measured: {measurement.error}")
        return self.sample(ctx, move, attempt, score, solved=False)

    async def conclude(self, ctx: Context) -> Attempt | None:
        """The best candidate, measured again beside the original, since it may have been lucky."""
        if not self._original.values:
            return None  # The budget ran out before the original was measured.
        ctx.data["measured"] = {"goal": self._aim.goal, "original": _figures(self._original)}
        if not self._measured:
            ctx.note("No candidate both passed the check and gave a figure.")
            return ctx.best
        in_order = (self._measured[key] for key in sorted(self._measured, key=position))
        winner, first = max(in_order, key=lambda pair: self._sign * median(pair[1].values))
        self._report(ctx, self._original, first)
        ctx.prefer(winner)
        with ctx.branch("measure both again", final=True) as again:
            original = await again.measure(self._aim.command)
            best = await again.measure(self._aim.command, winner)
        if original.values and best.values:
            self._report(ctx, original, best)
        if not ctx.data["measured"]["gain"]:
            ctx.note("No gain: the best candidate is within noise of the original, or worse.")
        return winner

    def _report(self, ctx: Context, original: Measurement, best: Measurement) -> None:
        """A gain is real only if the candidate's worst run beats the original's best."""
        real = min(self._sign * v for v in best.values) > max(
            self._sign * v for v in original.values
        )
        old, new = median(original.values), median(best.values)
        ctx.data["measured"] = {
            "goal": self._aim.goal,
            "original": _figures(original),
            "best": _figures(best),
            "gain": abs(new - old) if real else 0,
            "summary": f"from {old:g} to {new:g}" if real else "gain: none",
        }


def _figures(measurement: Measurement) -> dict[str, Any]:
    values = measurement.values
    return {"median": median(values), "spread": [min(values), max(values)], "runs": len(values)}
