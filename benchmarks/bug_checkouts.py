"""A repository as it was with a real bug and the test for it, and its plain test runner."""

import os
import re
import shlex
import shutil
import signal
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

Edits = Mapping[str, str]
INSTALL_TIMEOUT_SECONDS = 900


class NotSetUp(Exception):
    """A bug, or an edit for it, could not be prepared. It is no evidence either way."""


@dataclass(frozen=True)
class Runner:
    """What the benchmark must know of a test runner. None of it comes from the product."""

    words: int
    """How many words of a `test_command` are the program and its standing options."""
    failure: str
    """A pattern for the line that names a failed test."""
    keep_going: tuple[str, ...] = ()
    """What makes it run every test, whatever fails."""
    takes_ids: bool = False
    """Whether the names of failed tests can be given back as arguments."""


RUNNERS = {
    "pytest": Runner(2, r"^FAILED (.+?)(?: - .*)?$", ("--continue-on-collection-errors",), True),
    "vitest": Runner(2, r"^ FAIL +(.+ > .+)$"),
    "cargo": Runner(3, r"^test (.+) \.\.\. FAILED$", ("--no-fail-fast",)),
}
NARROWED_SUITES = {"pydantic-ai": ["-o", "testpaths=tests/graph"]}
"""More words for `run`, where the install command covers only one part of a huge suite."""


@dataclass(frozen=True)
class PlainRun:
    passed: bool
    failed: frozenset[str]
    output: str


class Checkout:
    """The fix commit, with its source files as in its parent."""

    def __init__(self, row: dict[str, Any], folder: Path) -> None:
        self.row = row
        self.project: str = row["repo"].partition("/")[2]
        self.name = f"{self.project}-{row['fix_commit'][:7]}"
        self.root = folder.resolve() / self.name
        self.sources: list[str] = row["source_files_changed"]
        self.tests: list[str] = row["test_files"]
        words = shlex.split(row["test_command"])
        self.runner = RUNNERS[Path(words[0]).name]
        self.run, self.args = words[: self.runner.words], words[self.runner.words :]
        self.run += NARROWED_SUITES.get(self.project, [])
        folders = {(PurePosixPath(path).parent, PurePosixPath(path).suffix) for path in self.tests}
        self.test_globs = sorted(f"{folder}/*{suffix}" for folder, suffix in folders)

    def prepare(self, clones: Path) -> None:
        """Clone and install, unless that is done. Either way, undo any edit left by a kill."""
        installed = self.root / ".git" / "installed"
        if not installed.exists():
            shutil.rmtree(self.root, ignore_errors=True)
            self.root.mkdir(parents=True)
            self._git("clone", "--shared", "--no-checkout", clones.resolve() / self.project, ".")
            self._git("checkout", "--detach", self.row["fix_commit"])
            self._git("checkout", self.row["parent"], "--", *self.sources)
            self._call(["sh", "-c", self.row["install_command"]])
            self._git("add", "--update")
            installed.touch()
        self.restore()

    def restore(self) -> None:
        self._git("checkout", "--", ".")

    def text(self, path: str) -> str:
        return (self.root / path).read_bytes().decode()

    def files(self, pattern: str) -> list[str]:
        return self._git("ls-files", f":(glob){pattern}").splitlines()

    @property
    def fix(self) -> dict[str, str]:
        return {p: self._git("show", f"{self.row['fix_commit']}:{p}") for p in self.sources}

    def run_plain(self, edits: Edits, args: Sequence[str], timeout: float) -> PlainRun:
        """Run the tests as a developer would: in the checkout, with no sandbox or reporter."""
        try:
            for path, text in edits.items():
                (self.root / path).write_bytes(text.encode())
            code, output = self._exec([*self.run, *self.runner.keep_going, *args], timeout)
        finally:
            self.restore()
        failed = re.findall(self.runner.failure, output, re.M)
        return PlainRun(code == 0, frozenset(failed), output)

    def _git(self, *args: str | Path) -> str:
        return self._call(["git", *map(str, args)])

    def _call(self, argv: list[str]) -> str:
        code, output = self._exec(argv, INSTALL_TIMEOUT_SECONDS)
        if code:
            raise NotSetUp(f"{shlex.join(argv)} failed: {output[-400:].strip()}")
        return output

    def _exec(self, argv: list[str], timeout: float) -> tuple[int, str]:
        # An active environment would take the install, and bytecode could outlive an edit.
        env = {name: value for name, value in os.environ.items() if name != "VIRTUAL_ENV"}
        env |= {"NO_COLOR": "1", "CI": "1", "PYTHONDONTWRITEBYTECODE": "1"}
        try:
            process = subprocess.Popen(
                argv,
                cwd=self.root,
                env=env,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )
        except OSError as error:
            raise NotSetUp(str(error)) from None
        try:
            output = process.communicate(timeout=timeout)[0]
        except subprocess.TimeoutExpired:
            return 1, f"It took over {timeout:g} s."
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
                process.wait()
        return process.returncode, output.decode(errors="replace")
