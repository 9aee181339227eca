# flake8: noqa
"""Makes unittest's runner report each test. Django's runner and `unittest.main` use it too."""

from __future__ import annotations

import sys
from functools import partial
from typing import Any

from mullwork_report import Report, raised_through

_STATUSES = {
    "addSuccess": "passed",
    "addFailure": "failed",
    "addError": "failed",
    "addSubTest": "failed",
    "addUnexpectedSuccess": "failed",
    "addSkip": "skipped",
    "addExpectedFailure": "skipped",
}
_NOT_TESTS = ("_FailedTest", "_ErrorHolder")
"""They stand for a module that did not load, or a fixture that failed."""


def attach(runner_module: Any) -> None:
    run = runner_module.TextTestRunner.run

    def run_and_report(runner: Any, test: Any) -> Any:
        report = Report.claim()
        if report is None:
            return run(runner, test)
        # An older failure must not hide the tests that come after it.
        runner.failfast = False
        runner._makeResult = partial(_watched, runner._makeResult, report)  # noqa: SLF001
        result = None
        try:
            result = run(runner, test)
        finally:
            del runner._makeResult  # noqa: SLF001
            report.close(result is not None and not result.shouldStop)
        if report.excuses_exit:
            result.failures, result.errors, result.unexpectedSuccesses = [], [], []
        return result

    runner_module.TextTestRunner.run = run_and_report


def _watched(make_result: Any, report: Report) -> Any:
    result = make_result()
    for method in _STATUSES:
        setattr(result, method, partial(_add, report, result, method, getattr(result, method)))
    return result


def _add(report: Report, result: Any, method: str, add: Any, test: Any, *rest: Any) -> None:
    errors, failures = len(result.errors), len(result.failures)
    add(test, *rest)
    if method == "addSubTest" and rest[-1] is None:
        return
    status, kind = _STATUSES[method], type(test)
    if kind.__name__ == "_SubTest":  # Skipped, which does not skip its test.
        test, kind, status = test.test_case, type(test.test_case), "passed"
    is_own = not kind.__module__.startswith(("unittest", "doctest"))
    report.add(
        test.id(),
        "error" if status == "failed" and kind.__name__ in _NOT_TESTS else status,
        file=getattr(sys.modules.get(kind.__module__), "__file__", None) if is_own else None,
        message="".join(text for _, text in result.errors[errors:] + result.failures[failures:]),
        skipped_in=raised_through(sys.exc_info()[1]) if method == "addSkip" else [],
    )
