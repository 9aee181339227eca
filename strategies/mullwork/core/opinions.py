"""Asking a model what it thinks of an answer. The context does so itself, so none is forged."""

from typing import TYPE_CHECKING

from mullwork.core.prompts import Prompt
from mullwork.core.text import clip
from mullwork.core.types.attempt import Attempt, with_reason
from mullwork.core.types.check import CheckResult
from mullwork.parsing import read_score, read_verdict

if TYPE_CHECKING:
    from mullwork.core.context import Context

_JUDGE = Prompt(__file__, "effects/judge.j2")
_RATE = Prompt(__file__, "effects/rate.j2")
_LONGEST_CRITIQUE = 2_000


def score_in(text: str) -> float:
    score = read_score(text)
    if score is None:
        raise ValueError('Reply with one line: "Score: " and then a number from 0 to 10.')
    return score


async def _review(
    ctx: "Context", answer: str, rubric: str | None, model: str | None
) -> tuple[bool, str] | None:
    """The verdict, and all that the judge wrote: asked again, it gives the verdict alone."""
    written = []

    def read(text: str) -> tuple[bool, str]:
        written.append(text.strip())
        if (passed := read_verdict(text)) is None:
            raise ValueError('Reply with one line: "Verdict: " and then the word PASS or FAIL.')
        return passed, clip("\n".join(written), _LONGEST_CRITIQUE)

    question = _JUDGE.render(task=ctx.task, answer=answer, rubric=rubric)
    label = "rubric" if rubric else "critique"
    return await ctx.ask_for(
        ctx.task.about(question).but(system=None), read, model=model, label=label
    )


async def judge(ctx: "Context", rubric: str, answer: str) -> CheckResult:
    review = await _review(ctx, answer, rubric, None)
    if review is None:
        return CheckResult(
            outcome="inconclusive",
            score=0,
            summary="the judge gave no readable verdict",
            feedback=f"The answer must clearly meet this: {rubric}",
            error_type="rubric",
        )
    passed, reasons = review
    if passed:
        return CheckResult(outcome="passed", score=1, summary="a model judged the rubric met")
    return CheckResult(
        outcome="failed",
        score=0,
        summary=with_reason("a model judged the rubric not met", reasons),
        feedback=f"The answer must meet this: {rubric}\nA reviewer wrote: {reasons}",
        error_type="rubric",
    )


async def critique(ctx: "Context", attempt: Attempt, model: str | None) -> Attempt:
    review = await _review(ctx, attempt.answer, None, model)
    if review is None:
        return attempt
    return ctx._frame.contest.amend(attempt, rating=float(review[0]), critique=review[1])


async def rate(ctx: "Context", attempt: Attempt, model: str | None) -> Attempt:
    question = ctx.task.about(_RATE.render(task=ctx.task, answer=attempt.answer)).but(system=None)
    rating = await ctx.ask_for(question, score_in, model=model, label="rate")
    return ctx._frame.contest.amend(attempt, rating=rating)
