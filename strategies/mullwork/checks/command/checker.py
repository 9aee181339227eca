"""The check itself: from how a command ended to an outcome, a score and feedback."""

from collections.abc import Mapping

import anyio

from mullwork.checks.command.cheating import false_pass, tampering, tripped, with_tripwires
from mullwork.checks.command.excerpts import tail, useful_part
from mullwork.checks.command.process import Exit
from mullwork.checks.command.stage import Stage
from mullwork.checks.command.summaries import read_tally
from mullwork.checks.command.turns import Turns
from mullwork.core.prompts import fenced
from mullwork.core.types.check import Baseline, Candidate, CheckResult, Outcome
from mullwork.core.types.errors import Refused


class CommandChecker:
    name = "command"

    def __init__(self, command: str, stage: Stage, turns: Turns) -> None:
        self._command = command
        self._stage = stage
        self._turns = turns
        self._unedited: Exit | None = None
        self._lock = anyio.Lock()

    async def baseline(self) -> Baseline:
        """Run the command before any edit. Raises Refused if it cannot run at all."""
        ended = await self._before_edits()
        if ended.broken:
            raise Refused(could_not_run(self._command, ended))
        limit = f"\nThe command {ended.limit}." if ended.limit else ""
        return Baseline(ended.succeeded, (useful_part(ended.output) + limit).strip())

    async def run(self, candidate: Candidate) -> CheckResult:
        if candidate.failure:
            return candidate.failure
        ended = await self._run(candidate.edits)
        if ended.broken:
            return self._inconclusive(ended)
        if not ended.succeeded:
            return self._failure(ended)
        return await self._confirm(ended, candidate.edits)

    async def _run(self, edits: Mapping[str, str]) -> Exit:
        async with self._turns.shared():
            return await self._stage.run(edits)

    async def _before_edits(self) -> Exit:
        async with self._lock:
            if self._unedited is None or self._unedited.broken:
                self._unedited = await self._run({})
            return self._unedited

    async def _confirm(self, ended: Exit, edits: Mapping[str, str]) -> CheckResult:
        """Exit status 0 is a pass only if the tests really ran."""
        files, before = self._stage.files, await self._before_edits()
        if before.broken:
            return self._inconclusive(before)
        doubt = false_pass(ended, before, self._stage.command.run)
        doubt = doubt or tampering(ended, files, edits)
        if not doubt and (wired := with_tripwires(files, edits)) != edits:
            again = await self._run(wired)
            if again.broken:
                return self._inconclusive(again)
            doubt = "an exit that the edit adds ended the tests" if tripped(again) else None
        if doubt:
            feedback = f"That does not count: {doubt}. Fix the code so that the tests run and pass."
            return _result("failed", 0, f"{self._command} exited 0, but {doubt}", feedback, ended)
        tally = read_tally(ended.output)
        count = f" {tally.passed} of {tally.ran} tests" if tally else ""
        return _result("passed", 1, f"{self._command} passed{count}", "", ended)

    def _failure(self, ended: Exit) -> CheckResult:
        tally = None if ended.limit else read_tally(ended.output)
        what, score = ended.ending, 0.0
        if tally and tally.ran:
            before = read_tally(self._unedited.output) if self._unedited else None
            # Losing tests must not raise the score, and a failure never scores in full.
            score = min(0.99, tally.passed / max(tally.ran, before.ran if before else 0))
            what = f"failed {tally.failed} of {tally.ran} tests" if tally.failed else what
        output = useful_part(ended.output)
        feedback = f"With your edit, the command {what}." + (f"\n{fenced(output)}" * bool(output))
        return _result("failed", score, f"{self._command} {what}", feedback, ended)

    def _inconclusive(self, ended: Exit) -> CheckResult:
        reason = could_not_run(self._command, ended)
        return _result("inconclusive", 0, reason, reason, ended)


def could_not_run(name: str, ended: Exit) -> str:
    if "namespace" in ended.broken or "uid map" in ended.broken or "RTM_NEWADDR" in ended.broken:
        advice = "Allow unprivileged user namespaces, or set a wrapper under [sandbox]."
    else:
        advice = "Check its `run` in the config; a program outside the sandbox needs `readable`."
    return f"The command {name!r} could not run ({ended.broken}). {advice}"


def _result(
    outcome: Outcome, score: float, summary: str, feedback: str, ended: Exit
) -> CheckResult:
    return CheckResult(
        outcome=outcome,
        score=score,
        summary=summary,
        feedback=feedback,
        error_type=None if outcome == "passed" else "command",
        data={"output": tail(ended.output)},
    )
