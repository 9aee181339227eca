"""The end of a batch of edits: one patch of those that passed, checked as a whole."""

from collections.abc import Mapping
from typing import Any

from mullwork.core.effects.branch import Branch
from mullwork.core.effects.check_run import prepared, run_suite
from mullwork.core.registry import Runtime
from mullwork.core.types.attempt import Attempt
from mullwork.core.types.check import Check
from mullwork.core.types.snapshot import digests_of
from mullwork.core.types.task import Share, Task

_VERDICTS = {"passed": "verified", "failed": "rejected", "inconclusive": "unchecked"}


async def merge(
    branch: Branch,
    runtime: Runtime,
    checks: list[Check],
    passed: Mapping[str, tuple[Task, Attempt]],
    share: Share,
) -> dict[str, Any]:
    """`data.merged`. `share` has the files that passed, and those that needed no edit."""
    assert runtime.copies
    parts = {}
    for path, (task, attempt) in passed.items():
        suite = await runtime.checks.build(checks, task, shared=branch.run.baselines)
        parts[path] = task, await prepared(branch, suite, attempt.answer)
    candidate, conflicts = await runtime.copies.merge(parts)
    kept = tuple(path for path in share.files if path not in conflicts)
    files = {file.path: file for task, _ in passed.values() for file in task.files}
    whole = branch.config.task.but(
        files=tuple(files.values()),
        share=Share(files=kept, is_whole=share.is_whole and not conflicts),
    )
    suite = await runtime.checks.build(checks, whole, shared=branch.run.baselines)
    result, _ = await run_suite(branch, suite, candidate)
    branch.mark(branch.id, **result.model_dump(include={"summary", "score", "outcome", "feedback"}))
    verdict, detail = _VERDICTS[result.outcome], result.summary
    if conflicts:
        verdict = "rejected"
        names, places = ", ".join(conflicts), ", ".join(sorted(set(conflicts.values())))
        detail += f", without the edits for {names}, which conflict with others in {places}"
    return {
        "verdict": verdict,
        "detail": detail,
        "patch": candidate.answer,
        "changed_files": sorted(candidate.changes),
        "based_on": digests_of(candidate.changes),
        "tests": result.data.get("tests", {}),
    }
