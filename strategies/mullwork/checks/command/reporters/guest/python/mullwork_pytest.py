# flake8: noqa
"""A pytest plug-in that reports each test by its node id. PYTEST_DONT_REWRITE"""

from __future__ import annotations

from typing import Any

from mullwork_report import Report, raised_through

_SKIPS = ("Skipped", "XFailed", "SkipTest")


def attach(config_module: Any) -> None:
    """PYTEST_PLUGINS would break any pytest that is started with another PYTHONPATH."""
    config_module.default_plugins += (__name__,)


def pytest_load_initial_conftests(early_config: Any) -> None:
    report = Report.claim()
    if report:
        reporter = _Reporter(report, early_config)
        early_config.pluginmanager.register(reporter)
        early_config.add_cleanup(lambda: report.close(reporter.finished))


def pytest_runtest_makereport(item: Any, call: Any) -> None:
    """Under xdist this runs in a worker, and the properties carry what it saw to the reporter."""
    if call.excinfo and call.excinfo.typename in _SKIPS:
        item.user_properties.append(("skipped_in", raised_through(call.excinfo.value)))


class _Reporter:
    def __init__(self, report: Report, config: Any) -> None:
        self.finished = True
        self._report = report
        self._root = config.rootdir

    def pytest_configure(self, config: Any) -> None:
        # An older failure must not hide the tests that come after it.
        config.option.maxfail = 0
        config.option.continue_on_collection_errors = True

    def pytest_keyboard_interrupt(self) -> None:
        """pytest.exit() comes here too."""
        self.finished = False

    def pytest_collectreport(self, report: Any) -> None:
        if not report.passed:
            self._add(report, "error" if report.failed else "skipped")

    def pytest_runtest_logreport(self, report: Any) -> None:
        if report.failed:
            self._add(report, "failed")
        elif report.skipped or hasattr(report, "wasxfail"):
            if not hasattr(report, "context"):  # A skipped subtest does not skip its test.
                skipped_in = dict(report.user_properties).get("skipped_in", [])
                self._add(report, "skipped", skipped_in=skipped_in)
        elif report.when == "call":
            self._add(report, "passed")

    def _add(self, report: Any, status: str, **facts: Any) -> None:
        path = report.nodeid.partition("::")[0]
        # A doctest lies in a source file, and so may a module that fails to load.
        is_test = "::" in report.nodeid and not report.location[2].startswith("[doctest]")
        self._report.add(
            report.nodeid,
            status,
            suite=path,
            file=str(self._root.join(path)) if is_test else None,
            message=report.longreprtext if report.failed else "",
            **facts,
        )
