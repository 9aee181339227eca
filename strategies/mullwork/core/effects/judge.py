"""A model as judge. The engine asks it directly, so that a strategy cannot forge an opinion."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from mullwork.core.effects.branch import Branch
from mullwork.core.effects.model_call import ask_for
from mullwork.core.effects.replay import CRITIQUE, RATE, RUBRIC
from mullwork.core.prompts import Prompt
from mullwork.core.text import clip
from mullwork.core.types.attempt import Attempt, with_reason
from mullwork.core.types.check import CheckResult
from mullwork.core.types.task import ToolUse
from mullwork.parsing import read_score, read_verdict

T = TypeVar("T")
_JUDGE = Prompt(__file__, "judge.j2")
_RATE = Prompt(__file__, "rate.j2")
_MAX_CRITIQUE_CHARS = 2_000


async def judge_rubric(branch: Branch, rubric: str, answer: str) -> CheckResult:
    seen = branch.tool_results_under(branch.config.strategy.id)
    review = await _review(branch, answer, seen, rubric, None)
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


async def critique(branch: Branch, attempt: Attempt, model: str | None, label: str) -> Attempt:
    if label:
        with branch.open(label) as critic:
            reviewed = await critique(critic, attempt, model, "")
            critic.mark(critic.id, summary=reviewed.summary, score=reviewed.rating)
        return reviewed
    review = await _review(branch, attempt.answer, attempt.tool_results, None, model)
    if review is None:
        return attempt
    reviewed = branch.config.log.amend(attempt, rating=float(review[0]), critique=review[1])
    return _in_place_of(attempt, reviewed)


async def rate(branch: Branch, attempt: Attempt, model: str | None, label: str) -> Attempt:
    if label:
        with branch.open(label) as judge:
            rated = await rate(judge, attempt, model, "")
            _show_rating(branch, judge, attempt.branch, rated.score, rated.summary)
        return rated
    question = _RATE.render(task=branch.config.task, answer=attempt.answer)
    rating = await _ask(branch, question, _read_score, model, RATE, attempt.tool_results)
    return _in_place_of(attempt, branch.config.log.amend(attempt, rating=rating))


def _in_place_of(attempt: Attempt, record: Attempt) -> Attempt:
    """The engine's record lacks what only a strategy's copy has."""
    return record.model_copy(
        update={"branch": attempt.branch, "tool_results": attempt.tool_results}
    )


async def rate_step(branch: Branch, step: str, question: str, model: str | None) -> float | None:
    with branch.open("rating") as judge:
        score = await _ask(judge, question, _read_score, model, "")
        _show_rating(branch, judge, step, score, f"{(score or 0) * 10:g} of 10")
    return score


def _show_rating(
    parent: Branch, judge: Branch, rated: str, score: float | None, summary: str
) -> None:
    judge.mark(judge.id, under=rated, summary="unscored" if score is None else summary, score=score)
    parent.mark(rated, score=score)


async def _review(
    branch: Branch, answer: str, seen: Sequence[ToolUse], rubric: str | None, model: str | None
) -> tuple[bool, str] | None:
    """The verdict, and all that the judge wrote: a second reply has the verdict but no reason."""
    written = []

    def read(text: str) -> tuple[bool, str]:
        written.append(text.strip())
        if (passed := read_verdict(text)) is None:
            raise ValueError('Reply with one line: "Verdict: " and then the word PASS or FAIL.')
        return passed, clip("\n".join(written), _MAX_CRITIQUE_CHARS)

    question = _JUDGE.render(task=branch.config.task, answer=answer, rubric=rubric)
    return await _ask(branch, question, read, model, RUBRIC if rubric else CRITIQUE, seen)


async def _ask(
    branch: Branch,
    question: str,
    read: Callable[[str], T],
    model: str | None,
    label: str,
    seen: Sequence[ToolUse] = (),
) -> T | None:
    """`seen` is what the answer's tools returned, without which an invented fact looks right."""
    task = branch.config.task.about(question).but(system=None).knowing(seen, briefly=True)
    return await ask_for(branch, task.conversation(), read, model=model, label=label)


def _read_score(text: str) -> float:
    score = read_score(text)
    if score is None:
        raise ValueError('Reply with one line: "Score: " and then a number from 0 to 10.')
    return score
