"""Turning a candidate's trials into a score, a summary, feedback and `data.tests`."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from mullwork.checks.command.findings import listing
from mullwork.checks.command.output import tail, useful_part
from mullwork.checks.command.protected import SplitEdits
from mullwork.checks.command.report import Report, TestId
from mullwork.checks.command.trial import Trial
from mullwork.core.prompts import fenced
from mullwork.core.text import clip, one_line
from mullwork.core.types.check import CheckResult, Outcome

MAX_LISTED_TESTS = 200
_ERROR_LINE = re.compile(r"^(\S+: )?error\b.*", re.M)
_MAX_EXPLAINED = 3
_MESSAGE_CHARS = 2_400
_PASSED_OUTPUT_CHARS = 300
_LINES_BEFORE_FAULT = 6


def failures_in(report: Report, tests: Iterable[TestId] | None = None) -> str:
    """Why `tests` failed, by default all that did, for the model."""
    if report.findings:
        return listing(report.findings)
    wanted = report.failures if tests is None else list(tests)
    output = useful_part(report.ended.output)
    explained = [
        t for t in wanted if t != report.whole and t in report.tests and report.tests[t].message
    ]
    shown = explained[:_MAX_EXPLAINED]
    size = _MESSAGE_CHARS // max(1, len(shown))
    texts = (
        f"{t.name}\n{clip(useful_part(_from_the_fault(report.tests[t].message)), size)}"
        for t in shown
    )
    messages = "\n\n".join(texts)
    # The output has what the tests printed too. But it may be of other tests, or be made quiet.
    if messages and not set(report.failures) <= set(wanted):
        return messages
    return max(output, messages, key=len)


def _from_the_fault(message: str) -> str:
    """pytest begins with all of the test's source, and marks the line that failed."""
    head, mark, rest = message.partition("\n>  ")
    return "\n".join(head.split("\n")[-_LINES_BEFORE_FAULT:]) + mark + rest if mark else message


def could_not_judge(reason: str) -> CheckResult:
    return CheckResult(
        outcome="inconclusive", score=0, summary=reason, feedback=reason, error_type="command"
    )


@dataclass
class Account:
    """The trials so far, and what must be said beside them."""

    trials: Sequence[Trial]
    commands: int
    edits: SplitEdits
    caveats: Sequence[str]
    evidence: Mapping[Trial, Sequence[TestId]]

    def passed(self) -> CheckResult:
        return self._result("passed", 1, self._passes(), "", self.trials[-1])

    def unproven(self) -> CheckResult:
        """Nothing failed, but nothing that passed is evidence."""
        flaky = self._tests().get("flaky")
        why = "the tests that would show it are flaky" if flaky else "no test passed"
        summary = f"{self._names()} cannot tell if the edit is right: {why}"
        steady = not any(trial.changes.flaky for trial in self.trials)
        return self._result("inconclusive", 0.5 * steady, summary, f"{summary}.", self.trials[-1])

    def in_doubt(self, trial: Trial) -> CheckResult:
        """Tests fail that the baseline never reached."""
        tests = trial.changes.unknown
        what = f"failed {_some(test.name for test in tests)}"
        summary = f"{trial.runner.name} {what}, which the baseline never reached: it may be broken"
        details = fenced(failures_in(trial.runs[-1], tests))
        feedback = f"With your edit, the command {trial.runner.name} {what}.\n{details}"
        return self._result("inconclusive", 0.5, summary, feedback, trial)

    def not_counted(self, why: str) -> CheckResult:
        feedback = f"That does not count: {why}."
        summary = f"{self._names()} passed, but {why}"
        return self._result("failed", 0, summary, feedback, self.trials[-1])

    def failed(self, trial: Trial) -> CheckResult:
        changes = trial.changes
        report = next((r for r in trial.runs if changes.faults.keys() & r.failures), trial.runs[-1])
        what, share = _finding_faults(trial) if changes.findings else _test_faults(trial, report)
        details = (
            listing(changes.findings) if changes.findings else failures_in(report, changes.faults)
        )
        feedback = f"With your edit, the command {trial.runner.name} {what}."
        if trial.edits != self.edits.whole:
            restored = [p for p, each in trial.edits.items() if each != self.edits.whole[p]]
            feedback += f" It ran without your changes to the tests in {_some(restored)}."
        feedback += f"\n{fenced(details)}" if details else ""
        # Losing tests must not raise the score, and a failure never scores in full.
        done = len({each.runner for each in self.trials}) - 1
        score = (done + min(0.99, share)) / self.commands
        return self._result("failed", score, f"{trial.runner.name} {what}", feedback, trial)

    def _passes(self) -> str:
        """Each command's last trial is its widest."""
        parts = []
        for trial in {trial.runner: trial for trial in self.trials}.values():
            changes, report = trial.changes, trial.runs[-1]
            if report.findings:
                what = f"has no new findings, and {len(report.findings):,} from before"
            elif report.whole in changes.still_failing and not changes.passed:
                what = "fails, as it did before"
            elif not report.per_test:
                what = "passed"
            else:
                older = len(changes.still_failing)
                what = f"passed {len(changes.passed):,} of {len(changes.passed) + older:,} tests"
                what += f" ({older:,} failed before too)" if older else ""
            parts.append(f"{trial.runner.name} {what}")
        return "; ".join(parts)

    def _names(self) -> str:
        return " and ".join(dict.fromkeys(trial.runner.name for trial in self.trials))

    def _tests(self) -> dict[str, list[str]]:
        """`data.tests`. A name that several suites have is given with its suite."""
        known = {t for trial in self.trials for r in (trial.before, *trial.runs) for t in r.tests}
        uses = Counter(test.name for test in known)
        lists = {}
        for kind in ("fixed", "broken", "still_failing", "added", "removed", "flaky"):
            tests = dict[TestId, None]()
            for trial in self.trials:
                found = getattr(trial.changes, kind)
                if kind == "flaky":
                    found = [t for t in trial.runs[-1].tests if t in trial.runner.history.flaky]
                    found = [
                        t
                        for t in found
                        if not any(t in each.changes.faults for each in self.trials)
                    ]
                elif kind == "still_failing":
                    found = [*found, *trial.changes.unknown]
                elif kind == "fixed":
                    found = self._fixed(trial)
                tests |= dict.fromkeys(found)
            if tests or kind not in ("removed", "flaky"):
                names = (t.name if uses[t.name] == 1 else f"{t.suite} {t.name}" for t in tests)
                lists[kind] = list(names)
        return lists

    def _fixed(self, trial: Trial) -> list[TestId]:
        """Of the tests that were not selected, only those that were seen to fail."""
        is_wider = (
            any(each.args and each.runner is trial.runner for each in self.trials)
            and not trial.args
        )
        fixed = [t for t in trial.changes.fixed if not is_wider or t in trial.before.tests]
        return trial.reliable([*fixed, *self.evidence.get(trial, ())])

    def _result(
        self, outcome: Outcome, score: float, summary: str, feedback: str, last: Trial
    ) -> CheckResult:
        tests, caveats = self._tests(), list(self.caveats)
        if self.edits.touched:
            caveats.append(f"the diff changes tests or their config: {_some(self.edits.touched)}")
        caveats += [
            f"{kind}: {_some(tests[kind])}" for kind in ("removed", "flaky") if kind in tests
        ]
        report = last.runs[-1]
        output = report.ended.output or failures_in(report)
        return CheckResult(
            outcome=outcome,
            score=score,
            summary=f"{summary} ({'; '.join(caveats)})" if caveats else summary,
            feedback=feedback,
            error_type=None if outcome == "passed" else "command",
            data={
                "output": tail(output, _PASSED_OUTPUT_CHARS)
                if outcome == "passed"
                else tail(output),
                "tests": {kind: names[:MAX_LISTED_TESTS] for kind, names in tests.items()},
            },
        )


