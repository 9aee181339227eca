"""Has real pytest find and run the tests in the asserts, and passes its reports to the harness."""

import os
import sys
from typing import Any

# What these plugins need, the sandbox lacks; or they only take time.
DISABLED = ("cacheprovider", "faulthandler", "threadexception", "unraisableexception", "stepwise")


def run_pytest(*plugins: Any, has_conftest: bool = False) -> int:
    import pytest

    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    for path in ("test_asserts.py", "/data/tmp/pytest.ini"):
        open(path, "a").close()  # noqa: PTH123
    options = ["-qq", "--tb=no", "--no-summary", "--capture=no", "--assert=plain"]
    options += ["--basetemp=/data/tmp/pytest", "--log-file=/data/tmp/pytest.log"]
    # An edit to pytest's config could leave tests out.
    options += ["-c/data/tmp/pytest.ini", "--rootdir=."]
    options += ["--confcutdir=." if has_conftest else "--noconftest"]
    options += [f"-pno:{name}" for name in DISABLED]
    return pytest.main(["test_asserts.py", *options], list(plugins))


def may_be_test(name: str, value: Any) -> bool:
    if isinstance(value, type):
        is_case = any(base.__name__ == "TestCase" for base in value.__mro__)
        return is_case or name.startswith("Test") or hasattr(value, "__test__")
    return callable(value) and (name.startswith("test") or hasattr(value, "__test__"))


def run_tests(harness: Any) -> None:
    names = harness.asserts
    # Nothing of the answer's is a test, a fixture or a hook: so pytest finds none of it here.
    hidden = {name: names.pop(name) for name in list(names) if harness.is_the_answers(name)}
    hidden.update(_mw=names.pop("_mw"))
    # pytest unwraps mock's `call` a thousand times, which overflows the sandbox's stack.
    hidden.update(
        {name: names.pop(name) for name in list(names) if type(names[name]).__name__ == "_Call"}
    )
    names["__builtins__"].update(hidden)
    if any(may_be_test(name, value) for name, value in names.items()):
        plugin = make_plugin(harness, hidden)
        status = run_pytest(plugin, has_conftest=harness.job["has_conftest"])
        if status not in (0, 5) and not plugin.explained:
            message = f"pytest ended with status {int(status)}"
            harness.tell("raised", None, error="SandboxError", message=message)


def make_plugin(harness: Any, hidden: dict[str, Any]) -> Any:  # noqa: C901
    import asyncio
    import inspect

    import pytest

    def passed_through_answer(error: BaseException) -> bool:
        untrusted = ("<answer>", *harness.job["edited"])
        return any(frame[0] in untrusted for frame in harness.describe(error)["frames"])

    class Asserts(pytest.Module):
        def _getobj(self) -> Any:
            return sys.modules["__main__"]

    class Plugin:
        explained = False

        def fail(self, error: BaseException) -> None:
            self.explained = True
            harness.raised(error)

        def reject(self, message: str) -> None:
            self.explained = True
            harness.tell("invalid", None, message=message[:300])

        def pytest_pycollect_makemodule(self, module_path: Any, parent: Any) -> Any:
            return Asserts.from_parent(parent, path=module_path)

        def pytest_exception_interact(self, call: Any, report: Any) -> None:
            if report.when == "collect":
                error = call.excinfo.value
                if passed_through_answer(error):
                    self.fail(error)
                else:
                    self.reject(f"{type(error).__name__}: {error}")

        def pytest_collection_modifyitems(self, items: list[Any]) -> None:
            items[:] = [item for item in items if not self.is_helper(item)]
            harness.asserts.update({**hidden, **harness.asserts})

        def is_helper(self, item: Any) -> bool:
            known = {*item._fixtureinfo.name2fixturedefs, "request"}
            return item.name in harness.job["helpers"] and not known >= set(item.fixturenames)

        def pytest_runtest_logstart(self, nodeid: str) -> None:
            harness.begin_test(nodeid.partition("::")[2][:200])

        @pytest.hookimpl(tryfirst=True)
        def pytest_pyfunc_call(self, pyfuncitem: Any) -> bool | None:
            if not inspect.iscoroutinefunction(pyfuncitem.obj):
                return None
            names = pyfuncitem._fixtureinfo.argnames
            asyncio.run(pyfuncitem.obj(**{name: pyfuncitem.funcargs[name] for name in names}))
            return True

        @pytest.hookimpl(wrapper=True, tryfirst=True)
        def pytest_runtest_makereport(self, call: Any) -> Any:
            report = yield
            error = call.excinfo.value if call.excinfo else None
            if isinstance(error, pytest.FixtureLookupError):
                self.reject(error.msg or f"there are no fixtures named {error.argname!r}")
            elif isinstance(error, pytest.PytestWarning) and report.when == "setup":
                self.reject(str(error))
            elif report.failed:
                self.fail(error or AssertionError(str(report.longrepr)))
            elif report.skipped and self.is_skipped_by_answer(error):
                self.fail(AssertionError("The code skips the test."))
            elif report.skipped:
                harness.tell("skipped")
            elif report.when == "call":
                harness.end_test()
            return report

        def is_skipped_by_answer(self, error: Any) -> bool:
            is_skip = type(error).__name__ in ("Skipped", "SkipTest", "XFailed")
            return is_skip and any(map(passed_through_answer, (error, error.__context__ or error)))

        def pytest_keyboard_interrupt(self, excinfo: Any) -> None:
            if not self.explained:
                self.fail(excinfo.value)

    return Plugin()
