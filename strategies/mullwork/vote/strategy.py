"""Self-consistency: sample until one final answer is safely ahead."""

import math
import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from pydantic import Field

from mullwork.core.context import Context
from mullwork.core.effects.attempt_log import VoteGroup
from mullwork.core.prompts import Prompt
from mullwork.core.strategy import Answer, Strategy
from mullwork.core.text import UNSPACED, one_line
from mullwork.core.types import Record
from mullwork.core.types.attempt import Attempt
from mullwork.core.types.job import Setup
from mullwork.parsing import final_answer

_FORM = Prompt(__file__, "form.j2")
_MIN_ESSAY_CHARS = 80


class Vote(Strategy):
    """Use for a second opinion where no check can decide: samples models until one answer is safely
    ahead. Gives the tally and each camp's reasons. About 3 to 5 calls."""

    name = "vote"
    cost = "3 calls if the samples agree; max_samples at most, and 1 a round to group prose."
    example = {"task": "Is this change safe to deploy? …", "choices": ["yes", "no"]}

    class Options(Record):
        choices: list[str] = Field([], max_length=200)
        models: list[str] = Field([], max_length=20, description="Each is heard at least once.")
        max_samples: int = Field(15, ge=1, le=1_000)
        confidence: float = Field(0.95, ge=0.5, lt=1)

    options: Options

    def __init__(self, **options: object) -> None:
        super().__init__(**options)
        self._samples: dict[int, Attempt] = {}

    def parts(self) -> Iterable[Setup]:
        return [Setup(model=model) for model in self.options.models]

    def needs_model(self) -> bool:
        return not self.options.models

    def keeps_back(self, ctx: Context) -> bool:
        return False

    async def run(self, ctx: Context) -> Answer:
        max_samples = max(self.options.max_samples, len(self.options.models))
        needed = safe_lead(self.options.confidence)
        wave = min(max_samples, max(needed, len(self.options.models)))
        while wave and not any(each.is_settled for each in self._samples.values()):
            drawn = len(self._samples)
            await ctx.map(self._sample, range(drawn, drawn + wave))
            if self._is_open_question(ctx):
                await ctx.group_by_meaning(self._voters(), model=self._grouper())
            votes = [len(group.attempts) for group in self._count(ctx)]
            wave = next_wave(votes, needed, max_samples - drawn - wave)
        return await self.on_limited(ctx)

    async def on_limited(self, ctx: Context) -> Answer:
        """Elect the answer from the samples so far."""
        groups = self._count(ctx)
        self._report(ctx, groups)
        if ctx.has_check and not any(sample.passed for sample in self._samples.values()):
            return self._least_wrong(groups) or ctx.best
        return ctx.elect(self._voters(), self.options.choices, recount=True) or ctx.best

    async def _sample(self, ctx: Context, number: int) -> None:
        models, choices = self.options.models, self.options.choices
        model = self._model(number)
        # A check sees the whole reply, so with one the reply is not asked to show its reasoning.
        form = _FORM.render(choices=choices, free=not ctx.has_check)
        task = ctx.task.varied(number // max(1, len(models)))
        label = f"sample {number + 1}" + (f" from {model}" if model else "")
        self._samples[number] = await ctx.attempt(
            Setup(model=model), task.adding(form) if form else task, label=label
        )
        self._count(ctx)

    def _count(self, ctx: Context) -> list[VoteGroup]:
        groups = ctx.count_votes(self._voters(), self.options.choices)
        ctx.data["tally"] = {group.answer: len(group.attempts) for group in groups}
        ctx.data["opinions"] = {group.answer: group.attempts[0].reply for group in groups}
        ctx.data["camps"] = [self._camp(ctx, group, groups) for group in groups]
        # A run that is cancelled, fails or dies gets no `on_limited`, so keep a leader elected.
        if not ctx.has_check:
            ctx.elect(self._voters(), self.options.choices, recount=True)
        return groups

    def _camp(self, ctx: Context, group: VoteGroup, groups: list[VoteGroup]) -> dict[str, Any]:
        """A row of `data.camps`. It has one reply of each model that took this side."""
        numbers = {sample.id: number for number, sample in self._samples.items()}
        reasons: dict[str, str] = {}
        for sample in group.attempts:
            reasons.setdefault(self._model(numbers[sample.id]) or ctx.model_name, sample.reply)
        row = {"answer": group.answer, "votes": len(group.attempts)}
        row |= {"position": group.position} if group.position else {}
        return row | {"standing": _standing(group, groups), "reasons": reasons}

    def _is_open_question(self, ctx: Context) -> bool:
        """Whether most answers are words, some of them prose, and they differ."""
        if self.options.choices or ctx.has_check or ctx.has_copy:
            return False
        answers = [each.answer for each in self._voters() if not each.error]
        stated = [group for group in ctx.count_votes(self._voters()) if not group.by_meaning]
        is_unanimous = any(len(group.attempts) == len(answers) for group in stated)
        words = [_word_count(answer) for answer in answers]
        is_mostly_words = 2 * sum(map(bool, words)) >= len(answers) > 1
        return not is_unanimous and is_mostly_words and max(words) > 1

    def _grouper(self) -> str | None:
        """The first of the models that has answered."""
        return self._model(min(n for n, each in self._samples.items() if not each.error))

    def _least_wrong(self, groups: Iterable[VoteGroup]) -> Attempt | None:
        """The check ranks them, and the votes only break its ties."""
        votes = {sample.id: len(group.attempts) for group in groups for sample in group.attempts}
        return max(
            self._voters(),
            key=lambda each: (each.standing, each.score or 0, votes.get(each.id, 0)),
            default=None,
        )

    def _model(self, number: int) -> str | None:
        models = self.options.models
        return models[number % len(models)] if models else None

    def _voters(self) -> list[Attempt]:
        """If any sample passed the check, only those that did."""
        samples = [self._samples[number] for number in sorted(self._samples)]
        return [sample for sample in samples if sample.passed] or samples

    def _report(self, ctx: Context, groups: list[VoteGroup]) -> None:
        for group in groups:
            for sample in group.attempts:
                ctx.mark(sample.branch, fate=f"voted {one_line(group.answer, 40)}")
        if self._samples and not groups and not ctx.has_check:
            ctx.note("No sample gave a short final answer that could be counted.")
        heard = {self._model(number) for number, each in self._samples.items() if not each.error}
        if unheard := [model for model in self.options.models if model not in heard]:
            ctx.note(f"No vote came from {', '.join(unheard)}.")


def _standing(group: VoteGroup, groups: list[VoteGroup]) -> str:
    level = [each for each in groups if len(each.attempts) == len(groups[0].attempts)]
    if group in level:
        return "tie" if len(level) > 1 else "lead"
    return "strongest dissent" if group is groups[len(level)] else "dissent"


@lru_cache(maxsize=1_000)  # The samples are looked at again in every round.
def _word_count(reply: str) -> int:
    """Of its final answer. Numbers, code and JSON have none: they are compared as written."""
    answer = final_answer(reply)
    is_exact = answer and (re.match(r"\W{0,3}\d|[{\[]", answer) or "=" in answer)
    if is_exact or "```" in reply or not (answer or len(reply) > _MIN_ESSAY_CHARS):
        return 0
    return len(re.findall(rf"[{UNSPACED}]{{2}}|[^\W\d]{{2,}}", answer or reply))


def safe_lead(confidence: float) -> int:
    """The lead at which a sequential probability ratio test stops.

    It weighs two cases: that the leader is sampled three times as often as the runner-up, and
    the reverse. Each vote of lead then triples the odds of the first.
    """
    return max(2, math.ceil(math.log(confidence / (1 - confidence), 3) - 1e-9))


def next_wave(votes: Iterable[int], needed: int, left: int) -> int:
    """How many of the `left` samples to draw now: none once the leader is safe or out of reach."""
    first, second = [*sorted(votes, reverse=True), 0, 0][:2]
    lead = first - second
    # No fewer samples could make it safe, so asking for these at once wastes none.
    return 0 if lead > left else max(0, min(needed - lead, left))