def _finding_faults(trial: Trial) -> tuple[str, float]:
    """What is wrong, and a score that rises as the findings fall."""
    count, before = len(trial.changes.findings), len(trial.before.findings)
    kind = "finding" if trial.rules.all_must_pass else "new finding"
    what = f"has {count:,} {kind}{'s' * (count != 1)}"
    what += f", against {before:,} before" if before and trial.rules.all_must_pass else ""
    # A build that stops at compile errors has findings too, but is not nearly done.
    share = 0 if trial.before.per_test else max(before, 1) / (max(before, 1) + count)
    return what, share


def _test_faults(trial: Trial, report: Report) -> tuple[str, float]:
    """What is wrong, and the share of the tests that pass."""
    changes = trial.changes
    faults = {test: result for test, result in changes.faults.items() if test != report.whole}
    total = len(changes.passed) + len(faults)
    share = len(changes.passed) / total if total else 0
    if (ending := changes.faults.get(report.whole)) and (
        report.ended.limit or not any(faults.values())
    ):
        error = _ERROR_LINE.search(report.ended.output) if not report.ended.limit else None
        what = f"{ending.message}: {one_line(error[0], 120)}" if error else ending.message
        return what, share if report.ended.limit or not faults else 0
    failing = [test for test, result in faults.items() if result and result.is_failure]
    skipped = [test for test, result in faults.items() if result and not result.is_failure]
    lost = [test for test, result in faults.items() if result is None]
    parts = [f"failed {len(failing):,} of {total:,} tests"] if failing else []
    old = trial.before.tests
    if broken := [test for test in failing if test in old and old[test].status == "passed"]:
        parts.append(f"broke {_some(test.name for test in broken)}")
    if skipped:
        parts.append(f"skipped {_some(test.name for test in skipped)}")
    if lost:
        parts.append(f"did not run {_some(test.name for test in lost)}")
    return ", and ".join(parts), share


def _some(names: Iterable[str]) -> str:
    every = list(names)
    more = f" and {len(every) - 3:,} more" if len(every) > 3 else ""
    return ", ".join(one_line(name, 150) for name in every[:3]) + more
