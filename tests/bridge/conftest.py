import sys
from pathlib import Path

import pytest


class Plain:
    """The settings that start plain_server.py, and what it has done."""

    def __init__(self, log):
        self._log = log
        log.touch()

    def __call__(self, *moods, **more):
        script = str(Path(__file__).with_name("plain_server.py"))
        return {"command": sys.executable, "args": ["-S", script, str(self._log), *moods], **more}

    def _lines(self, kind):
        rows = map(str.split, self._log.read_text().splitlines())
        return [value for first, value in rows if first == kind]

    @property
    def started(self):
        return [int(pid) for pid in self._lines("start")]

    @property
    def calls(self):
        return self._lines("call")


@pytest.fixture
def plain(tmp_path):
    return Plain(tmp_path / "server.log")
