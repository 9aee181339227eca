"""The parts of pytest that plain asserts use."""

import re
from typing import Any


class Approx:
    def __init__(self, expected: Any, rel: Any, absolute: Any) -> None:
        self.expected = expected
        self.rel = (1e-6 if absolute is None else 0) if rel is None else rel
        self.absolute = 1e-12 if absolute is None else absolute

    def close(self, got: Any, wanted: Any) -> bool:
        if isinstance(wanted, dict):
            alike = isinstance(got, dict) and set(got) == set(wanted)
            return alike and all(self.close(got[key], wanted[key]) for key in wanted)
        if isinstance(wanted, (list, tuple)):
            alike = isinstance(got, (list, tuple)) and len(got) == len(wanted)
            return alike and all(self.close(got[i], wanted[i]) for i in range(len(wanted)))
        if got == wanted:
            return True
        if not isinstance(got, (int, float, complex)) or abs(wanted) == float("inf"):
            return False
        return bool(abs(got - wanted) <= max(self.rel * abs(wanted), self.absolute))

    def __eq__(self, other: Any) -> bool:
        return self.close(other, self.expected)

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
        if self.pattern is not None and not re.search(self.pattern, str(error)):
            raise AssertionError(f"the message {str(error)!r} does not match {self.pattern!r}")
        return True


class Pytest:
    def approx(self, expected: Any, rel: Any = None, abs: Any = None) -> Approx:
        return Approx(expected, rel, abs)

    def raises(self, expected: Any, *, match: Any = None) -> Raises:
        return Raises(expected, match)
