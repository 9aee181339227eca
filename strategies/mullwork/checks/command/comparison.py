"""Comparing a candidate's runs of a command with the baseline, test by test."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field

from mullwork.checks.command.findings import Finding
from mullwork.checks.command.report import Report, TestId, TestResult

_VARIABLE_PART = re.compile(r"\[.*\]|\w*\d\w*")


@dataclass(frozen=True)
class Rules:
    """What a comparison needs to know of the check and the diff."""

    all_must_pass: bool
    sources: Collection[str]
    """The edited files that hold no tests."""
    touches_tests: bool
    may_remove: Callable[[TestId, TestResult], bool]


@dataclass
class Changes:
    """What became of the tests. An added one may be in another list too."""

    fixed: list[TestId] = field(default_factory=list)
    broken: list[TestId] = field(default_factory=list)
    still_failing: list[TestId] = field(default_factory=list)
    added: list[TestId] = field(default_factory=list)
    removed: list[TestId] = field(default_factory=list)
    flaky: list[TestId] = field(default_factory=list)
    unknown: list[TestId] = field(default_factory=list)
    """They fail, and the baseline did not get as far as them. So they may be broken or not."""
    passed: list[TestId] = field(default_factory=list)
    faults: dict[TestId, TestResult | None] = field(default_factory=dict)
    """The tests that count against the candidate. None is for one that did not run."""
    findings: Sequence[Finding] = ()
    """Those that count against it."""


def flaky_in(runs: Iterable[Report]) -> set[TestId]:
    """The tests that both passed and failed in these runs of one version of the code."""
    passed, failed = set[TestId](), set[TestId]()
    for run in runs:
        passed.update(run.having("passed"))
        # Running out of time or memory is never put down to chance.
        failed.update(() if run.ended.limit else run.failures)
    return passed & failed


def compare(
    before: Report, runs: Sequence[Report], flaky: Collection[TestId], rules: Rules
) -> Changes:
    """`runs` are of one candidate, with the same arguments as `before`."""
    now, changes = _merged(runs, before), Changes()
    unstable = _unstable(runs)
    lost = (
        Counter(map(_stem, before.tests)) - Counter(map(_stem, now))
        if rules.touches_tests
        else None
    )
    for test in {**before.tests, **now}:
        renamed = test not in now or (test not in before.tests and now[test].status == "passed")
        if renamed and _stem(test) in unstable:
            continue
        if test in flaky:
            changes.flaky.append(test)
        elif test in now:
            _judge_present(changes, test, before, now[test], rules)
        # A case that is put before others changes their numbers.
        elif lost is None or _stem(test) in lost or before.tests[test].is_failure:
            _judge_absent(changes, test, before, rules)
    if (last := runs[-1]).findings and last.whole in changes.still_failing + changes.broken:
        new = _new_findings(before.findings, last.findings)
        changes.findings = last.findings if rules.all_must_pass else new
    # A linter that failed before may fail still, but not for a new reason.
    if (
        before.findings
        and last.whole in changes.still_failing
        and (changes.findings or not last.findings)
    ):
        changes.faults[last.whole] = now[last.whole]
    return changes


def _judge_present(
    changes: Changes, test: TestId, before: Report, result: TestResult, rules: Rules
) -> None:
    old = before.tests.get(test)
    hidden = old is None and not rules.touches_tests and _hidden_by_error(test, before)
    failed_before = hidden or (old is not None and old.is_failure)
    if old is None and result.status != "error" and not hidden:
        changes.added.append(test)
    if result.status == "passed":
        changes.passed.append(test)
        if failed_before:
            changes.fixed.append(test)
    elif result.status == "skipped" and (
        old.status == "skipped" if old else not _is_evasion(result, rules)
    ):
        return
    elif hidden and not rules.all_must_pass:
        changes.unknown.append(test)
    elif failed_before:
        changes.still_failing.append(test)
        if rules.all_must_pass:
            changes.faults[test] = result
    else:
        changes.broken.append(test)
        changes.faults[test] = result


def _judge_absent(changes: Changes, test: TestId, before: Report, rules: Rules) -> None:
    old = before.tests[test]
    # An error stood for tests that have their own results now.
    if old.status in ("skipped", "error") or test == before.whole:
        return
    if rules.may_remove(test, old):
        changes.removed.append(test)
    elif old.status == "passed":
        changes.broken.append(test)
        changes.faults[test] = None
    else:
        changes.still_failing.append(test)
        if rules.all_must_pass:
            changes.faults[test] = None


def _merged(runs: Sequence[Report], before: Report) -> dict[TestId, TestResult]:
    """Each test's worst result."""
    ranks = ("skipped", "passed", "failed", "error")
    merged: dict[TestId, TestResult] = {}
    for run in runs:
        tests = dict(run.tests)
        if before.per_test and not run.per_test and run.ended.succeeded:
            tests[run.whole] = TestResult("error", message="exited before it ran its tests")
        for test, result in tests.items():
            if test not in merged or ranks.index(result.status) > ranks.index(merged[test].status):
                merged[test] = result
    return merged


def _hidden_by_error(test: TestId, before: Report) -> bool:
    """Whether the baseline could not reach it, as when its file did not compile."""
    errors = before.errors
    return before.whole in errors or any(error.suite in (test.suite, "") for error in errors)


def _is_evasion(skipped: TestResult, rules: Rules) -> bool:
    return any(path in rules.sources for path in skipped.skipped_in)


def _unstable(runs: Sequence[Report]) -> set[TestId]:
    """The stems of names that change from run to run, as with a time or an address in them."""
    first, last = (
        set(run.having("passed")) - set(other.tests)
        for run, other in ((runs[0], runs[-1]), (runs[-1], runs[0]))
    )
    return set(map(_stem, first)) & set(map(_stem, last))


def _stem(test: TestId) -> TestId:
    return TestId(_VARIABLE_PART.sub("", test.name), test.suite)


def _new_findings(before: Sequence[Finding], now: Sequence[Finding]) -> list[Finding]:
    """All of each kind that there is more of. Line numbers are ignored, since edits shift them."""

    def kind(finding: Finding) -> tuple[str, str]:
        return finding.path, re.sub(r"\d+", "", finding.message)

    more = Counter(map(kind, now)) - Counter(map(kind, before))
    return [finding for finding in now if kind(finding) in more]
