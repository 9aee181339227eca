"""One command, with one selection of tests, tried on one version of the code."""

from dataclasses import dataclass, field

from mullwork.checks.command.comparison import Changes, Rules, compare, flaky_in
from mullwork.checks.command.output import could_not_run
from mullwork.checks.command.report import Report, TestId
from mullwork.checks.command.runner import Args, CommandRunner
from mullwork.core.types import snapshot

MAX_RUNS = 5
"""A test that passes 4 times in 10 by chance does so five times in a row once in 100."""
MAX_RERUN_SECONDS = 60
"""One confirming run is always made. Further ones begin only within this time."""
_MAX_CHANCE_FAILURES = 3
"""More new failures than this are not put down to chance."""
_CHANCE_RUNS = 3


class CouldNotRun(Exception):
    """The sandbox or the program failed to start, which says nothing of the candidate."""


@dataclass(eq=False)
class Trial:
    """Its runs, and how they compare with the baseline."""

    runner: CommandRunner
    args: Args
    edits: snapshot.Changes
    before: Report
    rules: Rules
    same_code: list[Report]
    """Every run of the command on these edits, whatever its arguments."""
    runs: list[Report] = field(default_factory=list)
    changes: Changes = field(default_factory=Changes)

    def reliable(self, tests: list[TestId]) -> list[TestId]:
        """Those that no run has shown to be flaky, so that their passing is evidence."""
        return [test for test in tests if test not in self.runner.history.flaky]

    async def run(self) -> None:
        report = await self.runner.run(self.edits, self.args)
        if report.ended.error:
            raise CouldNotRun(could_not_run(self.runner.name, report.ended))
        self.runs.append(report)
        self.same_code.append(report)
        history = self.runner.history
        history.flaky |= flaky_in(self.same_code) | flaky_in(history.baselines.values())
        # Only this trial's own runs excuse a failure. Another candidate may have caused what was
        # seen there, and a test that passes only when it is selected is broken, not flaky.
        flaky = flaky_in(self.runs)
        steady = await self._steady(flaky & set(self.before.having("passed")))
        self.changes = compare(self.before, self.runs, flaky - steady, self.rules)

    async def _steady(self, tests: set[TestId]) -> set[TestId]:
        """Those that go on passing with no edit, so that it is the edit that makes them flaky."""
        for number in range(1, MAX_RUNS):
            if not tests or self.before.seconds * (number - 1) > MAX_RERUN_SECONDS:
                break
            tests = tests - set((await self.runner.baseline(self.args, number)).failures)
        return tests

    async def begin(self) -> None:
        """Run once, and again while the only faults are a few that chance might explain."""
        await self.run()
        while len(self.runs) < _CHANCE_RUNS and self._may_be_chance() and self._has_time():
            await self.run()

    async def confirm(self, evidence: list[TestId]) -> None:
        """Run again. Tests whose passing is the `evidence` must go on passing for longer."""
        if evidence or len(self.same_code) < 2:
            await self.run()
        while (
            len(self.same_code) < MAX_RUNS
            and not self.changes.faults
            and self.reliable(evidence)
            and self._has_time()
        ):
            await self.run()

    def _may_be_chance(self) -> bool:
        last, faults = self.runs[-1], self.changes.faults
        if not faults or last.ended.limit or last.findings:
            return False
        if faults.keys() & flaky_in(self.runs):
            return False
        failed = [test for test, result in faults.items() if result]
        passed_before = all(
            test in self.before.tests and self.before.tests[test].status == "passed"
            for test in faults
        )
        # A test whose name changes from run to run seems to vanish, while another appears.
        renamed = len(faults) - len(failed) <= len(self.changes.added)
        return passed_before and renamed and len(failed) <= _MAX_CHANCE_FAILURES

    def _has_time(self) -> bool:
        return sum(run.seconds for run in self.runs[1:]) < MAX_RERUN_SECONDS
