"""Whole answers as the states of the adaptive search: fresh attempts, repairs and speed-ups."""

from collections.abc import Sequence
from functools import partial
from statistics import median
from typing import Any, Literal

from mullwork.core.context import Context
from mullwork.core.effects.turns import Turn
from mullwork.core.prompts import Prompt
from mullwork.core.types import Record
from mullwork.core.types.attempt import Attempt, fresh_task, repair_task
from mullwork.core.types.check import Measurement
from mullwork.core.types.errors import Refused
from mullwork.core.types.ids import position
from mullwork.core.types.job import Setup
from mullwork.core.types.task import Task
from mullwork.parsing.units import convert_unit, faster_goal
from mullwork.tree_search.algorithms.problem import Move, Sample

_AIM = Prompt(__file__, "optimize_aim.j2")
_IMPROVE = Prompt(__file__, "optimize_further.j2")
_NO_CHANGE = 0.5
"""The score of a candidate that measures as the original does."""
_UNIT_MARGIN = 0.03
"""Across a change of unit, a smaller gain may be none: an MB is 1,000 KB to some, and 1,024."""


class Attempts:
    """Makes each move of the search, and scores it by the check or else by a critique."""

    def __init__(self, models: Sequence[str | None], judge: str | None) -> None:
        self.models = models
        self._judge = judge

    async def generate(self, ctx: Context, move: Move[Attempt]) -> Sample[Attempt] | None:
        attempt, _, down, stop = await self.turn(ctx, move)
        if stop:
            raise stop
        return None if down or attempt is None else await self.sample(ctx, move, attempt)

    async def turn(self, ctx: Context, move: Move[Attempt]) -> Turn:
        model, work = self.models[move.model], partial(self._make, ctx, move)
        return await ctx.take_turn(model, work, has_stand_in=move.has_stand_in, share=move.share)

    async def _make(self, ctx: Context, move: Move[Attempt]) -> Attempt:
        model = self.models[move.model]
        label = f"{'repair' if move.parent else 'attempt'} {move.number + 1}"
        repaired = move.parent.branch if move.parent else None
        marks: dict[str, Any] = {"why": move.why} if move.why else {}
        attempt = await ctx.attempt(
            Setup(model=model),
            fresh_task(self.task_for(ctx, move.parent), move.earlier).varied(move.sibling),
            label=f"{label} by {model}" if model else label,
            under=repaired,
            revises=repaired,
            **marks,
        )
        if not (attempt.error or attempt.check_due):
            attempt = await ctx.critique(attempt, model=self._judge)
            ctx.mark(attempt.branch, attempt=attempt.id)
        return attempt

    def task_for(self, ctx: Context, parent: Attempt | None) -> Task:
        return repair_task(ctx.task, parent) if parent else ctx.task

    async def sample(self, ctx: Context, move: Move[Attempt], attempt: Attempt) -> Sample[Attempt]:
        return _sample(ctx, move, attempt, attempt.score or 0, attempt.accepted)


def _sample(
    ctx: Context, move: Move[Attempt], attempt: Attempt, score: float, solved: bool
) -> Sample[Attempt]:
    unchanged = move.parent is not None and _no_different(attempt, move.parent)
    if unchanged:
        ctx.mark(attempt.branch, fate="no change")
    reply = len(attempt.reply)
    fresh = sum(len(turn.content) for turn in ctx.task.conversation()) + reply
    # In a working copy a repair has a longer prompt, but much less left to do.
    cost = 1 if ctx.has_copy else (fresh + reply + len(attempt.feedback)) / fresh
    repairable = attempt.passed or bool(attempt.feedback)
    return Sample(attempt, score, solved, repairable, unchanged, cost, attempt.gave_up)


def _no_different(repair: Attempt, parent: Attempt) -> bool:
    alike = not repair.passed and repair.feedback == parent.feedback
    return alike or repair.repeats(parent)


class Optimize(Record):
    command: str
    goal: Literal["min", "max"] = "min"


