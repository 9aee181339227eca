"""Running checks and measurements on an answer."""

from dataclasses import asdict, replace
from functools import partial
from typing import Any

import anyio
import anyio.to_thread

from mullwork.core.effects.branch import Branch
from mullwork.core.effects.judge import judge_rubric
from mullwork.core.text import clip, fix_surrogates, one_line
from mullwork.core.types.attempt import UNREAD, Attempt
from mullwork.core.types.check import (
    Baseline,
    Candidate,
    Checker,
    CheckResult,
    Measurement,
    Suite,
    combine,
)
from mullwork.core.types.messages import assistant
from mullwork.core.types.snapshot import Checkpoint, digests_of

_MAX_REASON_CHARS = 600
_MAX_REPORT_CHARS = 1_500


async def submit(branch: Branch, reply: str) -> Attempt:
    """Record a reply as an attempt, and check it."""
    config, attempt_id = branch.config, branch.next_id()
    reply = fix_surrogates(reply)  # A plug-in, or an escape in a model's JSON, may have made one.
    candidate = await _from_copy(branch, reply) or await prepared(branch, config.suite, reply)
    points = _checkpoints(branch, reply)
    idle = len(points) > 1 and points[0].snapshot.changes == points[-1].snapshot.changes
    attempt = Attempt(
        id=attempt_id,
        label=config.label,
        answer=candidate.answer,
        reply=reply,
        error=None if candidate.answer.strip() else "The answer was empty.",
        check_due=bool(config.suite or candidate.failure),
        holdout_due=bool(config.holdouts),
        data=_about(candidate, reply) | _unread(branch),
        gave_up=idle and config.suite.needs_diff,
        checkpoints=points,
    )
    attempt = config.log.add(attempt)  # Before the check, so that it survives a stop during it.
    if attempt.check_due and not attempt.error:
        # The answer is paid for, so checking it may spend the reserve.
        checking = branch.child(tier=branch.reserve_tier)
        result, names = await run_suite(checking, config.suite, candidate)
        if candidate.left_out and result.outcome != "passed":
            lost = one_line(", ".join(candidate.left_out), 300)
            feedback = f"{result.feedback}\nThese may not change, so they were left out: {lost}."
            result = result.model_copy(update={"feedback": feedback})
        attempt = config.log.amend(attempt, check=result, checked_by=names)
    await branch.run.journal.save()
    return attempt


async def _from_copy(branch: Branch, reply: str) -> Candidate | None:
    """The working copy's diff, if that is the answer. With no check it is, unless it is empty."""
    config = branch.config
    is_optional = not (config.suite or config.holdouts or config.in_subtask)
    if not (config.copy and (config.suite.needs_diff or is_optional)) or reply in branch.run.diffs:
        return None
    with anyio.CancelScope(shield=True):
        candidate = await config.copy.diff()
    if candidate.changes:
        branch.run.diffs[candidate.answer] = candidate
        return candidate
    if not config.suite.needs_diff:
        return None
    what = "nothing that may be changed" if candidate.left_out else "no file"
    failure = CheckResult(
        outcome="failed",
        score=0,
        summary=f"the model changed {what}, and said: {one_line(reply, _MAX_REASON_CHARS)}",
        feedback=f"You changed {what}. Only changes that you make with the tools count.",
        error_type="edit",
    )
    return replace(candidate, answer=reply, failure=failure)


def _about(candidate: Candidate, reply: str) -> dict[str, Any]:
    """What the caller is told of a working copy's diff."""
    changes, data = candidate.changes, dict[str, Any]()
    if changes:
        data = {"changed_files": sorted(changes), "report": clip(reply, _MAX_REPORT_CHARS)}
        data["based_on"] = digests_of(changes)
        if new := sorted(path for path, change in changes.items() if not change.before):
            data["new_files"] = new
    return data | ({"left_out": list(candidate.left_out)} if candidate.left_out else {})


def _unread(branch: Branch) -> dict[str, str]:
    """What the strategy left unread of the input, and what could not be read of its files."""
    parts = [part for file in branch.config.original_task.files for part in file.unread]
    own = branch.config.strategy.data.get(UNREAD)
    clauses = [own] if isinstance(own, str) else []
    clauses += [f"not read: {one_line(', '.join(parts), 200)}"] if parts else []
    return {UNREAD: "; ".join(clauses)} if clauses else {}


def _checkpoints(branch: Branch, reply: str) -> tuple[Checkpoint, ...]:
    if (end := branch.checkpoint()) is None:
        return ()
    if not end.turns or end.turns[-1].role != "assistant":
        end = replace(end, turns=(*end.turns, assistant(reply)))
    return (*branch.config.strategy.checkpoints, end)


async def prepared(branch: Branch, suite: Suite, reply: str) -> Candidate:
    """In a thread, since it may parse large files. It is shielded, since the reply is paid for."""
    candidate = branch.run.diffs.get(reply) or Candidate(reply)
    if suite.prepare is not Candidate and not candidate.changes:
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
        seen = branch.tool_results_of_task() if checker.name == "grounded" else ()
        return (await checker.run(replace(candidate, tool_results=seen))).model_dump(mode="json")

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
    candidate = await prepared(branch, config.suite, attempt.answer) if attempt else Candidate("")
    edits = candidate.answer if candidate.changes else candidate.edits

    async def work() -> Any:
        measured = await commands.measure(command, config.task, candidate, branch.run.baselines)
        return measured.model_dump(mode="json")

    response = await branch.once("effect", "measure", [command, edits], work)
    return Measurement.model_validate(response)
