"""Searching on past the first pass, for the candidate with the best measured figure."""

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
from mullwork.core.types.task import Task
from mullwork.tree_search.adaptive import Move, Sample
from mullwork.tree_search.attempts import Attempts

_AIM = Prompt(__file__, "optimize_aim.j2")
_IMPROVE = Prompt(__file__, "optimize_further.j2")


class Optimize(Record):
    command: str
    goal: Literal["min", "max"] = "min"


class Optimizing(Attempts):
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
        """The best candidate, measured afresh beside the original, since it may have had luck."""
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
