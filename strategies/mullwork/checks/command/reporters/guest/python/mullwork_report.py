# flake8: noqa
"""The report that the pytest and unittest reporters write."""

from __future__ import annotations

import json
import os
import tempfile
import traceback
from typing import Any

_VARIABLE = "MULLWORK_REPORTS"
_RANKS = ("passed", "skipped", "failed", "error")


class Report:
    """Only the outermost runner has one, and its file stays empty until that runner finishes."""

    def __init__(self, folder: str) -> None:
        self._folder = folder
        descriptor, self._path = tempfile.mkstemp(prefix="tests.", dir=folder)
        self._file = os.fdopen(descriptor, "w")
        self._tests: dict[str, dict[str, Any]] = {}

    @classmethod
    def claim(cls) -> Report | None:
        folder = os.environ.pop(_VARIABLE, "")
        # A process that has changed its user or its root cannot report, but must still run.
        return cls(folder) if os.access(folder, os.W_OK) else None

    @property
    def excuses_exit(self) -> bool:
        """Whether to exit with 0 despite failures, so that the command's next step runs."""
        failed = any(test["status"] in ("failed", "error") for test in self._tests.values())
        return failed and bool(os.environ.get("MULLWORK_KEEP_GOING"))

    def add(self, name: str, status: str, **facts: Any) -> None:
        """A test with several phases or subtests keeps its first worst result."""
        known = self._tests.get(name)
        if known is None or _RANKS.index(status) > _RANKS.index(known["status"]):
            self._tests[name] = {"name": name, "status": status, **facts}

    def close(self, finished: bool) -> None:
        with self._file:
            if finished:
                json.dump(list(self._tests.values()), self._file)
        os.environ[_VARIABLE] = self._folder

    def discard(self) -> None:
        """For a runner that was not asked to run tests."""
        self.close(finished=False)
        os.unlink(self._path)  # noqa: PTH108


def raised_through(error: BaseException | None) -> list[str]:
    """The files in an exception's traceback, and in those of the exceptions that led to it."""
    if error is None:
        return []
    frames = traceback.walk_tb(error.__traceback__)
    return [frame.f_code.co_filename for frame, _ in frames] + raised_through(error.__context__)
