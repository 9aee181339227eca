# flake8: noqa
"""A pytest plug-in that reports each test by its node id. PYTEST_DONT_REWRITE"""

from __future__ import annotations

from typing import Any

from mullwork_report import Report, raised_through
from pluggy import HookimplMarker

_hook = HookimplMarker("pytest")  # pytest itself is still being imported.
_NAME = "mullwork_reporter"
_TESTS_FAILED, _INTERNAL_ERROR = 1, 3
_NO_RUN = ("help", "version", "collectonly", "markers", "showfixtures", "setuponly", "setupplan")
_SKIPS = ("Skipped", "XFailed", "SkipTest")


def attach(config_module: Any) -> None:
    """PYTEST_PLUGINS would break any pytest that is started with another PYTHONPATH."""
    config_module.default_plugins += (__name__,)


def pytest_load_initial_conftests(early_config: Any) -> None:
    report = Report.claim()
    if report:
        reporter = _Reporter(report, early_config)
        early_config.pluginmanager.register(reporter, _NAME)
        early_config.add_cleanup(reporter.close)


@_hook(tryfirst=True)
def pytest_configure(config: Any) -> None:
    """An older failure must not hide the tests that come after it."""
    if config.pluginmanager.has_plugin(_NAME) or _NAME in getattr(config, "workerinput", ()):
        config.option.maxfail = 0
        config.option.continue_on_collection_errors = True
        config.option.stepwise = False


@_hook(hookwrapper=True)
def pytest_runtest_makereport(call: Any) -> Any:
    """Under xdist this runs in a worker, and the attribute carries what it saw to the reporter."""
    outcome = yield
    if call.excinfo and call.excinfo.typename in _SKIPS:
        outcome.get_result().skipped_in = raised_through(call.excinfo.value)


class _Reporter:
    def __init__(self, report: Report, config: Any) -> None:
        self._finished = False
        self._interrupted = False
        self._report = report
        self._config = config
        self._root = config.rootdir

    def close(self) -> None:
        if any(getattr(self._config.option, name, None) for name in _NO_RUN):
            self._report.discard()
        else:
            self._report.close(self._finished)

    @_hook(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput[_NAME] = True

    def pytest_keyboard_interrupt(self) -> None:
        """pytest.exit() comes here too."""
        self._interrupted = True

    @_hook(trylast=True)
    def pytest_sessionfinish(self, session: Any) -> None:
        self._finished = not self._interrupted and session.exitstatus != _INTERNAL_ERROR
        if session.exitstatus == _TESTS_FAILED and self._report.excuses_exit:
            session.exitstatus = 0

    def pytest_collectreport(self, report: Any) -> None:
        if not report.passed:
            self._add(report, "error" if report.failed else "skipped")

    def pytest_runtest_logreport(self, report: Any) -> None:
        if report.failed:
            self._add(report, "failed")
        elif report.skipped or hasattr(report, "wasxfail"):
            if not hasattr(report, "context"):  # A skipped subtest does not skip its test.
                self._add(report, "skipped", skipped_in=getattr(report, "skipped_in", []))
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
