"""Entering an answer in the contest, and running the check on it."""

from functools import partial
from typing import TYPE_CHECKING, Any

import anyio
import anyio.to_thread

from mullwork.core import opinions
from mullwork.core.effects.once import once
from mullwork.core.types.attempt import Attempt
from mullwork.core.types.check import Candidate, Checker, CheckResult, Suite, combine

if TYPE_CHECKING:
    from mullwork.core.context import Context


async def submit(ctx: "Context", reply: str) -> Attempt:
    frame, attempt_id = ctx._frame, ctx._next_id()
    candidate = await prepared(frame.suite, reply)
    attempt = Attempt(
        id=attempt_id,
        label=frame.label,
        answer=candidate.answer,
        reply=reply,
        error=None if reply.strip() else "The answer was empty.",
        check_due=bool(frame.suite or candidate.failure),
        holdout_due=bool(frame.holdouts),
    )
    attempt = frame.contest.enter(attempt)  # At once, so that it survives a stop in mid-check.
    if attempt.check_due and not attempt.error:
        # An answer that is paid for may use the reserve to be checked.
        checking = ctx._reserved()._child()
        result, names = await run_suite(checking, frame.suite, candidate)
        attempt = frame.contest.amend(attempt, check=result, checked_by=names)
    await ctx._shared.journal.save()
    return attempt


async def prepared(suite: Suite, reply: str) -> Candidate:
    """In a thread, since it may parse large files. It is shielded, since the reply is paid for."""
    candidate = Candidate(reply)
    if suite.prepare is not Candidate:
        with anyio.CancelScope(shield=True):
            candidate = await anyio.to_thread.run_sync(suite.prepare, reply)
    return candidate


async def run_suite(
    ctx: "Context", suite: Suite, candidate: Candidate
) -> tuple[CheckResult, tuple[str, ...]]:
    """The joint result, and the checks that ran. The first failure spares the dearer ones."""
    if candidate.failure:
        failure = candidate.failure
        return failure, (failure.error_type,) if failure.error_type == "edit" else _names(suite)
    steps = [
        *((each.name, partial(_run, ctx, each, candidate)) for each in suite.checkers),
        *(("rubric", partial(opinions.judge, ctx, r, candidate.answer)) for r in suite.rubrics),
    ]
    results: list[CheckResult] = []
    for _, step in steps:
        results.append(await step())
        if results[-1].outcome == "failed":
            break
    names = dict.fromkeys(name for name, _ in steps[: len(results)])
    return combine(results, len(steps)), tuple(names)


def _names(suite: Suite) -> tuple[str, ...]:
    return tuple(checker.name for checker in suite.checkers[:1])


async def _run(ctx: "Context", checker: Checker, candidate: Candidate) -> CheckResult:
    async def work() -> Any:
        return (await checker.run(candidate)).model_dump(mode="json")

    response = await once(ctx, "check", checker.name, candidate.answer, work)
    return CheckResult.model_validate(response)
