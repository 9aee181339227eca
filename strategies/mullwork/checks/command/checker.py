"""The command check: which runs a candidate needs, and whether they show what was expected."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from mullwork.checks.command import results
from mullwork.checks.command.baseline import why_unusable
from mullwork.checks.command.cheating import tampering, tripped, with_tripwires
from mullwork.checks.command.comparison import Rules
from mullwork.checks.command.output import could_not_run
from mullwork.checks.command.protected import (
    SplitEdits,
    is_test_or_config,
    named_in,
    scripts_of,
    split_edits,
)
from mullwork.checks.command.report import Report, TestId, TestResult
from mullwork.checks.command.runner import Args, CommandRunner
from mullwork.checks.command.trial import CouldNotRun, Trial
from mullwork.core.types.check import Baseline, Candidate, CheckResult, Expectation
from mullwork.core.types.errors import Refused
from mullwork.core.types.snapshot import Changes
from mullwork.core.types.task import Task
from mullwork.workspace.edits import changes_in


class CommandChecker:
    """Judges edits by how the commands' tests fare with them and without."""

    name = "command"

    def __init__(
        self,
        runners: Sequence[CommandRunner],
        args: Args,
        expect: Expectation,
        task: Task,
        is_partial: bool = False,
    ) -> None:
        """`is_partial`: some of the selected tests may be for other files of `each` to fix."""
        self.selections = {runner: args if runner is runners[0] else () for runner in runners}
        self.expect = expect
        self.task = task
        self.named = named_in(task)
        self.all_must_pass = expect == "fix" and not is_partial

    @property
    def protects_files(self) -> bool:
        """Whether the model may edit tests that will be checked as they were."""
        by_glob = (file.path for file in self.task.files if file.by_glob)
        return self.task.scope is not None or any(map(is_test_or_config, by_glob))

    async def baseline(self) -> Baseline:
        """Run the commands before any edit. Raises Refused if they could not judge one."""
        fixing, shown = self.expect == "fix", []
        for runner, args in self.selections.items():
            report = await runner.baseline(args)
            if why := why_unusable(runner.name, report, self.task, all_must_pass=fixing):
                raise Refused(why)
            if report.failures and (fixing or report.findings):
                shown.append(results.failures_in(report))
        if self.expect == "reproduce" and not self._can_add_a_test():
            raise Refused(
                'check.expect is "reproduce", but `edit` has no test file. Add the file that the '
                "new test should go in, such as tests/test_bug.py. It need not exist."
            )
        if shown and not fixing:
            shown.insert(0, "These findings may stay, but there must be no new one.")
        return Baseline(not shown, "\n\n".join(shown), must_fail=fixing)

    async def run(self, candidate: Candidate) -> CheckResult:
        if candidate.failure:
            return candidate.failure
        try:
            baselines = {r: await _baseline(r, args) for r, args in self.selections.items()}
            changes = changes_in(candidate, self.task.files)
            edits = self.split(changes)
            return await _Judging(self, edits, baselines).run()
        except CouldNotRun as error:
            return results.could_not_judge(str(error))

    def split(self, changes: Changes, more_tests: Iterable[str] = ()) -> SplitEdits:
        known = {*self.known_tests(), *more_tests}
        return split_edits(changes, self.named, known, refactoring=self.expect == "keep")

    def known_tests(self) -> set[str]:
        """The commands' own scripts, and the files in which a baseline found tests."""
        return {path for runner in self.selections for path in _tests_of(runner)}

    def _can_add_a_test(self) -> bool:
        paths, known = [file.path for file in self.task.files if file.editable], self.known_tests()
        if scope := self.task.scope:
            if not scope.patterns or scope.patterns != scope.named:
                return True
            paths = list(scope.named)
        return any(is_test_or_config(p) or p in known or p.endswith(".rs") for p in paths)


async def _baseline(runner: CommandRunner, args: Args) -> Report:
    report = await runner.baseline(args)
    if report.ended.error:
        raise CouldNotRun(could_not_run(runner.name, report.ended))
    return report