class MeasuredAttempts(Attempts):
    """Scores a passing attempt by a measured figure. None solves, so the search goes on."""

    def __init__(self, models: Sequence[str | None], aim: Optimize) -> None:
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
        faster = faster_goal(self._original.unit or "")
        # A rate, such as errors/s, may be lowered on purpose.
        on_purpose = faster == "max" and "goal" in self._aim.model_fields_set
        if faster not in (None, self._aim.goal) and not on_purpose:
            raise Refused(
                f"The optimize command prints {_shown(self._original)}, so the goal "
                f'"{self._aim.goal}" would choose the slowest code. '
                f'Set optimize.goal to "{faster}".'
            )

    def task_for(self, ctx: Context, parent: Attempt | None) -> Task:
        task = ctx.task.adding(
            _AIM.render(aim=self._aim, figure=_shown(self._original), in_copy=ctx.has_copy)
        )
        if parent is None:
            return task
        if parent.id not in self._measured:
            return repair_task(task, parent) if parent.feedback else task
        figure = _shown(self._in_unit(self._measured[parent.id][1]))
        further = _IMPROVE.render(aim=self._aim, figure=figure, in_copy=ctx.has_copy)
        if parent.checkpoints:
            return task.resumed(parent.checkpoints[-1], further)
        return task.followed_by(parent.reply, further)

    async def sample(self, ctx: Context, move: Move[Attempt], attempt: Attempt) -> Sample[Attempt]:
        """A failing candidate scores under 0.25, and one as good as the original 0.5."""
        score = (attempt.score or 0) / 4
        if attempt.passed:
            measurement = await ctx.measure(self._aim.command, attempt)
            if (converted := self._in_unit(measurement)).values:
                self._measured[attempt.id] = attempt, measurement
                score = self._score(self._original, measurement)
                ctx.mark(attempt.branch, fate=f"measured {_shown(converted)}")
                if score <= _NO_CHANGE:
                    self._reject(ctx, attempt, self._original, measurement)
            else:
                ctx.mark(attempt.branch, fate=f"not measured: {converted.error}")
                attempt = ctx.reject(attempt, f"it was not measured: {converted.error}")
        return _sample(ctx, move, attempt, score, solved=False)

    async def conclude(self, ctx: Context) -> Attempt | None:
        """The best candidate, measured again beside the original, since it may have been lucky."""
        if not self._original.values:
            return None  # The budget ran out before the original was measured.
        ctx.data["measured"] = self._report(self._original)
        if not self._measured:
            ctx.note("No candidate both passed the check and gave a figure.")
            return ctx.best
        in_order = (self._measured[key] for key in sorted(self._measured, key=position))
        winner, first = max(in_order, key=lambda pair: self._score(self._original, pair[1]))
        original, best = self._original, first
        ctx.data["measured"] = self._report(original, best)
        ctx.prefer(winner)
        if self._score(original, best) > _NO_CHANGE:
            with ctx.branch("measure both again", final=True) as again:
                pair = [await again.measure(self._aim.command, each) for each in (None, winner)]
            if all(self._in_unit(each).values for each in pair):
                original, best = pair
        ctx.data["measured"] = self._report(original, best)
        if self._gain(original, best):
            return winner
        ctx.note("No gain: the best candidate is within noise of the original, or worse.")
        for attempt, measurement in self._measured.values():
            if attempt is not winner:
                self._reject(ctx, attempt, self._original, measurement)
        return self._reject(ctx, winner, original, best)

    def _reject(
        self, ctx: Context, attempt: Attempt, original: Measurement, candidate: Measurement
    ) -> Attempt:
        old, new = _shown(self._in_unit(original)), _shown(self._in_unit(candidate))
        return ctx.reject(attempt, f"it shows no clear gain (from {old} to {new})")

    def _in_unit(self, measurement: Measurement) -> Measurement:
        """In the unit of the original's first measurement, or with an error."""
        unit, wanted = measurement.unit, self._original.unit
        if unit is None or wanted is None or not measurement.values:
            return measurement
        values = [convert_unit(value, unit, wanted) for value in measurement.values]
        if None in values:
            return Measurement(
                error=f"{self._aim.command} printed {_shown(measurement)}, which cannot be "
                f"compared with the original's {_shown(self._original)}"
            )
        return Measurement(values=values, unit=wanted)

    def _merits(self, measurement: Measurement) -> list[float]:
        """Its values in one unit, signed so that more is better."""
        return [self._sign * value for value in self._in_unit(measurement).values]

    def _score(self, original: Measurement, candidate: Measurement) -> float:
        old, new = median(self._merits(original)), median(self._merits(candidate))
        change = (new - old) / (abs(new) + abs(old) or 1)
        return _NO_CHANGE + change * (0.5 if change > 0 else 0.25)

    def _gain(self, original: Measurement, candidate: Measurement) -> float:
        """A gain is real only if the candidate's worst run beats the original's best."""
        old, new = self._merits(original), self._merits(candidate)
        margin = 0 if candidate.unit == original.unit else _UNIT_MARGIN * abs(max(old))
        return median(new) - median(old) if min(new) > max(old) + margin else 0

    def _report(self, original: Measurement, best: Measurement | None = None) -> dict[str, Any]:
        """`data.measured`."""
        old = self._in_unit(original)
        report = {"goal": self._aim.goal, "unit": old.unit or "", "original": _figures(old)}
        if best is None:
            return report
        new, gain = self._in_unit(best), self._gain(original, best)
        summary = f"from {_shown(old)} to {_shown(new)}" if gain else "gain: none"
        return report | {"best": _figures(new), "gain": gain, "summary": summary}


def _shown(measurement: Measurement) -> str:
    return f"{median(measurement.values):g} {measurement.unit or ''}".strip()


def _figures(measurement: Measurement) -> dict[str, Any]:
    values = measurement.values
    return {"median": median(values), "spread": [min(values), max(values)], "runs": len(values)}
