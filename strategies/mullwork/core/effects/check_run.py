"""Running checks and measurements on an answer."""

from dataclasses import asdict
from functools import partial
from typing import Any

import anyio
import anyio.to_thread

from mullwork.core.effects.branch import Branch
from mullwork.core.effects.judge import judge_rubric
from mullwork.core.text import fix_surrogates
from mullwork.core.types.attempt import Attempt
from mullwork.core.types.check import (
    Baseline,
    Candidate,
    Checker,
    CheckResult,
    Measurement,
    Suite,
    combine,
)


async def submit(branch: Branch, reply: str) -> Attempt:
    """Record a reply as an attempt, and check it."""
    config, attempt_id = branch.config, branch.next_id()
    reply = fix_surrogates(reply)  # A plug-in, or an escape in a model's JSON, may have made one.
    candidate = await prepared(config.suite, reply)
    attempt = Attempt(
        id=attempt_id,
        label=config.label,
        answer=candidate.answer,
        reply=reply,
        error=None if reply.strip() else "The answer was empty.",
        check_due=bool(config.suite or candidate.failure),
        holdout_due=bool(config.holdouts),
    )
    attempt = config.log.add(attempt)  # Before the check, so that it survives a stop during it.
    if attempt.check_due and not attempt.error:
        # The answer is paid for, so checking it may spend the reserve.
        checking = branch.child(tier=branch.reserve_tier)
        result, names = await run_suite(checking, config.suite, candidate)
        attempt = config.log.amend(attempt, check=result, checked_by=names)
    await branch.run.journal.save()
    return attempt


async def prepared(suite: Suite, reply: str) -> Candidate:
    """In a thread, since it may parse large files. It is shielded, since the reply is paid for."""
    candidate = Candidate(reply)
    if suite.prepare is not Candidate:
        with anyio.CancelScope(shield=True):
            candidate = await anyio.to_thread.run_sync(suite.prepare, reply)
    return candidate


async def run_suite(
    branch: Branch, suite: Suite, candidate: Candidate
) -> tuple[CheckResult, tuple[str, ...]]:
    """The combined result, and the names of the checks that ran. It stops at the first failure."""
    if failure := candidate.failure:
        first = tuple(checker.name for checker in suite.checkers[:1])
        return failure, ("edit",) if failure.error_type == "edit" else first
    steps = [
        *((each.name, partial(_run, branch, each, candidate)) for each in suite.checkers),
        *(("rubric", partial(judge_rubric, branch, r, candidate.answer)) for r in suite.rubrics),
    ]
    results: list[CheckResult] = []
    for _, step in steps:
        results.append(await step())
        if results[-1].outcome == "failed":
            break
    names = dict.fromkeys(name for name, _ in steps[: len(results)])
    return combine(results, len(steps)), tuple(names)


async def _run(branch: Branch, checker: Checker, candidate: Candidate) -> CheckResult:
    async def work() -> Any:
        return (await checker.run(candidate)).model_dump(mode="json")

    response = await branch.once("check", checker.name, candidate.answer, work)
    return CheckResult.model_validate(response)


async def run_baseline(branch: Branch, suite: Suite) -> Baseline | None:
    """How the suite's commands fare before any edit. Raises Refused if they cannot work."""
    if (baseline := suite.baseline) is None:
        return None

    async def work() -> Any:
        return asdict(await baseline())

    return Baseline(**await branch.once("effect", "the command before any edit", None, work))


async def measure(branch: Branch, command: str, attempt: Attempt | None) -> Measurement:
    commands, config = branch.run.require_commands(), branch.config
    edits = (await prepared(config.suite, attempt.answer)).edits if attempt else {}

    async def work() -> Any:
        return (await commands.measure(command, config.task, edits)).model_dump(mode="json")

    response = await branch.once("effect", "measure", [command, edits], work)
    return Measurement.model_validate(response)