def _tests_of(runner: CommandRunner) -> set[str]:
    results = (r for report in runner.history.baselines.values() for r in report.tests.values())
    return {
        *scripts_of(runner.command.run, runner.root),
        *(result.file for result in results if result.file),
    }


class _Judging:
    """The runs for one candidate, in the order that finds a fault soonest."""

    def __init__(
        self, checker: CommandChecker, edits: SplitEdits, baselines: dict[CommandRunner, Report]
    ) -> None:
        self._checker = checker
        self._expect = checker.expect
        self._edits = edits
        self._baselines = dict(sorted(baselines.items(), key=lambda pair: pair[1].seconds))
        self._trials: list[Trial] = []
        self._caveats: list[str] = []
        self._shown_by: dict[Trial, list[TestId]] = {}

    async def run(self) -> CheckResult:
        for runner, before in self._baselines.items():
            args = self._checker.selections[runner]
            if not await self._try(runner, args, before, all_must_pass=self._checker.all_must_pass):
                return self._result()
        selected = list(self._trials)
        evidence, lacking = await self._evidence(selected)
        self._shown_by = evidence
        if lacking:
            return self._result(lacking)
        if not await self._no_regressions():
            return self._result()
        if self._adds_only_idle_tests():
            return self._result("no test in the new files ran")
        for trial in selected:
            await trial.confirm(evidence.get(trial, []))
            if trial.changes.faults:
                return self._result()
        if doubt := await self._false_pass(selected):
            return self._result(doubt)
        proven = any(trial.reliable(tests) for trial, tests in evidence.items())
        return self._result(unproven=not proven if evidence else not self._anything_passed())

    async def _try(
        self, runner: CommandRunner, args: Args, before: Report, *, all_must_pass: bool
    ) -> bool:
        """Run with the tests as they were, and then as the diff leaves them."""
        split = self._edits
        sources = split.whole.keys() - split.tests_only.keys()
        rules = Rules(all_must_pass, sources, bool(split.touched), self._may_remove)
        for edits in [split.protected, split.whole][: 1 + (split.protected != split.whole)]:
            earlier = (t.same_code for t in self._trials if (t.runner, t.edits) == (runner, edits))
            trial = Trial(runner, args, edits, before, rules, next(earlier, []))
            self._trials.append(trial)
            await trial.begin()
            if trial.changes.faults:
                return False
        return True

    async def _no_regressions(self) -> bool:
        """Run the whole of the command that `args` narrowed."""
        runner, args = next(iter(self._checker.selections.items()))
        if not args:
            return True
        if not runner.command.regressions:
            why = "the config turns that off"
        elif (before := await runner.baseline()).ended.limit:
            why = f"the whole suite {before.ended.limit}"
        elif before.ended.error:
            why = "the whole suite could not run"
        else:
            # It may have found tests in more files.
            self._edits = self._checker.split(self._edits.whole)
            if not await self._try(runner, (), before, all_must_pass=False):
                return False
            still_failing = self._trials[-1].changes.still_failing
            if before.having("passed") or before.findings or before.whole not in still_failing:
                return True
            why = "the whole suite fails, as it did before"
        self._caveats.append(f"regressions were not checked: {why}")
        return True

    async def _evidence(self, trials: list[Trial]) -> tuple[dict[Trial, list[TestId]], str]:
        """The tests that show the job to be done, or what is lacking."""
        split = self._edits
        final = [trial for trial in trials if trial.edits == split.whole]
        if self._expect == "reproduce":
            return await self._reproductions(final)
        # A command may pass already if it is a holdout, or the check of `optimize`.
        if self._expect == "keep" or not any(each.failures for each in self._baselines.values()):
            return {}, ""
        evidence = {t: _gains(t) for t in trials if t.edits == split.protected}
        if any(evidence.values()) or any(trial.changes.flaky for trial in evidence):
            return evidence, ""
        return {}, "no test that failed before has passed"

    async def _reproductions(self, trials: list[Trial]) -> tuple[dict[Trial, list[TestId]], str]:
        """The new or changed tests that fail without the rest of the diff."""
        results = (r for trial in trials for r in trial.runs[0].tests.values())
        known = {result.file for result in results if result.file}
        tests_only = self._checker.split(self._edits.whole, known).tests_only
        if not tests_only:
            return {}, "it adds no test"
        evidence, unloaded = {}, False
        for trial in trials:
            without = replace(trial, edits=tests_only, same_code=[], runs=[])
            await without.run()
            report = without.runs[0]
            # An import of what the fix adds fails too, but does not show the bug.
            failing = report.having("failed") if trial.runs[0].per_test else report.failures
            new = set(failing) - set(trial.before.failures)
            evidence[trial] = [test for test in trial.changes.passed if test in new]
            unloaded |= bool(set(report.errors) - set(trial.before.errors))
        if any(evidence.values()):
            return evidence, ""
        if unloaded:
            return {}, "without the fix, the new test does not load, so it does not show the bug"
        return {}, "no new test fails without the fix, so the bug is not reproduced"

    async def _false_pass(self, trials: list[Trial]) -> str:
        for trial in self._trials:
            ended = trial.runs[-1].ended
            if changed := sorted(ended.changed_tests - trial.before.ended.changed_tests):
                return f"{changed[0]} was changed while the tests ran"
        per_test = any(trial.runs[-1].per_test for trial in trials)
        if doubt := tampering(self._edits.whole, per_test=per_test):
            return doubt
        for trial in (trial for trial in trials if not trial.runs[-1].per_test):
            wired = with_tripwires(trial.edits)
            if wired != trial.edits and tripped((await trial.runner.run(wired, trial.args)).ended):
                return "an exit that the edit adds ended the tests"
        return ""

    def _may_remove(self, test: TestId, result: TestResult) -> bool:
        """Under `keep`, whether the test was in an edited file that `edit` names."""
        if self._expect != "keep":
            return False
        named = [path for path in self._edits.touched if path in self._checker.named]
        if result.file:
            return result.file in named
        # Go, Cargo and Maven do not say where a test is, so look for its function.
        function = re.split(r"::|\.", re.split(r"[/(\[ ]", test.name)[0])[-1]
        word = re.compile(rf"\b{re.escape(function)}\b")
        changes = (self._edits.whole[path] for path in named)
        return any(word.search(c.old_text) and not word.search(c.new_text) for c in changes)

    def _adds_only_idle_tests(self) -> bool:
        """Under `keep`, a file that the runner never collects would break nothing."""
        split = self._edits
        only_new = all(p in split.touched and not c.old_text for p, c in split.whole.items())
        ran = any(set(t.changes.added) & set(t.changes.passed) for t in self._trials)
        per_test = any(trial.runs[-1].per_test for trial in self._trials)
        return self._expect == "keep" and only_new and per_test and not ran

    def _anything_passed(self) -> bool:
        """A linter that finds nothing new counts too."""
        return any(t.reliable(t.changes.passed) or t.runs[-1].findings for t in self._trials)

    def _result(self, doubt: str = "", *, unproven: bool = False) -> CheckResult:
        account = results.Account(
            self._trials, len(self._baselines), self._edits, self._caveats, self._shown_by
        )
        if doubt:
            return account.not_counted(doubt)
        if faulty := next((trial for trial in self._trials if trial.changes.faults), None):
            return account.failed(faulty)
        if unsure := next((trial for trial in self._trials if trial.changes.unknown), None):
            return account.in_doubt(unsure)
        return account.unproven() if unproven else account.passed()


def _gains(trial: Trial) -> list[TestId]:
    """The tests that pass, and that failed or could not load in the baseline."""
    changes = trial.changes
    if changes.fixed or not trial.before.errors:
        return changes.fixed
    # An error with no test behind it, such as too little coverage, has gone too.
    return [test for test in changes.passed if test in changes.added] or (
        changes.passed if trial.before.errors == [trial.before.whole] else []
    )
