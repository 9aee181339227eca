"""The parts of pytest that simple tests use, for Monty, which cannot run the real one."""

import asyncio
import re
from typing import Any

NUMBERS = (int, float, complex)


def lacks(what: str) -> NotImplementedError:
    return NotImplementedError("Monty's stand-in for pytest has no " + what)


class Approx:
    def __init__(self, expected: Any, rel: Any, absolute: Any) -> None:
        self.expected = expected
        self.rel = (1e-6 if absolute is None else 0) if rel is None else rel
        self.absolute = 1e-12 if absolute is None else absolute

    def close(self, got: Any, wanted: Any) -> bool:
        if not all(each is None or isinstance(each, (str, *NUMBERS)) for each in (got, wanted)):
            if isinstance(wanted, NUMBERS) and isinstance(got, (list, tuple, dict, set)):
                return False
            raise lacks("approx() for " + repr(got)[:40])
        if isinstance(wanted, bool):
            return got is wanted
        if got == wanted or not isinstance(got, NUMBERS) or not isinstance(wanted, NUMBERS):
            return bool(got == wanted)
        tolerance = max(self.rel * abs(wanted), self.absolute)
        return abs(wanted) != float("inf") and bool(abs(got - wanted) <= tolerance)

    def __eq__(self, got: Any) -> bool:
        wanted = self.expected
        if isinstance(wanted, dict):
            alike = isinstance(got, dict) and set(got) == set(wanted)
            return alike and all(self.close(got[key], wanted[key]) for key in wanted)
        if isinstance(wanted, (list, tuple)) and isinstance(got, (list, tuple)):
            return len(got) == len(wanted) and all(map(self.close, got, wanted))
        if isinstance(wanted, (list, tuple)) and (got is None or isinstance(got, NUMBERS)):
            return False
        return self.close(got, wanted)

    def __repr__(self) -> str:
        return "about " + repr(self.expected)


class Raises:
    def __init__(self, expected: Any, match: Any) -> None:
        self.expected = expected
        self.pattern = match
        self.value: Any = None

    def __enter__(self) -> "Raises":
        return self

    def __exit__(self, kind: Any, error: Any, traceback: Any) -> bool:
        if kind is None:
            raise AssertionError("nothing was raised")
        self.type, self.value = kind, error
        if not issubclass(kind, self.expected):
            return False
        # The error may come of something that Monty lacks.
        _mw_caught(error)  # type: ignore[name-defined]  # noqa: F821
        return self.pattern is None or self.match(self.pattern)

    def match(self, pattern: Any) -> bool:
        if not re.search(pattern, str(self.value)):
            raise AssertionError(f"the message {str(self.value)!r} does not match {pattern!r}")
        return True


class Param:
    def __init__(self, values: Any) -> None:
        self.values = values


class Cases:
    """A test, and the keyword arguments of each of its runs."""

    def __init__(self, test: Any, arguments: list[Any]) -> None:
        self.test = test
        self.arguments = arguments


class Mark:
    def parametrize(self, argnames: Any, argvalues: Any, ids: Any = None) -> Any:
        is_text = isinstance(argnames, str)
        names = argnames.replace(",", " ").split() if is_text else list(argnames)
        rows = []
        for case in argvalues:
            values = [case] if is_text and "," not in argnames else case
            values = case.values if isinstance(case, Param) else values
            if len(values) != len(names):
                raise lacks("way to give " + repr(case)[:40] + " to " + repr(argnames))
            rows.append({names[i]: values[i] for i in range(len(names))})

        def mark(test: Any) -> Cases:
            inner = test if isinstance(test, Cases) else Cases(test, [{}])
            return Cases(inner.test, [{**old, **new} for old in inner.arguments for new in rows])

        return mark


class Pytest:
    mark = Mark()

    def approx(self, expected: Any, rel: Any = None, abs: Any = None) -> Approx:
        return Approx(expected, rel, abs)

    def raises(self, expected: Any, *call: Any, **keywords: Any) -> Raises:
        if not call:
            return Raises(expected, **{"match": None, **keywords})
        with Raises(expected, None) as caught:
            call[0](*call[1:], **keywords)
        return caught

    def param(self, *values: Any, id: Any = None) -> Param:
        return Param(values)

    def fail(self, reason: str = "") -> None:
        raise AssertionError(reason)


pytest = Pytest()


def run_tests(harness: Any) -> None:
    for name, value in list(harness.asserts.items()):
        if harness.is_the_answers(name):
            continue
        if re.fullmatch("(setup|teardown)_(function|module)", name):
            raise lacks(name)
        if isinstance(value, Cases) or name not in harness.job["helpers"]:
            find(harness, name, value, None, [{}])


def find(harness: Any, name: str, value: Any, owner: Any, outer: list[Any]) -> None:
    cases = value if isinstance(value, Cases) else Cases(value, [{}])
    rows = [{**one, **other} for one in outer for other in cases.arguments]
    if name.startswith("Test") and isinstance(cases.test, type):
        for each in ("setup_class", "teardown_class", "pytestmark", "__test__"):
            if hasattr(cases.test, each):
                raise lacks(each)
        # Monty cannot list a class's members, so try each name that the source has.
        for each in harness.job["test_names"]:
            if hasattr(cases.test, each):
                find(harness, each, getattr(cases.test, each), cases.test, rows)
    elif name.startswith("test") and type(cases.test).__name__ in ("function", "partial"):
        for arguments in rows:
            harness.begin_test(name)
            run_test(harness, cases.test, owner, arguments)
    elif name.startswith("test") and hasattr(cases.test, "__call__"):  # noqa: B004
        raise lacks("way to run " + name)


def run_test(harness: Any, test: Any, owner: Any, arguments: dict[str, Any]) -> None:
    def call() -> None:
        instance = [] if owner is None else [owner()]
        if instance and hasattr(owner, "setup_method"):
            instance[0].setup_method()
        result = test(*instance, **arguments)
        if type(result).__name__ == "coroutine":
            asyncio.run(result)
        if instance and hasattr(owner, "teardown_method"):
            instance[0].teardown_method()
        harness.end_test()

    if harness.job["raising"]:
        return call()
    try:
        return call()
    except Exception as error:
        harness.raised(error)
